"""Games that are kept from the learner, to see how well it does on positions that it has never met."""

import zlib

import numpy as np

from azasync.batch import Evaluator
from azasync.games.game import Game
from azasync.selfplay.examples import Examples, GameRecord

ONE_GAME_IN = 50
MOST_POSITIONS = 4_096
BATCH = 256


def is_held_out(game: GameRecord) -> bool:
    """Whether the learner must not see this game. Its moves decide, so it is the same in every file and pass."""
    return _fingerprint(game) % ONE_GAME_IN == 0


def _fingerprint(game: GameRecord) -> int:
    return zlib.crc32(game.examples.actions[:, 0].tobytes())


class HeldOut:
    """The newest held-out games, each once."""

    def __init__(self) -> None:
        self._games: dict[int, Examples] = {}

    @property
    def examples(self) -> Examples | None:
        """Their positions."""
        if not self._games:
            return None
        joined = Examples.join(list(self._games.values()))
        return joined.pick(np.arange(joined.size)[-MOST_POSITIONS:])

    def add(self, game: GameRecord) -> None:
        """Keep a game's positions."""
        self._games[_fingerprint(game)] = game.examples
        while sum(examples.size for examples in list(self._games.values())[1:]) >= MOST_POSITIONS:
            del self._games[next(iter(self._games))]

    def clear(self) -> None:
        """Forget them."""
        self._games.clear()


async def measure(game: Game, examples: Examples, evaluator: Evaluator) -> dict[str, float]:
    """How often the net's first choice is the target's, its loss on that move, and its value's mean error."""
    are_right, losses, values = [], [], []
    for start in range(0, examples.size, BATCH):
        batch = game.describe(examples.states[start : start + BATCH])
        await evaluator.evaluate(batch)
        for index, logits in enumerate(np.split(batch.logits, batch.rows["first_move"][1:])):
            target = list(batch.legal_actions(index)).index(examples.actions[start + index, 0])
            are_right.append(logits.argmax() == target)
            losses.append(np.logaddexp.reduce(logits) - logits[target])
        values += batch.rows["value"].tolist()
    return {
        "move_accuracy": float(np.mean(are_right)),
        "move_loss": float(np.mean(losses)),
        "value_error": float(np.abs(examples.values - values).mean()),
        "held_out_positions": examples.size,
    }
