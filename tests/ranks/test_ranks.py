import datetime
import os
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch.distributed as distributed

from azasync import AzasyncError
from azasync.ranks.group import Ranks
from azasync.runs.store.state import read_state
from tests.helpers import ROOT, processes, wait_until

# Rank 1 is ready only after the timeout has passed, and later falls silent.
RANK = """
import asyncio, datetime, sys, time
from azasync.ranks import group as ranks
ranks.TIMEOUT = datetime.timedelta(seconds=3)
async def main(job):
    with job.joined():
        time.sleep(4 * job.rank)
        await job.start_together()
        print(await job.total(1), flush=True)
        time.sleep(100 * job.rank)
        await job.total(1)
asyncio.run(main(ranks.Ranks.from_environment()))
"""


def test_a_rank_is_waited_for_at_the_start_and_given_up_later():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1]), "WORLD_SIZE": "2"}
    meeting |= {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "PYTHONPATH": str(ROOT)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    first, second = (
        subprocess.Popen([sys.executable, "-c", RANK], env={**os.environ, **meeting, "RANK": rank}, **pipes)
        for rank in "01"
    )
    with first, second:
        try:
            out, err = first.communicate(timeout=90)
        finally:
            first.kill()
            second.kill()
    assert out.endswith("[2.0]\n") and "AzasyncError: lost contact with another rank" in err


async def test_a_lost_rank_is_an_error_and_not_the_end_of_the_process_with_nccl(monkeypatch):
    """As in torch's source, the work never completes, and `wait` raises only if waits are blocking."""

    def wait():
        assert os.environ["TORCH_NCCL_BLOCKING_WAIT"] == "1" and os.environ["TORCH_NCCL_ASYNC_ERROR_HANDLING"] == "0"
        raise distributed.DistBackendError("[Rank 0] Watchdog caught collective operation timeout: WorkNCCL(...)")

    monkeypatch.setattr(os, "environ", {"TORCH_NCCL_ASYNC_ERROR_HANDLING": "1"})  # As torchrun sets it.
    monkeypatch.setattr("azasync.ranks.group.START_TIMEOUT", datetime.timedelta(0))
    work = Mock(is_completed=lambda: False, wait=wait)
    monkeypatch.setattr("azasync.ranks.group.distributed", Mock(all_reduce=Mock(return_value=work)))
    with pytest.raises(AzasyncError, match="lost contact"), (ranks := Ranks(0, 2)).joined():
        await ranks.total(1)


async def test_another_error_is_not_taken_for_a_lost_rank(monkeypatch):
    monkeypatch.setattr(distributed, "all_reduce", Mock(side_effect=RuntimeError("CUDA out of memory")))
    with pytest.raises(RuntimeError, match="out of memory"):
        await Ranks(0, 2).total(1)


def test_a_job_that_cannot_meet_says_why(monkeypatch):
    monkeypatch.setattr(os, "environ", {"RANK": "0", "WORLD_SIZE": "2"})
    with pytest.raises(AzasyncError, match=r"cannot join the other ranks: .*MASTER_ADDR"), Ranks(0, 2).joined():
        pass


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_ranks_on_one_machine_listen_on_the_loopback_address_only():
    command = [
        sys.executable,
        "-m",
        "azasync",
        "train",
        "tictactoe",
        "--ranks",
        "2",
        "--workers",
        "1",
        "--minutes",
        "9",
    ]
    with subprocess.Popen(command) as job:
        try:
            wait_until(lambda: read_state(Path("runs/tictactoe/rank-1/.state")) == "training")
            pids = [job.pid, *(pid for pid, _ in processes("--ppid", str(job.pid)))]
            own = {
                os.path.realpath(link).rpartition("[")[2][:-1]
                for pid in pids
                for link in Path(f"/proc/{pid}/fd").iterdir()
            }
            rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
            addresses = {row[1].partition(":")[0] for row in rows if row[3] == "0A" and row[9] in own}
            job.terminate()
            assert job.wait(60) == 0
        finally:
            job.kill()
    assert addresses == {"0100007F"} and read_state(Path("runs/tictactoe/rank-1/.state")) == "finished"
