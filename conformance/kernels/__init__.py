"""The fast operators, on the CPU and with CUDA. `task` says what a kernel is given, and `compute` runs it."""
