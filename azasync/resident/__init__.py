"""Resident self-play: thousands of games, their trees, the net and replay all stay in a GPU's memory."""
