import bz2
import gzip
import io
import lzma
from pathlib import Path

import chess.pgn
import pytest

from azasync.errors import ConfigError
from azasync.games.chess.files.pgn import append_game, check_pgn_file, game_text
from tests.helpers import CHESS

OLD = '[Event "Old"]\n\n1. d4 d5 *\n'
END = CHESS.parse_position("startpos moves f3 e5 g4 Qh4")


def test_a_games_text_holds_its_moves_and_any_tag():
    game = chess.pgn.read_game(io.StringIO(game_text(END, {"White": 'A "B"\n[C]'})))
    assert str(game.mainline_moves()) == "1. f3 e5 2. g4 Qh4#"
    assert (game.headers["White"], game.headers["Result"]) == ('A "B" [C]', "0-1")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_a_game_is_added_after_those_in_the_file(encoding):
    path, old = Path("games.pgn"), OLD.replace("Old", "Café").encode(encoding)
    path.write_bytes(old)
    append_game(path, END, "A", "B", "New", 2, "0-1", {"TimeControl": "10+0.1"})
    added = path.read_bytes().removeprefix(old).decode()
    assert added.startswith('\n[Event "New"]') and '[TimeControl "10+0.1"]' in added and added.endswith("Qh4# 0-1\n")


@pytest.mark.parametrize(
    "content",
    [OLD.encode("utf-16"), OLD.encode("utf-16-be"), *(kind.compress(OLD.encode()) for kind in (gzip, bz2, lzma))],
    ids=["utf-16", "utf-16-be", "gzip", "bzip2", "xz"],
)
def test_a_file_that_is_not_plain_text_is_refused_and_left_as_it_was(content):
    path = Path("games.pgn")
    path.write_bytes(content)
    with pytest.raises(ConfigError, match="not plain UTF-8"):
        check_pgn_file(path, CHESS)
    with pytest.raises(ConfigError, match="not plain UTF-8"):
        append_game(path, END, "A", "B", "New", 1, "0-1")
    assert path.read_bytes() == content


@pytest.mark.parametrize("command", ["play", "eval --opponent random"])
def test_no_game_is_played_for_a_file_named_as_an_archive(cli, command):
    status, out, err = cli(*command.split(), "--pgn", "games.pgn.gz", stdin="e4\nquit\n")
    assert (status, out) == (1, "") and "not plain UTF-8" in err and not Path("games.pgn.gz").exists()
