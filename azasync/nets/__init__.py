"""The two nets. Each is a torch module for learning, and an evaluator for play."""
