"""Operations on bitboards: sets of up to 64 squares, held as the bits of an int64.

Each is written twice: in Python, and as the machine instruction that kernels use in its place.
The boards are signed because numba turns a mix of signed and unsigned integers into floats.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model, type_callable

from azasync.support.jit import Function, kernel

Bitboard = Any  # An int64, or a Python int that fits in one.

_ALL = (1 << 64) - 1
_ZERO_IS_VALID = ir.Constant(ir.IntType(1), 0)


def bitboard(bits: int) -> Bitboard:
    """The int64 with the low 64 bits of a Python integer."""
    return np.uint64(bits & _ALL).view(np.int64)


GOLDEN_RATIO = bitboard(0x9E3779B97F4A7C15)  # Its fraction, in 64 bits. A product with it scatters a hash's bits.


def _instruction(emit: Callable[..., Any], result: Any = types.int64) -> Callable[[Function], Function]:
    """Have kernels run `emit(builder, *arguments)` where they call the decorated function."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        typed = zip(values, signature.args, strict=True)
        return emit(builder, *(context.cast(builder, value, kind, types.int64) for value, kind in typed))

    def register(function: Function) -> Function:
        type_callable(function)(lambda _: lambda first, second=None: result)
        lower_builtin(function, types.VarArg(types.Integer))(lower)
        function.is_instruction = True  # type: ignore[attr-defined]
        return function

    return register


@_instruction(lambda llvm, square: llvm.shl(square.type(1), square))
def bit(square: int) -> Bitboard:
    """The board that holds just `square`."""
    return bitboard(1 << int(square))


@_instruction(lambda llvm, board: llvm.ctpop(board))
def count(board: Bitboard) -> int:
    """How many squares the board holds."""
    return (int(board) & _ALL).bit_count()


@_instruction(lambda llvm, board: llvm.cttz(board, _ZERO_IS_VALID))
def lowest(board: Bitboard) -> int:
    """The lowest square, or 64 if there is none."""
    return (int(board) & -int(board)).bit_length() - 1 if board else 64


@_instruction(lambda llvm, board: llvm.sub(board.type(63), llvm.ctlz(board, _ZERO_IS_VALID)))
def highest(board: Bitboard) -> int:
    """The highest square, or -1 if there is none."""
    return (int(board) & _ALL).bit_length() - 1


@_instruction(lambda llvm, board: llvm.bswap(board))
def flip(board: Bitboard) -> Bitboard:
    """An 8x8 board with its rows in reverse order."""
    return np.int64(board).byteswap()


@_instruction(lambda llvm, board, steps: llvm.lshr(board, steps))
def shift_down(board: Bitboard, steps: int) -> Bitboard:
    """`board >> steps`, without copying the sign bit."""
    return bitboard((int(board) & _ALL) >> steps)


@_instruction(lambda llvm, a, b: llvm.sub(a, b))
def wrapping_difference(a: Bitboard, b: Bitboard) -> Bitboard:
    """The low 64 bits of `a - b`."""
    return bitboard(int(a) - int(b))


@_instruction(lambda llvm, a, b: llvm.mul(a, b))
def wrapping_product(a: Bitboard, b: Bitboard) -> Bitboard:
    """The low 64 bits of `a * b`."""
    return bitboard(int(a) * int(b))


class _SquaresType(types.SimpleIteratorType):  # type: ignore[misc]
    """The compiled form of `squares`: a pointer to the squares that are left."""


register_model(_SquaresType)(models.OpaqueModel)


def _start_squares(llvm: Any, board: Any) -> Any:
    return llvm.bitcast(cgutils.alloca_once_value(llvm, board), cgutils.voidptr_t)


@lower_builtin("iternext", _SquaresType)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _next_square(context: Any, llvm: Any, signature: Any, values: Any, result: Any) -> None:
    left = llvm.bitcast(values[0], ir.IntType(64).as_pointer())
    board = llvm.load(left)
    result.set_valid(llvm.icmp_unsigned("!=", board, board.type(0)))
    result.yield_(llvm.cttz(board, _ZERO_IS_VALID))
    llvm.store(llvm.and_(board, llvm.sub(board, board.type(1))), left)


_next_square.__module__ = __name__  # numba-cuda takes over only those lowerings that come from outside numba.


@_instruction(_start_squares, _SquaresType("squares", types.int64))
def squares(board: Bitboard) -> Iterator[int]:
    """The board's squares, lowest first."""
    return (square for square in range(64) if int(board) >> square & 1)


_MIX_A, _MIX_B = bitboard(0xBF58476D1CE4E5B9), bitboard(0x94D049BB133111EB)


@kernel
def mix(bits: int) -> int:
    """A hash of 64 bits, as in SplitMix64."""
    bits = wrapping_product(bits ^ shift_down(bits, 30), _MIX_A)
    return wrapping_product(bits ^ shift_down(bits, 27), _MIX_B)
