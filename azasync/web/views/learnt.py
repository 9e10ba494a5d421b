"""What it has learnt: each saved net's openings and piece values, and two nets' opinions of one position."""

from collections.abc import AsyncIterator
from functools import reduce

import numpy as np
import pydantic

from azasync.engine.net_output import favourite_openings, net_output
from azasync.errors import AzasyncError
from azasync.games.chess import Chess
from azasync.games.own.translation import carry_over
from azasync.games.position import Position
from azasync.reports.piece_values import on_book_scale, piece_values
from azasync.web.boards import Json, Line, Message, describe, line_of, picture
from azasync.web.source import FileVersion, Source

OPENINGS = 4
OPENING_PLIES = 8


class CompareRequest(Message, frozen=True):
    """Asks what some nets think of one position."""

    line: Line
    nets: tuple[str, ...] = pydantic.Field(max_length=2)


class LearntCache:
    """What each net has learnt. All tabs share it, so each net is asked once."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._known: dict[FileVersion, Json] = {}

    async def answer(self, _request: Message) -> AsyncIterator[Json]:
        """One answer for each net that is not damaged, the newest first."""
        files = self._source.net_files()
        self._known = known = {file: learnt for file, learnt in self._known.copy().items() if file in files.values()}
        for name, file in reversed(files.items()):
            try:
                known[file] = known.get(file) or await self._examine(name)
            except AzasyncError as error:
                yield {"name": name, "problem": str(error)}
            else:
                yield {"name": name, **known[file]}

    async def _examine(self, name: str) -> Json:
        game = self._source.game_of(name)
        evaluator = self._source.evaluator(name)
        start = Position.new_game(game, np.random.default_rng(0))
        priors = (await net_output(start, evaluator)).priors
        learnt: Json = {"firstMoves": {game.action_label(start.state, move): priors[move] for move in priors}}
        learnt["openings"] = []
        for opening in await favourite_openings(start, evaluator, OPENINGS, OPENING_PLIES):
            end = reduce(Position.play, opening.actions, start)
            labels = start.names(opening.actions, for_people=True)
            shown = {"prior": opening.prior, "line": line_of(end), "played": labels}
            learnt["openings"].append({**shown, **picture(end)})
        if isinstance(game, Chess):
            values = await piece_values(evaluator)
            learnt["pieces"] = values
            learnt["onBookScale"] = on_book_scale(values)
        return learnt


async def compare_nets(source: Source, request: CompareRequest) -> AsyncIterator[Json]:
    """The board, and then each net's value and priors. Raises `AzasyncError` for a bad position or net."""
    position = request.line.position(source.game)
    yield {"board": describe(position)}
    opinions = [
        await net_output(carry_over(position, source.game_of(name)), source.evaluator(name)) for name in request.nets
    ]
    yield {"opinions": [{"value": each.value, "priors": list(each.priors.items())} for each in opinions]}
