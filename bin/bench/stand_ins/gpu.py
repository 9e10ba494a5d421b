"""A stand-in for a GPU, for tests and benchmarks. azasync takes its GPU's path, and the tensors stay on the CPU."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch.utils._pytree import tree_leaves

T4 = 7, 5  # The CUDA capability of Colab's card.


class Timeline:
    """A device's queue of work. Work takes time, and no CPU."""

    def __init__(self) -> None:
        self.bookings: list[tuple[float, float]] = []  # When each piece of work starts and ends.
        self.free_at = 0.0
        self._lock = threading.Lock()

    def book(self, seconds: float) -> None:
        """Queue work behind all that is queued."""
        with self._lock:
            start = max(self.free_at, time.monotonic())
            self.free_at = start + seconds
            self.bookings.append((start, self.free_at))

    def busy_between(self, start: float, end: float) -> float:
        """The seconds of work in that span."""
        return sum(max(min(last, end) - max(first, start), 0) for first, last in self.bookings)


@contextmanager
def stand_in_gpu(kind: str, capability: tuple[int, int] = T4) -> Iterator[Timeline]:
    """Have a GPU of that kind, "cuda" or "mps", inside the block. CUDA's events wait for the timeline."""
    timeline = Timeline()
    to, autocast, scaler = torch.Tensor.to, torch.autocast, torch.GradScaler

    def to_cpu(tensor, *arguments, **options):
        return to(tensor, *("cpu" if str(each) == kind else each for each in arguments), **options)

    class Event:
        def __init__(self, blocking=False):
            assert blocking, "this event would spin"

        def record(self):
            self.due = timeline.free_at

        def synchronize(self):
            time.sleep(max(self.due - time.monotonic(), 0))

    def capture(_graphs, work):
        """A graph writes its results to the same tensors at each replay."""
        result, is_first = work(), iter([True])

        def replay():
            if next(is_first, False):  # Capturing has done the work already, which a real device would not have.
                return
            for kept, new in zip(tree_leaves(result), tree_leaves(work()), strict=True):
                if isinstance(kept, torch.Tensor):
                    kept.detach().copy_(new)

        return replay, result

    replacements = {
        "azasync.resident.graphs.Graphs._capture": capture,
        "azasync.resident.launch.keep_compiled": lambda *_: None,  # A real GPU must not find these in the cache.
        "torch.cuda.Stream": lambda: None,
        "torch.cuda.stream": nullcontext,
        "torch.cuda.current_stream": lambda: SimpleNamespace(cuda_stream=0),
        "azasync.nets.devices.present_gpu": lambda: kind,
        "azasync.runs.machine.advice.present_gpu": lambda: kind,
        "torch.Tensor.to": to_cpu,
        "torch.Tensor.pin_memory": lambda tensor: tensor,
        "torch.autocast": lambda _device, dtype: autocast("cpu", dtype),
        "torch.GradScaler": lambda _device, **options: scaler("cpu", **options),
        "torch.cuda.Event": Event,
        "torch.cuda.current_device": lambda: 0,
        "torch.cuda.set_device": lambda _card: None,
        "torch.cuda.get_device_capability": lambda: capability,
        "torch.cuda.is_bf16_supported": lambda including_emulation: capability >= (8, 0),
    }
    with ExitStack() as patches:
        for name, replacement in replacements.items():
            patches.enter_context(patch(name, replacement))
        yield timeline
