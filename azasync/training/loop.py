"""The loop of AlphaZero. Ranks, overlap, saving and the display are behind the things that it is given."""

from collections.abc import Sequence
from typing import Protocol

from azasync.nets.net import Net
from azasync.selfplay.examples import Examples, GameRecord
from azasync.training.learner import Learner
from azasync.training.losses import TrainingBatch


async def train(players: "Players", replay: "ReplayBuffer", learner: Learner, schedule: "Schedule") -> None:
    """AlphaZero: play with the published net, learn from the games, and publish again."""
    while not schedule.is_over:
        games = await players.play_round(learner.published_net())
        replay.add(games)
        for _ in range(await schedule.steps_for(games)):
            await learner.step(replay.sample(learner.steps), schedule.budget_used)
        await schedule.finish_round()


class Players(Protocol):
    """Where the games come from, such as a `SelfPlayPool`."""

    async def play_round(self, net: Net) -> list[GameRecord]:
        """Play a round with `net`, and return the games that have ended."""


class ReplayBuffer(Protocol):
    """Where the games' examples are kept, such as a `Replay`."""

    def add(self, games: Sequence[GameRecord]) -> None:
        """Append the games' examples."""

    def sample(self, step: int) -> Examples | TrainingBatch:
        """The batch for a gradient step."""


class Schedule(Protocol):
    """Decides how long the loop goes on, and how much it learns in each round."""

    @property
    def is_over(self) -> bool:
        """Whether the budget is spent."""

    @property
    def budget_used(self) -> float:
        """The share of the budget that is spent, from 0 to 1. The learning rate falls as it grows."""

    async def steps_for(self, games: Sequence[GameRecord]) -> int:
        """Count a round's games, and return how many gradient steps they earn."""

    async def finish_round(self) -> None:
        """Record the round, and play an evaluation match if one is due."""
