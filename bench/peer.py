"""The body of a Python program that is timed as those of peer.hpp are, by timing/method.hpp.

Rank 0 prints "BYTES FRESH_US STEADY_US" for each size. The data is float32, BYTES is the larger
buffer, a broadcast is in place, and every result is checked.
"""

from __future__ import annotations

import argparse
import mmap
import statistics
import time
from collections.abc import Callable
from itertools import cycle, islice
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Call = Callable[[], object]

BATCHES = 9
BATCH_US = 5000
TOUCH_STRIDE = 16  # elements, to reach every cache line


class Peer(Protocol):
    """A library. A method for a collective prepares the call, so that only the call is timed."""

    @property
    def rank(self) -> int: ...
    @property
    def size(self) -> int: ...
    def all_reduce(self, input: Floats, output: Floats) -> Call: ...
    def all_gather(self, input: Floats, output: Floats) -> Call: ...
    def broadcast(self, data: Floats, root: int) -> Call: ...
    def barrier(self) -> None: ...
    def slowest(self, microseconds: float) -> float: ...


class Turn(NamedTuple):
    """A call with its buffers. Broadcasts take turns, since a fixed root would run ahead."""

    call: Call
    input: Floats
    output: Floats
    expected: Floats


def allocate(count: int) -> Floats:
    """Return whole pages, as `boltccl bench` uses."""
    return np.frombuffer(mmap.mmap(-1, 4 * count, mmap.MAP_PRIVATE), np.float32)


def values(rank: int, count: int) -> Floats:
    return ((np.arange(count) + 100 * rank) % 1021).astype(np.float32)


def plan(peer: Peer, collective: str, length: int, in_place: bool) -> list[Turn]:
    blocks = peer.size if collective == "all_gather" else 1
    count = max(length // 4 // blocks, 1)
    input, output = allocate(count), allocate(count * blocks)
    every = [values(rank, count) for rank in range(peer.size)]
    if collective == "all_gather":
        return [Turn(peer.all_gather(input, output), input, output, np.concatenate(every))]
    if collective == "all_reduce":
        input = output if in_place else input
        return [Turn(peer.all_reduce(input, output), input, output, np.sum(every, axis=0))]
    return [
        Turn(peer.broadcast(output, root), output[: count * (root == peer.rank)], output, sent)
        for root, sent in enumerate(every)
    ]


def check(peer: Peer, turns: list[Turn]) -> None:
    for turn in turns:
        turn.output[:] = -1
        turn.input[:] = values(peer.rank, len(turn.input))
        turn.call()
        if not np.array_equal(turn.output, turn.expected):
            raise SystemExit(f"wrong result on rank {peer.rank}")


def touching(turn: Turn, call: Call) -> Call:
    """Rewrite the input before the call, and read the output after it, as a model does."""
    produce = turn.input[::TOUCH_STRIDE].fill
    consume = turn.output.view(np.uint32)[::TOUCH_STRIDE].max

    def step() -> None:
        produce(1.0)
        call()
        consume()

    return step


def measure(peer: Peer, turns: list[Turn]) -> tuple[float, float]:
    """Return the fresh and the steady time of a call, in microseconds."""

    def batch(steps: list[Call], calls: int) -> float:
        queue = list(islice(cycle(steps), calls))
        peer.barrier()
        start = time.perf_counter()
        for step in queue:
            step()
        return peer.slowest((time.perf_counter() - start) * 1e6 / calls)

    fresh = [touching(turn, turn.call) for turn in turns]
    idle = [touching(turn, tuple) for turn in turns]
    calls = int(BATCH_US / batch(fresh, max(4, 2 * len(turns)))) + 2
    calls += -calls % len(turns)

    def median(steps: list[Call]) -> float:
        return statistics.median(batch(steps, calls) for _ in range(BATCHES))

    return max(0.0, median(fresh) - median(idle)), median([turn.call for turn in turns])


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("collective", choices=["all_reduce", "all_gather", "broadcast"])
    result.add_argument("sizes", metavar="BYTES", type=int, nargs="+")
    return result


def time_peer(peer: Peer, arguments: argparse.Namespace, *, in_place: bool = False) -> None:
    """Time each size. With `in_place`, an all-reduce gets one buffer as both of its own."""
    for length in arguments.sizes:
        turns = plan(peer, arguments.collective, length, in_place)
        check(peer, turns)
        fresh, steady = measure(peer, turns)
        check(peer, turns)
        if peer.rank == 0:
            print(f"{length} {fresh:.4f} {steady:.4f}", flush=True)
