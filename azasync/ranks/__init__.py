"""Training on several machines or GPUs, with data parallelism."""
