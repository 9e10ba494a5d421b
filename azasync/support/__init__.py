"""Plumbing that knows nothing of AlphaZero: compiling, files, text and the machine."""
