import gzip
import io
import json
from pathlib import Path

import chess.pgn
import pytest

CHESS960 = "1r2k1r1/pppppppp/8/8/8/8/PPPPPPPP/1R2K1R1 w GBgb - 0 1"


def test_chess960_is_analysed_played_and_saved(cli):
    row = json.loads(cli("analyse", CHESS960, "moves", "O-O", "--json", "--simulations", 2).out)
    assert row["position"] == "1r2k1r1/pppppppp/8/8/8/8/PPPPPPPP/1R3RK1 b gb - 1 1"
    cli("play", "--position", CHESS960, "--simulations", 2, stdin="O-O-O\nquit\n")
    saved = chess.pgn.read_game(io.StringIO(Path("games.pgn").read_text()))
    assert saved.headers["Variant"] == "Chess960" and saved.next().san() == "O-O-O" and not saved.errors


def test_mate_counts_and_packed_puzzles_are_scored(cli):
    Path("mates.epd").write_text("7k/8/6K1/8/8/8/8/R7 w - - bm #1;\n7k/8/8/8/8/8/8/R3K3 w - - bm #1;\n")
    status, out, _ = cli("analyse", "mates.epd", "--simulations", 100)
    assert status == 0 and "Not solved: white wins in 1" in out and "Solved 1 of 2" in out
    Path("puzzles.csv.gz").write_bytes(gzip.compress(b"x1,6k1/8/6K1/8/8/8/8/R7 b - - 0 1,g8h8 a1a8,900\n"))
    row = json.loads(cli("analyse", "puzzles.csv.gz", "--simulations", 100, "--json").out)
    assert (row["id"], row["best"], row["solved"]) == ("x1", "a1a8", True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1. e4 *\n1. Sf3 *\n1. Sc3 *\n1. e4 e5 2. Lc4 *\n", "another language"),
        ("name,age\n" + "Ann,30\n" * 50, "none of the file's 51 records"),
        ("PuzzleId,FEN,Moves\n", "holds no position"),
    ],
    ids=["language", "kind", "empty"],
)
def test_a_fault_of_the_whole_file_is_told_once(cli, content, cause):
    Path("file.txt").write_text(content)
    status, _, err = cli("analyse", "file.txt", "--simulations", 2)
    assert status == 1 and err.count("error:") == 1 and cause in err


def test_one_simulation_is_named_in_the_singular(cli):
    assert "after 1 simulation, " in cli("analyse", "startpos", "--simulations", 1).out


def test_an_id_keeps_its_comma_and_moves_may_end_in_their_result(cli):
    Path("a.epd").write_text('7k/8/6K1/8/8/8/8/R7 w - - bm Ra8, Ra7; id "a,b";\n')
    row = json.loads(cli("analyse", "a.epd", "--json", "--simulations", 100).out)
    assert (row["id"], row["solved"]) == ("a,b", True)
    assert cli("analyse", "startpos moves e4 e5 1-0", "--simulations", 1).status == 0
