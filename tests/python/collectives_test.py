"""Each call passes its arguments on rightly, blocking and in the background."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from ranks import on_ranks

import boltccl
from boltccl import Communicator

SIZE = 3
COUNTS = [2, 0, 3]
OFFSETS = [4, 0, 1]


class Waiting:
    """The background calls, each waited for at once."""

    def __init__(self, world: Communicator) -> None:
        self.calls = world.background

    def __getattr__(self, name: str) -> Callable[..., boltccl.Status]:
        return lambda *given, **named: getattr(self.calls, name)(*given, **named).wait()


both_ways = pytest.mark.parametrize("way", [lambda world: world, Waiting], ids=["block", "wait"])
Way = Callable[[Communicator], Communicator]


def values(rank: int, count: int = 6) -> Any:
    return np.arange(1, count + 1, dtype=np.int32) * 3 + 10 * rank


def room(count: int) -> Any:
    return np.full(count, -1, dtype=np.int32)


EVERY = [values(rank) for rank in range(SIZE)]
TOTAL = np.sum(EVERY, axis=0)
FOLDS: dict[boltccl.Op, Any] = {
    "sum": TOTAL,
    "average": TOTAL // SIZE,
    "product": np.prod(EVERY, axis=0),
    "min": EVERY[0],
    "max": EVERY[-1],
    "bitwise_and": reduce(np.bitwise_and, EVERY),
    "bitwise_or": reduce(np.bitwise_or, EVERY),
    "bitwise_xor": reduce(np.bitwise_xor, EVERY),
}


@both_ways
@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_reductions(way: Way, transport: str) -> None:
    @on_ranks(SIZE, transport)
    def _(world: Communicator) -> None:
        calls, rank = way(world), world.rank
        assert world.transport((rank + 1) % SIZE) == transport
        for op, expected in FOLDS.items():
            mine, result = values(rank), room(6)
            calls.all_reduce(mine, result, op=op)
            assert_array_equal(result, expected)
            calls.reduce_scatter(mine, result[:2], op=op)
            assert_array_equal(result[:2], expected[2 * rank :][:2])
            calls.reduce(mine, root=1, op=op)
            assert_array_equal(mine, expected if rank == 1 else values(rank))
            mine = values(rank)
            calls.all_reduce(mine, op=op)
            assert_array_equal(mine, expected)


@both_ways
def test_even_moves(way: Way) -> None:
    @on_ranks(SIZE)
    def _(world: Communicator) -> None:
        calls, rank = way(world), world.rank
        mine, whole, part = values(rank), room(18), room(6)
        calls.barrier()
        calls.all_gather(mine, whole)
        assert_array_equal(whole, np.concatenate(EVERY))
        calls.scatter(whole if rank == 2 else None, part, root=2)
        assert_array_equal(part, mine)
        calls.gather(-mine, whole if rank == 1 else None, root=1)
        assert_array_equal(whole, np.concatenate(EVERY) * (-1 if rank == 1 else 1))
        calls.all_to_all(mine, part)
        assert_array_equal(part, np.concatenate([each[2 * rank :][:2] for each in EVERY]))
        calls.all_to_all(part)
        assert_array_equal(part, mine)
        calls.broadcast(mine if rank == 1 else None, part, root=1)
        assert_array_equal(part, EVERY[1])
        calls.broadcast(mine, root=2)
        assert_array_equal(mine, EVERY[2])


@both_ways
def test_uneven_calls(way: Way) -> None:
    laid_out = [-1, *values(2, 3), *values(0, 2)]

    @on_ranks(SIZE)
    def _(world: Communicator) -> None:
        calls, rank = way(world), world.rank
        mine, whole, part = values(rank, COUNTS[rank]), room(6), room(COUNTS[rank])
        calls.all_gather(mine, whole, counts=COUNTS, offsets=OFFSETS)
        assert_array_equal(whole, laid_out)
        calls.scatter(whole, part, root=1, counts=COUNTS, offsets=OFFSETS)
        assert_array_equal(part, mine)
        packed = room(5)
        calls.gather(mine, packed, root=1, counts=COUNTS if rank == 1 else ())
        assert_array_equal(packed, [*values(0, 2), *values(2, 3)] if rank == 1 else room(5))
        calls.reduce_scatter(values(rank), part, counts=COUNTS, offsets=OFFSETS)
        assert_array_equal(part, TOTAL[OFFSETS[rank] :][: COUNTS[rank]])
        blocks = room(SIZE * COUNTS[rank])
        from_each = [COUNTS[rank]] * SIZE
        calls.all_to_all(
            values(rank),
            blocks,
            input_counts=COUNTS,
            input_offsets=OFFSETS,
            output_counts=from_each,
        )
        expected = [each[OFFSETS[rank] :][: COUNTS[rank]] for each in EVERY]
        assert_array_equal(blocks, np.concatenate(expected))


@both_ways
def test_messages(way: Way) -> None:
    @on_ranks(SIZE)
    def _(world: Communicator) -> None:
        calls, rank = way(world), world.rank
        after, before = (rank + 1) % SIZE, (rank - 1) % SIZE
        got = room(8)
        calls.send(values(rank), after, tag=rank + 5)
        status = calls.receive(got, boltccl.ANY_SOURCE, tag=boltccl.ANY_TAG)
        assert (status.source, status.tag, status.bytes) == (before, before + 5, 24)
        assert_array_equal(got, [*values(before), -1, -1])
        calls.barrier()
        status = calls.send_receive(values(rank), before, got, after, send_tag=9, receive_tag=9)
        assert (status.source, status.tag) == (after, 9)
        assert_array_equal(got[:6], values(after))


def test_groups() -> None:
    @on_ranks(SIZE)
    def _(world: Communicator) -> None:
        group = world.split(None if world.rank == 1 else 7, key=-world.rank)
        assert (group is None) == (world.rank == 1)
        if group is not None:
            assert (group.rank, group.size) == (1 - world.rank // 2, 2)
            total = np.array(world.rank + 1)
            group.all_reduce(total)
            assert total == 4
        with world.duplicate() as copy:
            copy.all_reduce(values(world.rank))
            assert world.counters((world.rank + 1) % SIZE).bytes_sent >= 24
            assert "shm" in copy.describe()
        assert repr(copy) == f"<boltccl.Communicator: rank {world.rank} of 3, closed>"


@both_ways
@pytest.mark.parametrize(("compression", "bound"), [("bf16", 2**-6), ("int8", 2**-4)])
def test_compression(way: Way, compression: Any, bound: float) -> None:
    every = np.random.default_rng(1).uniform(-1, 1, (SIZE, 1000)).astype(np.float32)

    @on_ranks(SIZE)
    def _(world: Communicator) -> None:
        mine = every[world.rank].copy()
        way(world).all_reduce(mine, compression=compression)
        assert 1e-4 < abs(mine - every.sum(0)).max() < bound
