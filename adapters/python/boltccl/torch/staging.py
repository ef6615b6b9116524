"""Tensors as arrays for the library. Strided tensors and lists go through a contiguous copy."""

from __future__ import annotations

import threading
from collections.abc import Sequence

import torch
from torch.utils.dlpack import to_dlpack

from .. import Array, InvalidArgumentError, Op, as_type

_copying = threading.RLock()


def _check_place(tensor: torch.Tensor) -> None:
    if not tensor.is_cpu or tensor.layout != torch.strided:
        raise InvalidArgumentError(
            f"boltccl takes dense tensors on the CPU, not {tensor.layout} on {tensor.device}"
        )


def plain(tensor: torch.Tensor) -> torch.Tensor:
    """Return the tensor if its memory holds its values in order, or else such a copy."""
    _check_place(tensor)
    if tensor.is_contiguous() and not tensor.is_conj() and not tensor.is_neg():
        return tensor
    return tensor.new_empty(tensor.shape).copy_(tensor.detach())


def packed(tensors: Sequence[torch.Tensor]) -> torch.Tensor:
    """Return the tensors, one after another, as an input."""
    return torch.cat([plain(tensor).detach().view(-1) for tensor in tensors])


def as_bytes(tensor: torch.Tensor) -> Array:
    """Return a plain tensor for a call that only moves data, and so takes any dtype."""
    return as_type(to_dlpack(tensor), "uint8")


def as_operand(tensor: torch.Tensor, op: Op) -> Array:
    """Return a plain tensor for a reduction."""
    if tensor.dtype == torch.complex128 and op in ("sum", "average"):
        return as_type(to_dlpack(tensor), "float64")
    return to_dlpack(tensor)


class Staging:
    """The outputs of one call, and the copies that bring its results to them."""

    def __init__(self) -> None:
        self.outputs: list[torch.Tensor] = []
        self.copies: list[tuple[torch.Tensor, torch.Tensor]] = []

    def output(self, tensor: torch.Tensor) -> torch.Tensor:
        """Return where the library writes for `tensor`. The call may also read it."""
        self.outputs.append(tensor)
        room = plain(tensor)
        if room is not tensor:
            self.copies.append((tensor, room))
        return room

    def packed_output(self, tensors: Sequence[torch.Tensor]) -> torch.Tensor:
        """Return where the library writes for the tensors, one after another."""
        lengths = [tensor.numel() for tensor in tensors]
        room = tensors[0].new_empty(sum(lengths))
        for tensor, part in zip(tensors, room.split(lengths)):
            _check_place(tensor)
            self.outputs.append(tensor)
            self.copies.append((tensor, part.view(tensor.shape)))
        return room

    def copy_back(self) -> None:
        """Make the copies, once. Any thread may ask."""
        if self.copies:
            # This mode may write to parameters and to tensors made in it alike.
            with _copying, torch.inference_mode():
                for tensor, room in self.copies:
                    tensor.copy_(room)
                self.copies = []
