"""A compiler pass that spares kernels a test at every array access: whether the index counts from the end."""

from typing import Any

from numba import types
from numba.core import compiler, compiler_machinery, ir, typed_passes


class KernelCompiler(compiler.CompilerBase):  # type: ignore[misc]
    """numba's usual pipeline, with that pass. Only a constant index may then be negative."""

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_UnsignedIndices, typed_passes.NoPythonSupportedFeatureValidation)
        pipeline.finalize()
        return [pipeline]


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(compiler_machinery.FunctionPass):  # type: ignore[misc]
    """Has each `array[index]` take its index as an unsigned number."""

    _name = "unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for call, signature in list(state.calltypes.items()):
            is_access = isinstance(call, ir.SetItem) or (isinstance(call, ir.Expr) and call.op == "getitem")
            if is_access and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[call]  # An entry cannot be overwritten.
                state.calltypes[call] = signature.replace(args=(array, _unsigned(index), *value))
        return True


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(part) for part in index])
    return types.uintp if isinstance(index, types.Integer) else index
