"""What the ranks of mlx_jobs_test.py run. The argument names a scenario."""

from __future__ import annotations

import sys
import time
from functools import reduce

import mlx.core as mx

REDUCTIONS = {
    mx.distributed.all_sum: mx.add,
    mx.distributed.all_max: mx.maximum,
    mx.distributed.all_min: mx.minimum,
}
HALF_FLOATS = [mx.float16, mx.bfloat16]
OTHER_TYPES = [mx.bool_, mx.int8, mx.uint8, mx.int16, mx.uint16, mx.int32, mx.uint32, mx.int64]
OTHER_TYPES += [mx.uint64, mx.float32, mx.float64, mx.complex64]


def sample(rank: int, dtype: mx.Dtype, count: int) -> mx.array:
    real, imaginary = mx.random.normal((2, count), key=mx.random.key(rank)) * 50
    if dtype == mx.complex64:
        return real + 1j * imaginary
    if dtype == mx.bool_:
        return real > 0
    return (real if mx.issubdtype(dtype, mx.floating) else real.astype(mx.int32)).astype(dtype)


def collectives(world: mx.distributed.Group) -> None:
    """Compare with a fold in rank order. Only our kernels round half floats just once."""
    for dtype in HALF_FLOATS + OTHER_TYPES:
        for count in (1, 70_001):
            every = [sample(rank, dtype, count) for rank in range(world.size())]
            mine = every[world.rank()]
            wide = [each.astype(mx.float32) if dtype in HALF_FLOATS else each for each in every]
            for collective, combine in REDUCTIONS.items():
                expected = reduce(combine, wide).astype(dtype)
                assert mx.array_equal(collective(mine), expected), (collective, dtype, count)
            assert mx.array_equal(mx.distributed.all_gather(mine), mx.concatenate(every))

    part = world.split(world.rank() % 2)
    members = mx.distributed.all_gather(mx.array([world.rank()]), group=part)
    assert members.tolist() == list(range(world.rank() % 2, world.size(), 2))


def pipeline(world: mx.distributed.Group) -> None:
    """Each rank exits as soon as it has sent, while the later ones are still at work."""
    array = mx.zeros(1000, mx.bfloat16)
    if world.rank() > 0:
        array = mx.distributed.recv_like(array, world.rank() - 1)
        assert mx.all(array == world.rank())
        time.sleep(0.5)
    if world.rank() + 1 < world.size():
        mx.eval(mx.distributed.send(array + 1, world.rank() + 1))


def exception(world: mx.distributed.Group) -> None:
    if world.rank() == 1:
        raise RuntimeError("the script has a bug")
    mx.eval(mx.distributed.all_sum(mx.ones(4)))


def mismatch(world: mx.distributed.Group) -> None:
    mx.eval(mx.distributed.all_sum(mx.ones(4, HALF_FLOATS[world.rank() % 2])))


if __name__ == "__main__":
    mx.set_default_device(mx.cpu)
    group = mx.distributed.init(strict=True)
    scenarios = {each.__name__: each for each in (collectives, pipeline, exception, mismatch)}
    scenarios[sys.argv[1]](group)
    print(f"rank {group.rank()} of {group.size()} passed")
