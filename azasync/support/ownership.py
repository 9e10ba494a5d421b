"""Knowing for certain that a file is one that azasync wrote, and that nobody has changed since. Only that is replaced.

A file's last bytes are its *seal*: a checksum of all before them, in a place where its format allows a comment.
"""

import hashlib
import zlib
from collections.abc import Callable
from pathlib import Path

_LABEL = b"azasync sha256 "
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"

Seal = Callable[[bytes], bytes]  # From a line of text to the last bytes of a file.


def onnx_seal(text: bytes) -> bytes:
    """The model's `doc_string`, which is field 6 of its protobuf."""
    return bytes([6 << 3 | 2, len(text)]) + text


def png_seal(text: bytes) -> bytes:
    """A text chunk, and the chunk that ends a picture."""
    chunk = b"tEXtComment\0" + text
    return (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + _PNG_END


def svg_seal(text: bytes) -> bytes:
    """A comment."""
    return b"<!-- " + text + b" -->\n"


def pdf_seal(text: bytes) -> bytes:
    """A comment."""
    return b"% " + text + b"\n"


PICTURE_SEALS = {".png": png_seal, ".svg": svg_seal, ".pdf": pdf_seal}


def sealed(content: bytes, seal: Seal) -> bytes:
    """A file's content, with its seal."""
    body = content.removesuffix(_PNG_END) if seal is png_seal else content
    return body + _seal_of(body, seal)


def is_sealed(path: Path, seal: Seal) -> bool:
    """Whether a file is just as `sealed` gave it. Of one with no seal, only the end is read."""
    size = len(_seal_of(b"", seal))
    if not path.is_file() or path.stat().st_size < size:
        return False
    with path.open("rb") as file:
        body_size = file.seek(-size, 2)
        found = file.read()
        file.seek(0)
        return _LABEL in found and found == _seal_of(file.read(body_size), seal)


def _seal_of(body: bytes, seal: Seal) -> bytes:
    return seal(_LABEL + hashlib.sha256(body).hexdigest().encode())
