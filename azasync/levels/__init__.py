"""Opponents for a person, from a beginner's strength up, and a game against one."""
