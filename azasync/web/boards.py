"""Positions as the browser names them, and as it needs them described."""

import re
from itertools import pairwise
from typing import Any

import chess.svg
import pydantic

from azasync.games.chess import Chess
from azasync.games.chess.notation import to_board
from azasync.games.diagram import checked_cell, diagram, last_move_cells
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.games.records import parse_record

Json = dict[str, Any]

MAX_PLIES = 2_000
_MOVE_NUMBER = re.compile(r"\b\d+\s*\.+")


class Message(pydantic.BaseModel, frozen=True, allow_inf_nan=False):
    """Something that the browser sends."""


class Line(Message, frozen=True):
    """A position as text, and the moves that were played from it."""

    start: str = ""
    actions: tuple[int, ...] = pydantic.Field((), max_length=MAX_PLIES)

    def position(self, game: Game) -> Position:
        """Where the line ends. Raises `AzasyncError` if the text or a move is wrong."""
        text = " ".join(self.start.split())
        is_only_moves = text and "/" not in text and "moves" not in text and text != "startpos"
        if isinstance(game, Chess) and is_only_moves:
            text = f"startpos moves {_MOVE_NUMBER.sub(' ', text)}"
        position = parse_record(game, text).position
        for action in self.actions:
            position = position.play(action)
        return position


def line_of(position: Position) -> Json:
    """The `Line` that leads to a position, with as many of its moves as are known."""
    first, *rest = position.history()
    return {"start": position.game.position_name(first), "actions": [each.last_action for each in rest]}


def picture(position: Position) -> Json:
    """What it takes to draw a position."""
    return {"cells": diagram(position), "last": last_move_cells(position), "check": checked_cell(position)}


def describe(position: Position) -> Json:
    """A position to play on. Each move comes with its picture, so that the browser can show it at once."""
    game = position.game
    history = position.history()
    moves = [
        {"action": action, "label": game.action_label(position.state, action), **picture(position.play(action))}
        for action in position.legal_actions
    ]
    return {
        **picture(position),
        "mover": position.mover,
        "moves": moves,
        "ending": position.ending,
        "result": position.result,
        "name": game.position_name(position),
        "line": line_of(position),
        "firstPly": to_board(history[0].state).ply() if isinstance(game, Chess) else 0,
        "played": [game.action_label(before.state, after.last_action) for before, after in pairwise(history)],
    }


def piece_picture(name: str) -> str:
    """python-chess's SVG of the piece with a name such as "wN" or "bQ"."""
    colour = chess.WHITE if name[0] == "w" else chess.BLACK
    return chess.svg.piece(chess.Piece(chess.Piece.from_symbol(name[1]).piece_type, colour))
