"""The arguments that a game was made with. Nets and checkpoints keep them, since they can change the rules."""

import inspect
import json
import math
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

MAX_JSON_LETTERS = 100_000  # Of one argument. A larger one would not fit in a file's header.

_VARIADIC = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD


class Arguments(NamedTuple):
    """The arguments of a constructor, by name, with its defaults filled in."""

    plain: dict[str, Any]  # The values that JSON holds exactly.
    described: dict[str, str]  # The others, in words. A game cannot be made again from these.

    @classmethod
    def of_call(cls, kind: type, positional: Sequence[Any], named: Mapping[str, Any]) -> "Arguments":
        """Those of `kind(*positional, **named)`. The result refers to none of the values, which may change later."""
        parameters = _signature(kind).parameters
        try:
            given = named_arguments(kind, positional, named)
        except TypeError:  # The constructor is about to say so itself.
            given = {}
        values = plain_defaults(kind)
        for name, value in given.items():
            if name not in parameters or not _is_same(value, parameters[name].default):
                values[name] = value
        plain = {name: json.loads(_as_json(value)) for name, value in values.items() if _can_keep(value)}
        return cls(plain, {name: _describe(value) for name, value in values.items() if name not in plain})

    def construct(self, kind: type) -> Any:
        """Call `kind` with the plain arguments. Raises whatever the constructor does."""
        signature = _signature(kind)
        known = {name: value for name, value in self.plain.items() if name in signature.parameters}
        others = {name: value for name, value in self.plain.items() if name not in known}
        call = inspect.BoundArguments(signature, known)
        return kind(*call.args, **call.kwargs, **others)

    def difference(self, current: "Arguments", kind: type) -> str | None:
        """In words, how these differ from those of a game of the class `kind` as it is now. None if they do not.

        A parameter that the class has gained since counts as its default, and one that it has lost is left out.
        """
        parameters = _signature(kind).parameters
        takes_any_name = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
        old = Arguments(plain_defaults(kind), {}).in_words() | self.in_words()
        new = current.in_words()
        for name in old | new:
            if old.get(name) != new.get(name) and (name in parameters or takes_any_name):
                return f"{name}={old.get(name, 'its default')}, not {name}={new.get(name, 'its default')}"
        return None

    def in_words(self) -> dict[str, str]:
        """Each value as text."""
        in_order = json.loads(json.dumps(self.plain, sort_keys=True))
        return {name: repr(value) for name, value in in_order.items()} | self.described


def takes_arguments(kind: type) -> bool:
    """Whether the class's constructor has any parameter."""
    return bool(_signature(kind).parameters)


def named_arguments(kind: type, positional: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `kind(*positional, **named)`, all by name. Raises `TypeError` if the class takes no such."""
    signature = _signature(kind)
    values: dict[str, Any] = {}
    for name, value in signature.bind_partial(*positional, **named).arguments.items():
        parameter = signature.parameters[name]
        if parameter.kind == parameter.VAR_KEYWORD:
            values |= value
        else:
            values[name] = list(value) if parameter.kind == parameter.VAR_POSITIONAL else value
    return values


def plain_defaults(kind: type) -> dict[str, Any]:
    """The constructor's defaults that JSON holds exactly."""
    defaults = {name: parameter.default for name, parameter in _signature(kind).parameters.items()}
    return {name: json.loads(_as_json(value)) for name, value in defaults.items() if _can_keep(value)}


def _signature(kind: type) -> inspect.Signature:
    constructor = kind.__init__  # type: ignore[misc]
    if constructor is object.__init__:
        return inspect.Signature()
    _self, *parameters = inspect.signature(constructor).parameters.values()
    return inspect.Signature([_self, *parameters] if _self.kind in _VARIADIC else parameters)


def _is_same(value: object, default: object) -> bool:
    both_plain = _is_plain(value, tuples_too=True) and _is_plain(default, tuples_too=True)
    return value is default or (both_plain and repr(value) == repr(default))


def _can_keep(value: object) -> bool:
    return _is_plain(value) and len(_as_json(value)) <= MAX_JSON_LETTERS


def _is_plain(value: object, tuples_too: bool = False) -> bool:
    if isinstance(value, np.integer | np.floating | np.bool_):
        value = value.item()
    if type(value) is list or (tuples_too and type(value) is tuple):
        return all(_is_plain(item, tuples_too) for item in value)
    if type(value) is dict:
        return all(type(key) is str and _is_plain(item, tuples_too) for key, item in value.items())
    return math.isfinite(value) if type(value) is float else type(value) in (bool, int, str, type(None))


def _as_json(value: object) -> str:
    return json.dumps(value, default=lambda number: number.item())


def _describe(value: object) -> str:
    """Words that are the same in every process, which a `repr` may not be."""
    if _is_plain(value, tuples_too=True) or isinstance(value, Enum | PurePath | float):
        return str(value)[:MAX_JSON_LETTERS]
    return f"<{getattr(value, '__name__', type(value).__name__)}>"
