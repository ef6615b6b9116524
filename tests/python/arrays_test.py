"""What counts as an array, and the errors for what does not."""

from __future__ import annotations

import array
import ctypes
import mmap
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from ranks import on_ranks

import boltccl
from boltccl import Communicator, InvalidArgumentError


class OnlyDLPack:
    def __init__(self, inner: Any) -> None:
        self.__dlpack__ = inner.__dlpack__


class OldDLPack:
    def __init__(self, inner: Any) -> None:
        self.__dlpack__ = lambda: inner.__dlpack__()


def check_sum(make: Callable[[list[int]], Any], wrap: Any = lambda same: same) -> None:
    """The result must land in the memory that `make` gives."""

    @on_ranks(2)
    def _(world: Communicator) -> None:
        mine = make([[1, 6, 2], [3, 2, 2]][world.rank])
        world.all_reduce(wrap(mine))
        assert mine.tolist() == [4, 8, 4]


NUMPY_TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8"]


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, OnlyDLPack, OldDLPack])
def test_numpy_types_are_told_apart(wrap: Any) -> None:
    @on_ranks(2)
    def _(world: Communicator) -> None:
        for dtype in [*NUMPY_TYPES, "?"]:
            every = np.array([[1, -1, 0, 5], [-2, 3, 0, 5]]).astype(dtype)
            op: boltccl.Op = "product" if dtype == "c8" else "max"
            mine = every[world.rank].copy()
            world.all_reduce(wrap(mine), op=op)
            assert mine.tolist() == (every.prod(0) if dtype == "c8" else every.max(0)).tolist()
            world.all_reduce(wrap(every[world.rank]), wrap(mine))
            assert mine.tolist() == every.sum(0, dtype=dtype).tolist()


@pytest.mark.parametrize("code", "bBhHiIlLqQfd")
def test_standard_arrays(code: str) -> None:
    check_sum(lambda numbers: array.array(code, numbers))


def test_bytes_and_ctypes() -> None:
    check_sum(lambda numbers: memoryview(bytearray(numbers)), lambda view: view.obj)
    check_sum(lambda numbers: array.array("h", numbers), (ctypes.c_int16 * 3).from_buffer)


@pytest.mark.parametrize("dtype", ["int16", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_torch(dtype: str) -> None:
    torch = pytest.importorskip("torch")
    check_sum(lambda numbers: torch.tensor(numbers).to(getattr(torch, dtype)))


@pytest.mark.parametrize("dtype", ["int16", "float16", "bfloat16", "float32"])
def test_mlx(dtype: str) -> None:
    mx = pytest.importorskip("mlx.core")
    check_sum(lambda numbers: mx.array(numbers, dtype=getattr(mx, dtype)))


def test_another_type_for_the_same_memory(alone: Communicator) -> None:
    @on_ranks(2)
    def _(world: Communicator) -> None:
        halves = np.array([1.5], "f4").view("u2")[1:].copy()
        world.all_reduce(boltccl.as_type(halves, "bfloat16"))
        assert halves[0] == np.array([3.0], "f4").view("u2")[1]

    for dtype in ["c16", ">i4", "datetime64[s]", [("Odd", "i1"), ("b", "f4")]]:
        sent: Any = np.arange(3).astype(dtype)  # type: ignore[call-overload]
        got = np.zeros_like(sent)
        alone.broadcast(boltccl.as_type(sent, "uint8"), boltccl.as_type(got, "uint8"))
        assert got.tolist() == sent.tolist()


def read_only() -> Any:
    return np.frombuffer(bytes(8), "f4")


def test_odd_but_sound_arrays(alone: Communicator) -> None:
    for sound in [np.array(1.0), np.zeros((0, 4))[:, ::2], np.zeros((4, 4))[1:2, 1:], read_only()]:
        for wrap in (np.asarray, OnlyDLPack):
            copy = np.full(sound.shape, 7, sound.dtype)
            alone.all_reduce(wrap(sound), wrap(copy))
            assert copy.tolist() == sound.tolist()


@pytest.mark.parametrize(
    ("wrong", "kind", "words"),
    [
        ([1.0], TypeError, "must be an array.*not list"),
        (None, TypeError, "must be an array.*not NoneType"),
        (np.zeros(2, "c16"), TypeError, "format 'Zd'.*as_type"),
        (OnlyDLPack(np.zeros(2, "c16")), TypeError, "DLPack's type 5 with 128 bits"),
        (np.zeros(2, "datetime64[s]"), TypeError, "has no type"),
        (np.zeros(2, object), TypeError, "Python objects"),
        (boltccl.as_type(np.zeros(2, [("a", object)]), "uint8"), TypeError, "Python objects"),
        (boltccl.as_type(bytearray(3), "int16"), InvalidArgumentError, "whole number"),
        (np.zeros(2, ">f4"), InvalidArgumentError, "big-endian"),
        (np.zeros(4)[::2], InvalidArgumentError, "not C-contiguous"),
        (np.zeros(4)[::-1], InvalidArgumentError, "not C-contiguous"),
        (np.zeros((2, 3), order="F"), InvalidArgumentError, "not C-contiguous"),
        (OnlyDLPack(np.zeros((2, 3)).T), InvalidArgumentError, "not C-contiguous"),
        (b"abc", InvalidArgumentError, "read-only"),
        (read_only(), InvalidArgumentError, "read-only"),
        (OnlyDLPack(read_only()), InvalidArgumentError, "read-only"),
    ],
)
def test_wrong_arrays(alone: Communicator, wrong: Any, kind: type[Exception], words: str) -> None:
    with pytest.raises(kind, match=words):
        alone.all_reduce(wrong)
    alone.barrier()


@pytest.mark.parametrize("transport", ["shm", "tcp"])
@pytest.mark.parametrize(("ranks", "length"), [(1, 8), (3, 8), (3, 4 << 20)])
def test_the_root_of_a_broadcast_only_reads(transport: str, ranks: int, length: int) -> None:
    @on_ranks(ranks, transport)
    def _(world: Communicator) -> None:
        if world.rank == 0:
            world.broadcast(mmap.mmap(-1, length, prot=mmap.PROT_READ))  # a write would crash
            return
        with pytest.raises(InvalidArgumentError, match="read-only"):
            world.broadcast(bytes(length))
        got = np.ones(length, "u1")
        world.broadcast(got)
        assert not got.any()


def test_an_array_on_a_device(alone: Communicator) -> None:
    capsule = np.zeros(2).__dlpack__()
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    cuda = 2
    ctypes.c_int32.from_address(pointer_of(capsule, b"dltensor") + 8).value = cuda
    with pytest.raises(InvalidArgumentError, match="on a device of DLPack's type 2"):
        alone.all_reduce(capsule)


def test_wrong_arguments(alone: Communicator) -> None:
    calls: Any = alone
    floats = np.zeros(4, "f4")
    wrong: dict[str, Callable[[], object]] = {
        "differ in element type": lambda: calls.all_reduce(floats, np.zeros(4, "i4")),
        "holds 3 elements where the call needs 4": lambda: calls.all_gather(floats, floats[:3]),
        "op is 'mean', but must be one of sum,": lambda: calls.all_reduce(floats, op="mean"),
        "one of none, bf16, int8": lambda: calls.all_reduce(floats, compression="zip"),
        "past the end": lambda: calls.all_gather(floats, floats, counts=[4], offsets=[1]),
        "one entry for each rank": lambda: calls.all_gather(floats, floats, counts=[2, 2]),
        "offsets need counts": lambda: calls.all_gather(floats, floats, offsets=[0]),
        "both input_counts and": lambda: calls.all_to_all(floats, input_counts=[4]),
        "root is 1": lambda: calls.broadcast(floats, root=1),
        "0 or more": lambda: calls.background.barrier().wait_for(-1),
        "not from make_unique_id": lambda: Communicator.from_unique_id(b"short", 0, 1),
    }
    for words, call in wrong.items():
        with pytest.raises(InvalidArgumentError, match=words):
            call()
    with pytest.raises(TypeError, match="bitwise_or needs integers or bools, not float32"):
        alone.all_reduce(floats, op="bitwise_or")
    alone.barrier()
