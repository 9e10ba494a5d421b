"""Choosing where a net runs, and in what precision."""

from azasync.errors import ConfigError
from azasync.nets.architecture import Architecture


def present_gpu() -> str | None:
    """The kind of GPU that torch can use here, if any."""
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


def pick_device(wanted: str, architecture: Architecture) -> str:
    """The device to run a net on. Raises `ConfigError` if the one that is wanted is not there.

    With "auto", a sparse net stays on the CPU, where it takes less time than the trip to a GPU would.
    """
    if wanted == "auto":
        return (present_gpu() if architecture.kind.is_dense else None) or "cpu"
    if wanted not in ("cpu", "cuda", "mps"):
        raise ConfigError(f"unknown device {wanted!r}: use auto, cpu, cuda or mps")
    if wanted != "cpu" and wanted != present_gpu():
        raise ConfigError(f"there is no {wanted} device that torch can use here: use --device auto or cpu")
    return wanted


def has_bfloat16(device: str) -> bool:
    """Whether the hardware has 16-bit arithmetic. Where it is emulated, it is many times slower."""
    import torch

    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


def use_threads(count: int) -> None:
    """Set up torch for this process."""
    import torch

    torch.set_num_threads(count)
    torch.set_flush_denormal(True)  # Decayed weights would otherwise slow the processor down.
    # Once glibc has freed a block this large it keeps smaller ones, so a forward pass needs no fresh pages.
    torch.empty(30 << 20, dtype=torch.uint8)
