"""Time MLX's all_sum of bfloat16 on the MPI that MLX_MPI_LIBNAME names, and check its results.

Rank 0 prints "BYTES FRESH_US STEADY_US" for each size, as the programs of peer.hpp do. A batch is
one evaluation of a chain of calls, like a model's layers, and a figure is the median of nine.
"""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Callable

import mlx.core as mx

BATCHES = 9
BATCH_US = 10_000
BITS_OF_ONE = 0x3F80


def values(rank: int, count: int) -> mx.array:
    """Return small whole numbers, whose sums are exact in any order."""
    return (mx.arange(count) + rank) % 7 + 1


def touch(array: mx.array) -> mx.array:
    """Read and rewrite every element, as integers since MLX's loops for those are quick."""
    return mx.minimum(array.view(mx.int16), BITS_OF_ONE).view(mx.bfloat16)


def batch(step: Callable[[mx.array], mx.array], start: mx.array, calls: int) -> float:
    """Return the slowest rank's microseconds for a step."""
    array = touch(start)  # a copy, which the calls may overwrite
    mx.eval(array)
    for _ in range(calls):
        array = step(array)
    mx.eval(mx.distributed.all_sum(mx.array(0)))
    began = time.perf_counter()
    mx.eval(array)
    return float(mx.distributed.all_max(mx.array((time.perf_counter() - began) * 1e6 / calls)))


def measure(world: mx.distributed.Group, size: int) -> tuple[float, float]:
    """Return the fresh and the steady time of a call, in microseconds."""
    count = max(size // 2, 1)
    start = values(world.rank(), count).astype(mx.bfloat16)
    expected = sum(values(rank, count) for rank in range(world.size()))
    if not mx.array_equal(mx.distributed.all_sum(start), expected):
        raise SystemExit(f"wrong result on rank {world.rank()}")
    calls = int(BATCH_US / batch(mx.distributed.all_sum, start, 4)) + 4

    def median(step: Callable[[mx.array], mx.array]) -> float:
        return statistics.median(batch(step, start, calls) for _ in range(BATCHES))

    fresh = median(lambda array: touch(mx.distributed.all_sum(array))) - median(touch)
    return max(fresh, 0.0), median(mx.distributed.all_sum)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collective", choices=["all_reduce"])
    parser.add_argument("sizes", metavar="BYTES", type=int, nargs="+")
    arguments = parser.parse_args()
    mx.set_default_device(mx.cpu)
    world = mx.distributed.init(strict=True, backend="mpi")
    for size in arguments.sizes:
        fresh, steady = measure(world, size)
        if world.rank() == 0:
            print(f"{size} {fresh:.4f} {steady:.4f}")


if __name__ == "__main__":
    main()
