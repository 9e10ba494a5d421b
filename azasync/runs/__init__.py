"""A run on disk, and what watches it: settings, budget, checkpoints, journal and history."""
