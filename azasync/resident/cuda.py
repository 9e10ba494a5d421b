"""Compiling the CPU's kernels again for a CUDA device, with numba-cuda."""

import hashlib
import logging
import math
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch
from cuda.core import Stream
from llvmlite import ir
from numba import cuda, from_dtype, types
from numba.core.imputils import lower_constant
from numba.extending import models, register_model

from azasync.batch import Array
from azasync.resident.atomic import atomic_add
from azasync.support.jit import fingerprint_of
from azasync.support.recompile import Recompiler

log = logging.getLogger(__name__)

THREADS_PER_BLOCK = 64
_GLOBAL_MEMORY = 1  # The number of that address space in NVVM.

cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False

body: Any = None  # In the compiled copy of `_grid`, this stands for a kernel.


def _grid(threads: int, arguments: tuple[Any, ...]) -> None:
    thread = np.int64(cuda.grid(1))
    if thread < threads:
        body(thread, *arguments)


def _atomic_add(array: Array, index: Any, value: Any) -> None:
    cuda.atomic.add(array, index, value)


class CudaKernel:
    """A `Launch` on torch's current stream. It is compiled at its first launch, and `keep` may cache it on disk."""

    has_announced = False

    def __init__(self, kernel: Any, names: dict[str, Any], keep: Callable[..., Path | None]) -> None:
        recompiler = CudaRecompiler()
        self._grid, self._fingerprint = recompiler.named(recompiler.grid_of(kernel, **names))
        self._keep = keep
        self._compiled: Any = None

    def __call__(self, threads: int, *arguments: Any) -> None:
        if not threads:
            return
        self._compiled = self._compiled or self._compile(threads, arguments)
        stream = Stream.from_handle(torch.cuda.current_stream().cuda_stream)
        blocks = math.ceil(threads / THREADS_PER_BLOCK)
        # The usual `kernel[blocks, threads](...)` would work out the arguments' types again at every launch.
        self._compiled.launch((threads, arguments), (blocks, 1, 1), (THREADS_PER_BLOCK, 1, 1), stream)

    def _compile(self, *arguments: Any) -> Any:
        dispatcher = cuda.jit(fastmath=True)(self._grid)
        signature = tuple(map(dispatcher.typeof_pyval, arguments))
        cache = self._keep(dispatcher, self._fingerprint, cuda.config)
        if not (cache and any(cache.rglob("*.nbc"))) and not CudaKernel.has_announced:
            CudaKernel.has_announced = True
            log.info("Compiling kernels for the GPU. This takes up to a minute, and they are then kept.")
        try:
            return dispatcher.compile(signature)
        except RuntimeError:  # numba-cuda cannot cache a kernel that links its C helpers, as `reshape` does.
            return cuda.jit(fastmath=True)(self._grid).compile(signature)


class CudaRecompiler(Recompiler):
    """Makes device functions of the kernels that the CPU runs."""

    def __init__(self) -> None:
        super().__init__(target=fingerprint_of(__name__))
        self._numpy = ModuleType("numpy")  # numba-cuda lacks some of numpy's functions, and `math` has them.
        vars(self._numpy).update(vars(np), exp=math.exp, log=math.log, sqrt=math.sqrt, tanh=math.tanh)
        vars(self._numpy).update(sign=self.compile(lambda x: int(x > 0) - int(x < 0), is_inlined=False))
        self._copies[atomic_add] = self.compile(_atomic_add, is_inlined=False)

    def grid_of(self, kernel: Any, **names: Any) -> Any:
        """The function that each thread of a launch runs."""
        grid = self.copy(_grid, body=self.bound(kernel, **names))
        grid.__qualname__ = kernel.__name__  # For profilers.
        return grid

    def compile(self, function: Any, is_inlined: bool) -> Any:
        inline = "always" if is_inlined else "never"
        return cuda.jit(device=True, fastmath=True, inline=inline)(function)

    def replace(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return _LookupTable(value)
        return self._numpy if value is np else super().replace(value)


class _LookupTable:
    """A constant array that is compiled into the device's global memory.

    numba-cuda would put it in constant memory, which holds only 64 KB and serves a warp one address at a time.
    """

    def __init__(self, array: Array) -> None:
        self.array = np.ascontiguousarray(array)
        self._numba_type_ = _LookupTableType(from_dtype(array.dtype), array.ndim)


class _LookupTableType(types.Array):  # type: ignore[misc]
    def __init__(self, dtype: Any, ndim: int) -> None:
        super().__init__(dtype, ndim, "C", readonly=True, name=f"LookupTable({dtype}, {ndim}d)")

    def copy(self, **changes: Any) -> Any:
        """numba makes the type of every global array read-only, and this one must stay what it is."""
        return self if changes == {"readonly": True} else super().copy(**changes)


register_model(_LookupTableType)(models.ArrayModel)


@lower_constant(_LookupTableType)  # type: ignore[untyped-decorator]
def _lower_lookup_table(context: Any, llvm: Any, kind: _LookupTableType, table: _LookupTable) -> Any:
    content = bytearray(table.array.tobytes())
    name = f"lookup_table_{hashlib.sha256(content).hexdigest()[:16]}"
    if name not in llvm.module.globals:
        initial = ir.Constant(ir.ArrayType(ir.IntType(8), len(content)), content)
        variable = ir.GlobalVariable(llvm.module, initial.type, name, _GLOBAL_MEMORY)
        variable.linkage, variable.global_constant, variable.align = "linkonce_odr", True, 16
        variable.initializer = initial
    array = context.make_array(kind)(context, llvm)
    data = llvm.addrspacecast(llvm.module.globals[name], ir.IntType(8).as_pointer())
    context.populate_array(
        array,
        data=llvm.bitcast(data, array.data.type),
        shape=[context.get_constant(types.intp, size) for size in table.array.shape],
        strides=[context.get_constant(types.intp, size) for size in table.array.strides],
        itemsize=table.array.itemsize,
        meminfo=None,
    )
    return array._getvalue()


def use_current_device() -> None:
    """Have numba-cuda work on the card that torch has chosen."""
    cuda.select_device(torch.cuda.current_device())


def array_over(raw: torch.Tensor, dtype: np.dtype[Any]) -> Any:
    """What a kernel takes for the bytes `raw` [the array's shape..., bytes of an element]. Nothing is copied."""
    memory = cuda.as_cuda_array(raw, sync=False).gpu_data
    return cuda.devicearray.DeviceNDArray(tuple(raw.shape[:-1]), raw.stride()[:-1], dtype, gpu_data=memory)
