"""What a net thinks of a position at first sight, with no search."""

from dataclasses import dataclass

import numpy as np

from azasync.batch import Array, Evaluator, evaluate_batch
from azasync.games.position import Position


@dataclass(frozen=True)
class NetOutput:
    """A net's answer for one position."""

    value: float  # For the mover.
    priors: dict[int, float]  # By action, highest first. Empty if the game is over.


@dataclass(frozen=True)
class Opening:
    """A first move, and how the net would go on from it."""

    prior: float
    actions: list[int]


def softmax(logits: Array) -> Array:
    """The priors of one position's moves, from their logits."""
    weights: Array = np.exp(logits - logits.max())
    return weights / weights.sum()


def final_value(position: Position) -> float:
    """The value of a game that is over, without the rewards that came before."""
    assert position.result is not None
    traits = position.game.traits
    return traits.value_of(position.result - position.rewards) if traits.has_scores else position.result


async def net_output(position: Position, evaluator: Evaluator) -> NetOutput:
    """Ask the net once. A finished game has its result as its value."""
    if position.result is not None:
        return NetOutput(final_value(position), {})
    batch = position.game.describe(position.state[None])
    await evaluate_batch(evaluator, batch, position.game.traits.has_chance)
    priors = softmax(batch.logits.astype(np.float64))
    ranking = np.argsort(-priors, kind="stable")
    return NetOutput(float(batch.rows[0].value), {int(batch.moves[i]): float(priors[i]) for i in ranking})


async def favourite_openings(start: Position, evaluator: Evaluator, count: int, plies: int) -> list[Opening]:
    """The `count` first moves with the highest priors, each followed by the net's favourite moves up to `plies`."""
    first_moves = (await net_output(start, evaluator)).priors
    openings = []
    for first_move, prior in list(first_moves.items())[:count]:
        actions = [first_move]
        position = start.play(first_move)
        while len(actions) < plies and position.result is None and not position.chances:
            priors = (await net_output(position, evaluator)).priors
            actions.append(next(iter(priors)))
            position = position.play(actions[-1])
        openings.append(Opening(prior, actions))
    return openings
