"""How far a run has read its files of games. It is saved with each checkpoint."""

from pydantic import BaseModel


class Bookmark(BaseModel):
    """A place in the files, and the counts up to it."""

    files: str = ""  # Their names and sizes, and the ratings. With any others, reading starts again.
    passes: int = 0  # That are complete.
    file: int = 0
    piece: int = 0  # Of that file.
    game: int = 0  # Of that piece's games.
    number: int = 0  # The games taken in this pass.
    skipped: dict[str, int] = {}  # The games that the first pass has skipped, by reason.
