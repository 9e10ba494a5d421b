"""Running a net through torch, on any device."""

import asyncio

import numpy as np
import torch
from torch import Tensor

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.devices import has_bfloat16
from azasync.nets.modules import load_weights, new_module
from azasync.support.storage import Arrays

ROW_STEP = 16  # Each new batch size makes torch prepare its convolutions anew, so sizes are rounded up.


def to_device(array: Array, device: str) -> Tensor:
    """A tensor on `device`. CUDA copies from a pinned buffer while Python goes on."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device == "cuda" else tensor.to(device)


class TorchEvaluator:
    """An evaluator with its own frozen copy of the weights."""

    def __init__(self, game: Game, architecture: Architecture, weights: Arrays, device: str) -> None:
        self.device = device
        self._kind = architecture.kind
        self.dtype = torch.bfloat16 if self._kind.is_dense and has_bfloat16(device) else torch.float32
        self.module = new_module(game, architecture)
        load_weights(self.module, weights)
        self.module.freeze()
        self.module.to(device, self.dtype).requires_grad_(False)

    async def evaluate(self, batch: Batch) -> None:
        logits, values = self._start(batch)
        if self.device == "cuda":  # Shards' messages are read while the GPU works.
            done = torch.cuda.current_stream().record_event()
            while not done.query():
                await asyncio.sleep(0)
        batch.logits[:] = logits.cpu().numpy()
        batch.rows["value"] = np.tanh(values.cpu().numpy()[: len(batch.rows)])

    @torch.inference_mode()
    def _start(self, batch: Batch) -> tuple[Tensor, Tensor]:
        inputs = [to_device(array, self.device) for array in self.module.inputs(batch)]
        if not self._kind.reads_features:
            inputs[0] = self._padded(inputs[0])
        logits, values = self.module(*inputs)
        return logits.float(), values.float()

    def _padded(self, planes: Tensor) -> Tensor:
        rows = len(planes) if len(planes) < ROW_STEP else len(planes) + -len(planes) % ROW_STEP
        shape = rows, *planes.shape[1:]
        padded = torch.empty(shape, dtype=self.dtype, device=self.device, memory_format=torch.channels_last)
        padded[: len(planes)], padded[len(planes) :] = planes, 0
        return padded
