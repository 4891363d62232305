"""The CUDA kernels, run through CuPy. `plan` chooses one and writes its source, and `launch` runs it."""
