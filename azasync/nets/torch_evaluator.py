"""Running a net through torch, on any device."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.devices import has_bfloat16, has_float16
from azasync.nets.kinds import NetKind
from azasync.nets.modules import NetModule, load_weights, new_module, value_and_draw
from azasync.nets.transfer import Download, in_thread, lock_for, padded, to_device
from azasync.support.storage import Arrays


def fastest_dtype(kind: NetKind, device: str) -> torch.dtype:
    """The type of number that a net is best run in. bfloat16 comes first, since it has float32's range."""
    if kind.is_dense and has_bfloat16(device):
        return torch.bfloat16
    return torch.float16 if kind.is_dense and has_float16(device) else torch.float32


def mixed_precision(device: str, dtype: torch.dtype) -> AbstractContextManager[object]:
    """A block in which a module of float32 weights computes in `dtype`, wherever that is safe."""
    return nullcontext() if dtype == torch.float32 else torch.autocast(device, dtype)


def place(module: NetModule, device: str) -> NetModule:
    """Move a module to `device`, in a layout that works there."""
    if device == "mps":  # Its batch normalisation has wrong gradients in channels-last (pytorch#175189).
        module.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    return module.to(device)


class TorchEvaluator:
    """An evaluator with its own frozen copy of the weights.

    On a GPU each batch has a thread, so one is encoded and queued while the device works on another.
    """

    def __init__(self, game: Game, architecture: Architecture, weights: Arrays, device: str) -> None:
        self.device = device
        self._kind = architecture.kind
        self._lock = lock_for(device)
        self.dtype = fastest_dtype(self._kind, device)
        self._weight_dtype = self.dtype if self._kind.casts_weights else torch.float32
        self._mixed_dtype = torch.float32 if self._kind.casts_weights else self.dtype
        self.module = new_module(game, architecture)
        load_weights(self.module, weights)
        self.module.freeze()
        self.module.to(self._weight_dtype).requires_grad_(False)
        with self._lock:
            place(self.module, device)

    async def evaluate(self, batch: Batch) -> None:
        inputs = self.module.inputs(batch)
        if not self._kind.reads_features:
            inputs = [padded(array, self.device) for array in inputs]
        if self.device == "cpu":
            logits, values, draws = self._evaluate_arrays(inputs)
        else:
            logits, values, draws = await in_thread(self.device, lambda: self._evaluate_arrays(inputs))
        batch.logits[:] = logits[: len(batch.logits)]
        batch.rows["value"] = values[: len(batch.rows)]
        batch.rows["draw"] = draws[: len(batch.rows)]

    @torch.no_grad()
    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The logits, the values and the chances of a draw, for inputs that are on the device."""
        with mixed_precision(self.device, self._mixed_dtype):
            logits, values = self.module(
                *(each.to(self._weight_dtype) if each.is_floating_point() else each for each in inputs)
            )
        return logits.float(), *value_and_draw(values.float())

    @torch.inference_mode()
    def _evaluate_arrays(self, inputs: list[Array]) -> list[Array]:
        with self._lock:
            outputs = Download(self.device, *self.forward([to_device(array, self.device) for array in inputs]))
        return outputs.wait()
