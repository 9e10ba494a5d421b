"""Arrays in a device's memory, which both kernels and torch work on."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from azasync.batch import Array
from azasync.nets.transfer import Download
from azasync.resident.launch import cuda_support


class DeviceArray(NamedTuple):
    """An array of any numpy type, records included. torch owns its bytes."""

    array: Any  # What a kernel takes.
    raw: Tensor  # [its shape..., bytes of an element]
    dtype: np.dtype[Any]

    @classmethod
    def zeros(cls, device: str, shape: tuple[int, ...], dtype: Any) -> "DeviceArray":
        """A new one."""
        dtype = np.dtype(dtype)
        return cls.over(torch.zeros((*shape, dtype.itemsize), dtype=torch.uint8, device=device), dtype)

    @classmethod
    def over(cls, raw: Tensor, dtype: np.dtype[Any]) -> "DeviceArray":
        """The array that lies in these bytes."""
        return cls(raw.numpy().view(dtype)[..., 0] if raw.is_cpu else cuda_support().array_over(raw, dtype), raw, dtype)

    def flattened(self) -> "DeviceArray":
        """The same memory, with one axis."""
        return self.over(self.raw.flatten(0, -2), self.dtype)

    def tensor(self, field: str | None = None) -> Tensor:
        """A view of the numbers, or of one field of its records. Unsigned 16 bits show as signed, which torch knows."""
        dtype, offset = self.dtype.fields[field][:2] if field and self.dtype.fields else (self.dtype, 0)
        torch_dtype = torch.int16 if dtype == np.uint16 else getattr(torch, dtype.name)
        return self.raw.view(torch_dtype)[..., offset // dtype.itemsize]

    def write(self, index: Any, values: Array) -> None:
        """Set a part of it from the host."""
        as_bytes = np.ascontiguousarray(values, self.dtype)[..., None].view(np.uint8)
        self.raw[index] = torch.from_numpy(as_bytes).to(self.raw.device)


def download(device: str, arrays: list[DeviceArray], *index: Any) -> Callable[[], list[Array]]:
    """Start to copy the same part of each array to the host. Returns a function that waits for the copies."""
    # Eight bytes are gathered as fast as one.
    words = (each.raw if each.dtype.itemsize % 8 else each.raw.view(torch.int64) for each in arrays)
    copies = Download(device, *(each[index].clone() for each in words))
    return lambda: [copy.view(each.dtype)[..., 0] for copy, each in zip(copies.wait(), arrays, strict=True)]


def kernel_view(tensor: Tensor, dtype: Any = np.float32) -> Any:
    """A contiguous tensor of this type, as a kernel takes it. Nothing is copied."""
    raw = tensor.detach().view(-1).view(torch.uint8).view(*tensor.shape, tensor.element_size())
    return DeviceArray.over(raw, np.dtype(dtype)).array
