"""Games to learn from that are not the net's own: recorded ones, and those of a teacher."""
