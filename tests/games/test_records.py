from pathlib import Path

import chess
import pytest

from azasync.arena.openings import read_openings
from azasync.errors import NotationError
from azasync.games.records import read_records
from tests.helpers import CHESS, CONNECT4, public_data

MATE = "7k/8/6K1/8/8/8/8/R7 w - -"
GAME = '[Event "One"]\n[White "A \\"B\\" C"]\n\n1. e4 e5 2. Nf3 1-0\n\n'


def read(content, name="file.txt", game=CHESS):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_records(game, Path(name)))


def names(records):
    return [str(each) if isinstance(each, Exception) else CHESS.position_name(each.position) for each in records]


@pytest.mark.parametrize(
    "content",
    [
        MATE,
        f"\ufeff{MATE} 0 1\r\n\r\n",
        f'# a comment\r"{MATE} 0 1"\r',
        f"  {MATE.replace(' ', chr(9))} ;D1 20",
        f'{MATE} id "moves; a/b/c/d/e/f"; c0 "caf\xe9";'.encode("latin-1"),
        MATE.replace("- -", "KQkq -"),
    ],
)
def test_one_position_as_people_save_it(content):
    assert names(read(content)) == [f"{MATE} 0 1"]


def test_epd_solutions_and_clocks():
    best, avoid, plain = read(f'{MATE} bm Ra8# Ra7; id "x";\n{MATE} am Rh1+;\n{MATE} hmvc 99; fmvn 80;')
    action = {move: CHESS.parse_action(best.position.state, move) for move in ("Ra8", "Rh1")}
    verdicts = [each.is_solved_by(action[move]) for each in (best, avoid, plain) for move in action]
    assert (best.name, verdicts) == ("x", [True, False, True, False, None, None])
    assert names([plain]) == [f"{MATE} 99 80"]


def test_a_bad_line_is_reported_with_its_place_and_the_rest_go_on():
    found = names(read(f"{MATE}\nnonsense\n{MATE} bm Qh5;\n{MATE} {MATE}\n{MATE} 5 9"))
    assert [text.split(":")[0] for text in found[1:]] == [*(f"file.txt, line {n}" for n in (2, 3, 4)), f"{MATE} 5 9"]


def test_digit_games_have_a_position_a_line():
    assert [len(each.position.history()) for each in read("4453\n\n4 4\n", game=CONNECT4)] == [5, 3]


@pytest.mark.parametrize(
    "content",
    [
        GAME,
        GAME.replace("\n", "\r\n"),
        GAME.replace("\n", "\n\n"),
        GAME.replace("\n", " "),
        GAME.replace(" e5", "\n\n{a (long)\n\n[note]} 1... e5!? $2 (1... c5 {x} (1... e6) 2. c3) ; 2. d4\n"),
        GAME.replace(" 1-0", ""),
        "1.e4 e5 2.Nf3 *",
    ],
)
def test_a_pgn_gives_every_position_of_its_main_line(content):
    found = names(read(content + "\n" + content))
    last = "rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R b KQkq - 1 2"
    assert len(found) == 8 and found[0::4] == [chess.STARTING_FEN] * 2 and found[3::4] == [last] * 2


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (GAME.replace("e5", "e4"), "at move 1, 'e4' is not a legal move"),
        (GAME.replace("Nf3", "Sf3"), "'Sf3' is not a legal move"),
        (GAME.replace("e5", "--"), "not a legal move"),
        (GAME.replace("e5", "e5 (c5"), "not closed"),
        (GAME.replace("White", "Variant"), "not standard chess"),
        (GAME.replace("[White", '[FEN "8/8/8/8/8/8/8/K7 w"]\n[White'), "no king"),
    ],
)
def test_a_bad_game_is_reported_with_its_place_and_the_rest_go_on(bad, reason):
    found = names(read(GAME + bad + GAME, "games.pgn"))
    assert len(found) == 9 and found[4].startswith("games.pgn, game 2 (line 6)") and reason in found[4]


def test_openings_are_the_ends_of_a_pgns_games_and_must_not_be_over():
    read(GAME * 3, "games.pgn")
    assert [len(each.history()) for each in read_openings(CHESS, Path("games.pgn"), 2)] == [4, 4]
    read("1. f3 e5 2. g4 Qh4# 0-1", "games.pgn")
    with pytest.raises(NotationError, match="already over"):
        read_openings(CHESS, Path("games.pgn"), 2)


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["games", "openings", "tactics"])
def test_public_files_are_read_as_python_chess_reads_them(folder):
    import chess.pgn

    for path in public_data(folder).iterdir():
        expected = []
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            while path.suffix == ".pgn" and (game := chess.pgn.read_game(file)):
                expected += [node.board().epd() for node in (game, *game.mainline())]
            expected += [chess.Board(" ".join(line.split()[:4])).epd() for line in file if line.strip()]
        assert [" ".join(name.split()[:4]) for name in names(read_records(CHESS, path))] == expected
