"""The CUDA kernels, run through CuPy."""
