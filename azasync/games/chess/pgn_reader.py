"""Reading chess games as PGN.

python-chess's reader skips what it cannot parse, and starts a new game at any blank line. Either
would give wrong positions without a word, so the text is read here, token by token.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import chess
import chess.pgn

from azasync.errors import NotationError
from azasync.games.chess.notation import parse_fen, parse_move

MAX_PLIES = 20_000
_STANDARD = ("", "standard", "chess", "normal", "classical", "from position")
_TOKEN = re.compile(
    r"""(?P<skip> \{[^}]*\} | ;.* | ^%.* | \$\d+ | \d+\s*[.…][.\s]* | [!?.…\ufeff]+ | e\.p\. | [-+=/]+(?<!--)(?!\S))
      | \[\s*(?P<tag>\w+)\s*["“](?P<value>(?:[^\n\\]|\\.)*?)["”]\s*\]
      | (?P<result> (?:1[-–]0 | 0[-–]1 | 1/2[-–]1/2 | ½[-–]½ | \*)(?![\w-]))
      | (?P<open>\() | (?P<close>\))
      | (?P<move> [^\s(){}\[;$!?]+ | \{[^}]* | \S)""",  # noqa: RUF001
    re.VERBOSE | re.MULTILINE,
)


class PgnGame(NamedTuple):
    """A game's main line or, if `problem` is set, why it cannot be read."""

    line: int
    board: chess.Board
    problem: str | None


def is_pgn(text: str) -> bool:
    """Whether the text starts with a tag or a first move."""
    return bool(re.match(r'\s*(\[\s*\w+\s*"|1\.)', text))


def read_games(text: str) -> Iterator[PgnGame]:
    """Each game in the text."""
    line, counted_to = 1, 0
    for tokens in _split_games(text):
        line, counted_to = line + text.count("\n", counted_to, tokens[0].start()), tokens[0].start()
        try:
            yield PgnGame(line, _main_line(tokens), None)
        except NotationError as error:
            yield PgnGame(line, chess.Board(), str(error))


def _split_games(text: str) -> Iterator[list[re.Match[str]]]:
    """A game ends with its result, or where the next one's tags begin."""
    tokens, tags, depth = list[re.Match[str]](), set[str](), 0
    for token in _TOKEN.finditer(text):
        if token["tag"] and tokens and (not tokens[-1]["tag"] or token["tag"] in tags & {"Event", "FEN"}):
            yield tokens
            tokens, tags, depth = [], set(), 0
        if not token["skip"]:
            tokens.append(token)
            tags.add(token["tag"])
            depth += bool(token["open"]) - bool(token["close"])
        if token["result"] and depth <= 0:
            yield tokens
            tokens, tags, depth = [], set(), 0
    if tokens:
        yield tokens


def _main_line(tokens: list[re.Match[str]]) -> chess.Board:
    tags = {token["tag"].lower(): token["value"].strip() for token in tokens if token["tag"]}
    if tags.get("variant", "").lower() not in _STANDARD:
        raise NotationError(f"the variant {tags['variant'][:40]!r} is not standard chess")
    board, depth = parse_fen(tags.get("fen", "startpos")), 0
    for token in tokens:
        if (depth := depth + bool(token["open"]) - bool(token["close"])) < 0:
            raise NotationError("a ) closes no variation")
        if token["move"] and token["move"][0] in "{[":
            raise NotationError("a comment or a tag is not closed")
        if token["move"] and not depth:
            if len(board.move_stack) == MAX_PLIES:
                raise NotationError(f"a game has at most {MAX_PLIES:,} plies")
            try:
                board.push(parse_move(board, token["move"][:40]))
            except NotationError as error:
                raise NotationError(f"at move {board.fullmove_number}, {error}") from None
    if depth:
        raise NotationError("a variation is not closed")
    return board
