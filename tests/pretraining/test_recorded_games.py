import gzip
import random
from pathlib import Path

import chess
import chess.pgn
import numpy as np
import pytest
from xopen import xopen

import azasync
from azasync.config import Config
from azasync.games.chess.files import pgn_chunks
from azasync.games.chess.files.pgn_chunks import Chunk, read_chunks
from azasync.games.chess.files.pgn_reader import read_games
from azasync.games.chess.notation import to_board, to_move
from azasync.pretraining.held_out import is_held_out
from azasync.pretraining.recorded_games import (
    BAD,
    CONTRADICTED,
    FILTERED,
    OFF_THE_BOARD,
    UNFINISHED,
    Ratings,
    read_chunk,
)
from azasync.support.text import numbered_lines
from tests.helpers import CHESS, open_run

SMALL = "--workers", 1, "--set", "hidden_units=16", "--set", "batch_size=32", "--set", "positions_per_iteration=100"
FOOLS_MATE = "1. f3 e5 2. g4 Qh4# 0-1\n\n"


def random_games(count, plies=12, seed=0):
    rng, texts = random.Random(seed), []
    for _ in range(count):
        board = chess.Board()
        while board.ply() < plies and not board.is_game_over():
            board.push(rng.choice(list(board.legal_moves)))
        game = chess.pgn.Game.from_board(board)
        game.headers["Result"] = rng.choice(["1-0", "0-1", "1/2-1/2"])
        game.next().comment = "As in a game that ended 1-0\n1. e4 is better"
        texts.append(f"{game}\n\n")
    return texts


def read(text, ratings=Ratings(), **settings):  # noqa: B008
    return read_chunk(Chunk(text, 0, 0), CHESS, Config(**settings), ratings)


def rated(white, black):
    return f'[WhiteElo "{white}"]\n[BlackElo "{black}"]\n\n{FOOLS_MATE}'


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(pgn_chunks, "CHUNK_CHARACTERS", 700)


def test_each_position_is_taught_its_move_and_the_result_for_its_mover():
    examples = read(FOOLS_MATE, discount=0.5).games[0].examples
    played = zip(examples.states, examples.actions[:, 0], strict=True)
    moves = [to_board(state).san(to_move(state, action)) for state, action in played]
    assert moves == ["f3", "e5", "g4", "Qh4#"]
    assert examples.values.tolist() == [-0.125, 0.25, -0.5, 1] and not examples.weights[:, 1:].any()


def test_a_game_from_a_set_up_position_with_black_to_move_has_the_right_signs():
    text = '[FEN "r6k/8/8/8/8/8/8/1K4R1 b - - 0 1"]\n\n1... Kh7 2. Kc1 1-0\n'
    assert read(text).games[0].examples.values.tolist() == [-1, 1]


def test_positions_after_an_unclaimed_draw_are_left_out():
    text = '[FEN "7k/8/8/8/8/8/8/R3K3 w - - 99 80"]\n\n80. Ra2 Kg8 81. Ra3 1-0\n'
    assert read(text).games[0].examples.size == 1


def test_games_that_cannot_be_learnt_from_are_counted_by_their_reason():
    text = rated(2100, 2000) + rated(2100, 1999) + rated("?", 2500) + rated(2401, 2000) + FOOLS_MATE
    reading = read(text, Ratings(2000, 2400))
    assert (len(reading.games), reading.skipped) == (1, {FILTERED: 4})
    reading = read(f"1. e4 e5 *\n\n1. e4 e4 1-0\n\n{FOOLS_MATE}")
    assert (len(reading.games), reading.skipped) == (1, {UNFINISHED: 1, BAD: 1})
    assert reading.problems == ["line 3: at move 1, 'e4' is not a legal move"]


@pytest.mark.parametrize("name", ["games.pgn", "games.pgn.gz", "games.pgn.zst"])
@pytest.mark.parametrize("has_tags", [True, False])
def test_pieces_hold_the_same_games_as_the_whole_file(small_chunks, name, has_tags):
    text = "".join(random_games(40)) if has_tags else FOOLS_MATE * 200
    with xopen(name, "wt", threads=0, newline="\r\n") as file:
        file.write(text)
    pieces = list(read_chunks(Path(name)))
    assert len(pieces) > 5 and pieces[-1].bytes_read == Path(name).stat().st_size
    assert [game for piece in pieces for game in piece.games()] == list(read_games(numbered_lines(text)))


def test_text_without_an_end_of_game_is_still_cut_into_bounded_pieces(small_chunks, monkeypatch):
    monkeypatch.setattr(pgn_chunks, "MAX_CHUNK_CHARACTERS", 1_000)
    Path("endless.pgn").write_text("e4 " * 10_000)
    assert max(len(piece.text) for piece in read_chunks(Path("endless.pgn"))) < 3_000


def test_pretraining_learns_the_games_moves_and_says_that_its_net_is_not_zero(cli):
    Path("fools.pgn").write_text(FOOLS_MATE * 400 + "1. e4 e4 1-0\n")
    status, out, err = cli("pretrain", "chess", "--pgn", "fools.pgn", *SMALL, "--set", "warmup_steps=0", "--passes", 2)
    assert status == 0 and "not zero: learnt from fools.pgn" in out
    assert "Games skipped: 1 bad" in err and "line 801" in err
    assert azasync.load_net().provenance.outside_sources == ()  # The default net is still the bundled one.

    status, out, _ = cli("train", "chess", "--run", "runs/pretrained-chess", "--games", 2, "--set", "max_plies=4")
    assert status == 0 and "not zero" in out
    run = open_run("runs/pretrained-chess")
    assert len(run.replay) == run.positions > 2 * 392 * 4
    status, _, err = cli("pretrain", "chess", "--pgn", "fools.pgn")
    assert status == 1 and "has learnt by self-play" in err and open_run("runs/pretrained-chess").games == run.games


def test_a_run_in_several_calls_reads_each_game_once_and_holds_out_the_same(cli, small_chunks):
    games = random_games(60)
    Path("a.pgn").write_text("".join(games[:25]))
    Path("b.pgn.gz").write_bytes(gzip.compress("".join(games[25:]).encode()))
    command = "pretrain", "chess", "--pgn", "a.pgn", "b.pgn.gz", *SMALL, "--passes", 1
    assert cli(*command, "--run", "whole").status == 0
    for budget in (["--games", 7], ["--iterations", 2], ["--games", 1], []):
        assert cli(*command, "--run", "parts", *budget).status == 0
    assert "has read these games already" in cli(*command, "--run", "parts").err
    whole, parts = open_run("whole"), open_run("parts")
    assert whole.games == parts.games == sum(not is_held_out(game) for game in read("".join(games)).games)
    assert np.array_equal(whole.replay.ring.newest(9_999).states, parts.replay.ring.newest(9_999).states)


def test_replay_holds_no_more_than_the_window(cli):
    Path("a.pgn").write_text("".join(random_games(30)))
    cli("pretrain", "chess", "--pgn", "a.pgn", *SMALL, "--set", "pretrain_window=50", "--passes", 1, "--run", "run")
    assert len(open_run("run").replay) == 50


@pytest.mark.parametrize("name", ["half.pgn.gz", "half.pgn.bz2", "half.pgn.xz"])
def test_an_archive_that_is_cut_short_gives_all_whole_games_before_the_cut(name):
    games = random_games(100, plies=60)
    for part in games[:90], games[90:]:
        with xopen(name, "at", threads=0) as file:
            file.write("".join(part))
    Path(name).write_bytes(Path(name).read_bytes()[:-900])
    pieces = []
    with pytest.raises(azasync.AzasyncError, match="cut short"):
        pieces.extend(read_chunks(Path(name)))
    given = [game.moves for piece in pieces for game in piece.games()]
    assert (
        90 <= len(given) < 100 and given == [game.moves for game in Chunk("".join(games), 0, 0).games()][: len(given)]
    )


def test_pretraining_goes_on_with_them_after_a_warning(cli):
    packed = gzip.compress("".join(random_games(150)).encode())
    Path("half.pgn.gz").write_bytes(packed[: len(packed) * 3 // 4])
    status, _, err = cli("pretrain", "chess", "--pgn", "half.pgn.gz", *SMALL, "--run", "run", "--passes", 1)
    assert status == 0 and "cut short" in err and 95 < open_run("run").games < 150


@pytest.mark.parametrize("is_its_turn_to_be_held_out", [False, True])
def test_by_default_a_players_few_games_are_learnt(cli, monkeypatch, is_its_turn_to_be_held_out):
    monkeypatch.setattr("azasync.pretraining.rounds.is_held_out", lambda _: is_its_turn_to_be_held_out)
    Path("one.pgn").write_text(FOOLS_MATE * 100)
    status, _, err = cli("pretrain", "chess", "--pgn", "one.pgn", *SMALL, "--run", "run")
    analysis = azasync.search_position(CHESS.parse_position(""), azasync.load_net("run"), 1)
    assert status == 0 and "brought no gain" in err and max(move.prior for move in analysis.moves) > 0.9


def test_passes_end_when_the_held_out_games_gain_no_more_and_the_best_net_is_kept(cli, monkeypatch):
    monkeypatch.setattr("azasync.pretraining.held_out.ONE_GAME_IN", 4)
    Path("random.pgn").write_text("".join(random_games(60)))
    assert cli("pretrain", "chess", "--pgn", "random.pgn", *SMALL, "--run", "run").status == 0
    run = open_run("run")
    last = [entry for entry in run.folder.entries() if entry["event"] == "held_out"][-1]
    assert run.bookmark.has_stopped_gaining and last["move_accuracy"] < 0.15 and last["move_loss"] < 3.4


def test_the_best_net_outlasts_stops(cli, monkeypatch):
    monkeypatch.setattr("azasync.pretraining.held_out.ONE_GAME_IN", 4)
    Path("random.pgn").write_text("".join(random_games(60)))
    losses = []
    while not losses or not open_run("run").bookmark.has_stopped_gaining:
        assert cli("pretrain", "chess", "--pgn", "random.pgn", *SMALL, "--run", "run", "--games", 130).status == 0
        losses.append(
            [each for each in open_run("run").folder.entries() if each["event"] == "held_out"][-1]["move_loss"]
        )
    assert len(losses) > 1 and max(losses) < losses[0] + 0.01


def test_a_game_is_held_out_wherever_it_stands():
    games = random_games(200, plies=4)
    forwards, backwards = (list(map(is_held_out, read("".join(each)).games)) for each in (games, games[::-1]))
    assert forwards == backwards[::-1] and 0 < sum(forwards) < 15


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('[Termination "Time forfeit"]\n1. e4 e5 0-1', OFF_THE_BOARD),
        ('[Termination "ann won on time"]\n1. e4 e5 1-0', OFF_THE_BOARD),
        ('[Termination "Abandoned"]\n1. e4 1-0', OFF_THE_BOARD),
        ('[Termination "timelord won by resignation"]\n1. e4 1-0', None),
        ("1. f3 e5 2. g4 Qh4# 1-0", CONTRADICTED),
        ('[FEN "7k/8/6K1/8/8/8/8/5Q2 w - - 0 1"]\n1. Qf7 1-0', CONTRADICTED),
    ],
)
def test_a_result_that_says_nothing_of_the_board_is_not_taught(text, reason):
    reading = read(text + "\n")
    assert (len(reading.games), reading.skipped) == ((0, {reason: 1}) if reason else (1, {}))


def test_a_file_is_known_by_its_content_and_one_that_teaches_nothing_leaves_no_mark(cli):
    def pretrain(folder, text, name="games.pgn"):
        Path(folder).mkdir()
        Path(folder, name).write_text(text)
        return cli("pretrain", "chess", "--pgn", f"{folder}/{name}", *SMALL, "--run", "run", "--passes", 1).status

    assert pretrain("jan", "1. e4 e5 1-0\n") == pretrain("feb", "1. d4 d5 1-0\n") == 0
    before = open_run("run")
    assert pretrain("mar", "1. c4 c5 *\n", "unfinished.pgn") == 1
    after = open_run("run")
    assert (after.games, after.past.outside_sources, after.bookmark) == (2, ("games.pgn",), before.bookmark)


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (None, [], "No such file"),
        (b"", [], "holds no game"),
        (FOOLS_MATE.encode("utf-16"), [], "not UTF-8"),
        (b"1. Sf3 d5 1-0\n", [], "another language"),
        (b"name,rating\nA,1500\n", [], "not a PGN"),
        (FOOLS_MATE.encode(), ["--min-elo", 2, "--max-elo", 1], "above --max-elo"),
        (FOOLS_MATE.encode(), ["--nodes", 5], "are for --teacher"),
        (FOOLS_MATE.encode(), ["--teacher", "bundled"], "either"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_run(cli, content, flags, cause):
    if content is not None:
        Path("games.pgn").write_bytes(content)
    status, _, err = cli("pretrain", "chess", "--pgn", "games.pgn", *flags)
    assert status and cause in err and err.count("\n") == 1 and not Path("runs").exists()


def test_a_filter_that_lets_no_game_through_is_an_error(cli):
    Path("games.pgn").write_text(FOOLS_MATE)
    status, _, err = cli("pretrain", "chess", "--pgn", "games.pgn", "--min-elo", 2000, *SMALL)
    assert status == 1 and err.endswith("no game could be learnt from: 1 outside the ratings\n")
