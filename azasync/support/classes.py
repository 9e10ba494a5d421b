"""Finding a user's class by its name."""

import importlib
import sys
from functools import reduce
from pathlib import Path
from typing import Any


def class_path(kind: type) -> str:
    """A class as `module:Class`."""
    return f"{kind.__module__}:{kind.__qualname__}"


def plain_class_path(name: str) -> str:
    """`module:Class` for a name that may give the module's file instead, as in `nets/mine.py:Net`."""
    module, colon, attribute = name.partition(":")
    return module.removeprefix("./").removesuffix(".py").replace("/", ".") + colon + attribute


def import_class(name: str, base: type, base_name: str) -> Any:
    """The subclass of `base` that is named `module:Class`, from Python's path or else the current folder.

    The name may come from a file, so nothing but the import is run before the class is known to be of the right
    kind. Raises `TypeError` if it is not, and whatever the import raises.
    """
    module, _, attribute = plain_class_path(name).partition(":")
    if module.endswith(".__main__"):
        raise TypeError("importing it would run a program")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    kind: Any = reduce(getattr, attribute.split("."), importlib.import_module(module))
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise TypeError(f"it is not a subclass of {base_name}")
    return kind
