"""One game of self-play and the examples that it leaves. `workers` plays many at once."""
