"""Players with no net, to measure against. Only they know piece values, and training cannot import them."""
