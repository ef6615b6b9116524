"""Background calls: how long their arrays live, and futures."""

from __future__ import annotations

import asyncio
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ranks import PATIENCE, on_ranks

import boltccl
from boltccl import Communicator


def test_a_request_holds_its_arrays_until_it_ends(alone: Communicator) -> None:
    room = bytearray(3)
    request = alone.background.receive(room, 0)
    assert not request.test()
    assert not request.wait_for(0.01)
    with pytest.raises(BufferError):
        room.extend(b"more")
    alone.send(b"abc", 0)
    assert request.wait().bytes == request.wait().bytes == 3
    room.extend(b"d")
    assert room == b"abcd"


def test_a_dropped_request_goes_on(alone: Communicator) -> None:
    message = np.arange(1 << 20)
    alive = weakref.ref(message)
    alone.background.send(message, 0)
    del message
    assert alive() is not None
    got = np.zeros(1 << 20, int)
    alone.receive(got, 0)
    assert (got == np.arange(1 << 20)).all()
    alone.close()
    assert alive() is None


def test_dropped_requests_do_not_pile_up(alone: Communicator) -> None:
    messages = [np.zeros(1 << 16) for _ in range(20)]
    alive = [weakref.ref(each) for each in messages]
    while messages:
        alone.background.send(messages.pop(), 0)
        alone.receive(np.zeros(1 << 16), 0)
    assert alive[-1]() is None


def test_a_request_keeps_its_communicator() -> None:
    world = Communicator.from_unique_id(boltccl.make_unique_id(), 0, 1)
    request = world.background.receive(bytearray(1), 0)
    del world
    request.communicator.send(b"x", 0, tag=0)
    assert request.wait().bytes == 1


def test_a_failure_is_raised_each_time(alone: Communicator) -> None:
    room = bytearray(2)
    request = alone.background.receive(room, 0)
    alone.send(b"abc", 0)
    for ask in (request.wait, request.test, boltccl.as_future(request).result):
        with pytest.raises(boltccl.TruncatedError):
            ask()
    assert room == b"ab"


def test_many_threads_wait_for_one_request(alone: Communicator) -> None:
    request = alone.background.receive(bytearray(1), 0)
    with ThreadPoolExecutor(3) as pool:
        waits = [pool.submit(request.wait) for _ in range(3)]
        assert not request.wait_for(0.02)
        alone.send(b"x", 0)
    assert [each.result().bytes for each in waits] == [1, 1, 1]


def test_closing_ends_every_call(alone: Communicator) -> None:
    kept, promised, awaited = (alone.background.receive(bytearray(1), 0) for _ in range(3))
    future = boltccl.as_future(promised)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(awaited.wait)
        assert not kept.wait_for(0.02)
        alone.close()
    for ask in (kept.wait, future.result, waiting.result):
        with pytest.raises(boltccl.AbortedError):
            ask()
    with pytest.raises(boltccl.InvalidArgumentError, match="closed"):
        alone.barrier()


def test_futures_can_be_awaited() -> None:
    @on_ranks(2)
    def _(world: Communicator) -> None:
        arrays = [np.full(50_000, number) for number in range(20)]

        async def reduce_all() -> None:
            futures = [boltccl.as_future(world.background.all_reduce(each)) for each in arrays]
            await asyncio.wait_for(asyncio.gather(*map(asyncio.wrap_future, futures)), PATIENCE)

        asyncio.run(reduce_all())
        assert all((each == 2 * number).all() for number, each in enumerate(arrays))


def test_a_callback_may_make_calls(alone: Communicator) -> None:
    request = alone.background.receive(bytearray(1), 0, tag=1)
    future = boltccl.as_future(request)
    assert boltccl.as_future(request) is future
    future.add_done_callback(lambda _: alone.send(b"answer", 0, tag=2))
    answer = alone.background.receive(bytearray(6), 0, tag=2)
    alone.send(b"?", 0, tag=1)
    assert answer.wait_for(PATIENCE)
    assert request.wait().tag == 1


def test_a_future_keeps_the_deadline(alone: Communicator) -> None:
    alone.deadline = 0.05
    future = boltccl.as_future(alone.background.receive(bytearray(1), 0))
    with pytest.raises(boltccl.TimedOutError, match=r"deadline of 0\.05 s"):
        future.result(PATIENCE)
