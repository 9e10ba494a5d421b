"""`train --ranks`: a job of several ranks on this machine. Unlike torchrun, it listens on the loopback address only."""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from azasync.errors import AzasyncError, ConfigError
from azasync.ranks.group import LOOPBACK, Ranks
from azasync.runs.session import Request, train_run
from azasync.selfplay.workers.process import obstacle_to_processes
from azasync.support.children import child_process

SAVING_SECONDS = 30  # How long the other ranks get for their last checkpoint.


@contextmanager
def local_ranks(request: Request, size: int) -> Iterator[Request]:
    """Start all ranks but the first, whose request this gives. Raises `ConfigError` if there can be no such job."""
    if size == 1:
        yield request
        return
    if obstacle := "torchrun has set them" if request.ranks.size > 1 else obstacle_to_processes(request.game):
        raise ConfigError(f"--ranks cannot be used: {obstacle}")
    with socket.create_server((LOOPBACK, 0)) as probe:
        job = {"MASTER_ADDR": LOOPBACK, "MASTER_PORT": str(probe.getsockname()[1])}
    os.environ.update(job, WORLD_SIZE=str(size), LOCAL_WORLD_SIZE=str(size), RANK="0", LOCAL_RANK="0")
    with ExitStack() as stack:
        requests = [replace(request, ranks=Ranks(rank, size)) for rank in range(size)]
        others = [stack.enter_context(child_process(_be_rank, socket.socket(), each)) for each in requests[1:]]
        try:
            yield requests[0]
        finally:
            for process in others if requests[0].ranks.has_started else []:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(SAVING_SECONDS)


async def _be_rank(_unused: socket.socket, request: Request) -> None:
    """It stops when the first rank does."""
    os.environ.update(RANK=str(request.ranks.rank), LOCAL_RANK=str(request.ranks.rank))
    try:
        await train_run(request, asyncio.Event(), lambda _: None)
    except AzasyncError as error:
        print(f"rank {request.ranks.rank}: {error}", file=sys.stderr)
