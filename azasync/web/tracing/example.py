"""One position of a real self-play game, followed from its search to its targets. All work is training's own."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from azasync.batch import Array
from azasync.config import Config
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import Net
from azasync.presets import config_of
from azasync.search.tree import Choice, Tree
from azasync.selfplay.examples import Examples, GameRecord, lambda_returns
from azasync.selfplay.game import SelfPlay, SelfPlaySearch, new_tree
from azasync.selfplay.plans import plan_game
from azasync.selfplay.targets import lambda_of, last_moves_value, record_of

FEWEST_POSITIONS = 5
ATTEMPTS = 8
FEWEST_MOVES = 3  # A real choice has so many,
SURE_PRIOR = 0.9  # and no prior above this.


class Part(NamedTuple):
    """One part of a value target."""

    weight: float
    amount: float  # What it adds, for the position's mover.


class _Watched(SelfPlay):
    """Self-play that keeps the root's edges after each search."""

    roots: list[Array]

    async def choose(self, search: SelfPlaySearch, tree: Tree, ply: int) -> Choice:
        choice = await super().choose(search, tree, ply)
        self.roots.append(tree.edges().copy())
        return choice


@dataclass(frozen=True)
class WorkedGame:
    """A game of self-play, with all that its examples were made from."""

    net: Net
    config: Config
    record: GameRecord
    positions: list[Position]  # One for each example, and then the last.
    plies: Array  # Of `PLY`, with chance's.
    roots: list[Array]  # Of `EDGE`.
    result: int | None  # For the last position's mover, if the game was played out.

    @classmethod
    async def play(cls, net: Net, number: int) -> Self:
        """One of the games that the run would play next, but none that ends soon after its opening."""
        for attempt in range(ATTEMPTS):
            game = await cls._play(net, net.provenance.all_games + ATTEMPTS * number + attempt)
            if game.record.examples.size >= FEWEST_POSITIONS:
                break
        return game

    @classmethod
    async def _play(cls, net: Net, number: int) -> Self:
        config = config_of(net)
        plan = plan_game(net.game, config, number)
        async with InferenceQueue(net.game, net.evaluator()) as queue:
            self_play = _Watched(net.game, config, queue.expand)
            self_play.roots = []
            trajectory, result, is_resigned = await self_play.play_out(plan, new_tree(net.game, config))
        record = record_of(plan, trajectory, result, is_resigned, config, net.game.traits)
        end = Position.start(net.game, record.start)
        for action in record.actions:
            end = end.play_on(action)
        plies = trajectory.plies[: trajectory.header["plies"][0]]
        positions = [each for each in end.history()[-len(plies) - 1 : -1] if not each.chances]
        config = config.model_copy(update={"td_lambda": lambda_of(plan, config)})  # As it holds in this game.
        return cls(net, config, record, [*positions, end], plies, self_play.roots, result)

    @property
    def searched(self) -> Array:
        """Which of `plies` each example is."""
        return np.flatnonzero(~self.plies["is_chance"])

    def most_instructive(self) -> int:
        """The example whose target has the most to teach the policy, if possible among those with a real choice."""

        def sort_key(ply: int) -> tuple[bool, float]:
            example, edges = self.example(ply), self.roots[ply]
            priors = dict(edges[["action", "prior"]].tolist())
            shares = zip(example.actions[0].tolist(), example.weights[0] / example.weights[0].sum(), strict=True)
            moved = sum(max(share - priors.get(action, 1), 0) for action, share in shares)
            return len(edges) >= FEWEST_MOVES and max(priors.values()) < SURE_PRIOR, float(moved)

        return max(range(self.record.examples.size), key=sort_key)

    def example(self, ply: int) -> Examples:
        """The one example that goes into replay for this position."""
        return self.record.examples.pick(np.array([ply]))

    def value_parts(self, ply: int) -> dict[str, Part]:
        """The blend of a value target. It is linear, so each part is the target with all other figures at zero."""
        plies, td_lambda, discount = self.plies, self.config.td_lambda, self.config.discount
        values, index = plies["value"], self.searched[ply]
        last = float(values[-1]) if self.result is None else last_moves_value(plies, self.result)
        steps = np.where(plies["keeps_turn"], discount, -discount)
        is_own = np.arange(len(values)) == index

        def part(is_counted: Array, counts_end: bool) -> Part:
            weight = lambda_returns(is_counted.tolist(), counts_end, td_lambda, discount)[index]
            return Part(
                weight, lambda_returns((is_counted * values).tolist(), counts_end * last, td_lambda, steps)[index]
            )

        parts = {"own": part(is_own, False), "later": part(~is_own, False), "end": part(is_own & False, True)}
        if not self.net.game.traits.is_provable:
            rest = float(self.record.examples.values[ply]) - sum(each.amount for each in parts.values())
            parts["rewards"] = Part(0.0, rest)
        return parts
