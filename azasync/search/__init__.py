"""Monte Carlo tree search. It knows no game and no net: only an `Expand` to await."""
