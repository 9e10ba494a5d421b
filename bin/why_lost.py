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

import chess
import chess.engine
import chess.pgn

from azasync import Analysis, Net, load_net, search_position
from azasync.arena.uci_player import find_stockfish

JUDGE = chess.engine.Limit(nodes=30_000)
CENTIPAWNS_PER_UNIT = 400  # Scores go through a tanh, since little is given away in a game that is decided.
LOW_PRIOR = 0.02


def lost_games(path: str) -> Iterator[tuple[chess.Board, chess.Color]]:
    """Each one's last board, and the net's colour."""
    with open(path) as file:
        while game := chess.pgn.read_game(file):
            colour = game.headers["White"].startswith("azasync")
            if game.headers["Result"] == ("0-1" if colour else "1-0"):
                yield game.end().board(), colour


def worst_move(end: chess.Board, colour: chess.Color, judge: chess.engine.SimpleEngine) -> list[chess.Board]:
    """The boards after the better move, and after the worst move and its refutation."""
    board, scores, best_moves = end.root(), [], []
    for move in end.move_stack:
        verdict = judge.analyse(board, JUDGE)
        scores.append(math.tanh(verdict["score"].pov(colour).score(mate_score=10_000) / CENTIPAWNS_PER_UNIT))
        best_moves.append(verdict["pv"][0])
        board.push(move)
    own_plies = range(end.root().turn != colour, len(scores) - 1, 2)
    choices = [ply for ply in own_plies if end.move_stack[ply] != best_moves[ply]]
    ply = max(choices, key=lambda ply: scores[ply] - scores[ply + 1])
    boards = [end.root(), end.root()]
    for board, line in zip(boards, ([best_moves[ply]], [end.move_stack[ply], best_moves[ply + 1]]), strict=True):
        for move in end.move_stack[:ply] + line:
            board.push(move)
    return boards


def search(net: Net, board: chess.Board, simulations: int | None = None) -> Analysis:
    return search_position(net.game.position_of(board), net, simulations)


def last_moves_prior(net: Net, board: chess.Board) -> float:
    action, before = net.game.position_of(board).last_action, board.copy()
    before.pop()
    return next(move.prior for move in search(net, before, 1).moves if move.action == action)


def cause(net: Net, better: chess.Board, refuted: chess.Board) -> str:
    if search(net, refuted).value >= -search(net, better).value:
        return "value"
    return "policy" if min(last_moves_prior(net, better), last_moves_prior(net, refuted)) < LOW_PRIOR else "search"


def main(path: str, checkpoint: str = "bundled") -> None:
    net, causes = load_net(checkpoint, "chess"), Counter[str]()
    with chess.engine.SimpleEngine.popen_uci(find_stockfish()) as judge:
        for end, colour in lost_games(path):
            better, refuted = worst_move(end, colour, judge)
            causes[reason := cause(net, better, refuted)] += 1
            refutation, played = refuted.pop(), refuted.pop()
            print(f"{reason:6} {refuted.fen()}: {played} allows {refutation}; better is {better.peek()}", flush=True)
    print(dict(causes))


if __name__ == "__main__":
    main(*sys.argv[1:])
