"""The sparse net's features of a chess position, in words."""

from collections.abc import Callable

import chess
import numpy as np

from azasync.batch import State
from azasync.games.chess.board import PLY
from azasync.games.chess.inputs import ending_features as ending
from azasync.games.chess.inputs import position_features as position
from azasync.games.chess.inputs.control import COVERS, PRESSURES, mirror
from azasync.games.chess.inputs.features import OWN_FORCING_MOVES, OWN_THREATS, POSITION_FEATURES_WITH_FORCING
from azasync.games.chess.inputs.forcing_moves import CHECK, EXCHANGE

#: By where each group starts: the sizes of the numbers that make up a feature of it, and their words.
Groups = dict[int, tuple[tuple[int, ...], Callable[..., str]]]

PIECES = ("pawn", "knight", "bishop", "rook", "queen", "king")
KINDS = ("pawn", "pawn", "minor piece", "rook", "queen", "king")  # As `forcing_moves` numbers them.
DEFENCES = ("undefended", "defended once", "defended twice or more", "defended by a pawn")
FILES = ("", ", on a file with its own pawn", ", on a file with an opposing pawn", ", on a closed file")
KINGS = ("its own", "the other")


def feature_in_words(state: State, feature: int) -> str:
    """One of a state's active features."""
    sides = ("Black", "White") if state[PLY] % 2 else ("White", "Black")
    flip = mirror(state) ^ (56 if state[PLY] % 2 else 0)
    if feature < 2 * position.PER_SIDE:
        side, own = divmod(feature, position.PER_SIDE)
        return f"{sides[side]}: {_look_up(_side_groups(flip), own)}"
    if feature < POSITION_FEATURES_WITH_FORCING:
        return _look_up(_BOARD_GROUPS, feature)
    feature -= POSITION_FEATURES_WITH_FORCING
    if feature < 2 * ending.PER_SIDE:
        side, own = divmod(feature, ending.PER_SIDE)
        return f"{sides[side]}: {_look_up(_ENDING_GROUPS, own)}"
    return _look_up(_ENDING_GROUPS, feature)


def _look_up(groups: Groups, feature: int) -> str:
    start = max(start for start in groups if start <= feature)
    sizes, words = groups[start]
    return words(*map(int, np.unravel_index(feature - start, sizes)))


def _listed(bits: int, names: tuple[str, ...], otherwise: str = "nothing") -> str:
    return ", ".join(name for place, name in enumerate(names) if bits >> place & 1) or otherwise


def _attacked(pressure: int) -> str:
    if not pressure:
        return "not attacked"
    kind, is_twice = divmod(pressure - 1, 2)
    return f"attacked by a {('king', 'queen', 'rook', 'minor piece', 'pawn')[kind]}" + " and more" * is_twice


def _pawn_way(rank: int, opposed: int, blocked: int, company: int) -> str:
    facts = "opposed", "facing a pawn on the next file", "blocked", "doubled", "with a neighbour ahead", "supportable"
    return f"a pawn on rank {rank + 1}: {_listed(opposed + 4 * blocked + 16 * company, facts, 'passed and alone')}"


def _side_groups(flip: int) -> Groups:
    return {
        position.PLACEMENT: ((6, 64), lambda piece, square: f"{PIECES[piece]} on {chess.square_name(square ^ flip)}"),
        position.CONTACT: (
            (6, PRESSURES, COVERS),
            lambda piece, by, cover: f"a {PIECES[piece]}, {_attacked(by)}, {DEFENCES[cover]}",
        ),
        position.PINNED: ((6,), lambda piece: f"a {PIECES[piece]} is pinned"),
        position.NUMBER: ((5, 9), lambda piece, count: f"number of {PIECES[piece]}s: {count}"),
        position.PAWN_WAY: ((8, 4, 4, 4), _pawn_way),
        position.PAWN_RACE: (
            (8, 8, 4),
            lambda rank, far, _: f"a passed pawn on rank {rank + 1}, the other king {far} from its way",
        ),
        position.MOBILITY: (
            (4, 16, 4),
            lambda kind, safe, file: f"a {PIECES[kind + 1]} with {safe} safe squares{FILES[file]}",
        ),
        position.APPROACH: ((4, 8), lambda kind, far: f"a {PIECES[kind + 1]} {far} steps from the other king"),
        position.CHECKS: (
            (4, 3),
            lambda kind, free: f"a {PIECES[kind + 1]} can check on {('a guarded', 'a weak', 'a free')[free]} square",
        ),
        position.ROOM: (
            (9, 4, 2),
            lambda room, pawns, right: f"king: {room} free squares, {pawns} pawns" + ", may castle" * right,
        ),
        position.SIEGE: (
            (32, 4),
            lambda kinds, _: f"squares beside the king are attacked by: {_listed(kinds, PIECES[4::-1])}",
        ),
        position.PERIL: (
            (4, 4, 2),
            lambda pieces, pawns, check: f"exposed: {pieces} pieces, {pawns} pawns" + ", in check" * check,
        ),
    }


def _threat(mover: int, targets: int, _risk: int) -> str:
    names = "a minor piece", "a rook", "a queen", "the king", "something undefended"
    return f"The mover's {PIECES[mover if mover < 6 else mover - 5]} can move to attack {_listed(targets, names)}"


def _capture(mover: int, victim: int, recapturer: int, _sequel: int) -> str:
    deed = f"take a {KINDS[victim]}" if victim else "promote"
    return (
        f"The mover's {KINDS[mover]} can {deed}, and {f'a {KINDS[recapturer]}' if recapturer else 'nothing'} takes back"
    )


_BOARD_GROUPS: Groups = {
    position.KING_GAP: ((8, 8), lambda files, ranks: f"The kings are {files} files and {ranks} ranks apart"),
    position.FIFTY: ((11,), lambda tens: f"The fifty-move clock is at {10 * tens} to {10 * tens + 9} plies"),
    OWN_THREATS: ((10, 32, 3), _threat),
    OWN_FORCING_MOVES: ((6, 5, 6, 10), _capture),
    OWN_FORCING_MOVES + CHECK - EXCHANGE: (
        (6, 3, 4, 12),
        lambda kind, _, flights, __: f"The mover's {KINDS[kind]} can check, leaving {flights} flights",
    ),
}
_ENDING_GROUPS: Groups = {
    ending.EDGE: ((4, 4), lambda near, far: f"king {near} and {far} from the edges"),
    ending.PIECE_GAP: ((4, 2, 36), lambda kind, king, _: f"where a {PIECES[kind + 1]} is from {KINGS[king]} king"),
    ending.PAWN_GAP: (
        (2, 5, 9),
        lambda king, files, ranks: f"{KINGS[king]} king {files} files off a pawn, {ranks - 4} ahead",
    ),
    ending.LAST_SQUARE: (
        (4, 4, 8),
        lambda _, bishops, far: (
            f"a pawn's last square: the other king {far} away" + ", a bishop's colour" * (bishops % 2)
        ),
    ),
    ending.CORNER: ((8,), lambda far: f"the other king is {far} from a corner of a bishop's colour"),
    ending.MATERIAL: ((ending.BISHOPS - ending.MATERIAL,), lambda _: "This very choice of pieces"),
    ending.BISHOPS: (
        (ending.PHASES * 9, 2),
        lambda _, meet: f"The two sides' bishops {'can' if meet else 'cannot'} meet",
    ),
    ending.PHASE: ((ending.PHASES,), lambda phase: f"At most {(*ending.PHASE_ENDS, 32)[phase]} pieces are left"),
}
