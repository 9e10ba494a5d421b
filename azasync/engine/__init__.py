"""One net thinking about one position, and a game against a person. UCI, the terminal and the page share it."""
