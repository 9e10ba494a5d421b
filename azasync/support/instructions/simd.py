"""SIMD vectors: a few numbers that a kernel adds or multiplies with one instruction of the processor.

In plain Python they are a small array. A kernel gets one of LLVM's vectors, which is fitted to any processor. A plain
loop would be vectorised too, but it would write its sums to memory after every step.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from azasync.support.jit import Function

Vector = NDArray[Any]


def load(array: NDArray[Any], start: int, count: int) -> Vector:
    """`count` numbers of a contiguous array. `count` must be a constant."""
    return array[start : start + count].copy()


def store(array: NDArray[Any], start: int, lanes: Vector) -> None:
    """The reverse of `load`."""
    array[start : start + len(lanes)] = lanes


def floats(lanes: Vector) -> Vector:
    """Whole numbers as float32."""
    return lanes.astype(np.float32)


def widened(lanes: Vector) -> Vector:
    """Int16 lanes as int32: first the even ones, then the odd. That is twice as fast as keeping their order."""
    return np.concatenate([lanes[::2], lanes[1::2]]).astype(np.int32)


def relu(lanes: Vector) -> Vector:
    """Float32 lanes, with zero in the place of each negative number."""
    return np.maximum(lanes, 0)


def larger(lanes: Vector, others: Vector) -> Vector:
    """The larger of each pair of float32 lanes."""
    return np.maximum(lanes, others)


def total(lanes: Vector) -> Any:
    """The sum of float32 lanes."""
    return lanes.sum()


# The rest tells numba how to compile those seven, and `+` and `*`.


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype = dtype
        self.count = count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


def _address(context: Any, llvm: Any, signature: Any, values: Any, kind: _VectorType) -> Any:
    """Where lanes lie, given an array and a start as a call's first two arguments."""
    array = context.make_array(signature.args[0])(context, llvm, values[0])
    start = context.cast(llvm, values[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, llvm, llvm.add(start, start.type(kind.count - 1)), array.nitems)
    return llvm.bitcast(llvm.gep(array.data, [start]), context.get_value_type(kind).as_pointer())


def _compiles(function: Any, result: Callable[..., Any], *kinds: Any) -> Callable[[Function], Function]:
    """The decorated function emits the code of `function`, for arguments of these kinds. `result` gives its type."""

    def type_of_result(first: Any, second: Any = None, third: Any = None) -> Any:
        given = (first, second, third)[: len(kinds)]
        return result(*given) if all(map(isinstance, given, kinds)) else None

    type_callable(function)(lambda _: type_of_result)
    return lower_builtin(function, *kinds)


@_compiles(
    load,
    lambda array, _, count: _VectorType(array.dtype, count.literal_value),
    types.Array,
    types.Integer,
    types.Literal,
)
def _load(context: Any, llvm: Any, signature: Any, values: Any) -> Any:
    return llvm.load(_address(context, llvm, signature, values, signature.return_type), align=1)


@_compiles(store, lambda *_: types.none, types.Array, types.Integer, _VectorType)
def _store(context: Any, llvm: Any, signature: Any, values: Any) -> Any:
    llvm.store(values[2], _address(context, llvm, signature, values, signature.args[2]), align=1)
    return context.get_dummy_value()


@_compiles(floats, lambda lanes: _VectorType(types.float32, lanes.count), _VectorType)
def _floats(context: Any, llvm: Any, signature: Any, values: Any) -> Any:
    return llvm.sitofp(values[0], context.get_value_type(signature.return_type))


@_compiles(widened, lambda lanes: _VectorType(types.int32, lanes.count), _VectorType)
def _widened(context: Any, llvm: Any, signature: Any, values: Any) -> Any:
    count = signature.return_type.count
    pairs = llvm.bitcast(values[0], ir.VectorType(ir.IntType(32), count // 2))
    half = pairs.type([16] * (count // 2))
    in_order = context.get_value_type(signature.return_type)(list(range(count)))
    return llvm.shuffle_vector(llvm.ashr(llvm.shl(pairs, half), half), llvm.ashr(pairs, half), in_order)


@_compiles(relu, lambda lanes: lanes, _VectorType)
def _relu(_context: Any, llvm: Any, _signature: Any, values: Any) -> Any:
    zeros = values[0].type(None)
    return llvm.select(llvm.fcmp_ordered(">", values[0], zeros), values[0], zeros, flags=["fast"])


@_compiles(larger, lambda lanes, _: lanes, _VectorType, _VectorType)
def _larger(_context: Any, llvm: Any, _signature: Any, values: Any) -> Any:
    return llvm.select(llvm.fcmp_ordered(">", *values), *values)


@_compiles(total, lambda _: types.float32, _VectorType)
def _total(_context: Any, llvm: Any, _signature: Any, values: Any) -> Any:
    vector, number = values[0].type, ir.FloatType()
    name = f"llvm.vector.reduce.fadd.v{vector.count}f32"
    reduce = cgutils.get_or_insert_function(llvm.module, ir.FunctionType(number, [number, vector]), name)
    return llvm.call(reduce, [number(0), values[0]], fastmath=["fast"])


@_compiles(operator.add, lambda lanes, _: lanes, _VectorType, _VectorType)
@_compiles(operator.iadd, lambda lanes, _: lanes, _VectorType, _VectorType)
def _add(_context: Any, llvm: Any, signature: Any, values: Any) -> Any:
    return llvm.fadd(*values) if signature.return_type.dtype == types.float32 else llvm.add(*values)


@_compiles(operator.mul, lambda lanes, _: lanes, _VectorType, _VectorType)
def _multiply(_context: Any, llvm: Any, _signature: Any, values: Any) -> Any:
    return llvm.fmul(*values)


@_compiles(operator.mul, lambda _, lanes: lanes, types.Float, _VectorType)
def _scale(context: Any, llvm: Any, signature: Any, values: Any) -> Any:
    factor, lanes = context.cast(llvm, values[0], signature.args[0], types.float32), values[1]
    in_first_lane = llvm.insert_element(lanes, factor, ir.IntType(32)(0))
    in_all_lanes = llvm.shuffle_vector(in_first_lane, lanes, ir.VectorType(ir.IntType(32), lanes.type.count)(None))
    return llvm.fmul(in_all_lanes, lanes)
