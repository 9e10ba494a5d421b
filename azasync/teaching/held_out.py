"""Games that are kept from the learner, to see how well it does on positions that it has never met."""

import numpy as np

from azasync.batch import Evaluator
from azasync.games.game import Game
from azasync.selfplay.examples import Examples, GameRecord

ONE_GAME_IN = 50
MOST_POSITIONS = 4_096
BATCH = 256


def is_held_out(game: GameRecord) -> bool:
    """Whether the learner must not see this game. The second game is one, so that a small file has one too."""
    return game.number % ONE_GAME_IN == 1


class HeldOut:
    """The newest held-out positions."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._examples: Examples | None = None

    def add(self, game: GameRecord) -> None:
        """Keep a game's positions."""
        joined = Examples.join([self._examples, game.examples]) if self._examples else game.examples
        self._examples = joined.pick(np.arange(joined.size)[-MOST_POSITIONS:])

    async def measure(self, evaluator: Evaluator) -> dict[str, float]:
        """How often the net's first choice is the target's, and its value's mean error. Empty without positions."""
        examples = self._examples
        if not examples:
            return {}
        choices, values = [], []
        for start in range(0, examples.size, BATCH):
            batch = self._game.describe(examples.states[start : start + BATCH])
            await evaluator.evaluate(batch)
            move_logits = np.split(batch.logits, batch.rows["first_move"][1:])
            choices += [batch.legal_actions(index)[logits.argmax()] for index, logits in enumerate(move_logits)]
            values += batch.rows["value"].tolist()
        return {
            "move_accuracy": float(np.mean(examples.actions[:, 0] == choices)),
            "value_error": float(np.abs(examples.values - values).mean()),
            "held_out_positions": examples.size,
        }
