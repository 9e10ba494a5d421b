"""Why a chess net lost: `python bin/why_lost.py GAMES.pgn [CHECKPOINT]`, with a PGN from `azasync eval --pgn`.

In each lost game, Stockfish marks the move that gave away the most. The net then searches Stockfish's
own move, and the played move with its refutation, each as if it had been forced to look there.

- value: it still prefers what it played.
- policy: it now sees the mistake, but had given the better move or the refutation almost no prior.
- search: it now sees the mistake, and had the priors to find it.
"""

import math
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.engine

from azasync import Analysis, Net, load_net, search_position
from azasync.arena.players.programs import find_stockfish
from azasync.games.chess.files.pgn_reader import read_games
from azasync.games.records import MAX_FILE_BYTES
from azasync.support.text import numbered_lines, read_text

JUDGE = chess.engine.Limit(nodes=30_000)
CENTIPAWNS_PER_UNIT = 400  # Scores go through a tanh, since little is given away in a game that is decided.
LOW_PRIOR = 0.02


def lost_games(path: str) -> Iterator[tuple[chess.Board, chess.Color]]:
    """The last board of each game that the net lost, and the net's colour in it."""
    for game in read_games(numbered_lines(read_text(Path(path), MAX_FILE_BYTES))):
        colour = chess.WHITE if game.tag("White").startswith("azasync") else chess.BLACK
        if game.result == (-1 if colour == chess.WHITE else 1):
            yield game.board(), colour


def worst_move(end: chess.Board, colour: chess.Color, judge: chess.engine.SimpleEngine) -> list[chess.Board]:
    """Two boards: after the move that the net should have played, and after its worst move and the refutation."""
    board = end.root()
    scores = []  # For the net, before each move.
    best_moves = []
    for move in end.move_stack:
        verdict = judge.analyse(board, JUDGE)
        centipawns = verdict["score"].pov(colour).score(mate_score=10_000)
        scores.append(math.tanh(centipawns / CENTIPAWNS_PER_UNIT))
        best_moves.append(verdict["pv"][0])
        board.push(move)
    first_own_ply = 0 if end.root().turn == colour else 1
    own_plies = range(first_own_ply, len(scores) - 1, 2)
    choices = [ply for ply in own_plies if end.move_stack[ply] != best_moves[ply]]
    ply = max(choices, key=lambda ply: scores[ply] - scores[ply + 1])
    better = board_after(end.root(), [*end.move_stack[:ply], best_moves[ply]])
    refuted = board_after(end.root(), [*end.move_stack[: ply + 1], best_moves[ply + 1]])
    return [better, refuted]


def board_after(board: chess.Board, moves: list[chess.Move]) -> chess.Board:
    for move in moves:
        board.push(move)
    return board


def search(net: Net, board: chess.Board, simulations: int | None = None) -> Analysis:
    return search_position(net.game.position_of(board), net, simulations)


def last_moves_prior(net: Net, board: chess.Board) -> float:
    action = net.game.position_of(board).last_action
    before = board.copy()
    before.pop()
    return next(move.prior for move in search(net, before, 1).moves if move.action == action)


def cause(net: Net, better: chess.Board, refuted: chess.Board) -> str:
    if search(net, refuted).value >= -search(net, better).value:
        return "value"
    return "policy" if min(last_moves_prior(net, better), last_moves_prior(net, refuted)) < LOW_PRIOR else "search"


def main(path: str, checkpoint: str = "bundled") -> None:
    net = load_net(checkpoint, "chess")
    causes = Counter[str]()
    with chess.engine.SimpleEngine.popen_uci(find_stockfish()) as judge:
        for end, colour in lost_games(path):
            better, refuted = worst_move(end, colour, judge)
            reason = cause(net, better, refuted)
            causes[reason] += 1
            refutation = refuted.pop()
            played = refuted.pop()
            print(f"{reason:6} {refuted.fen()}: {played} allows {refutation}; better is {better.peek()}", flush=True)
    print(dict(causes))


if __name__ == "__main__":
    main(*sys.argv[1:])
