"""A game's name with its constructor's arguments, as a command takes it: `hex:Hex(size=9)`."""

import ast
from typing import Any

from azasync.errors import GameError
from azasync.games.own.arguments import Arguments, named_arguments, plain_defaults

MAX_CALL_LETTERS = 1 << 17
_WORDS = {"true": True, "false": False, "none": None, "null": None}


def without_arguments(text: str) -> str:
    """The part of `text` that names the class."""
    return text.partition("(")[0].strip()


def has_arguments(text: str) -> bool:
    """Whether `text` goes on after the class, if only with "()"."""
    return "(" in text


def parse_arguments(text: str, kind: type) -> dict[str, Any]:
    """The arguments that `text` gives to the class `kind`, by name. Nothing in it is run.

    Raises `GameError` if they are not Python's literals or single words, or if the class does not take them.
    """
    if not has_arguments(text):
        return {}
    if len(text) > MAX_CALL_LETTERS:
        raise GameError(f"a game's name and arguments are at most {MAX_CALL_LETTERS:,} characters long")
    try:
        positional, named = _parse_call("game" + text[text.index("(") :].strip())
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        example = f"{without_arguments(text)}(size=9, name='a b')"
        raise GameError(
            f"cannot read the arguments of {text}: write plain values, once each, as in {example}"
        ) from None
    try:
        return named_arguments(kind, positional, named)
    except TypeError as error:
        raise GameError(f"cannot load the game {text}: {error}") from error


def call_text(name: str, kind: type, arguments: Arguments) -> str:
    """`name`, followed by those of `arguments` that are not the defaults of the class `kind`."""
    defaults = Arguments(plain_defaults(kind), {}).in_words()
    given = [f"{key}={value}" for key, value in arguments.in_words().items() if defaults.get(key) != value]
    return f"{name}({', '.join(given)})" if given else name


def _parse_call(source: str) -> tuple[list[Any], dict[str, Any]]:
    call = ast.parse(source, mode="eval").body
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        raise ValueError("not one call")
    named = {keyword.arg: _value(keyword.value) for keyword in call.keywords if keyword.arg}
    if len(named) < len(call.keywords):
        raise ValueError("a name is missing, or comes twice")
    return [_value(argument) for argument in call.args], named


def _value(node: ast.expr) -> Any:
    """A shell takes quotes away, so a bare word is text."""
    if isinstance(node, ast.Name):
        return _WORDS.get(node.id.lower(), node.id)
    return ast.literal_eval(node)
