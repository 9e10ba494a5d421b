"""Play: a game against a net. The browser holds the game, and each request brings all of it."""

import asyncio
from collections.abc import AsyncIterator
from typing import Literal

import numpy as np
import pydantic

from azasync.engine.net_output import final_value
from azasync.engine.pawn_scale import pawn_scale
from azasync.games.chess import Chess
from azasync.games.chess.files.pgn import RESULTS, game_text
from azasync.games.chess.pawns import value_of
from azasync.games.position import Position
from azasync.levels.human_game import HumanGame
from azasync.levels.level import level_named
from azasync.web.boards import MAX_PLIES, Json, Line, Message, describe, line_of
from azasync.web.source import Source

SHORTEST_REPLY = 0.3  # Seconds. A quicker reply would hide the person's own move.
VALUE_SIMULATIONS = 200  # The search behind the value bar, whatever the level of play.


class PlayRequest(Message, frozen=True):
    """A game so far, and what the person wants done."""

    net: str
    level: str
    human: Literal[0, 1] | None  # With None, the person has the side that is to move in the opening.
    opening: Line  # Where the game began.
    actions: tuple[int, ...] = pydantic.Field((), max_length=MAX_PLIES)
    resigned: bool = False
    command: Literal["undo", "hint"] | None = None


async def play_on(source: Source, request: PlayRequest) -> AsyncIterator[Json]:
    """The game, the game after the net's reply, and the value. Raises `AzasyncError` for a bad move, level or net."""
    net = source.net(request.net)
    start = request.opening.position(net.game)
    if net.game.traits.has_random_start and request.opening == Line():
        start = Position.new_game(net.game, np.random.default_rng())
    human = start.mover if request.human is None else request.human
    human_game = HumanGame(net, level_named(request.level, net), start, human, source.device_for(net))
    human_game.replay(request.actions)
    human_game.has_resigned = request.resigned
    if request.command == "undo":
        human_game.undo()
    yield _state(human_game, request.net)
    while human_game.is_nets_turn:  # In some games a player moves again.
        await asyncio.gather(human_game.reply(), asyncio.sleep(SHORTEST_REPLY))
        yield _state(human_game, request.net)
    if net.game.traits.is_solo and human_game.result is not None:
        yield {
            "value": final_value(human_game.position) if human_game.position.ending else -1,
            "score": human_game.position.result,
        }
        return
    if human_game.result is not None:
        yield {
            "value": human_game.result,
            "mate": 0 if human_game.result else None,
        }  # As a review gives a game that is decided.
        return
    if request.command == "hint":
        yield {"hint": await human_game.hint()}
    analysis = await human_game.analyse(VALUE_SIMULATIONS)
    sign = -1 if human_game.position.mover else 1
    value, mate = sign * analysis.value, sign * (analysis.moves[0].mate or 0)
    if scale := await pawn_scale(net, source.device_for(net)):
        centipawns = scale.centipawns(value, human_game.position.state)
        yield {"value": value_of(centipawns), "centipawns": centipawns, "mate": mate or None}
    else:
        yield {"value": value, "score": analysis.score and sign * analysis.score}


def _state(human_game: HumanGame, net_name: str) -> Json:
    state = {
        "board": describe(human_game.position),
        "actions": [position.last_action for position in human_game.played],
        "opening": line_of(human_game.start) if human_game.net.game.traits.has_random_start else None,
        "human": human_game.human,
        "resigned": human_game.has_resigned,
        "verdict": human_game.verdict,
        "isNetsTurn": human_game.is_nets_turn,
        "canUndo": human_game.can_undo,
    }
    if isinstance(human_game.net.game, Chess):
        white, black = human_game.players(net_name)
        tags = {"Event": "azasync play", "White": white, "Black": black, "Result": RESULTS[human_game.result]}
        state["pgn"] = game_text(human_game.position, tags)
    return state
