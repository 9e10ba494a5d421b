"""What only a chess engine needs."""
