import io

import chess.pgn
import pytest

from azasync.games.chess.files.pgn_chunks import Chunk
from azasync.review.pgn import games_to_review
from azasync.review.pgn_tree import game_tree
from tests.helpers import public_data


def trees(content):
    text = content if isinstance(content, str) else content.decode("utf-8-sig", errors="surrogateescape")
    return [game_tree(game) for _, game in games_to_review([Chunk(text, 0, 0)], "the text")]


def movetext(tree):
    return tree.accept(chess.pgn.StringExporter(headers=False, columns=None))


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        (
            "{a} 1. e4! {b\nc} e5 $2 ; d\n2. ♘f3± 1-0 {e}",
            "{ a } 1. e4 $1 { b c } 1... e5 $2 { d } 2. Nf3 $16 { e } 1-0",
        ),
        (
            "1. e4 ({a} 1. d4 d5 (1... ♞f6!?)) (1. c4) e5 *",
            "1. e4 ( { a } 1. d4 d5 ( 1... Nf6 $5 ) ) ( 1. c4 ) 1... e5 *",
        ),
        ("1. e4 (1. d4 Ke5 {a} (2. c4)) e5 *", "1. e4 ( 1. d4 { Ke5 a ( 2. c4 ) } ) 1... e5 *"),
        ("1. e4 (see below) e5 ({a}) *", "1. e4 { see below } 1... e5 { a } *"),
        ("(1. d4) 1. e4 *", "{ 1. d4 } 1. e4 *"),
        ("1. e4 -- 2. d4 {a} *", "1. e4 { -- 2. d4 a } *"),
        ("1. e4 (1. d4 -- 2. c4) e5 → *", "1. e4 ( 1. d4 -- 2. c4 ) 1... e5 { → } *"),
        ("1. e4 f6 2. Qh5 + ; a } 2... Ke7 {\n*", "1. e4 f6 2. Qh5+ { a  2... Ke7  } *"),
        ("1. e4 {R\xe9ti} \xbd-\xbd".encode("latin-1"), "1. e4 { R\udce9ti } 1/2-1/2"),
    ],
)
def test_comments_signs_and_variations_are_kept_as_standard_pgn(typed, written):
    (tree,) = trees(typed)
    assert movetext(tree) == written
    assert not chess.pgn.read_game(io.StringIO(str(tree))).errors


def test_comments_around_games_make_no_games_of_their_own():
    first, second = trees('; top\n[White "A"]\n1. e4 1-0 {resigns}\n\n[White "B"]\n1. d4 * {end}\n')
    assert (movetext(first), movetext(second)) == ("{ top } 1. e4 { resigns } 1-0", "1. d4 { end } *")
    assert [tree.headers["White"] for tree in (first, second)] == ["A", "B"]


@pytest.mark.parametrize("name", ["cct131.pgn", "redqueen_20.pgn"])
def test_an_annotated_file_gives_the_trees_that_python_chess_reads(name):
    path = public_data(f"games/{name}")
    with path.open(encoding="utf-8-sig") as file:
        theirs = list(iter(lambda: chess.pgn.read_game(file), None))
    ours = trees(path.read_bytes())
    assert [movetext(tree).split() for tree in ours] == [movetext(tree).split() for tree in theirs]
    assert [dict(tree.headers) for tree in ours] == [dict(tree.headers) for tree in theirs]
