"""What a clean pawn and a clean minor piece show as: `python bin/bench/engine/pawns.py PGN [NET]`.

It takes the games' quiet positions in which the material is equal and Stockfish finds neither side ahead. From each it
takes a pawn or a minor piece away, and asks the engine for its score if the position is still quiet.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.engine
import chess.pgn
import numpy as np

from azasync.arena.players.programs import find_stockfish

PROGRAM = str(Path(sys.executable).with_name("azasync-uci"))
LIMIT = chess.engine.Limit(nodes=10_000)
EVEN = 50  # Centipawns.
EVERY = 8  # Plies between the positions that are tried.
KINDS = {"A pawn": (chess.PAWN,), "A minor piece": (chess.KNIGHT, chess.BISHOP)}


def is_quiet(board: chess.Board, best: chess.Move) -> bool:
    return not (board.is_check() or board.is_capture(best) or board.gives_check(best) or best.promotion)


def has_equal_material(board: chess.Board) -> bool:
    return all(len(board.pieces(kind, True)) == len(board.pieces(kind, False)) for kind in chess.PIECE_TYPES)


def even_boards(file: Path, judge: chess.engine.SimpleEngine) -> Iterator[chess.Board]:
    with file.open(encoding="utf-8-sig") as pgn:
        for game in iter(lambda: chess.pgn.read_game(pgn), None):
            for node in list(game.mainline())[2 * EVERY - 1 :: EVERY]:
                board = chess.Board(node.board().fen())
                if has_equal_material(board) and not board.is_game_over():
                    found = judge.analyse(board, LIMIT, game=object())
                    if abs(found["score"].white().score(mate_score=9999)) <= EVEN and is_quiet(board, found["pv"][0]):
                        yield board


def leads(
    boards: list[chess.Board],
    kinds: tuple[int, ...],
    engine: chess.engine.SimpleEngine,
    judge: chess.engine.SimpleEngine,
) -> Iterator[float]:
    """The engine's scores, in pawns, for the side that is a piece of these kinds up."""
    rng = random.Random(0)
    for even in boards:
        board, loser = even.copy(), rng.choice(chess.COLORS)
        if squares := [square for kind in kinds for square in board.pieces(kind, loser)]:
            board.remove_piece_at(rng.choice(squares))
            is_playable = board.is_valid() and not board.is_game_over()
            if is_playable and is_quiet(board, judge.analyse(board, LIMIT, game=object())["pv"][0]):
                yield engine.analyse(board, LIMIT, game=object())["score"].pov(not loser).score(mate_score=9999) / 100


def main(file: str, net: str = "bundled") -> None:
    with (
        chess.engine.SimpleEngine.popen_uci(find_stockfish()) as judge,
        chess.engine.SimpleEngine.popen_uci(PROGRAM, timeout=300) as engine,
    ):
        engine.configure({"Net": net})
        boards = list(even_boards(Path(file), judge))
        for name, kinds in KINDS.items():
            shown = list(leads(boards, kinds, engine, judge))
            low, middle, high = np.percentile(shown, [25, 50, 75])
            print(f"{name}: median {middle:.2f}, quartiles {low:.2f} and {high:.2f}, in {len(shown)} positions")


if __name__ == "__main__":
    main(*sys.argv[1:])
