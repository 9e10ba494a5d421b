"""Choosing where a net runs, and in what precision."""

import platform
import re
import shutil
import sys
import warnings

from llvmlite import binding as llvm

from azasync.errors import ConfigError
from azasync.nets.architecture import Architecture
from azasync.support.text import first_line

TENSOR_CORES = 7, 0  # The first CUDA capability at which float16 is always faster than float32.
INSTALL_TORCH = "pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/"
OLDER = "for a driver before 580 or a card before Turing (RTX 20, T4)"
_TOO_OLD = re.compile("too old|insufficient|no kernel image", re.IGNORECASE)


def present_gpu() -> str | None:
    """The kind of GPU that torch sees here, if any. It may still be of no use: see `gpu_obstacle`."""
    import torch

    with warnings.catch_warnings(action="ignore"):  # Of a driver that is too old, which `gpu_obstacle` reports.
        return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


def usable_gpu() -> str | None:
    """The kind of GPU that torch can compute on here, if any."""
    return None if gpu_obstacle() else present_gpu()


def gpu_obstacle() -> str | None:
    """Why torch can use no GPU here, or None if it can use one."""
    import torch

    gpu = present_gpu()
    if not gpu and sys.platform == "darwin":
        return f"torch {torch.__version__} finds no MPS device, which needs Apple silicon and a recent macOS"
    if not gpu and not torch.backends.cuda.is_built():
        remedy = f". For an NVIDIA card: {INSTALL_TORCH}cu130, or cu126 {OLDER}" if shutil.which("nvidia-smi") else ""
        return f"torch {torch.__version__} is built without CUDA{remedy}"
    failure = _failure_on(gpu or "cuda")
    if failure and _TOO_OLD.search(failure) and not str(torch.version.cuda).startswith(("11.", "12.")):
        return f"torch {torch.__version__} says: {failure}. Take its build for CUDA 12, {OLDER}: {INSTALL_TORCH}cu126"
    return failure and f"torch {torch.__version__} says: {failure}"


def _failure_on(device: str) -> str | None:
    """Try a sum. torch calls a card available even if it was built with no kernels for it."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):  # They say the same in a dozen lines.
            torch.ones(2).to(device).sum().item()
    except RuntimeError as error:
        return first_line(error)
    return None


def pick_device(wanted: str, architecture: Architecture) -> str:
    """The device to run a net on. Raises `ConfigError` if the one that is wanted cannot be used.

    With "auto", a sparse net stays on the CPU, where it takes less time than the trip to a GPU would.
    """
    if wanted == "auto":
        return (usable_gpu() if architecture.kind.is_dense else None) or "cpu"
    if wanted not in ("cpu", "cuda", "mps"):
        raise ConfigError(f"unknown device {wanted!r}: use auto, cpu, cuda or mps")
    if wanted != "cpu" and wanted != usable_gpu():
        reason = gpu_obstacle() or f"the GPU is {present_gpu()}"
        raise ConfigError(f"there is no {wanted} device that torch can use here ({reason}): use --device auto or cpu")
    return wanted


def has_bfloat16(device: str) -> bool:
    """Whether the hardware computes in bfloat16. Where that is emulated, it is many times slower than float32."""
    import torch

    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    is_x86 = platform.machine() in ("x86_64", "AMD64")
    return device == "cpu" and is_x86 and llvm.get_host_cpu_features().get("avx512bf16", False)


def has_float16(device: str) -> bool:
    """Whether the hardware is faster in float16 than in float32."""
    import torch

    return device == "mps" or (device == "cuda" and torch.cuda.get_device_capability() >= TENSOR_CORES)


def use_threads(count: int) -> None:
    """Set up torch for this process."""
    import torch

    torch.set_num_threads(count)
    torch.set_flush_denormal(True)  # Decayed weights would otherwise slow the processor down.
    # Once glibc has freed a block this large it keeps smaller ones, so a forward pass needs no fresh pages.
    torch.empty(30 << 20, dtype=torch.uint8)


def limit_torch(threads: int) -> None:
    """Hold the nets that have been loaded to so many threads. A sparse net needs no torch, so that is not imported."""
    if "torch" in sys.modules:
        use_threads(threads)
