"""Asking the processor for memory ahead of its use. Without that, each fetch waits for the one before."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray


def prefetch(array: NDArray[Any], index: int) -> None:
    """Start to bring `array[index]` into the cache. It changes nothing, and any index is safe."""


type_callable(prefetch)(lambda _: lambda array, index: types.none)


@lower_builtin(prefetch, types.Array, types.Integer)  # type: ignore[untyped-decorator]
def _prefetch(context: Any, llvm: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, llvm, values[0])
    index = context.cast(llvm, values[1], signature.args[1], types.intp)
    address, number = llvm.bitcast(llvm.gep(array.data, [index]), cgutils.voidptr_t), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
    to_read, into_all_levels, as_data = number(0), number(3), number(1)
    function = cgutils.get_or_insert_function(llvm.module, kind, "llvm.prefetch.p0")
    llvm.call(function, [address, to_read, into_all_levels, as_data])
    return context.get_dummy_value()
