"""Levels of play for a human's opponent."""

from dataclasses import dataclass

import numpy as np

from azasync.engine.analysis import Analysis
from azasync.errors import ConfigError
from azasync.games.position import Position
from azasync.nets.net import Net

BEST_FAST_SIMULATIONS = 20_000
VARIED_PLIES = 6  # At the start of a game, any move with nearly the most visits will do.
NEARLY = 0.6
RANDOM_MOVE_POWER = 0.3  # A random move is drawn from the priors, flattened by this power.


@dataclass(frozen=True)
class Level:
    """How hard to search, and how often to ignore the search for a move that merely looks plausible."""

    simulations: int
    random_move_rate: float = 0.0

    def pick(self, position: Position, analysis: Analysis, rng: np.random.Generator) -> int:
        """The move to play."""
        moves = analysis.moves
        if rng.random() < self.random_move_rate:
            weights = np.array([move.prior for move in moves]) ** RANDOM_MOVE_POWER + 1e-9
            return moves[rng.choice(len(moves), p=weights / weights.sum())].action
        history = position.history()
        is_opening = len(history) <= VARIED_PLIES and history[0].key == Position.start(position.game).key
        if is_opening and not moves[0].mate:
            good = [move for move in moves if move.visits >= max(NEARLY * moves[0].visits, 1) and not move.mate]
            return int(rng.choice([move.action for move in good or moves[:1]]))
        return moves[0].action


LEVELS = {"beginner": Level(1, 0.6), "casual": Level(16, 0.2), "club": Level(200), "strong": Level(2_000)}


def level_named(name: str, net: Net) -> Level:
    """A level by its name or number. Raises `ConfigError` if there is no such level.

    A slow net's best is the search that it trained with, or 200 simulations if that is more.
    """
    trained = max(int(net.provenance.config.get("num_simulations", 0)), LEVELS["club"].simulations)
    best = BEST_FAST_SIMULATIONS if net.architecture.kind.is_fast else trained
    for number, (known, level) in enumerate({**LEVELS, "best": Level(best)}.items(), 1):
        if name.lower() in (known, str(number)):
            return Level(min(level.simulations, best), level.random_move_rate)
    raise ConfigError(f"unknown level {name!r}: use {', '.join(LEVELS)} or best, or 1 to {len(LEVELS) + 1}")
