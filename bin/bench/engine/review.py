"""How well `review` agrees with Stockfish: `python bin/bench/engine/review.py [FOLDER] [SEED] [GAMES]`.

Weak players play games, Stockfish at full strength values every position, and the bundled net reviews them. The games
and Stockfish's values are kept in FOLDER. The review is timed on all cores, so nothing else may run meanwhile.
"""

import math
import sys
import time
from itertools import cycle
from pathlib import Path

import chess
import chess.engine
import chess.pgn
import numpy as np
from level_player import LevelPlayer

from azasync import Net, load_net
from azasync.arena.match import Match
from azasync.arena.openings import random_openings
from azasync.arena.players.player import Player
from azasync.arena.players.programs import find_stockfish
from azasync.arena.players.strength import Strength
from azasync.arena.players.uci import EnginePlayer
from azasync.games.chess.notation import to_game_board
from azasync.games.chess.pawns import value_of
from azasync.games.position import Position
from azasync.levels.level import Level
from azasync.review.judgements import DECIDED, MoveReview
from azasync.review.search import review_game
from azasync.support.machine import run, usable_cores

JUDGE = chess.engine.Limit(nodes=100_000)
MOST_PLIES = 80  # The rest of a longer game is left out: it is mostly a decided ending.


def chance(score: chess.engine.Score) -> float:
    """By Lichess's rules."""
    return 50 + 50 * value_of(np.clip(score.score(mate_score=10_000), -DECIDED, DECIDED))


def weak_games(net: Net, count: int, seed: int) -> list[chess.Board]:
    """A third each: Stockfish at its weakest against itself, against a weak level, and weak against middling."""

    def stockfish() -> Player:
        return EnginePlayer("stockfish", Strength(depth=2, options={"Skill Level": 0}))

    pairings = [
        (stockfish(), stockfish()),
        (stockfish(), LevelPlayer(net, Level(12))),
        (LevelPlayer(net, Level(1, 0.25)), LevelPlayer(net, Level(40))),
    ]
    boards = []
    for opening, (first, second) in zip(random_openings(net.game, count, seed), cycle(pairings)):
        match = Match(first, second, [opening], 1, seed)
        run(match.play())
        boards.append(to_game_board(match.finished[0].end.history()[: MOST_PLIES + 1][-1]))
    return boards


def judged(end: chess.Board, judge: chess.engine.SimpleEngine) -> chess.pgn.Game:
    """The game, with Stockfish's value of each position as its `[%eval]`."""
    game = chess.pgn.Game.from_board(end)
    for node in reversed([game, *game.mainline()]):
        board = node.board()
        is_drawn = board.is_game_over() and not board.is_checkmate()
        is_drawn |= node.is_end() and board.is_repetition()
        score = chess.engine.PovScore(chess.engine.Cp(0), chess.WHITE) if is_drawn else None
        node.set_eval(score or judge.analyse(board, JUDGE, game=game)["score"])
    return game


def judged_games(net: Net, folder: Path, seed: int, count: int) -> list[chess.pgn.Game]:
    file = folder / f"seed-{seed}-games-{count}.pgn"
    if not file.exists():
        with chess.engine.SimpleEngine.popen_uci(find_stockfish()) as judge:
            games = [judged(board, judge) for board in weak_games(net, count, seed)]
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{game}\n\n" for game in games))
    with file.open() as pgn:
        return list(iter(lambda: chess.pgn.read_game(pgn), None))


def losses(games: list[chess.pgn.Game]) -> np.ndarray:
    """The points of winning chance [moves] that Stockfish finds each move to lose."""

    def loss(node: chess.pgn.ChildNode) -> float:
        mover = node.parent.turn()
        return chance(node.parent.eval().pov(mover)) - chance(node.eval().pov(mover))

    return np.array([loss(node) for game in games for node in game.mainline()])


def mates(games: list[chess.pgn.Game]) -> np.ndarray:
    """Whether [moves] Stockfish has a mate before each move, or after it."""
    nodes = [node for game in games for node in game.mainline()]
    return np.array([node.parent.eval().is_mate() or node.eval().is_mate() for node in nodes])


async def reviews_of(end: Position, net: Net) -> list[MoveReview]:
    return [review async for review in review_game(end, net, threads=usable_cores())][::-1]


def share(flags: np.ndarray) -> str:
    """How many are true, with Wilson's 95% interval."""
    count, mean, weight = len(flags), flags.mean(), 1.96**2 / len(flags)
    centre = (mean + weight / 2) / (1 + weight)
    spread = math.sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight)
    return f"{flags.sum()} of {count}, {mean:.1%} ({centre - spread:.1%} to {centre + spread:.1%})"


def main(folder: str = "runs/review-games", seed: str = "2", count: str = "200") -> None:
    net = load_net("bundled", "chess")
    games = judged_games(net, Path(folder), int(seed), int(count))
    reviews: list[MoveReview] = []
    seconds = []  # For each game of full length.
    for game in games:
        started = time.perf_counter()
        reviews += run(reviews_of(net.game.position_of(game.end().board()), net))
        if game.end().ply() == MOST_PLIES:
            seconds.append(time.perf_counter() - started)
    judgements = np.array([review.judgement or "" for review in reviews])
    print(f"{len(games)} games, {len(reviews)} moves")
    print(f"Seconds for 40 moves: median {np.median(seconds):.1f}, most {max(seconds):.1f}, in {len(seconds)} games")
    lost = losses(games)
    print(f"Stockfish's blunders, marked: {share(judgements[lost >= 15] != '')}")
    print(f"The same, marked as blunders: {share(judgements[lost >= 15] == 'blunder')}")
    print(f"Blunders that lose under 5: {share(lost[judgements == 'blunder'] < 5)}")
    print(f"Moves that lose under 2, marked: {share(judgements[lost < 2] != '')}")
    has_mate = np.array([bool(review.missed_mate or review.allowed_mate) for review in reviews])
    print(f"The same, marked for a mate: {share(has_mate[lost < 2])}")
    print(f"Of those, where Stockfish has a mate too: {share(mates(games)[has_mate & (lost < 2)])}")


if __name__ == "__main__":
    main(*sys.argv[1:])
