"""Running a kernel once for each of many threads: on a CUDA device or, with bounds checks, as a loop on the CPU."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from azasync.errors import ConfigError
from azasync.support.jit import keep_compiled
from azasync.support.recompile import Recompiler
from azasync.support.text import first_line

Launch = Callable[..., None]  # Takes the number of threads, and then the kernel's arguments after its first.

body: Any = None  # In the compiled copy of `_loop`, this stands for a kernel.


def _loop(threads: int, arguments: tuple[Any, ...]) -> None:
    for thread in range(threads):
        body(thread, *arguments)


@functools.cache
def launcher(device: str, kernel: Any, **names: Any) -> Launch:
    """Compile `kernel(thread, ...)`, for which each of `names` stands for the value that is given.

    Every launch must have arguments of the same types as the first.
    """
    if device == "cuda":
        return cuda_support().CudaKernel(kernel, names, keep_compiled)
    recompiler = Recompiler(boundscheck=True)
    loop = recompiler.entry(_loop, body=recompiler.bound(kernel, **names))
    return lambda threads, *arguments: loop(threads, arguments)


def cuda_support() -> Any:
    """The module `resident.cuda`. Raises `ConfigError` if numba-cuda, which it needs, cannot be used."""
    try:
        importlib.import_module("numba_cuda")
        return importlib.import_module("azasync.resident.cuda")
    except ImportError as error:
        import torch

        extra = "cuda12" if str(torch.version.cuda).startswith("12.") else "cuda"
        problem = f"resident self-play on a GPU needs the extra azasync[{extra}] ({first_line(error)})"
        raise ConfigError(f"{problem}: run `pip install '.[{extra}]'`") from None
