"""Checking the types of what a program passes to the public functions. Each check raises `ConfigError`."""

import os
import reprlib
from numbers import Integral, Real
from typing import Any

from azasync.errors import ConfigError


def require(holds: object, name: str, expected: str, value: object) -> None:
    """Unless `holds`, say that the argument `name` must be `expected`, such as "a net"."""
    if not holds:
        raise ConfigError(f"{name} must be {expected}, not {reprlib.repr(value)}")


def whole_number(name: str, value: Any) -> int:
    """A Python or numpy integer that is not negative, as an `int`."""
    require(isinstance(value, Integral) and not isinstance(value, bool), name, "a whole number", value)
    require(value >= 0, name, "0 or more", value)
    return int(value)


def number(name: str, value: Any) -> Any:
    """A Python or numpy number, as an `int` if it is whole and else as a `float`."""
    require(isinstance(value, Real) and not isinstance(value, bool), name, "a number", value)
    return int(value) if isinstance(value, Integral) or float(value).is_integer() else float(value)


def path_text(name: str, value: Any) -> str:
    """A `str` or a path, as a `str`."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    require(isinstance(text, str) and "\0" not in text, name, "text or a path", value)
    return str(text)
