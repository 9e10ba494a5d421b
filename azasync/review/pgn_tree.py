"""A recorded game as a tree of python-chess's, with its tags, comments, signs and variations, to be written again."""

import re
from collections.abc import Iterator
from contextlib import suppress

import chess
import chess.pgn

from azasync.errors import NotationError
from azasync.games.chess.files.pgn import RESULTS
from azasync.games.chess.files.pgn_game import PgnGame
from azasync.games.chess.files.pgn_tokens import Token
from azasync.games.chess.san import parse_move

#: The PGN standard's numeric annotation glyphs (NAGs), by the signs that people write for them.
NAGS = {
    "!": 1, "?": 2, "!!": 3, "‼": 3, "??": 4, "⁇": 4, "!?": 5, "⁉": 5, "?!": 6, "⁈": 6,
    "=": 10, "∞": 13, "⩲": 14, "+=": 14, "+/=": 14, "⩱": 15, "=+": 15, "=/+": 15,
    "±": 16, "+/-": 16, "∓": 17, "-/+": 17, "+-": 18, "-+": 19, "N": 146, "TN": 146,
}  # fmt: skip
_CHECK_SIGNS = ("+", "++", "#")  # The move is written again with its own.


def game_tree(recorded: PgnGame) -> chess.pgn.Game:
    """The tree of a game that was read with `keeps_notes`. Raises `NotationError` if the game is bad.

    What has no place in a tree, such as a variation from its first illegal move on, is kept as a comment.
    """
    board = recorded.board()
    tree = chess.pgn.Game()
    for name, value in recorded.tags.items():
        if name.lower() in ("fen", "setup"):  # Other programs are strict about these, so they are written anew.
            continue
        if re.fullmatch("[A-Za-z0-9][A-Za-z0-9_+#=:-]*", name):  # What the standard allows.
            tree.headers[name] = _on_one_line(value)
        else:
            tree.comments.append(_on_one_line(f"{name}: {value}"))
    if recorded.tag("FEN"):
        tree.headers.update(SetUp="1", FEN=board.root().fen())
    if tree.headers.get("Variant") == "":
        del tree.headers["Variant"]
    if board.chess960:
        tree.headers["Variant"] = "Chess960"
    if recorded.result is not None or not recorded.tag("Result"):  # Any other, such as a forfeit's +/-, stays.
        tree.headers["Result"] = RESULTS[recorded.result]
    tokens = recorded.tokens
    if tokens and _text(tokens[-1]) == tree.headers["Result"]:
        tokens = tokens[:-1]
    _grow(tree, board.move_stack, iter(tokens), keeps_result=recorded.result is None)
    return tree


class _Line:
    """The main line or a variation, while its tokens are added to the tree."""

    def __init__(self, start: chess.pgn.GameNode, board: chess.Board, is_variation: bool) -> None:
        self.node = start
        self.board = board  # At `node`.
        self.has_moves = False
        self._is_variation = is_variation
        self._opening_comments: list[str] = []  # Those of a variation that come before its first move.

    def play(self, move: chess.Move) -> None:
        self.node = self.node.add_variation(move, starting_comment=self._opening_comments)
        self.board.push(move)
        self.has_moves = True
        self._opening_comments = []

    def comment(self, text: str) -> None:
        awaits_move = self._is_variation and not self.has_moves
        comments = self._opening_comments if awaits_move else self.node.comments
        comments.append(re.sub(" +", " ", _on_one_line(text)).strip(" "))

    def sign(self, text: str) -> None:
        nag = int(text[1:]) if re.fullmatch(r"\$[0-9]{1,3}", text) else NAGS.get(text)
        if nag is not None and self.has_moves:
            self.node.nags.add(nag)
        elif text not in _CHECK_SIGNS:
            self.comment(text)

    def variation(self) -> "_Line":
        """A line that starts in place of this one's last move."""
        board = self.board.copy(stack=1)
        board.pop()
        return _Line(self.node.parent or self.node, board, is_variation=True)

    def close(self, outer: "_Line") -> None:
        """Hand the comments of a variation that never had a move to the line around it."""
        for text in self._opening_comments:
            outer.comment(text)


def _grow(tree: chess.pgn.Game, main_moves: list[chess.Move], tokens: Iterator[Token], keeps_result: bool) -> None:
    lines = [_Line(tree, tree.board(), is_variation=False)]  # Those that are open, the innermost last.
    moves_to_come = iter(main_moves)
    for token in tokens:
        line = lines[-1]
        match token.kind:
            case "comment" | "line_comment":
                line.comment(_text(token))
            case "white_wins" | "black_wins" | "draw" if keeps_result:  # The tag says otherwise.
                line.comment(_text(token))
            case "sign":
                line.sign(_text(token))
            case "open" if line.has_moves:
                lines.append(line.variation())
            case "open":
                line.comment(_rest_of_line(tokens))
            case "close":
                lines.pop().close(lines[-1])
            case "move" | "null_move":
                is_main = len(lines) == 1
                move = next(moves_to_come, None) if is_main else _variations_move(line.board, token)
                if move is not None:
                    line.play(move)
                    continue
                line.comment(f"{_text(token)} {_rest_of_line(tokens)}")
                if not is_main:
                    lines.pop().close(lines[-1])


def _variations_move(board: chess.Board, token: Token) -> chess.Move | None:
    if token.kind == "null_move":
        return None if board.is_check() else chess.Move.null()
    with suppress(NotationError):
        return parse_move(board, token.match[0][:40].rstrip(",.~"))
    return None


def _rest_of_line(tokens: Iterator[Token]) -> str:
    """Take the tokens up to the end of the variation that is open, or of the game, and give their text."""
    words = []
    depth = 0
    for token in tokens:
        depth += {"open": 1, "close": -1}.get(token.kind, 0)
        if depth < 0:
            break
        words.append(_text(token))
    return " ".join(words)


def _text(token: Token) -> str:
    return token.comment if token.kind == "comment" else token.match[0].removeprefix(";")


def _on_one_line(text: str) -> str:
    """Only control characters change, so a byte of another encoding stays."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
