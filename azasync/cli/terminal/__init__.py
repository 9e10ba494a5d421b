"""Boards, messages and progress in a terminal."""
