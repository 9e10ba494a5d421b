"""A compiler pass that ends a `while` loop that would never end. Nothing else can interrupt compiled code."""

from typing import Any

import numba
from numba.core import compiler, compiler_machinery, ir, untyped_passes
from numba.core.analysis import compute_cfg_from_blocks

from azasync.errors import GameError

MOST_ITERATIONS = 2**24  # Of all the `while` loops in one call of a function.


class LoopLimitCompiler(compiler.CompilerBase):  # type: ignore[misc]
    """numba's usual pipeline, with that pass."""

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_LimitLoops, untyped_passes.FixupArgs)
        pipeline.finalize()
        return [pipeline]


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _LimitLoops(compiler_machinery.FunctionPass):  # type: ignore[misc]
    """Adds `iterations = 0` to the start of a function, and `iterations = count(iterations)` to each `while` loop."""

    _name = "limit_loops"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        headers = [blocks[label] for label in compute_cfg_from_blocks(blocks).loops()]
        while_loops = [block for block in headers if not any(block.find_exprs("iternext"))]
        if not while_loops:
            return False
        entry = blocks[min(blocks)]
        scope, place = entry.scope, entry.loc
        iterations, count = scope.redefine("loop.iterations", place), scope.redefine("loop.count", place)
        counter = _counter(state.func_id.func.__qualname__)
        entry.insert_before_terminator(ir.Assign(ir.Const(0, place), iterations, place))
        entry.insert_before_terminator(ir.Assign(ir.Global("count", counter, place), count, place))
        for block in while_loops:
            block.prepend(ir.Assign(ir.Expr.call(count, [iterations], (), place), iterations, place))
        return True


def _counter(function_name: str) -> Any:
    message = f"{function_name} has not returned after {MOST_ITERATIONS:,} iterations of its while loops"

    def count(iterations: int) -> int:
        if iterations >= MOST_ITERATIONS:
            raise GameError(message)
        return iterations + 1

    return numba.njit(_nrt=False, forceinline=True)(count)
