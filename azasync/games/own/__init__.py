"""All that checks and wraps a user's own game."""
