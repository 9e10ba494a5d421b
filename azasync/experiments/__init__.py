"""Settings against each other: several seeds of each at an equal budget, and the same matches for all."""
