"""Files of chess positions and games: EPD, puzzles and PGN."""
