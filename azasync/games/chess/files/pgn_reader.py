"""Reading chess games from PGN, one at a time, so that a file may be of any size.

python-chess's reader skips what it cannot parse, ignores move numbers, and starts a new game at any
blank line. Each would give wrong positions without a word, so the text is read here, token by token.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from azasync.games.chess.files.pgn_game import PgnGame, WrittenMove
from azasync.games.chess.files.pgn_tokens import NOTE_KINDS, TAG_NAME, Token, read_tokens
from azasync.games.chess.san import DASHES

MAX_PLIES = 20_000
GAME_START = re.compile(rf'\s*(\[\s*{TAG_NAME}\s*["“]|1\.)')  # A line that opens with a tag or a first move.
_TAG_KINDS = ("tag", "broken_tag")
_RESULT_KINDS = {"white_wins": 1, "draw": 0, "black_wins": -1, "unknown_result": None}
_DOUBLE_FORFEIT = re.compile(f"0[-:{DASHES}]0")


def read_games(lines: Iterable[tuple[int, str]], keeps_notes: bool = False) -> Iterator[PgnGame]:
    """Each game in numbered lines. A bad game raises only when it is asked for its board.

    To stream a file, pass `enumerate(file, 1)` of `open_text(path, keep_stray_bytes=True)`.
    With `keeps_notes`, a game has its `tokens`, which hold its comments, signs and variations.
    """
    rest = iter(lines)
    yield from _games_until_one_is_too_long(rest, keeps_notes)
    for line in rest:  # What is left of a game that is too long is passed over by lines, which is much quicker.
        if GAME_START.match(line[1]):
            yield from _games_until_one_is_too_long(chain([line], rest), keeps_notes)


def _games_until_one_is_too_long(lines: Iterator[tuple[int, str]], keeps_notes: bool) -> Iterator[PgnGame]:
    reader = None
    for token in read_tokens(lines, keeps_notes):
        if reader and reader.ends_before(token):
            yield reader.finish()
            reader = None
        if not reader:
            if token.kind in _RESULT_KINDS:  # The last game's, written twice.
                continue
            reader = _GameReader(token.line)
        reader.add(token)
        if keeps_notes:
            reader.game.tokens.append(token)
        if len(reader.game.moves) > MAX_PLIES:
            break
        if reader.has_result and not keeps_notes:  # A comment may follow the result.
            yield reader.finish()
            reader = None
    if reader:
        yield reader.finish()


class _GameReader:
    """Collects one game's tags and main line from its tokens."""

    def __init__(self, line: int) -> None:
        self.game = PgnGame(line)
        self.has_result = False
        self._is_empty = True
        self._is_past_tags = False
        self._depth = 0  # Of variations.
        self._number: Token | None = None  # The move number that waits for its move.

    def ends_before(self, token: Token) -> bool:
        """Whether `token` is no part of this game, which may have had no result."""
        if self.has_result:
            return token.kind not in NOTE_KINDS
        if token.kind in _TAG_KINDS:
            name = token.match["name"]
            return self._is_past_tags or (name in ("Event", "FEN") and name in self.game.tags)
        is_first_number = token.kind == "number" and token.match[0] in ("1", "1.")
        return is_first_number and bool(self.game.moves) and self._depth == 0 and token.starts_line

    def add(self, token: Token) -> None:
        """Take in the game's next token."""
        if token.kind in NOTE_KINDS:
            return
        if self._is_empty:  # Comments may have come first.
            self.game.line = token.line
            self._is_empty = False
        self._is_past_tags |= token.kind not in _TAG_KINDS
        match token.kind:
            case "tag":
                value = re.sub(r'\\(["\\])', r"\1", token.match["value"])
                self.game.tags[token.match["name"]] = value.strip()
            case "broken_tag":
                self._fail(f'the tag on line {token.line} is not closed, or not of the form [Name "value"]')
            case "unclosed_comment":
                self._fail(f"the comment on line {token.line} is not closed")
            case "open":
                self._depth += 1
            case "close" if self._depth == 0:
                self._fail(f"the ) on line {token.line} closes no variation")
            case "close":
                self._depth -= 1
            case _ if self._depth == 0:
                self._add_to_main_line(token)

    def finish(self) -> PgnGame:
        """The game, once all its tokens are in."""
        game = self.game
        if len(game.moves) > MAX_PLIES:
            self._fail(f"a game has at most {MAX_PLIES:,} plies")
        if self._depth:
            self._fail("a variation is not closed")
        if not (self.has_result or self._is_past_tags or game.tag("FEN")):
            self._fail("the game stops after its tags")
        if not self.has_result and self._ends_in_double_forfeit():
            game.moves.pop()
        game.result = self._agreed_result()
        return game

    def _add_to_main_line(self, token: Token) -> None:
        if token.kind in _RESULT_KINDS:
            self.has_result = True
            self.game.result = _RESULT_KINDS[token.kind]
        elif token.kind == "number":
            self._number = token
        elif token.kind == "null_move" or self.game.has_null_move:
            self.game.has_null_move = True
        else:
            self.game.moves.append(_written_move(token, self._number))
            self._number = None

    def _ends_in_double_forfeit(self) -> bool:
        """Whether the last word is the result 0-0, and not castling."""
        moves = self.game.moves
        if not moves or self.game.has_null_move or moves[-1].number or not _DOUBLE_FORFEIT.fullmatch(moves[-1].text):
            return False
        if _DOUBLE_FORFEIT.fullmatch(self.game.tag("Result")):
            return True
        # After a numbered move and Black's answer, White's castling would have had a number of its own.
        if len(moves) < 3:
            return False
        whites, blacks = moves[-3:-1]
        return blacks.is_marked_blacks or (whites.number is not None and blacks.number is None)

    def _agreed_result(self) -> int | None:
        """White's result, from the end of the moves and from the Result tag. None if they differ."""
        in_tag = [_RESULT_KINDS.get(token.kind) for token in read_tokens([(0, self.game.tag("Result"))])]
        results = {self.game.result, *in_tag} - {None}
        return results.pop() if len(results) == 1 else None

    def _fail(self, problem: str) -> None:
        self.game.problem = self.game.problem or problem


def _written_move(move: Token, number: Token | None) -> WrittenMove:
    text = move.match[0][:40].rstrip(",.~")
    if not number:
        return WrittenMove(text, None, False, move.ends_text)
    has_ellipsis = any(dots in number.match[0] for dots in ("..", "…"))
    return WrittenMove(text, int(number.match["digits"]), has_ellipsis, move.ends_text)
