"""The CPU kernels: general ones for every case, and vectorised ones for large inputs."""
