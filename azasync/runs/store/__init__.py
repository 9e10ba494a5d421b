"""A run's files: its folder, checkpoints, journal and sample games."""
