import gzip
import json
import shutil
import subprocess
from pathlib import Path

import chess.pgn
import pytest
from chess.engine import Mate

FOOLS_MATE = (
    '[White "Ann \\"A\\""]\n[Black "Bob"]\n[Mine "kept"]\n\n1. f3 {Bold. [%clk 0:05:00]} e5 (1... d5!) 2. g4 Qh4# 0-1\n'
)
LOST_QUEEN = '[Annotator "Cy"]\n\n1. e4 e5 2. Nf3 Qh4!? 3. Nxh4 1-0\n'
PGN_EXTRACT = shutil.which("pgn-extract") or shutil.which("pgn-extract", path="/usr/games")


@pytest.fixture
def review(cli):
    Path("in.pgn").write_text(f"{FOOLS_MATE}\n{LOST_QUEEN}")
    return lambda *arguments: cli("review", *arguments, "--simulations", 100)


def read_games(name):
    with open(name, encoding="utf-8") as file:
        return list(iter(lambda: chess.pgn.read_game(file), None))


def test_the_report_has_each_move_a_graph_and_a_summary(review):
    status, out, _ = review("in.pgn", "--game", 1)
    rows = [line.split() for line in out.splitlines()]
    assert status == 0 and 'Game 1: Ann "A" - Bob, 0-1' in out and "Game 2" not in out
    assert any(row[:3] == ["2.", "g4??", "#-1"] and "allows mate in 1;" in " ".join(row) for row in rows)
    assert ["2...", "Qh4#", "mate", "Qh4#", "mate"] in rows
    assert ["White"] in rows and any(row[:1] == ["Black"] and row[1].endswith("██") for row in rows)
    assert next(row for row in rows if row[:1] == ["Bob"])[3] == "0"


def test_json_has_one_object_a_move_and_nothing_else(review):
    Path("in.pgn.gz").write_bytes(gzip.compress(Path("in.pgn").read_bytes()))
    rows = [json.loads(line) for line in review("in.pgn.gz", "--json").out.splitlines()]
    assert [(row["game"], row["ply"]) for row in rows] == [(1, ply) for ply in (1, 2, 3, 4)] + [
        (2, ply) for ply in range(1, 6)
    ]
    assert [rows[3][key] for key in ("move", "best", "value", "judgement")] == ["d8h4", "d8h4", -1, None]
    assert rows[7]["judgement"] == "blunder" and rows[7]["value"] > 0.5 > rows[7]["best_value"]
    assert rows[7]["reason"] == "loses the queen to Nxh4" and rows[7]["centipawns"] > 600


def test_the_pgn_adds_to_what_the_file_had_and_only_once(review):
    review("in.pgn", "--pgn", "out.pgn")
    first, second = read_games("out.pgn")
    f3, e5, g4, _ = first.mainline()
    assert not first.errors and (first.headers["White"], first.headers["Mine"]) == ('Ann "A"', "kept")
    assert f3.comments[0] == "Bold. [%clk 0:05:00]" and f3.variations[1].nags == {chess.pgn.NAG_GOOD_MOVE}
    assert g4.nags == {chess.pgn.NAG_BLUNDER} and g4.eval().white() == Mate(-1) and len(e5.variations) == 2
    queen_move = list(second.mainline())[3]
    assert queen_move.nags == {chess.pgn.NAG_SPECULATIVE_MOVE} and queen_move.comments[-1].startswith(
        "Blunder: loses the queen"
    )
    assert (first.headers["Annotator"], second.headers["Annotator"]) == ("azasync bundled", "Cy")
    review("out.pgn", "--pgn", "again.pgn")
    assert Path("again.pgn").read_text() == Path("out.pgn").read_text()


@pytest.mark.skipif(not PGN_EXTRACT, reason="pgn-extract is not installed")
def test_pgn_extract_reads_the_pgn(review):
    review("in.pgn", "--pgn", "out.pgn")
    done = subprocess.run([PGN_EXTRACT, "-s", "out.pgn"], capture_output=True, text=True, check=True)
    assert not done.stderr and done.stdout.count("[Event ") == 2 and "$4" in done.stdout


def test_a_bad_game_is_named_and_the_rest_are_reviewed(review):
    Path("in.pgn").write_text(f'1. e4 Ke5 *\n\n{FOOLS_MATE}\n[Event "No moves"]\n*\n')
    status, out, err = review("in.pgn")
    assert status == 1 and "in.pgn, game 1 (line 1): at move 1, 'Ke5' is not a legal move" in err
    assert "Game 2: " in out and "The game has no moves." in out


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("missing.pgn", "cannot read missing.pgn"),
        ("empty.pgn", "empty.pgn holds no game"),
        ("in.pgn --game 3 --pgn empty.pgn", "there is no game 3: in.pgn has 2 games"),
        ("in.pgn --pgn ./in.pgn", "would write over in.pgn"),
        ("in.pgn --pgn nowhere/out.pgn", "cannot write"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(review, arguments, reason):
    Path("empty.pgn").write_text("\n")
    status, out, err = review(*arguments.split())
    assert (status, out) == (1, "") and reason in err.splitlines()[-1]
    assert Path("empty.pgn").read_text() == "\n" and Path("in.pgn").read_text().startswith(FOOLS_MATE)


def test_games_that_the_file_already_has_stay(review):
    Path("games.pgn").write_text(LOST_QUEEN)
    review("in.pgn", "--game", 1, "--pgn", "games.pgn")
    assert Path("games.pgn").read_text().startswith(LOST_QUEEN) and len(read_games("games.pgn")) == 2


def test_a_forfeit_a_users_bytes_and_a_files_own_evaluation_are_written_back_as_they_were(review):
    lines = ['[White "Карпов"]', '[White-Team "А"]', '[Result "+/-"]', "1. e4 { [%eval 0.18] Лучший } 1... e5"]  # noqa: RUF001
    Path("old.pgn").write_bytes("\n".join([*lines, "+/-\n"]).encode("cp1251"))
    assert "--encoding" in review("old.pgn", "--pgn", "same.pgn").err
    text = Path("same.pgn").read_text("cp1251")
    assert all(line in text for line in lines) and text.count("%eval") == 2 and "$" not in text
    assert "Карпов - Black" in review("old.pgn", "--encoding", "cp1251", "--pgn", "new.pgn").out
    assert Path("new.pgn").read_text("utf-8") == text
    assert "unknown encoding" in review("old.pgn", "--encoding", "russian").err


def test_a_file_of_games_ends_with_each_players_phases(review):
    Path("in.pgn").write_text(f'{FOOLS_MATE}\n[Black "Bob"]\n[FEN "r6k/8/8/8/8/8/8/1K4R1 b - - 0 1"]\n\n1... Kh7 *\n')
    rows = [line.split() for line in review("in.pgn").out.partition("All 2 games")[2].splitlines()[2:5]]
    assert [(row[0], row[6]) for row in rows] == [("Bob", "3"), ("opening", "2"), ("endgame", "1")]


@pytest.mark.parametrize(("existing", "flags"), [("cp1251", ["--encoding", "cp1251"]), ("utf-8", [])])
def test_a_file_never_ends_up_in_two_encodings(review, existing, flags):
    game = '[White "Таль"]\n\n1. e4 *\n'
    Path("ru.pgn").write_text(game, encoding="cp1251")
    Path("out.pgn").write_text(game, encoding=existing)
    status, _, err = review("ru.pgn", "--pgn", "out.pgn", *flags)
    assert status == 1 and "cannot add a game in" in err and Path("out.pgn").read_text(encoding=existing) == game
    assert review("in.pgn", "--pgn", "out.pgn").status == 0  # ASCII suits either.


def test_a_codec_that_is_no_encoding_gets_one_line(review):
    status, _, err = review("in.pgn", "--encoding", "undefined")
    assert status == 1 and err.splitlines()[-1].startswith("error: unknown encoding 'undefined'")
