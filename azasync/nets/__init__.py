"""The net file and the kinds of net. Each kind is a torch module for learning, and an evaluator for play."""
