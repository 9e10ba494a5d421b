"""Matches between two players, and their scores."""
