"""Fitting a run to the computer: its cores, its memory and its speed."""
