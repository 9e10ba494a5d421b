"""A run's life: its settings, budget and schedule, from one call to the next."""
