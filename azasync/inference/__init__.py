"""Gathering many searches' small requests into large batches for one net."""
