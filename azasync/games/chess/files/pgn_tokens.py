"""Splits PGN text into tokens, a line at a time. Comments and annotation signs are left out unless asked for."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from azasync.games.chess.san import DASHES, NO_BREAK_SPACES

_SPACE = rf"\s{NO_BREAK_SPACES}\ufeff\u200b\x1a"
_DOT = ".…\udc85"
# The signs of annotators: ±, ∞, arrows and the like. The gaps in the ranges are the minus sign and the figurines.
_SIGN = "!?‼⁇⁈⁉Δ±\udcb1\u2190-\u2211\u2213-\u2653\u2660-\u2bff"
_HALF = r"(?:1/2|0[.,]5|[½\udcbd])"
_TO = rf"[ ]?[-:{DASHES}][ ]?"
_WORD = rf"[^{_SPACE}{_SIGN}(){{}}\[;$*]"  # One character of a word.
TAG_NAME = r"\w[\w+\#=:.\udc80-\udc92\udc95-\udcff-]*+"
_TAG = rf"""\[\s*(?P<name>{TAG_NAME})\s*["“\udc93]
    (?P<value>(?:(?!\[\s*{TAG_NAME}\s*["“\udc93])[^\\]|\\.)*?) ["”\udc94]\s*\]"""
_TOKEN = re.compile(
    rf"""(?P<tag> {_TAG})
      | (?P<broken_tag> \[\w[^\s\[\]]*+\s[^\[\]]*\]?)
      | (?P<comment> \{{)
      | (?P<open> \() | (?P<close> \))
      | (?P<white_wins> 1{_TO}0(?!{_WORD})) | (?P<black_wins> 0{_TO}1(?!{_WORD}))
      | (?P<draw> {_HALF}(?:{_TO}{_HALF})?(?!{_WORD})) | (?P<unknown_result> \*)
      | (?P<null_move> (?:--|Z0|0000|@@@@)(?!{_WORD}))
      | (?P<number> (?P<digits>\d{{1,6}}) (?:(?:[{_SPACE}]*[{_DOT}])+|(?!{_WORD})))
      | (?P<skip> [{_SPACE}{_DOT}]+ | ^[%\#].* | (?:,++|e\.?p\.?)(?!{_WORD}))
      | (?P<line_comment> ;.*)
      | (?P<sign> [{_SIGN}]+ | \$\d+ | (?:[-+=/:~,\#{DASHES}]++|T?N)(?!{_WORD}))
      | (?P<move> {_WORD}+(?:(?<=[18])\([QRBN]\))? | \S)""",
    re.VERBOSE,
)
_TAG_LINE = re.compile(rf"[{_SPACE}]*{_TAG}", re.VERBOSE)
NOTE_KINDS = ("comment", "line_comment", "sign")  # What an annotator adds.
_LAST_RESULT = re.compile(rf"(?:^|\s)(?:1{_TO}0|0{_TO}1|{_HALF}{_TO}{_HALF}|\*)\s*$")
_MOVE_NUMBER = re.compile(r"\d\.")


class Token(NamedTuple):
    """One tag, move, move number, result, parenthesis, comment or sign."""

    kind: str  # A group's name in `_TOKEN`, or "unclosed_comment".
    line: int
    match: re.Match[str]
    comment: str = ""  # What stands between the braces, for the kind "comment".

    @property
    def starts_line(self) -> bool:
        """Whether only spaces stand before it on its line."""
        return bool(re.compile(rf"[{_SPACE}]*").fullmatch(self.match.string, 0, self.match.start()))

    @property
    def ends_text(self) -> bool:
        """Whether nothing follows it, not even a line break."""
        return self.match.end() == len(self.match.string)


def read_tokens(lines: Iterable[tuple[int, str]], keeps_notes: bool = False) -> Iterator[Token]:
    """The tokens of numbered lines that still have their line breaks. Those of `NOTE_KINDS` need `keeps_notes`."""
    skipped = ("skip",) if keeps_notes else ("skip", *NOTE_KINDS)
    brace: Token | None = None  # What began the comment that is open.
    comment: list[str] = []
    for number, line in lines:
        if brace and _TAG_LINE.match(line):
            yield brace._replace(kind="unclosed_comment")
            brace = None
        column = 0
        while column < len(line):
            if brace:
                end = line.find("}", column)
                if end < 0:
                    comment.append(line[column:])
                    break
                text = "".join(comment) + line[column:end]
                if _has_run_on(text):
                    yield brace._replace(kind="unclosed_comment")
                elif keeps_notes:
                    yield brace._replace(comment=text)
                brace = None
                column = end + 1
                continue
            match = _TOKEN.match(line, column)
            assert match and match.lastgroup  # Every character is a space or can be a move.
            column = match.end()
            if match.lastgroup == "comment":
                brace = Token("comment", number, match)
                comment = []
            elif match.lastgroup not in skipped:
                yield Token(match.lastgroup, number, match)
    if brace:
        yield brace._replace(kind="unclosed_comment")


def without_result(moves: str) -> str:
    """Moves as they are pasted, without the 1-0 or the like that may end them."""
    return _LAST_RESULT.sub("", moves)


def _has_run_on(comment: str) -> bool:
    """Whether a comment has lost its own `}`, and taken in moves up to the end of a later comment."""
    before_last_brace = comment.rpartition("{")[0]
    return bool(_MOVE_NUMBER.search(before_last_brace))
