"""The compiled steps of the search. `Tree` and the searches name each one that they call."""
