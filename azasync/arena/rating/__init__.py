"""Series of matches that end in a rating or a verdict."""
