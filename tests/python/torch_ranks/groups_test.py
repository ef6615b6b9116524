"""Messages, sub-groups, futures and timeouts."""

from __future__ import annotations

import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import pytest
import torch
import torch.distributed as dist
from torch.testing import assert_close

from boltccl.torch.direct import DirectGroup

MOMENT = timedelta(seconds=0.2)


def test_any_source_and_tags(rank: int) -> None:
    got = torch.zeros(2, 3).T
    if rank == 0:
        for tag in (2, 1):
            assert dist.recv(got, tag=tag) == tag
            assert (got == tag).all()
        words = [None]
        dist.recv_object_list(words, src=2)
        assert words == ["hello"]
    else:
        dist.send(got + rank, dst=0, tag=rank)
    if rank == 2:
        dist.send_object_list(["hello"], dst=0)


def test_a_ring_of_large_messages(rank: int) -> None:
    got = torch.zeros(1 << 20)
    sending = dist.P2POp(dist.isend, got + rank, (rank + 1) % 3)
    for work in dist.batch_isend_irecv([sending, dist.P2POp(dist.irecv, got, (rank - 1) % 3)]):
        work.wait()
    assert (got == (rank - 1) % 3).all()


@pytest.mark.parametrize("backend", [None, "cpu:boltccl"])
def test_sub_groups(rank: int, backend: str | None) -> None:
    group = dist.new_group([0, 2], backend=backend)
    if rank == 1:
        return
    value = torch.tensor([rank + 1])
    dist.all_reduce(value, group=group)
    assert value == 4
    if rank == 2:
        dist.send(value, dst=0, group=group)
    else:
        assert dist.recv(value, group=group) == 2
    dist.destroy_process_group(group)


def test_a_callback_may_wait_for_another_collective(rank: int) -> None:
    def again(done: Any) -> Any:
        return dist.all_reduce(done.value()[0], async_op=True).get_future().wait()[0]

    first = dist.all_reduce(torch.ones(1 << 18), async_op=True).get_future()
    assert_close(first.then(again).wait(), torch.full((1 << 18,), 9.0))


def test_a_timed_wait_leaves_the_call_running(rank: int) -> None:
    got = torch.zeros(1)
    work = dist.irecv(got, src=(rank + 1) % 3)
    with pytest.raises(TimeoutError):
        work.wait(timedelta(milliseconds=10))
    dist.monitored_barrier()
    dist.send(torch.ones(1), dst=(rank - 1) % 3)
    assert work.wait() and got == 1


@pytest.mark.parametrize("stride", [1, 2])
def test_destroying_a_group_finishes_its_collectives(rank: int, stride: int) -> None:
    group, values = dist.new_group(), torch.ones(8)[::stride]
    if rank == 0:
        time.sleep(0.1)  # the others are destroying by now
    dist.all_reduce(values, group=group, async_op=True)
    dist.destroy_process_group(group)
    assert (values == 3).all()


def test_the_timeout_spares_a_receive_that_nobody_waits_for(rank: int) -> None:
    group, got = dist.new_group(), torch.zeros(2, 3).T
    group.set_timeout(MOMENT)
    work = dist.irecv(got, (rank + 1) % 3, group)
    time.sleep(3 * MOMENT.total_seconds())
    group.set_timeout(timedelta(seconds=60))
    dist.send(torch.ones(6), (rank - 1) % 3, group)
    assert work.wait() and (got == 1).all()
    dist.destroy_process_group(group)


def reduce_one(group: dist.ProcessGroup, async_op: bool = True) -> Any:
    return dist.all_reduce(torch.ones(1), group=group, async_op=async_op)


@pytest.mark.parametrize(
    "stall",
    [
        lambda group: reduce_one(group, async_op=False),
        lambda group: reduce_one(group).wait(),
        lambda group: reduce_one(group).get_future().wait(),
        lambda group: dist.barrier(group, timeout=MOMENT),
        lambda group: dist.monitored_barrier(group, MOMENT),
    ],
)
def test_the_timeout_names_who_is_awaited(rank: int, stall: Callable[[Any], object]) -> None:
    group = dist.new_group()
    group.set_timeout(MOMENT)
    if rank == 0:
        with pytest.raises(RuntimeError, match=r"(?s)0\.2 s.*waiting for rank"):
            stall(group)
    dist.barrier()
    dist.destroy_process_group(group)


def test_the_timeout_of_new_group_holds(rank: int) -> None:
    backend = dist.new_group(timeout=timedelta(seconds=45))._get_backend(torch.device("cpu"))
    assert backend.communicator.deadline == 45


def test_the_group_for_older_versions(rank: int) -> None:
    dist.Backend.register_backend("direct", DirectGroup.join, devices="cpu")
    group = dist.new_group(backend="direct")
    value = torch.ones(1)
    work = dist.all_reduce(value, group=group, async_op=True)
    assert type(work).__module__ == "boltccl.torch.work"
    work.wait()
    group.allreduce(value).wait()
    group.barrier().wait()
    assert value == 9
    sending = dist.isend(value, (rank + 1) % 3, group)
    assert dist.recv(torch.ones(1), group=group) == (rank - 1) % 3
    sending.wait()
    dist.destroy_process_group(group)
