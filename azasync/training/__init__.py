"""The improvement loop: self-play makes examples, the learner fits them, and the better net plays on."""
