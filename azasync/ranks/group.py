"""Training on many machines. Each *rank* runs the whole engine, and they average their gradients."""

import asyncio
import datetime
import os
import re
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.distributed as distributed
from torch import Tensor

from azasync.errors import AzasyncError
from azasync.nets.devices import present_gpu
from azasync.support.text import first_line

TIMEOUT = datetime.timedelta(seconds=45)  # Ranks keep talking while they play, so silence means that one is lost.
START_TIMEOUT = datetime.timedelta(minutes=15)  # At first a rank may have kernels to compile, and replay to load.
POLL_SECONDS = 0.001
LOOPBACK = "127.0.0.1"

#: How gloo and NCCL tell of a peer that has gone. They raise the same classes for other errors.
_LOST_PEER = re.compile(r"gloo.transport|connection (closed|reset)|timed out|timeout|remote process exited", re.I)


@dataclass
class Ranks:
    """The ranks of one job. All must make the same calls in the same order. Alone, the calls do nothing."""

    rank: int = 0
    size: int = 1
    has_started: bool = field(default=False, init=False)  # Whether all were ready to train.
    _group: distributed.ProcessGroup | None = field(default=None, init=False)  # With the short timeout.

    @classmethod
    def from_environment(cls) -> "Ranks":
        """The job that `torchrun` started this process in, or else a job of one rank."""
        return cls(int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))

    def choose_card(self) -> None:
        """Give each rank on this machine a GPU of its own. This must come before any other use of one."""
        if self.size > 1 and present_gpu() == "cuda":
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Connect to the other ranks. Raises `AzasyncError` if they do not answer, as all other methods do."""
        if self.size == 1:
            yield
            return
        # Otherwise NCCL's watchdog ends the process when a rank is lost, and nothing is saved.
        os.environ.update(TORCH_NCCL_BLOCKING_WAIT="1", TORCH_NCCL_ASYNC_ERROR_HANDLING="0")
        has_nccl = present_gpu() == "cuda" and distributed.is_nccl_available()
        try:
            meeting = self._keep_to_loopback() if _is_on_one_machine() else {}
            backend = "cpu:gloo,cuda:nccl" if has_nccl else "gloo"
            distributed.init_process_group(backend, timeout=START_TIMEOUT, **meeting)
        except (RuntimeError, ValueError, OSError) as error:
            raise AzasyncError(f"cannot join the other ranks: {first_line(error)}") from error
        try:
            yield
        finally:
            self._group = None
            distributed.destroy_process_group()

    def _keep_to_loopback(self) -> dict[str, Any]:
        """Nothing is authenticated, and torch would listen on every address. Returns how the ranks then meet."""
        for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
            os.environ.setdefault(name, "lo0" if sys.platform == "darwin" else "lo")
        if os.environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True":  # torchrun holds the meeting itself.
            return {}
        port = int(os.environ.get("MASTER_PORT", ""))
        listener = socket.create_server((LOOPBACK, port)).detach() if self.rank == 0 else None
        store = distributed.TCPStore(  # type: ignore[attr-defined]
            LOOPBACK, port, self.size, self.rank == 0, START_TIMEOUT, master_listen_fd=listener
        )
        return {"store": store, "rank": self.rank, "world_size": self.size}

    async def start_together(self) -> None:
        """Wait until every rank is ready to train. From then on, one that is silent for `TIMEOUT` is lost."""
        if self.size > 1:
            await self.total(0)
            with _contact():
                self._group = distributed.new_group(timeout=TIMEOUT)
        self.has_started = True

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
        return (await self._add_up(torch.tensor(numbers, dtype=torch.float64))).tolist()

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
        message = await self._add_up(torch.cat(parts))
        *means, flags = message.div_(self.size).split([len(part) for part in parts])
        for tensor, mean in zip(tensors, means, strict=True):
            tensor.copy_(mean.view(tensor.shape))
        return bool(flags)

    async def _add_up(self, tensor: Tensor) -> Tensor:
        with _contact():
            work = distributed.all_reduce(tensor, group=self._group, async_op=True)
            deadline = time.monotonic() + (TIMEOUT if self._group else START_TIMEOUT).total_seconds()
            while not work.is_completed() and time.monotonic() < deadline:  # Self-play goes on meanwhile.
                await asyncio.sleep(POLL_SECONDS)
            work.wait()  # NCCL looks at the clock only here.
        return tensor


def _is_on_one_machine() -> bool:
    are_all_here = os.environ.get("LOCAL_WORLD_SIZE", "") == os.environ.get("WORLD_SIZE")
    return are_all_here or os.environ.get("MASTER_ADDR") in (LOOPBACK, "localhost")


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not _LOST_PEER.search(str(error)):
            raise
        raise AzasyncError("lost contact with another rank; start the job again to continue it") from error
