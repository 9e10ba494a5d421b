"""One net thinking about one position. UCI, the terminal and the page share it."""
