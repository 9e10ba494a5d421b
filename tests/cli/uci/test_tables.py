"""Endgame tables. The real ones are public data, so the ranking is also tested on answers that are made up."""

import shutil
import sys
from pathlib import Path

import chess
import chess.engine
import pytest

from azasync import AzasyncError
from azasync.cli.uci.tablebase import Rank, Tablebase, moves_to_search
from tests.helpers import public_data

NODES = chess.engine.Limit(nodes=5_000)
TWICE = "c4d5 e3a7 d5c4 a7e3 c4d5 e3a7 d5c4"


def after(fen, moves=""):
    board = chess.Board(fen)
    for move in moves.split():
        board.push_uci(move)
    return board


def ranks_of(board, wdl, dtz=lambda _: 5, has_time=lambda: True):
    tables = Tablebase("")
    tables.wdl_files, tables._tables.probe_wdl, tables._tables.probe_dtz = 1, wdl, dtz
    return tables.rank(board, list(board.legal_moves), has_time)


def white_wins(board):
    return 2 if board.turn == chess.WHITE else -2


def test_a_third_repeat_is_a_draw_for_the_winner_and_for_the_loser():
    board = after("4K3/8/8/8/2k5/4Q3/8/8 b - - 1 1", TWICE)
    assert ranks_of(board, white_wins)[chess.Move.from_uci("a7e3")] == Rank(0)
    board.push_uci("a7e3")
    assert moves_to_search(ranks_of(board, white_wins), 1) == [chess.Move.from_uci("c4d5")]


def test_all_wins_are_equal_until_the_fifty_moves_come_near():
    def dtz(board):
        return 3 if board.peek().uci() == "e4h7" else 9

    early, late, too_late = (after(f"7k/8/8/4R3/4Q3/8/8/4K3 w - - {clock} 1") for clock in (0, 60, 95))
    assert set(ranks_of(early, white_wins, dtz).values()) == {Rank(2)}
    assert set(ranks_of(late, white_wins, dtz).values()) == {Rank(2, -3), Rank(2, -9)}
    assert moves_to_search(ranks_of(too_late, white_wins, dtz), 1) == [chess.Move.from_uci("e4h7")]


def test_no_table_is_asked_without_time_and_a_damaged_one_is_named():
    board = after("8/8/3k4/8/1r6/8/3K2Q1/8 w")
    assert ranks_of(board, None, has_time=lambda: False) is None
    with pytest.raises(AzasyncError, match="KQvKR"):
        ranks_of(board, lambda _: b""[0])
    Path("KQvKR.rtbz").touch()
    assert Tablebase(".").damaged == ["KQvKR.rtbz"]


@pytest.fixture(scope="module")
def engine():
    options = {"SyzygyPath": str(public_data("syzygy").resolve())}
    with chess.engine.SimpleEngine.popen_uci([sys.executable, "-m", "azasync", "uci"], timeout=300) as engine:
        engine.configure(options)
        yield engine


def test_a_won_position_is_not_repeated_into_a_draw(engine):
    board = after("4K3/8/8/8/2k5/4Q3/8/8 b - - 1 1", TWICE)
    while not board.is_game_over() and not board.is_repetition(3) and board.halfmove_clock < 100:
        board.push(engine.play(board, chess.engine.Limit(nodes=200)).move)
    assert board.is_checkmate()


def test_a_short_mate_is_kept_and_multipv_shows_the_moves_that_draw(engine):
    assert engine.analyse(after("7k/8/8/4R3/4Q3/8/8/4K3 w"), NODES)["score"].white() == chess.engine.Mate(2)
    best, *others = engine.analyse(after("8/8/8/4k3/8/8/3KP3/8 w"), NODES, multipv=4)
    assert best["pv"][0].uci() == "d2e3" and [line["score"].white().score() for line in others] == [0, 0, 0]


def test_wdl_tables_alone_find_the_only_win_and_a_damaged_table_leaves_a_move(engine):
    shutil.copytree(
        public_data("syzygy"), "wdl", ignore=shutil.ignore_patterns("*.rtbz"), copy_function=shutil.copyfile
    )
    Path("wdl").chmod(0o755)
    Path("wdl/KRvKN.rtbz").touch()
    options = {"SyzygyPath": str(Path("wdl").resolve())}
    assert engine.play(after("8/1n4K1/4R3/8/7k/8/8/8 w"), NODES, options=options).move.uci() == "e6e5"
