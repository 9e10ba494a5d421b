"""Reviewing a game: what each move gave away, why, and how each player did."""
