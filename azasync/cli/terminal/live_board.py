"""The board in the training display, which plays through one of the newest games of self-play."""

import math

from rich.text import Text

from azasync.cli.terminal.boards import draw
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.runs.store.samples import Sample
from azasync.support.text import duration

MOST_FRAMES = 60  # A longer game is shown several plies at a time, so that the board keeps up with the net.
FRAMES_AT_END = 6  # The last position stays for this many.


class LiveBoard:
    """Each call of `next_frame` moves the game on. When it is over, the newest game takes its place."""

    def __init__(self, game: Game, colour: bool) -> None:
        self._game = game
        self._colour = colour
        self._sample: Sample | None = None
        self._positions: list[Position] = []
        self._frame = 0

    def next_frame(self, newest: Sample | None) -> list[Text]:
        """The rows to show now: none until there is a game."""
        if self._sample is None or self._ply(self._frame - FRAMES_AT_END) == len(self._positions) - 1:
            if newest is None:
                return []
            self._sample = newest
            self._positions = newest.end(self._game).history()
            self._frame = 0
        ply = self._ply(self._frame)
        self._frame += 1
        caption = f"Game {self._sample.number + 1:,}, played after {duration(self._sample.seconds)}: "
        caption += self._outcome(self._sample) if ply == len(self._positions) - 1 else f"ply {ply}"
        return [Text(), *draw(self._positions[ply], 0, self._colour, names_moves=False), Text(caption, "dim")]

    def _ply(self, frame: int) -> int:
        plies_a_frame = math.ceil(len(self._positions) / MOST_FRAMES)
        return min(frame * plies_a_frame, len(self._positions) - 1)

    def _outcome(self, sample: Sample) -> str:
        if self._game.traits.is_solo:
            return f"score {sample.score:,g}" + ", cut off" * (sample.result is None)
        first, second = self._game.sides
        outcome = {1: f"{first} wins", 0: "a draw", -1: f"{second} wins", None: "cut off"}[sample.result]
        return f"{outcome} by resignation" if sample.is_resigned else outcome
