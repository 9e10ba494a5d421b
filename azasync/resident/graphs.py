"""CUDA graphs and streams. A graph records a series of launches, which the host can then queue with one call."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import torch

Result = TypeVar("Result")


class Graphs:
    """Runs pieces of work that are repeated. On a CPU, it simply calls them."""

    def __init__(self, device: str) -> None:
        self._uses_graphs = device == "cuda"
        self._warmed_up: set[Hashable] = set()
        self._captured: dict[Hashable, tuple[Callable[[], None], Any]] = {}
        self._stream = torch.cuda.Stream() if self._uses_graphs else None
        self._pool: Any = None  # The graphs share their temporary memory, since they run one at a time.

    def run(self, key: Hashable, work: Callable[[], Result]) -> Result:
        """Queue `work` on the current stream. Its result holds until the next call.

        For one `key`, it must always do the same to the same memory, and it must never wait for the device.
        """
        if not self._uses_graphs or key not in self._warmed_up:  # Kernels are compiled in this first call.
            self._warmed_up.add(key)
            return work()
        if key not in self._captured:
            self._captured[key] = self._capture(work)
        replay, result = self._captured[key]
        replay()
        return result

    def _capture(self, work: Callable[[], Result]) -> tuple[Callable[[], None], Result]:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self._stream):  # `torch.cuda.graph` would also stop the device and empty its cache.
            graph.capture_begin(self._pool, capture_error_mode="relaxed")
            try:
                result = work()
            finally:
                graph.capture_end()
        self._pool = graph.pool()
        return graph.replay, result


def new_stream(device: str) -> Callable[[], AbstractContextManager[object]]:
    """A way to enter a stream whose work runs beside that of the others."""
    if device != "cuda":
        return nullcontext
    stream = torch.cuda.Stream()
    return lambda: torch.cuda.stream(stream)
