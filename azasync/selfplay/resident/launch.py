"""Running a kernel once for each of many threads: on a CUDA device or, with bounds checks, as a loop on the CPU."""

import functools
import math
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from azasync.batch import Array
from azasync.errors import ConfigError
from azasync.support.recompile import Recompiler, local_array

THREADS_A_BLOCK = 32
Launch = Callable[..., None]  # Takes the number of threads, and then the kernel's arguments after its first.

# In the copies of the two functions below, these stand for a kernel and for numba's module.
body: Any = None
cuda: Any = None


def _loop(threads: int, arguments: tuple[Any, ...]) -> None:
    for thread in range(threads):
        body(thread, *arguments)


def _grid(threads: int, arguments: tuple[Any, ...]) -> None:
    thread = np.int64(cuda.grid(1))
    if thread < threads:
        body(thread, *arguments)


@functools.cache
def launcher(device: str, kernel: Any, **names: Any) -> Launch:
    """Compile `kernel(thread, ...)`, for which each of `names` stands for the value that is given."""
    if device == "cpu":
        recompiler = Recompiler(boundscheck=True)
        loop = recompiler.entry(_loop, body=recompiler.bound(kernel, **names))
        return lambda threads, *arguments: loop(threads, arguments)
    grid = numba_cuda().jit(fastmath=True)(CudaRecompiler().grid_of(kernel, **names))
    return lambda threads, *arguments: grid[math.ceil(threads / THREADS_A_BLOCK), THREADS_A_BLOCK](threads, arguments)


@functools.cache
def numba_cuda() -> Any:
    """numba-cuda, which compiles our kernels for the device. Raises `ConfigError` if it is not installed."""
    try:
        import numba_cuda  # noqa: F401
        from numba import cuda
    except ImportError:
        raise ConfigError(
            "resident self-play on a GPU needs the extra azasync[cuda]: run `pip install '.[cuda]'`"
        ) from None
    cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False
    return cuda


class CudaRecompiler(Recompiler):
    """Makes device functions of the kernels that the CPU runs. `upload` puts a table into the device's memory."""

    def __init__(self, upload: Callable[[Array], Any] | None = None) -> None:
        super().__init__()
        self._cuda = numba_cuda()
        self._upload = upload or self._cuda.to_device
        self._tables: dict[int, Any] = {}
        self._numpy = ModuleType("numpy")  # numba-cuda lacks some of numpy's functions, and `math` has them.
        vars(self._numpy).update(vars(np), exp=math.exp, log=math.log, sqrt=math.sqrt, tanh=math.tanh)
        vars(self._numpy).update(sign=self.compile(lambda x: int(x > 0) - int(x < 0), is_inlined=False))

    def grid_of(self, kernel: Any, **names: Any) -> Any:
        """The function that each thread of a launch runs."""
        return self.copy(_grid, body=self.bound(kernel, **names), cuda=self._cuda)

    def compile(self, function: Any, is_inlined: bool) -> Any:
        return self._cuda.jit(device=True, fastmath=True, inline="always" if is_inlined else "never")(function)

    def replace(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):  # As a constant it would have to share 64 KB with all other tables.
            if id(value) not in self._tables:
                self._tables[id(value)] = self._upload(np.ascontiguousarray(value))
            return self._tables[id(value)]
        if value is local_array:
            return self._cuda.local.array
        return self._numpy if value is np else value


class Shared(NamedTuple):
    """An array in a device's memory, as kernels see it and as torch does."""

    array: Any
    raw: Tensor  # [its shape..., bytes of an element]
    dtype: np.dtype[Any]

    @classmethod
    def zeros(cls, device: str, shape: tuple[int, ...], dtype: Any) -> "Shared":
        """A new one."""
        dtype = np.dtype(dtype)
        return cls.over(torch.zeros((*shape, dtype.itemsize), dtype=torch.uint8, device=device), dtype)

    @classmethod
    def over(cls, raw: Tensor, dtype: np.dtype[Any]) -> "Shared":
        """The array that lies in these bytes."""
        if raw.is_cpu:
            return cls(raw.numpy().view(dtype)[..., 0], raw, dtype)
        cuda = numba_cuda()
        memory = cuda.as_cuda_array(raw, sync=False).gpu_data
        array = cuda.devicearray.DeviceNDArray(tuple(raw.shape[:-1]), raw.stride()[:-1], dtype, gpu_data=memory)
        return cls(array, raw, dtype)

    def split(self, parts: int) -> "Shared":
        """The same memory, with its first axis cut into so many parts."""
        return self.over(self.raw.unflatten(0, (parts, -1)), self.dtype)

    def tensor(self, field: str | None = None) -> Tensor:
        """A view of the numbers, or of one field of its records. Unsigned 16 bits show as signed, which torch knows."""
        dtype, offset = self.dtype.fields[field][:2] if field and self.dtype.fields else (self.dtype, 0)
        torch_dtype = torch.int16 if dtype == np.uint16 else getattr(torch, dtype.name)
        return self.raw.view(torch_dtype)[..., offset // dtype.itemsize]

    def read(self, *index: Any) -> Array:
        """A copy on the host of a part of it."""
        return self.raw[index].contiguous().cpu().numpy().view(self.dtype)[..., 0].copy()

    def write(self, index: Any, values: Array) -> None:
        """Set a part of it from the host."""
        as_bytes = np.ascontiguousarray(values, self.dtype)[..., None].view(np.uint8)
        self.raw[index] = torch.from_numpy(as_bytes).to(self.raw.device)
