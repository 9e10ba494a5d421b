import bz2
import gzip
import lzma
import struct
from pathlib import Path

import chess
import pytest
from xopen import xopen

from azasync.arena.openings import read_openings
from azasync.errors import AzasyncError, NotationError
from azasync.games.records import MAX_FILE_BYTES, read_records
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
        (GAME.replace("Nf3", "Sf3"), "'Sf3' seems to have a piece letter of another language"),
        (GAME.replace("2.", "3."), "move 3 stands where move 2 is due"),
        (GAME.replace("2.", "2..."), "White's move 2 is missing"),
        (GAME.replace("e5", "{oops e5"), "the comment on line 9 is not closed"),
        (GAME.replace('C"]', "C"), "the tag on line 7 is not closed"),
        (GAME.replace("e5", "e5 c5)"), "closes no variation"),
        (GAME.replace("e5", "e5 (c5"), "not closed"),
        (GAME.replace("White", "Variant"), "neither standard chess"),
        (GAME.replace("[White", '[FEN "8/8/8/8/8/8/8/K7 w"]\n[White'), "no king"),
    ],
)
def test_a_bad_game_is_reported_with_its_place_and_the_rest_go_on(bad, reason):
    found = names(read(GAME + bad + GAME, "games.pgn"))
    assert len(found) == 9 and found[4].startswith("games.pgn, game 2 (line 6)") and reason in found[4]


def test_openings_are_the_ends_of_a_pgns_games_and_must_not_be_over():
    read("".join(GAME.replace("Nf3", move) for move in ("Nf3", "Nc3", "d4")), "games.pgn")
    assert [len(each.history()) for each in read_openings(CHESS, Path("games.pgn"), 2)] == [4, 4]
    read("1. f3 e5 2. g4 Qh4# 0-1", "games.pgn")
    with pytest.raises(NotationError, match="already over"):
        read_openings(CHESS, Path("games.pgn"), 2)


def test_a_mate_count_is_solved_by_a_mate_that_is_no_longer():
    counted, direct, losing, with_move = read(f"{MATE} bm #2;\n{MATE} dm 2;\n{MATE} bm #-2;\n{MATE} bm Ra8#; dm 1;")
    mates = (None, 1, 2, 3, -2)
    for record in (counted, direct):
        assert [record.is_solved_by(0, mate) for mate in mates] == [False, True, True, False, False]
    assert [losing.is_solved_by(0, mate) for mate in mates] == [False, False, False, False, True]
    assert with_move.is_solved_by(with_move.best[0])


def test_spanish_letters_pass_neither_for_a_pawn_nor_for_a_rook():
    errors = names(read("4k3/8/8/8/8/8/8/R3K3 w - - bm Rd1;\n4k3/8/8/8/3p4/2P2N2/8/4K3 w - - bm Cxd4;"))
    assert len(errors) == 1 and "'Rd1' seems to have a piece letter of another language" in errors[0]


PUZZLE_HEADER = "PuzzleId,FEN,Moves,Rating,Themes\n"
PUZZLE = "abc12,6k1/8/6K1/8/8/8/8/RR6 b - - 0 1,g8h8 a1a8,900,mate mateIn1\n"


@pytest.mark.parametrize(
    "content",
    [
        PUZZLE_HEADER + PUZZLE,
        PUZZLE,
        (PUZZLE_HEADER + PUZZLE).replace(",", ";"),
        PUZZLE.replace(",", "\t"),
        '"' + PUZZLE.strip().replace(",", '","') + '"',
        f"My puzzles,,,,\n,,,,\n{PUZZLE_HEADER}{PUZZLE},,,,\n{PUZZLE_HEADER}",
        "moves, puzzle_id, fen\ng8h8 a1a8, abc12, 6k1/8/6K1/8/8/8/8/RR6 b - - 0 1\n",
    ],
)
def test_a_puzzle_starts_after_the_opponents_move_and_any_mate_solves_it(content):
    (puzzle,) = read(content, "puzzles.csv")
    assert (puzzle.name, names([puzzle])) == ("abc12", ["7k/8/6K1/8/8/8/8/RR6 w - - 1 2"])
    assert {puzzle.position.names([action])[0] for action in puzzle.best} == {"a1a8", "b1b8"}


def test_a_puzzle_that_is_no_mate_has_one_answer_and_a_bad_row_is_reported():
    quiet, bad = read(PUZZLE.replace("a1a8", "a1a2 h8g8 a2a8") + PUZZLE.replace(" a1a8", ""))
    assert quiet.position.names(quiet.best) == ["a1a2"] and "line 2: a puzzle needs" in str(bad)


def zstd_as_lichess_packs_it(content):
    """Several frames, each after a skippable one that gives its size."""
    packed = b""
    for part in (content[:20], content[20:]):
        with xopen("frame.zst", "wb", threads=0) as file:
            file.write(part)
        frame = Path("frame.zst").read_bytes()
        packed += struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame
    return packed


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd_as_lichess_packs_it}


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("content", [GAME, PUZZLE, MATE], ids=["pgn", "csv", "fen"])
def test_an_archive_reads_as_its_text_and_a_cut_one_is_refused(suffix, content):
    packed = PACKERS[suffix](content.encode())
    assert names(read(packed, f"file.{suffix}")) == names(read(content))
    for damaged in (packed[:-6], packed[:10] + bytes(20) + packed[30:]):
        with pytest.raises(AzasyncError, match="cut short or damaged"):
            read(damaged, f"file.{suffix}")


def test_the_size_limit_is_on_the_unpacked_text():
    megabyte = gzip.compress(b" " * (1 << 20))
    with pytest.raises(AzasyncError, match="limit of 64 MB"):
        read(megabyte * (MAX_FILE_BYTES >> 14), "bomb.pgn.gz")


@pytest.mark.parametrize(
    ("content", "game"),
    [
        ("name,age\n" + "Ann,30\n" * 5_000, CHESS),
        (f'{{"fen": "{MATE}"}}\n' * 3, CHESS),
        ("1. Buy milk\n2. Call home\n\n1. Again\n", CHESS),
        ("4453\n44\n", CHESS),
        (GAME, CONNECT4),
    ],
    ids=["table", "json", "prose", "connect4", "pgn"],
)
def test_a_wrong_kind_of_file_gets_one_error(content, game):
    (error,) = read(content, game=game)
    assert "line 1" in str(error) and f"can be read as {game.name}" in str(error)


@pytest.mark.slow
def test_public_puzzles_start_after_the_opponents_move():
    path = public_data("puzzles/puzzles.csv")
    rows = [line.split(",") for line in path.read_text().splitlines()[1:]]
    for record, (name, fen, moves, *_) in zip(read_records(CHESS, path), rows, strict=True):
        board = chess.Board(fen)
        board.push_uci(moves.split()[0])
        assert (record.name, names([record])) == (name, [board.fen()])
        assert record.is_solved_by(CHESS.parse_action(record.position.state, moves.split()[1]))


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["games", "openings", "tactics", "perft"])
def test_public_files_are_read_as_python_chess_reads_them(folder):
    import chess.pgn

    for path in public_data(folder).iterdir():
        expected = []
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            while path.suffix == ".pgn" and (game := chess.pgn.read_game(file)):
                expected += [node.board().epd() for node in (game, *game.mainline())]
            expected += [chess.Board(" ".join(line.split()[:4])).epd() for line in file if line.strip()]
        assert [" ".join(name.split()[:4]) for name in names(read_records(CHESS, path))] == expected
