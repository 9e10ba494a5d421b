"""Getting work to a device and results back, without holding up the event loop."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from azasync.batch import Array

Result = TypeVar("Result")

ROW_STEP = 16

_MPS_LOCK = threading.RLock()


def lock_for(device: str) -> AbstractContextManager[object]:
    """A lock for one user of `device`. On MPS all share one, since two threads at once crash it (pytorch#197805)."""
    return _MPS_LOCK if device == "mps" else threading.RLock()


async def in_thread(device: str, work: Callable[[], Result]) -> Result:
    """Do `work` in another thread, on the same device as this one."""
    if device != "cuda":
        return await asyncio.to_thread(work)
    card = torch.cuda.current_device()  # Each thread has its own, and starts on the first.

    def work_on_card() -> Result:
        torch.cuda.set_device(card)
        return work()

    return await asyncio.to_thread(work_on_card)


def to_device(array: Array, device: str) -> Tensor:
    """A tensor on `device`. CUDA copies from a pinned buffer while Python goes on, and MPS gets the plain layout."""
    tensor = torch.from_numpy(np.ascontiguousarray(array) if device == "mps" else array)
    return tensor.pin_memory().to(device, non_blocking=True) if device == "cuda" else tensor.to(device)


class Download:
    """Tensors on their way back from a device. On CUDA, more work can be queued before they have come."""

    def __init__(self, device: str, *tensors: Tensor) -> None:
        self._copies = [tensor.detach().to("cpu", non_blocking=device == "cuda") for tensor in tensors]
        self._arrival = torch.cuda.Event(blocking=True) if device == "cuda" else None  # By default it would spin.
        if self._arrival:
            self._arrival.record()

    def wait(self) -> list[Array]:
        """Sleep until they have come."""
        if self._arrival:
            self._arrival.synchronize()
        return [copy.numpy() for copy in self._copies]


def padded(array: Array, device: str) -> Array:
    """`array` with its rows repeated up to a round number. torch prepares its work anew for each new shape."""
    rows = len(array)
    length = _cpu_length(rows) if device == "cpu" else gpu_length(rows)
    if length == rows:
        return array
    longer = np.empty_like(array, shape=(length, *array.shape[1:]))  # It keeps the layout in memory.
    longer[:rows] = array
    longer[rows:] = array[np.arange(length - rows) % rows]
    return longer


def _cpu_length(rows: int) -> int:
    """On a CPU each row of padding costs as much as a real one."""
    return rows if rows < ROW_STEP else _round_up(rows, ROW_STEP)


def gpu_length(rows: int) -> int:
    """The next of 16, 32, 48, 64, 96, 128, 192 and so on. MPS keeps a graph for each shape, and never frees one."""
    quarter_of_next_power = 2 ** rows.bit_length() // 4
    return _round_up(rows, max(quarter_of_next_power, ROW_STEP))


def _round_up(number: int, step: int) -> int:
    return number + -number % step
