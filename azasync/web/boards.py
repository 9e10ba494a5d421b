"""Positions as the browser names them, and as it needs them described."""

import re
from functools import reduce
from itertools import groupby
from typing import Any

import chess.svg
import pydantic

from azasync.games.chess import Chess
from azasync.games.chess.files.pgn_tokens import without_result
from azasync.games.chess.notation import to_board
from azasync.games.game import Game
from azasync.games.pictures.diagram import (
    castling_rook_cell,
    cells_of,
    checked_cell,
    diagram,
    diagram_shape,
    last_move_cells,
    winning_cells,
)
from azasync.games.pictures.drawing import layout
from azasync.games.position import Position, moves_made
from azasync.games.records import parse_record

Json = dict[str, Any]

MAX_PLIES = 20_000  # With those of chance, a good game of 2048 has a quarter of that.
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
        if isinstance(game, Chess):
            text = without_result(text)
        is_only_moves = text and "/" not in text and "moves" not in text and text != "startpos"
        if isinstance(game, Chess) and is_only_moves:
            text = f"startpos moves {_MOVE_NUMBER.sub(' ', text)}"
        return reduce(Position.play, self.actions, parse_record(game, text).position)


def line_of(position: Position) -> Json:
    """The `Line` that leads to a position, with as many of its moves as are known."""
    start = position.game.position_name(position.history()[0])
    return {"start": start, "actions": [action for _, action in moves_made(position)]}


def describe_game(game: Game) -> Json:
    """What it takes to draw the empty board. `places` are those of the game's own picture, if it has one."""
    description: Json = {"name": game.name, "sides": game.sides, "shape": diagram_shape(game)}
    description |= {"isSolo": game.traits.is_solo, "isProvable": game.traits.is_provable}
    if cells := cells_of(Position.start(game)):
        places = [{"y": row, "x": column, "isLabel": is_label} for row, column, is_label in layout(cells)]
        shape = [max(place[axis] for place in places) + 1 for axis in "yx"]
        description |= {"places": places, "shape": shape}
    return description


def picture(position: Position) -> Json:
    """What it takes to draw a position."""
    marks: Json = {"cells": diagram(position), "last": last_move_cells(position), "check": checked_cell(position)}
    if won := winning_cells(position):
        marks["won"] = won
    texts = [cell.text for cell in cells_of(position)]
    return {**marks, "texts": texts} if texts else marks


def film(end: Position) -> Json:
    """The moves of a game, and the pictures before and after each."""
    return {**line_of(end), "pictures": [picture(position) for position in end.history()]}


def describe(position: Position) -> Json:
    """A position to play on. Each move comes with its picture, so that the browser can show it at once."""
    game = position.game
    history = position.history()
    moves = [
        {"action": action, "label": position.name_of(action, for_people=True), **picture(position.play(action))}
        | {"rook": castling_rook_cell(position, action)}
        for action in position.legal_actions
    ]
    return {
        **picture(position),
        "mover": position.mover,
        "moves": moves,
        "ending": position.ending,
        "result": position.result,
        "isChance": bool(position.chances),
        "score": _score_so_far(position),
        "name": game.position_name(position),
        "line": line_of(position),
        "firstPly": to_board(history[0].state).ply() if isinstance(game, Chess) else 0,
        "played": _turn_labels(position),
    }


def _turn_labels(end: Position) -> list[str]:
    """The moves so far. Those that one player made in a row share a label, so that the sides alternate."""
    by_turn = groupby(moves_made(end), key=lambda move: move[0].mover)
    return [" ".join(_label(before, action) for before, action in moves) for _, moves in by_turn]


def _label(before: Position, action: int) -> str:
    return f"({before.name_of(action)})" if before.chances else before.name_of(action, for_people=True)


def _score_so_far(position: Position) -> float | None:
    """The first player's, in a game with scores."""
    score = position.rewards if position.result is None else position.result
    return float(position.first_players(score)) if position.game.traits.has_scores else None


def piece_picture(name: str) -> str:
    """python-chess's SVG of the piece with a name such as "wN" or "bQ"."""
    colour = chess.WHITE if name[0] == "w" else chess.BLACK
    return chess.svg.piece(chess.Piece(chess.Piece.from_symbol(name[1]).piece_type, colour))
