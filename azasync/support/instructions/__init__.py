"""What kernels need of the processor, and numba does not offer."""
