"""What is timed: one case, its axes, and the plans that choose among their many combinations."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

K, M, G = 1 << 10, 1 << 20, 1 << 30
UNITS = {"G": G, "M": M, "K": K}
STANDARD_SIZES = (8, K, 8 * K, 14 * K, 64 * K, 256 * K, M, 4 * M, 16 * M, 64 * M)
FEW_SIZES = (8, 14 * K, M, 16 * M)
GROWTH_SIZES = (128 * M, G)
OTHER_MAIN_OPERATIONS = ("all_gather", "broadcast", "reduce_scatter", "all_to_all")

# Microseconds before each call: on every rank, and then on the last rank alone.
PACES = {"tight": (0, 0), "idle": (20_000, 0), "late": (0, 1000), "very_late": (0, 20_000)}

# The first value of each is the base case's.
AXES: dict[str, Sequence[Any]] = {
    "operation": (
        *("all_reduce", *OTHER_MAIN_OPERATIONS),
        *("reduce", "gather", "scatter", "barrier", "send_receive"),
    ),
    "transport": ("shm", "tcp", "ucx", "thunderbolt"),
    "ranks": (2, 3, 4, 5),
    "type": ("float32", "bfloat16", "float16", "int32"),
    "placement": ("out", "in"),
    "mode": ("blocking", "nonblocking"),
    "group": ("world", "split"),
    "pace": tuple(PACES),
    "interface": ("c", "cpp", "mpi", "command", "python", "torch", "mlx"),
}


def size_name(size: int) -> str:
    """Return a size as the flags spell it, such as 14K."""
    for letter, unit in UNITS.items():
        if size > 0 and size % unit == 0:
            return f"{size // unit}{letter}"
    return str(size)


@dataclass(frozen=True)
class Case:
    """A value on each axis, and the bytes in the larger buffer."""

    size: int = 0
    operation: str = "all_reduce"
    transport: str = "shm"
    ranks: int = 2
    type: str = "float32"
    placement: str = "out"
    mode: str = "blocking"
    group: str = "world"
    pace: str = "tight"
    interface: str = "c"

    @property
    def in_place(self) -> bool:
        """MPI's broadcast has one buffer, so everyone's is timed in place."""
        return self.placement == "in" or self.operation == "broadcast"

    def plain(self) -> Case:
        """Return the same traffic, with the base case's way of calling."""
        return Case(self.size, self.operation, self.transport, self.ranks)

    def normal(self) -> Case:
        """Return the case without the choices that its operation or interface does not have."""
        case = self
        if case.operation in ("broadcast", "barrier", "send_receive"):
            case = replace(case, placement="out")
        if case.operation == "barrier":
            case = replace(case, size=0, type="float32")
        return replace(case, type="bfloat16") if case.interface == "mlx" else case

    def title(self) -> str:
        """Name all but the size, leaving out the base case's way of calling."""
        names = {
            "in": "in place",
            "cpp": "C++",
            "mpi": "libboltccl_mpi",
            "thunderbolt": "thunderbolt (simulated, without delay)",
        }
        words = [self.operation, self.transport, f"{self.ranks} ranks"]
        words += [
            getattr(self, axis)
            for axis in AXES
            if getattr(self, axis) != getattr(self.plain(), axis)
        ]
        return ", ".join(names.get(word, word) for word in words)

    def request(self) -> str:
        """Return the line that peer.hpp describes."""
        placement = "in" if self.in_place else "out"
        words = (self.operation, self.size, self.type, placement, self.mode, self.group)
        return " ".join(map(str, (*words, *PACES[self.pace])))


def cross(sizes: Sequence[int], choices: Mapping[str, Sequence[Any]]) -> list[Case]:
    """Return every combination of the choices, with the base case's values on the other axes."""
    return [
        Case(size, **dict(zip(choices, values))).normal()
        for values in itertools.product(*choices.values())
        for size in sizes
    ]


def random_sizes(dice: random.Random, count: int, largest: int) -> list[int]:
    """Return a size from each of `count` equal stretches of a logarithmic scale."""
    low, high = math.log(4), math.log(largest)
    points = (low + (high - low) * (i + dice.random()) / count for i in range(count))
    return [int(math.exp(point)) // 4 * 4 for point in points]


def target_cases() -> list[Case]:
    """Return what the table of targets rests on."""
    return [
        *cross(STANDARD_SIZES, {"operation": ("all_reduce", *OTHER_MAIN_OPERATIONS)}),
        *cross(STANDARD_SIZES, {"transport": ("tcp",)}),
        *cross(STANDARD_SIZES, {"ranks": (4,)}),
    ]


def axis_cases() -> list[Case]:
    """Vary one axis at a time. The main operations are timed on TCP too."""
    cases = [
        case
        for axis, values in AXES.items()
        if axis != "interface"
        for case in cross(FEW_SIZES[:3] if axis == "pace" else FEW_SIZES, {axis: values})
    ]
    return cases + cross(FEW_SIZES, {"transport": ("tcp",), "operation": OTHER_MAIN_OPERATIONS})


def interface_cases() -> list[Case]:
    """Time each interface, and PyTorch on TCP too."""
    return [
        *cross(FEW_SIZES, {"interface": AXES["interface"][1:]}),
        *cross((14 * K, 16 * M), {"interface": ("torch",), "transport": ("tcp",)}),
    ]


def size_cases(dice: random.Random) -> list[Case]:
    """Time sizes that nobody tuned to."""
    cases = cross(random_sizes(dice, 12, G), {})
    for operation in OTHER_MAIN_OPERATIONS:
        cases += cross(random_sizes(dice, 4, 32 * M), {"operation": (operation,)})
    return cases


def sample_cases(dice: random.Random, count: int) -> list[Case]:
    """Draw a value on every axis at once, from those at which the MPI peers compete."""
    axes = {
        **AXES,
        "transport": ("shm", "tcp"),
        "type": ("float32", "bfloat16", "int32"),
        "pace": ("tight", "tight", *PACES),
        "interface": ("c", "cpp"),
    }
    return [
        Case(size, **{axis: dice.choice(values) for axis, values in axes.items()}).normal()
        for size in random_sizes(dice, count, 8 * M)
    ]
