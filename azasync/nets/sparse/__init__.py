"""The sparse net: a small net over yes-or-no features, which is fast on a CPU."""
