"""How busy the central path keeps a stand-in GPU: `python bin/bench/central.py PRESET PASS_MS STEP_MS [KEY=VALUE]...`.

A forward pass takes the device PASS_MS whatever its size, and a gradient step STEP_MS. With STEP_MS at 0, self-play
alone must keep it busy while the learner works. All but the net's arithmetic is the real thing.
"""

import asyncio
import sys
import time
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch
from stand_ins.gpu import Timeline, stand_in_gpu

from azasync import load_game
from azasync.nets.resnet.module import ResNet
from azasync.nets.torch_evaluator import TorchEvaluator
from azasync.presets import Recipe
from azasync.runs.budget import Budget
from azasync.runs.schedule import RunSchedule
from azasync.runs.session import Request, train_run
from azasync.support.machine import run
from azasync.support.text import parse_assignments

ROUNDS = 5  # The first is not counted.
#: Short games bring rounds quickly. The net is never run, so it may as well be small.
SETTINGS = {"max_plies": 4, "n_blocks": 1, "n_channels": 2, "min_buffer_size": 0, "eval_interval": 0}


def stub_forward(timeline: Timeline, pass_seconds: float, step_seconds: float):
    """A `forward` that only books the device. A third of a step's time goes to it, and the rest to `backward`."""

    def forward(module: ResNet, planes: torch.Tensor, legal: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        zero = 0 * module.value_head[-1].bias
        timeline.book(step_seconds / 3 if zero.requires_grad else pass_seconds)
        if zero.requires_grad:
            zero.register_hook(lambda _: timeline.book(2 * step_seconds / 3))
        return zero.expand(len(legal)), zero.expand(len(planes))

    return forward


def noting(owner: type, method: str, note):
    """Call `note` with the arguments whenever that method is called."""
    original = getattr(owner, method)
    return patch.object(owner, method, lambda self, *arguments: (note(*arguments), original(self, *arguments))[1])


def main(preset: str, pass_ms: str, step_ms: str, *assignments: str) -> None:
    recipe = Recipe.read("chess", preset, SETTINGS | parse_assignments(assignments))
    starts, ends, passes = [], [], []  # When each round's learning starts and ends; each pass's time and rows.
    with (
        stand_in_gpu("cuda") as timeline,
        patch.object(ResNet, "forward", stub_forward(timeline, float(pass_ms) / 1000, float(step_ms) / 1000)),
        noting(RunSchedule, "steps_for", lambda _games: starts.append(time.monotonic())),
        noting(RunSchedule, "finish_round", lambda: ends.append(time.monotonic())),
        noting(TorchEvaluator, "evaluate", lambda batch: passes.append((time.monotonic(), len(batch.rows)))),
        TemporaryDirectory() as folder,
    ):
        # With `overlap`, nothing is played during the last round's learning. So that round is not counted either.
        request = Request(load_game("chess"), recipe, Budget(iterations=ROUNDS + 1), Path(folder))
        net = run(train_run(request, asyncio.Event(), lambda _: None))

    def report(name: str, spans: list[tuple[float, float]]) -> None:
        seconds = sum(end - start for start, end in spans)
        busy = sum(timeline.busy_between(*span) for span in spans)
        rows = [size for moment, size in passes if any(start <= moment < end for start, end in spans)]
        print(
            f"{name}: {busy / seconds:.1%} busy for {seconds:.1f} s, {len(rows)} passes of {mean(rows or [0]):.0f} rows"
        )

    print(f"{net.provenance.steps} steps")
    report("in all", [(ends[0], ends[ROUNDS - 1])])
    report("while learning", list(zip(starts, ends, strict=True))[1:ROUNDS])


if __name__ == "__main__":
    main(*sys.argv[1:])
