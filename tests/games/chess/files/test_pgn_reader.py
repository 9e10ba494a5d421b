import io

import chess
import pytest

from azasync.errors import NotationError
from azasync.games.chess.files.pgn_reader import MAX_PLIES, read_games

ITALIAN = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5"
CASTLED = f"{ITALIAN} 4. O-O Nf6"


def games(content):
    text = content if isinstance(content, str) else content.decode(errors="surrogateescape")
    return list(read_games(enumerate(io.StringIO(text), 1)))


def main_lines(content):
    boards = [game.board() for game in games(content)]
    return [board.root().variation_san(board.move_stack) for board in boards]


@pytest.mark.parametrize(
    "content",
    [
        f"{CASTLED} ½-½".encode("latin-1"),
        f"{CASTLED} 1\u20130".encode("cp1252"),
        CASTLED.replace(". ", ".\xa0").encode("latin-1"),
        CASTLED.replace(" ", "\xa0"),
        CASTLED.replace("N", "♘").replace("B", "♗"),
        CASTLED.replace("Nc6", "Nc6 ∞").replace("Bc4", "Bc4 ±").replace("Bc5", "Bc5⩲ N").replace("e5", "e5 +/="),
        CASTLED.replace("Bc4", "Bc4±").encode("latin-1"),
        CASTLED.replace(".", ""),
        CASTLED.replace(" 2.", ", 2."),
        CASTLED.replace("O-O", "0-0"),
        CASTLED.replace("e5", "{a {brace} e5 (1... -- 2. d4)"),
        f"{CASTLED} 1 - 0 1-0\n\x1a",
    ],
)
def test_a_game_as_it_is_printed_and_saved(content):
    assert main_lines(content) == [CASTLED]


@pytest.mark.parametrize("suffix", ["ep", " ep", "e.p.", " e.p.", " e.p"])
def test_en_passant_may_be_named(suffix):
    assert main_lines(f"1. e4 a6 2. e5 d5 3. exd6{suffix} *") == ["1. e4 a6 2. e5 d5 3. exd6"]


@pytest.mark.parametrize(
    ("content", "played"),
    [
        (f'[Result "0-0"]\n\n{ITALIAN} 0-0\n', ITALIAN),
        (f"{ITALIAN} 0-0\n", ITALIAN),
        (f'[Result "0-0"]\n\n{CASTLED} 5. d3 0-0\n', f"{CASTLED} 5. d3"),
        (f'[Result "0-0"]\n\n{CASTLED} 5. d3 0-0 0-0\n', f"{CASTLED} 5. d3 O-O"),
        (f"{CASTLED} 5. d3 0-0\n", f"{CASTLED} 5. d3 O-O"),
        (f"{ITALIAN} 4. 0-0\n", f"{ITALIAN} 4. O-O"),
        (f"{ITALIAN} +:-\n", ITALIAN),
    ],
)
def test_a_forfeit_is_not_castling(content, played):
    assert main_lines(content) == [played]


@pytest.mark.parametrize("first", ["1. d4 d5", "1. d4"])
def test_a_game_without_a_result_ends_where_the_next_has_its_first_move(first):
    assert main_lines(f"{first}\n\n1. e4 e5 *") == [first, "1. e4 e5"]


def test_an_unclosed_comment_spoils_its_own_game_only():
    bad, good = games('[Event "A"]\n\n1. e4 {oops c5 1-0\n\n[Event "B"]\n\n1. d4 {fine} d5 *\n')
    with pytest.raises(NotationError, match="the comment on line 3 is not closed"):
        bad.board()
    assert [move.uci() for move in good.board().move_stack] == ["d2d4", "d7d5"]


@pytest.mark.parametrize("null", ["--", "Z0", "0000"])
def test_a_game_stops_before_a_null_move(null):
    assert main_lines(f"1. e4 e5 2. Nf3 {null} 3. Bc4 *\n1. d4 *") == ["1. e4 e5 2. Nf3", "1. d4"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("1. e4 {oops c5 1-0\n\n1. d4 {fine} d5 *", "not closed"),
        ("1. d4 d5 1. e4 e5 *", "move 1 stands where move 2 is due"),
        ("1. e4 e5 2.Кf3 *".encode("cp1251"), "another language"),  # noqa: RUF001
        ('[FEN "4k3/8/8/8/8/8/8/R3K2R w KQ - 0 1"]\n1. O-O', "half a move"),
        ('[FEN "4k3/P7/8/8/8/8/8/4K3 w - - 0 1"]\n1. a8', "half a move"),
        ('[Event "A"]\n[Site "B"]\n', "stops after its tags"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_what_cannot_be_read_for_sure_is_refused(content, reason):
    with pytest.raises(NotationError, match=reason):
        main_lines(content)


@pytest.mark.parametrize(("in_fen", "written"), [(30, 30), (30, 1), (1, 30), (0, 1)])
def test_a_study_may_number_its_moves_afresh(in_fen, written):
    (game,) = games(f'[FEN "7k/8/6K1/8/8/8/8/R7 b - - 0 {in_fen}"]\n{written}... Kg8 {written + 1}. Ra8# *')
    assert game.board().is_checkmate()


@pytest.mark.parametrize(
    ("tag", "ending", "result"),
    [("1-0", "1-0", 1), ("*", "0-1", -1), ("1/2-1/2", "", 0), ("*", "*", None), ("1-0", "0-1", None)],
)
def test_a_game_carries_its_tags_and_result(tag, ending, result):
    (game,) = games(f'[White "R\xe9ti, \\"R\\""]\n[Result "{tag}"]\n1. e4 {ending}\n'.encode("latin-1"))
    assert (game.tag("White"), game.tag("Result"), game.result) == ('R\ufffdti, "R"', tag, result)


def test_a_game_that_is_too_long_is_refused_and_the_next_is_read():
    too_long, short = games("Nf3 Nf6 Ng1 Ng8\n" * (MAX_PLIES // 2) + "*\n1. e4 *\n")
    with pytest.raises(NotationError, match="at most 20,000 plies"):
        too_long.board()
    assert short.board().move_stack == [chess.Move.from_uci("e2e4")]


def test_a_game_is_given_before_the_next_is_read():
    lines = enumerate(["1. e4 *\n", "1. d4 *\n"], 1)
    assert next(read_games(lines)).board().peek() == chess.Move.from_uci("e2e4")
    assert list(lines) == [(2, "1. d4 *\n")]


@pytest.mark.parametrize("name", ["White-Team", "Board#", "Round.2", "Time:Control", "Élo"])
def test_any_tags_name_leaves_its_game_whole(name):
    text = f'[Event "A"]\n[{name} "B"]\n[FEN "7k/8/8/8/8/8/8/R3K3 w - - 0 1"]\n\n1. Ra2 *\n'
    (game,) = read_games(enumerate(text.splitlines(keepends=True), 1))
    assert game.tag(name) == "B" and game.board().fen().startswith("7k/8/8/8/8/8/R7")
