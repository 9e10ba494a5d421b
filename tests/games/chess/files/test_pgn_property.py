"""Random games are written in random spellings, and read back whole, cut, and with a piece dropped."""

import io
import random
import re
from typing import NamedTuple

import chess
import pytest
from xopen import xopen

from azasync.errors import NotationError
from azasync.games.chess.files.pgn_reader import read_games
from azasync.games.chess.notation import to_game_board
from azasync.games.records import read_records
from tests.helpers import CHESS

SEEDS = range(20)
# The second is rich in castling, promotion and en passant.
STARTS = [chess.STARTING_FEN, "r3k2r/1P1p1pP1/8/2P1P3/2p1p3/8/1p1P1Pp1/R3K2R b KQkq - 0 20"]
FIGURINES = str.maketrans("KQRBN", "♔♕♖♗♘")
REMARKS = ["{ good }", "{ better was 3. Nf3 ( or e4 ) }", "{ [%clk 0:01:00] }", "$1", "+-", "=", "±", ";(e4\n"]


class Word(NamedTuple):
    text: str
    role: str = ""  # "tag", "number" or "move" in the main line, or "result".


def random_game(rng):
    board = chess.Board(rng.choice(STARTS))
    for _ in range(rng.randint(2, 24)):
        moves = list(board.legal_moves)
        special = [move for move in moves if move.promotion or board.is_castling(move) or board.is_en_passant(move)]
        if moves:
            board.push(rng.choice(special if special and rng.random() < 0.4 else moves))
    return board


def spell(board, move, rng, is_unicode):
    text = rng.choice([board.san(move), board.san(move), board.lan(move), move.uci()])
    if board.is_en_passant(move):
        text += rng.choice(["", "ep", "e.p.", " e.p."])
    if rng.random() < 0.3:
        text = text.replace("O", "0").replace("=", "")
    if is_unicode and rng.random() < 0.3:
        text = text.translate(FIGURINES) + rng.choice(["", "∞", "⩲"])
    return text + rng.choice(["", "", "", "!", "?!"])


def game_words(game, rng, is_unicode):
    board = game.root()
    ending = rng.choice(["1-0", "0-1", "1/2-1/2", "½-½", "*", "", "0-0"])
    words = []
    if board.fen() != chess.STARTING_FEN or ending == "0-0" or rng.random() < 0.7:
        words += [Word('[Event "A \\"B\\" {C"]\n', "tag"), Word(f'[Result "{ending}"]\n', "tag")]
    if board.fen() != chess.STARTING_FEN:
        words.append(Word(f'[FEN "{board.fen()}"]\n', "tag"))
    for move in game.move_stack:
        number = f"{board.fullmove_number}{'.' if board.turn == chess.WHITE else '...'}"
        if board.turn == chess.WHITE or words[-1].role != "move":
            words.append(Word(number, "number"))
        words.append(Word(spell(board, move, rng, is_unicode), "move"))
        if rng.random() < 0.2:
            words += map(Word, rng.choice(REMARKS).split(" "))
        if rng.random() < 0.1:
            words += map(Word, ["(", number, board.san(rng.choice(list(board.legal_moves))), ")"])
        board.push(move)
    return [*words, Word(f"{ending}\n\n", "result")]


def random_file(seed):
    """Three games, the words of each, and the encoding that those need."""
    rng = random.Random(seed)
    encoding = rng.choice(["utf-8", "utf-8-sig", "latin-1"])
    games = [random_game(rng) for _ in range(3)]
    spelt = [game_words(game, rng, encoding != "latin-1") for game in games]
    return rng, games, spelt, encoding


def joined(words, rng):
    return "".join(word.text + ("" if word.text.endswith("\n") else rng.choice("   \xa0\n")) for word in words)


def assert_only_real_games(text, games):
    for recorded in read_games(enumerate(io.StringIO(text), 1)):
        try:
            board = recorded.board()
        except NotationError:
            continue
        plies = len(board.move_stack)
        parts = [(game.root(), game.move_stack[:plies]) for game in games]
        assert plies == 0 or (board.root(), board.move_stack) in parts, text


@pytest.mark.parametrize("seed", SEEDS)
def test_games_are_read_back_in_any_spelling(seed, tmp_path):
    rng, games, spelt, encoding = random_file(seed)
    path = tmp_path / f"games.pgn{rng.choice(['', '.gz', '.zst'])}"
    with xopen(path, "wt", threads=0, encoding=encoding, newline=rng.choice(["\n", "\r\n"])) as file:
        file.write("".join(joined(words, rng) for words in spelt))
    ends = [to_game_board(record.position) for record in read_records(CHESS, path) if record.ends_game]
    assert [(end.root(), end.move_stack) for end in ends] == [(game.root(), game.move_stack) for game in games]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_cut_file_gives_errors_or_parts_of_real_games(seed):
    rng, games, spelt, _ = random_file(seed)
    text = "".join(joined(words, rng) for words in spelt)
    half_moves = [found.end() for found in re.finditer(r"[O0]-[O0](?=-)|[a-h][18](?=[=QRBNqrbn♕♖♗♘])", text)]
    for end in rng.sample(range(len(text)), 15) + half_moves:
        assert_only_real_games(text[:end], games)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_dropped_piece_gives_errors_or_parts_of_real_games(seed):
    rng, games, spelt, _ = random_file(seed)
    words = [word for game in spelt for word in game]
    for _ in range(30):
        start = rng.randrange(len(words))
        stop = start + rng.choice([1, 1, 2, 3, rng.randint(4, 60)])
        if can_be_noticed(words, start, stop):
            assert_only_real_games(joined(words[:start] + words[stop:], rng), games)


def can_be_noticed(words, start, stop):
    """False where the drop may leave the faultless PGN of another game, which no reader could tell from a real one."""
    dropped = {word.role for word in words[start:stop]}
    following = [word.role for word in words[stop:]] + ["result"]
    rest_of_game = following[: following.index("result")]
    if "move" in dropped and "move" in rest_of_game and "number" not in rest_of_game:
        return False  # The last moves slide up, with no later number to show it.
    # The moves of a later game follow on from the same move number of an earlier one.
    before = [word.text for word in words[:start] if word.role == "number"][-1:]
    after = [word.text for word in words[stop:] if word.role == "number"][:1]
    numbers = [int(text.rstrip(".")) for text in before + after]
    return not ("result" in dropped and len(numbers) == 2 and 0 <= numbers[1] - numbers[0] <= 1)
