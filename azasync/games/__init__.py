"""Rules, net inputs and notation: one module or folder for each game."""
