"""The engine's options, through the client that lichess-bot uses."""

import subprocess
import sys

import chess
import chess.engine
import pytest

from azasync.cli.uci.options import Options
from azasync.levels.ratings import HIGHEST_ASKED, HIGHEST_ELO, LOWEST_ASKED, LOWEST_ELO
from tests.helpers import public_data

NODES = chess.engine.Limit(nodes=3_000)


@pytest.fixture(scope="module")
def engine():
    with chess.engine.SimpleEngine.popen_uci([sys.executable, "-m", "azasync", "uci"], timeout=300) as engine:
        engine.configure(
            {"Move Overhead": 100, "Threads": 4, "Hash": 512, "SyzygyPath": "./syzygy/", "UCI_ShowWDL": True}
        )
        yield engine


def test_lichess_bots_defaults_work_and_threads_keep_to_the_nodes(engine):
    info = engine.analyse(chess.Board(), chess.engine.Limit(nodes=20_000), game=object())
    assert 20_000 <= info["nodes"] < 20_100 and info["wdl"].white().total() == 1_000
    assert abs(info["score"].white().score()) < 80


def test_lines_come_in_order_of_score(engine):
    board = chess.Board("r1bqkb1r/1ppp1ppp/p1n2n2/4p3/B3P3/5N2/PPPP1PPP/RNBQK2R w KQkq - 0 1")
    scores = [line["score"].white() for line in engine.analyse(board, NODES, multipv=20)]
    assert scores == sorted(scores, reverse=True) and len(set(scores)) > 10


def test_a_null_move_passes_the_turn():
    board = chess.Board("r6k/8/8/8/8/6K1/8/R7 b - - 0 1")
    commands = f"position fen {board.fen()} moves 0000\ngo nodes 100\nposition startpos\nisready\n"
    with subprocess.Popen([sys.executable, "-m", "azasync", "uci"], stdin=-1, stdout=-1, text=True) as process:
        process.stdin.write(commands)
        process.stdin.flush()
        assert next(line for line in process.stdout if line.startswith("bestmove")).split()[1] == "a1a8"


@pytest.mark.parametrize(("rank", "castling"), [("4K2R", "e1h1"), ("1K5R", "b1h1")])
def test_in_chess960_castling_is_the_kings_move_to_its_rook(engine, rank, castling):
    board = chess.Board(f"k7/p7/8/8/8/8/8/{rank} w K - 0 1", chess960=True)
    move = engine.play(board, NODES, root_moves=[chess.Move.from_uci(castling)]).move
    board.push(move)
    assert move.uci() == castling and engine.play(board, NODES).move


def test_with_tables_it_wins_what_is_won_and_knows_a_draw(engine):
    folder = public_data("syzygy")
    options = {"SyzygyPath": str(folder)}
    assert engine.analyse(chess.Board("7k/8/8/8/8/8/8/KNN5 w"), NODES, options=options)["score"].white().score() == 0
    board = chess.Board("7k/8/8/8/8/8/8/KBN5 w")
    while not board.is_game_over(claim_draw=True):
        board.push(engine.play(board, chess.engine.Limit(nodes=10), options=options).move)
    assert board.is_checkmate()


@pytest.mark.parametrize(("wanted", "elo"), [(LOWEST_ASKED, LOWEST_ELO), (HIGHEST_ASKED, HIGHEST_ELO)])
def test_a_rating_in_the_declared_range_is_no_error(wanted, elo):
    options = Options("bundled")
    options.set(f"name UCI_Elo value {wanted}".split())
    assert options.numbers["UCI_Elo"] == elo
