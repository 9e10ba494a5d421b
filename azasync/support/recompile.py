"""Compiling the same source again, with all that it calls: a user's plain functions, or our kernels for a GPU.

A copy of a function has globals of its own. In them, each function that it calls is replaced by that one's copy.
"""

import hashlib
import pickle
from collections.abc import Iterator
from enum import Enum
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted
from numba.np.numpy_support import as_dtype

from azasync.support.jit import compiled, fingerprint_of
from azasync.support.loop_limit import LoopLimitCompiler

_LIBRARIES = ("numpy", "numba", "math", "builtins", "operator")  # numba knows these itself.
_CONSTANTS = (bool, int, float, str, type(None), np.generic, np.ndarray, np.dtype)


def local_array(size: int | tuple[int, ...], dtype: type) -> np.ndarray[Any, Any]:
    """Room for a function of a `FastGame` to work in, until it returns. It holds anything at first.

    `size` must be a number, or a constant of the module, which may be a shape.
    """
    return np.empty(size, dtype)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _array_on_stack(_context: Any, size: Any, dtype: Any) -> Any:
    sizes = tuple(size) if isinstance(size, types.BaseTuple) else (size,)
    if not all(isinstance(each, types.IntegerLiteral) for each in sizes):
        return None
    kind = types.Array(dtype.dtype, len(sizes), "C")

    def allocate(context: Any, llvm: Any, _signature: Any, _values: Any) -> Any:
        model = np.empty([each.literal_value for each in sizes], as_dtype(kind.dtype))
        data = cgutils.alloca_once(llvm, context.get_data_type(kind.dtype), model.size)
        shape, strides = ([context.get_constant(types.intp, n) for n in row] for row in (model.shape, model.strides))
        array = context.make_array(kind)(context, llvm)
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=model.itemsize, meminfo=None)
        return array._getvalue()

    return kind(size, dtype), allocate


class Recompiler:
    """Makes the copies for the CPU. `options` are numba's."""

    def __init__(self, **options: Any) -> None:
        self._options = options
        self._copies: dict[Any, Any] = {}
        self._digest = hashlib.sha256(repr((options, fingerprint_of(__name__))).encode())
        self._knows_all = True  # Whether the digest covers all that the copies depend on.

    def entry(self, function: Any, **names: Any) -> Any:
        """A kernel to call from Python: `function`, for which each of `names` stands for the value that is given."""
        return compiled(*self.named(self.copy(function, **names)), **self._options)

    def named(self, copy: Any) -> tuple[Any, str | None]:
        """A finished copy under a name of its own, and the fingerprint of all that it depends on, if that is known."""
        fingerprint = self._digest.hexdigest()[:16]
        copy.__qualname__ += f"_{fingerprint}"  # numba would mix up two cached functions of one name.
        return copy, fingerprint if self._knows_all else None

    def bound(self, function: Any, **names: Any) -> Any:
        """Like `entry`, for another copy to call. It can be given to `entry` or `copy` among their `names`."""
        copy = self.compile(self.copy(function, **names), is_inlined=False)
        self._copies[copy] = copy
        return copy

    def copy(self, function: Any, **names: Any) -> Any:
        """A plain function, whose globals are replaced."""
        function = getattr(function, "py_func", function)
        code = function.__code__
        used = sorted(set(_names_in(code)))
        known = {**function.__globals__, **names}
        scope = known | {name: self._stand_in(known[name], used) for name in used if name in known}
        scope["__name__"] = __name__  # numba imports this module when it loads a cached kernel.
        cells = tuple(CellType(self._stand_in(cell.cell_contents, used)) for cell in function.__closure__ or ())
        self._digest.update(repr((function.__qualname__, list(_instructions_in(code)))).encode())
        self._note(function.__defaults__)
        copy = FunctionType(code, scope, function.__name__, function.__defaults__, cells)
        copy.__qualname__ = f"{function.__module__}.{function.__qualname__}"
        return copy

    def compile(self, function: Any, is_inlined: bool) -> Any:
        """A function that only other copies call."""
        return compiled(function, inline="always" if is_inlined else "never", **self._options)

    def replace(self, value: Any) -> Any:
        """What stands for any global that is not a function of ours or of the user's."""
        return _array_on_stack if value is local_array and not numba.config.DISABLE_JIT else value

    def _stand_in(self, value: Any, used: list[str]) -> Any:
        if isinstance(value, ModuleType) and not _is_from_library(value.__name__):
            module = ModuleType(value.__name__)
            for name in used:
                if hasattr(value, name) and not isinstance(getattr(value, name), ModuleType):
                    setattr(module, name, self._stand_in(getattr(value, name), used))
            return module
        if not (_is_own_function(value) or (callable(value) and value in self._copies)):
            self._note(value)
            return self.replace(value)
        self._digest.update(value.__name__.encode())
        if value not in self._copies:
            self._copies[value] = value  # A function that calls itself is left to numba, which refuses it.
            is_inlined = getattr(value, "targetoptions", {}).get("inline") == "always"
            self._copies[value] = self.compile(self.copy(value), is_inlined)
        return self._copies[value]

    def _note(self, value: Any) -> None:
        """numba builds a global's value into the kernel, so the cache must know when it changes."""
        if isinstance(value, tuple):
            self._digest.update(f"tuple of {len(value)} {getattr(value, '_fields', '')}".encode())
            for item in value:
                self._note(item)
        elif isinstance(value, Enum):
            self._note(value.value)  # Its pickle may hold only its name.
        elif isinstance(value, _CONSTANTS):
            self._digest.update(pickle.dumps(value))
        elif isinstance(value, ModuleType):
            self._digest.update(value.__name__.encode())
        elif (home := str(getattr(value, "__module__", ""))).startswith("azasync."):
            self._digest.update(f"{fingerprint_of(home)} {value.__name__}".encode())
        elif _is_from_library(home):
            self._digest.update(f"{home} {value.__name__}".encode())
        else:
            self._knows_all = False


class CheckingRecompiler(Recompiler):
    """For a user's functions. A wrong index, a division by zero or an endless loop raises in all but the outermost."""

    def __init__(self) -> None:
        super().__init__()
        self._digest.update(b"with checks")

    def compile(self, function: Any, is_inlined: bool) -> Any:
        return compiled(
            function, forceinline=True, boundscheck=True, error_model="python", pipeline_class=LoopLimitCompiler
        )


class Linker(Recompiler):
    """Copies only the outermost function, and calls our kernels as they are. That compiles ten times sooner."""

    def _stand_in(self, value: Any, used: list[str]) -> Any:
        self._note(value)
        return value


def _is_own_function(value: Any) -> bool:
    is_plain = isinstance(value, FunctionType) and not _is_from_library(value.__module__)
    return is_jitted(value) or (is_plain and value is not local_array and not hasattr(value, "is_instruction"))


def _is_from_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _instructions_in(code: CodeType) -> Iterator[Any]:
    yield code.co_code, code.co_names, code.co_varnames, code.co_argcount
    for constant in code.co_consts:
        yield from _instructions_in(constant) if isinstance(constant, CodeType) else [constant]
