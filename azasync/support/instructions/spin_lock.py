"""A lock that kernels can take. A thread that waits for it keeps its core, which is quicker than being woken.

Waiting threads form no queue: on a busy machine, all would then wait for one that has lost its core.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from azasync.support.jit import kernel

Lock = NDArray[np.int64]
STATE, REQUESTS, TURNS = range(3)  # A lock holds its state, and counts how often it was asked for and taken.
FREE, TAKEN = 0, 1


def new_lock() -> Lock:
    """A free lock, with room behind it so that what follows is not in its cache line."""
    return np.zeros(8, np.int64)


def _atomic(operation: str) -> Any:
    """Applies an LLVM operation to `lock[index]`, as one step that no other read or write passes."""

    @intrinsic  # type: ignore[untyped-decorator]
    def apply(_context: Any, lock: Any, _index: Any, _value: Any) -> tuple[Any, Callable[..., Any]]:
        def emit(context: Any, llvm: Any, _signature: Any, values: Any) -> Any:
            start = context.make_array(lock)(context, llvm, values[0]).data
            return llvm.atomic_rmw(operation, llvm.gep(start, [values[1]]), values[2], "acq_rel")

        return types.int64(lock, types.int64, types.int64), emit

    return apply


# Each returns the value that was there before.
_swap = _atomic("xchg")
_add = _atomic("add")


@kernel
def take(lock: Lock) -> None:
    """Wait until the lock is free, and take it."""
    _add(lock, REQUESTS, 1)
    while _swap(lock, STATE, TAKEN) == TAKEN:
        pass
    _add(lock, TURNS, 1)


@kernel
def release(lock: Lock) -> None:
    """Let another thread take it."""
    _swap(lock, STATE, FREE)


@kernel
def give_way(lock: Lock) -> None:
    """After a release, let a turn pass for each thread that waits.

    A thread that takes the lock again at once nearly always wins it, since its core has the lock in its cache.
    """
    requests = _add(lock, REQUESTS, 0)
    while _add(lock, TURNS, 0) < requests:
        pass
