"""The pattern net: an n-tuple network, whose weights all cells of a board share. Start at `module`."""
