"""Training on many machines. Each *rank* runs the whole engine, and they average their gradients."""

import asyncio
import datetime
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as distributed
from torch import Tensor

from azasync.errors import AzasyncError

TIMEOUT = datetime.timedelta(seconds=45)  # Ranks keep talking while they play, so silence means that one is lost.
POLL_SECONDS = 0.001


@dataclass(frozen=True)
class Ranks:
    """The ranks of one job. All must make the same calls in the same order. Alone, the calls do nothing."""

    rank: int = 0
    size: int = 1

    @classmethod
    def from_environment(cls) -> "Ranks":
        """The job that `torchrun` started this process in, or else a job of one rank."""
        return cls(int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Connect to the other ranks. Raises `AzasyncError` if they do not answer, as all other methods do."""
        if self.size == 1:
            yield
            return
        if has_cuda := torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())
        with _contact():
            distributed.init_process_group("cpu:gloo,cuda:nccl" if has_cuda else "gloo", timeout=TIMEOUT)
        try:
            yield
        finally:
            distributed.destroy_process_group()

    def share(self, data: bytes) -> bytes:
        """Rank 0's `data`, on every rank."""
        size = torch.tensor([len(data)])
        with _contact():
            distributed.broadcast(size, 0)
            buffer = bytearray(data if self.rank == 0 else int(size))
            distributed.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), 0)
        return bytes(buffer)

    async def total(self, *numbers: float) -> list[float]:
        """Each number, summed over the ranks."""
        if self.size == 1:
            return list(numbers)
        return (await _add_up(torch.tensor(numbers, dtype=torch.float64))).tolist()

    async def mean(self, number: float) -> float:
        """The number's mean over the ranks."""
        (total,) = await self.total(number)
        return total / self.size

    async def average(self, tensors: Sequence[Tensor], flag: bool) -> bool:
        """Replace each tensor by its mean over the ranks. Returns whether any rank's `flag` is set."""
        if self.size == 1:
            return flag
        # One message is far quicker than one for each tensor.
        parts = [tensor.flatten() for tensor in tensors]
        parts.append(tensors[0].new_tensor([flag]))
        message = await _add_up(torch.cat(parts))
        *means, flags = message.div_(self.size).split([len(part) for part in parts])
        for tensor, mean in zip(tensors, means, strict=True):
            tensor.copy_(mean.view(tensor.shape))
        return bool(flags)


async def _add_up(tensor: Tensor) -> Tensor:
    with _contact():
        work = distributed.all_reduce(tensor, async_op=True)
        while not work.is_completed():  # Self-play goes on meanwhile.
            await asyncio.sleep(POLL_SECONDS)
        work.wait()
    return tensor


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise AzasyncError("lost contact with another rank; start the job again to continue it") from error
