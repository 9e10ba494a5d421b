"""Finding an outside engine's program."""

import os
import shutil

from azasync.errors import EngineError

STOCKFISH = "stockfish"
DEBIAN_FOLDER = "/usr/games"  # Where Debian puts engines. It is not on every user's PATH.
INSTALL = "install it with `sudo apt install stockfish` or `brew install stockfish`, or set STOCKFISH to its path"


def is_engine(name: str) -> bool:
    """Whether `name` can mean an engine: it is "stockfish", a file or an installed program."""
    return name == STOCKFISH or os.path.exists(name) or bool(_installed(name))


def find_stockfish() -> str:
    """Stockfish's path: from the variable STOCKFISH, else as it is installed. Raises `EngineError` if there is none."""
    if path := os.environ.get("STOCKFISH"):
        return find_program(path, INSTALL)
    if path := _installed(STOCKFISH):
        return path
    raise EngineError(f"Stockfish was not found: {INSTALL}")


def find_program(name: str, remedy: str = "check the path") -> str:
    """The path of an installed program, or of a file. Raises `EngineError` if it is missing or cannot be run."""
    if path := _installed(name) or shutil.which(os.path.abspath(name)):
        return path
    if os.path.isfile(name):
        raise EngineError(f"the engine {name} is not executable: run `chmod +x` on it")
    raise EngineError(f"there is no engine at {name}: {remedy}")


def _installed(name: str) -> str | None:
    return shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), DEBIAN_FOLDER]))
