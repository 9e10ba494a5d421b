"""What a position looks like, for the terminal and the page to draw."""
