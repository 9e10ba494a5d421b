"""A game between a person and a net. The terminal and the page both play through it."""

from collections.abc import Iterable
from functools import partial, reduce

import numpy as np

from azasync.engine.analysis import Analysis
from azasync.engine.searcher import TreeSearcher
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.levels.level import Level, level_named
from azasync.nets.net import Net
from azasync.search.settings import SearchSettings


class HumanGame:
    """The state of one game, and what each player can do to it. `human` is an index into `game.sides`."""

    def __init__(self, net: Net, level: Level, start: Position, human: int, device: str = "cpu") -> None:
        self.net = net
        self.level = level
        self.start = start
        self.human = human
        self.has_resigned = False
        self.device = device
        self._rng = np.random.default_rng()
        self.position = start.past_chance(self._rng)

    @property
    def played(self) -> list[Position]:
        """The position after each move of this game, chance's too."""
        return self.position.history()[len(self.start.history()) :]

    @property
    def result(self) -> int | None:
        """1, 0 or -1 for the first side; None if the game is unfinished."""
        if self.has_resigned:
            return 1 if self.human else -1
        result = self.position.result
        return None if result is None else int(np.sign(self.position.first_players(result)))

    @property
    def verdict(self) -> str | None:
        """The result in a sentence to the person, such as "You win: checkmate." None if the game is unfinished."""
        traits, score = self.net.game.traits, self.position.result
        if self.result is None:
            return None
        if traits.is_solo:
            return "You gave up." if score is None else f"The score is {score:,g}."
        words = {1: "You win", 0: "It is a draw", -1: "You lose"}[-self.result if self.human else self.result]
        if traits.has_scores and score:
            return f"{words} by {abs(score):,g}."
        reason = "you resigned" if self.has_resigned else self.position.ending
        return f"{words}." if reason in ("win", "draw", "the end") else f"{words}: {reason}."

    @property
    def is_nets_turn(self) -> bool:
        """Whether the game waits for `reply`."""
        return self.result is None and self.position.mover != self.human

    @property
    def can_undo(self) -> bool:
        """Whether the person has made a move, or has resigned."""
        return self.has_resigned or any(
            map(self._is_humans_turn, self.position.history()[len(self.start.history()) - 1 : -1])
        )

    def _is_humans_turn(self, position: Position) -> bool:
        return position.mover == self.human and not position.chances

    def players(self, net_name: str) -> tuple[str, str]:
        """The names of the first side and of the second, for the game's record."""
        opponent = f"azasync {self.net.provenance.labelled(net_name)}"
        return (opponent, "Human") if self.human else ("Human", opponent)

    def play(self, action: int) -> None:
        """Make a move for the side whose turn it is, and then chance's. Raises `NotationError` if it is not legal."""
        self.position = self.position.play(action).past_chance(self._rng)

    def replay(self, actions: Iterable[int]) -> None:
        """Make the moves of a game so far, chance's among them. Then chance moves, if it is its turn."""
        self.position = reduce(Position.play, actions, self.start).past_chance(self._rng)

    def undo(self) -> None:
        """Take back the person's resignation, or else their last move with any reply to it."""
        if self.has_resigned:
            self.has_resigned = False
            return
        for position in reversed(self.played):
            if position.parent and self._is_humans_turn(position.parent):
                self.position = position.parent
                return

    async def reply(self) -> Analysis | None:
        """Have the net move, at its level. Returns its search, or None if it had only one move."""
        position = self.position
        if len(position.legal_actions) == 1:
            self.play(position.legal_actions[0])
            return None
        action, analysis = await self.level.choose(
            position, partial(self.analyse, settings=self.level.settings), self._rng
        )
        self.play(action)
        return analysis

    async def hint(self) -> int:
        """The move that the net would play at its best level. The game must not be over."""
        analysis = await self.analyse(level_named("best", self.net).simulations)
        return analysis.moves[0].action

    async def analyse(
        self, simulations: int, settings: SearchSettings | None = None, position: Position | None = None
    ) -> Analysis:
        """Search a position, by default the present one, and by default with the net's own settings."""
        async with InferenceQueue(self.net.game, self.net.evaluator(self.device)) as queue:
            searcher = TreeSearcher.sized_for(simulations, queue, settings or self.net.play_settings)
            return await searcher.analyse(position or self.position, simulations)
