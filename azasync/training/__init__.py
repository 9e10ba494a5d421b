"""The algorithm: self-play makes examples, the learner fits them, and the better net plays on. Start at `loop`."""
