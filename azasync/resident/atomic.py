"""The one operation by which the threads of a kernel share their work."""

from typing import Any

from azasync.batch import Array


def atomic_add(array: Array, index: Any, value: Any) -> None:
    """Add to an element that other threads add to as well. For a GPU, `resident.cuda` puts an atomic in its place."""
    array[index] += value
