"""One position of a real self-play game, followed from its search to its gradient. All work is training's own."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from azasync.batch import Array
from azasync.config import Config
from azasync.engine.net_output import NetOutput, net_output
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.migrations import migrated
from azasync.nets.net import Net
from azasync.presets import Recipe
from azasync.search.tree import Choice, Tree
from azasync.selfplay.examples import Examples, GameRecord, lambda_returns
from azasync.selfplay.game import SelfPlay, SelfPlaySearch, new_tree
from azasync.selfplay.plans import plan_game
from azasync.selfplay.targets import lambda_of, record_of
from azasync.training.learner import FINAL_RATE, Learner, Losses

FEWEST_POSITIONS = 5
ATTEMPTS = 8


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


def config_of(net: Net) -> Config:
    """The settings that the net was trained with, or else today's, on one core of the CPU."""
    stored = net.provenance.config
    values = migrated(stored, Config) if "search" in stored else Recipe.read(net.game.name).resolve().model_dump()
    here = {"device": "cpu", "inference": "shards", "self_play": "coroutines", "batches_per_step": 1}
    return Config(**values | net.architecture.model_dump() | here)


@dataclass(frozen=True)
class WorkedGame:
    """A game of self-play, with all that its examples were made from."""

    net: Net
    config: Config
    record: GameRecord
    positions: list[Position]  # One for each example, and then the last.
    plies: Array  # Of `PLY`.
    roots: list[Array]  # Of `EDGE`.
    result: int | None  # For the last position's mover, if the game was played out.

    @classmethod
    async def play(cls, net: Net, number: int) -> Self:
        """One of the games that the run would play next, but none that ends soon after its opening."""
        for attempt in range(ATTEMPTS):
            game = await cls._play(net, net.provenance.games + ATTEMPTS * number + attempt)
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
        record = record_of(plan, trajectory, result, is_resigned, config)
        end = Position.start(net.game, record.start)
        for action in record.actions:
            end = end.play_on(action)
        size = record.examples.size
        config = config.model_copy(update={"td_lambda": lambda_of(plan, config)})  # As it holds in this game.
        return cls(net, config, record, end.history()[-size - 1 :], trajectory.plies[:size], self_play.roots, result)

    def example(self, ply: int) -> Examples:
        """The one example that goes into replay for this position."""
        return self.record.examples.pick(np.array([ply]))

    def value_parts(self, ply: int) -> dict[str, Part]:
        """The blend of a value target. It is linear, so each part is the target with all other figures at zero."""
        values, td_lambda, discount = self.plies["value"], self.config.td_lambda, self.config.discount
        last = float(values[-1]) if self.result is None else -self.result
        is_own = np.arange(len(values)) == ply

        def part(is_counted: Array, counts_end: bool) -> Part:
            weight = lambda_returns(is_counted.tolist(), counts_end, td_lambda, discount)[ply]
            return Part(
                weight, lambda_returns((is_counted * values).tolist(), counts_end * last, td_lambda, -discount)[ply]
            )

        return {"own": part(is_own, False), "later": part(~is_own, False), "end": part(is_own & False, True)}


class ExampleLearner:
    """A copy of a game's net that learns one example alone, at the rate at which a call of `train` ends."""

    def __init__(self, game: WorkedGame, ply: int) -> None:
        steady = {
            "warmup_steps": 0,
            "slowdown_steps": 0,
            "decay_share": 0.0,
            "weight_averaging": 0.0,
            "averaging_share": 0.0,
        }
        config = game.config.model_copy(update=steady | {"learning_rate": FINAL_RATE * game.config.learning_rate})
        self._example = game.example(ply)
        self.learner = Learner(game.net.game, config)
        self.learner.start_from(game.net.weights)
        self.learner.module.eval()  # One position is no batch to normalise by.

    async def learn_until(self, steps: int) -> None:
        """Take gradient steps until there have been so many."""
        while self.learner.steps < steps:
            await self.learner.step(self._example, budget_used=0.0)

    def losses(self) -> Losses:
        """Of the example, as the net now stands."""
        return self.learner.find_gradients(self._example)

    async def opinions(self, *positions: Position) -> list[NetOutput]:
        """What the net now thinks of them."""
        evaluator = self.learner.published_net().evaluator()
        return [await net_output(position, evaluator) for position in positions]
