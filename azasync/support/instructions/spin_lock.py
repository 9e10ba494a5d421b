"""A lock that kernels can take. A thread that waits for it keeps its core, which is quicker than being woken."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from azasync.support.jit import kernel

Lock = NDArray[np.int64]
FREE, TAKEN = 0, 1


def new_lock() -> Lock:
    """A free lock, with room behind it so that what follows is not in its cache line."""
    return np.zeros(8, np.int64)


@intrinsic  # type: ignore[untyped-decorator]
def _swap(_context: Any, lock: Any, _value: Any) -> tuple[Any, Callable[..., Any]]:
    """Store a value in `lock[0]` and return the one before, as one step that no other read or write passes."""

    def emit(context: Any, llvm: Any, _signature: Any, values: Any) -> Any:
        place = context.make_array(lock)(context, llvm, values[0]).data
        return llvm.atomic_rmw("xchg", place, values[1], "acq_rel")

    return types.int64(lock, types.int64), emit


@kernel
def take(lock: Lock) -> None:
    """Wait until the lock is free, and take it."""
    while _swap(lock, TAKEN) == TAKEN:
        pass


@kernel
def release(lock: Lock) -> None:
    """Let another thread take it."""
    _swap(lock, FREE)
