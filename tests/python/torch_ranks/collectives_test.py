"""Every collective of torch.distributed, against what it is defined to give."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pytest
import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed import ReduceOp
from torch.testing import assert_close

import boltccl

RANKS = range(3)


def block(rank: int, rows: int = 3) -> Tensor:
    return torch.arange(1.0, 2 * rows + 1).view(rows, 2) * 3 + 10 * rank


TOTAL = block(0) + block(1) + block(2)


class Style:
    """A way to make calls: on contiguous tensors or not, and how it waits."""

    def __init__(self, name: str) -> None:
        self.layout, self.waiting = name.split()

    def tensor(self, values: Tensor) -> Tensor:
        if self.layout == "contiguous":
            return values.clone()
        return values.new_zeros(*values.shape, 2)[..., 1].copy_(values)

    def room(self, rows: int = 3) -> Tensor:
        return self.tensor(torch.zeros(rows, 2))

    def call(self, function: Callable[..., Any], *given: Any, **named: Any) -> None:
        work = function(*given, **named, async_op=self.waiting != "block")
        assert (work is None) == (self.waiting == "block")
        if self.waiting == "barrier":
            dist.barrier()
        elif self.waiting == "future" and isinstance(work, dist.Work):
            work.get_future().wait()
        elif self.waiting == "poll" and isinstance(work, dist.Work):
            while not work.is_completed():
                pass
        elif work is not None:
            work.wait()


@pytest.fixture(
    params=[
        f"{layout} {waiting}"
        for layout in ("contiguous", "strided")
        for waiting in ("block", "wait", "future", "poll", "barrier")
    ]
)
def style(request: pytest.FixtureRequest) -> Style:
    return Style(request.param)


def test_reductions(style: Style, rank: int) -> None:
    mine = style.tensor(block(rank))
    style.call(dist.all_reduce, mine)
    assert_close(mine, TOTAL)
    mine = style.tensor(block(rank))
    style.call(dist.reduce, mine, dst=1, op=ReduceOp.MAX)
    assert_close(mine, block(2 if rank == 1 else rank))
    row = style.room(1)
    style.call(dist.reduce_scatter_single, row, style.tensor(block(rank)), op=ReduceOp.AVG)
    assert_close(row, TOTAL[rank : rank + 1] / 3)
    for rows in ([2, 2, 2], [1, 0, 2]):
        part = style.room(rows[rank])
        style.call(dist.reduce_scatter, part, [style.tensor(block(rank, each)) for each in rows])
        assert_close(part, TOTAL[: rows[rank]])


def test_gathers_and_scatters(style: Style, rank: int) -> None:
    mine = style.tensor(block(rank))
    every = [block(each) for each in RANKS]
    whole = style.room(9)
    style.call(dist.all_gather_single, whole, mine)
    assert_close(whole, torch.cat(every))
    for rows in ([3, 3, 3], [2, 0, 1]):
        parts = [style.room(each) for each in rows]
        style.call(dist.all_gather, parts, mine[: rows[rank]])
        assert_close(parts, [block(each, rows[each]) for each in RANKS])

    whole, parts, part = style.room(9), [style.room() for _ in RANKS], style.room()
    style.call(dist.gather, mine, parts if rank == 2 else None, dst=2)
    style.call(dist.gather_single, mine, whole, dst=2)
    assert_close(whole, torch.cat(every) * (rank == 2))
    style.call(dist.scatter, part, parts[::-1] if rank == 2 else None, src=2)
    assert_close(part, block(2 - rank))
    style.call(dist.broadcast, mine, src=1)
    assert_close(mine, block(1))


def test_all_to_all(style: Style, rank: int) -> None:
    got = style.room()
    style.call(dist.all_to_all_single, got, style.tensor(block(rank)))
    assert_close(got, torch.stack([block(each)[rank] for each in RANKS]))
    splits = [1, 0, 2]
    expected = [block(each).split(splits)[rank] for each in RANKS]
    got = style.room(3 * splits[rank])
    style.call(dist.all_to_all_single, got, style.tensor(block(rank)), [splits[rank]] * 3, splits)
    assert_close(got, torch.cat(expected))
    parts = [style.room(splits[rank]) for _ in RANKS]
    style.call(dist.all_to_all, parts, list(style.tensor(block(rank)).split(splits)))
    assert_close(parts, expected)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_coalesced(style: Style, rank: int) -> None:
    pair = [style.tensor(block(rank)), style.tensor(block(rank, 1))]
    outputs = [[style.room(), style.room(1)] for _ in RANKS]
    style.call(dist.all_gather_coalesced, outputs, pair)
    assert_close(outputs, [[block(each), block(each, 1)] for each in RANKS])
    style.call(dist.all_reduce_coalesced, pair)
    assert_close(pair, [TOTAL, TOTAL[:1]])

    rows, wholes = [style.room(1), style.room(1)], [style.room(), style.room()]
    with dist._coalescing_manager(async_ops=True) as manager:
        for sign, row in zip((1, -1), rows):
            dist.reduce_scatter_single(row, style.tensor(sign * block(rank)))
    manager.wait()
    with dist._coalescing_manager():
        for whole, row in zip(wholes, rows):
            dist.all_gather_single(whole, row)
    assert_close(wholes, [TOTAL, -TOTAL])


@pytest.mark.parametrize("name", ["SUM", "PRODUCT", "MIN", "MAX", "BAND", "BOR", "BXOR"])
def test_ops_agree_with_gloo(name: str, rank: int, gloo: dist.ProcessGroup) -> None:
    dtypes = [torch.int8, torch.uint8, torch.int32, torch.int64]
    if not name.startswith("B"):
        dtypes += [torch.bool, torch.float16, torch.bfloat16, torch.float32, torch.float64]
    for dtype in dtypes:
        ours = ((torch.arange(7) + 2 * rank) % 5).to(dtype)
        theirs = ours.clone()
        dist.all_reduce(ours, getattr(ReduceOp, name))
        dist.all_reduce(theirs, getattr(ReduceOp, name), gloo)
        assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("dtype", [torch.complex64, torch.complex128])
def test_complex(dtype: torch.dtype, rank: int) -> None:
    mine = (block(rank) * (1 + 2j)).to(dtype)
    part = torch.zeros(rank, 2, dtype=dtype)
    dist.reduce_scatter(part, [mine[:each].conj() for each in RANKS])
    assert_close(part, (TOTAL[:rank] * (1 - 2j)).to(dtype))
    dist.all_reduce(mine)
    assert_close(mine, (TOTAL * (1 + 2j)).to(dtype))


def test_parameters_scalars_and_inference_tensors(rank: int) -> None:
    parameter = torch.nn.Parameter(block(rank).T)
    dist.all_reduce(parameter)
    assert_close(parameter.detach(), TOTAL.T)
    scalars = [torch.tensor(0) for _ in RANKS]
    dist.all_gather(scalars, torch.tensor(rank))
    assert scalars == [0, 1, 2]
    with torch.inference_mode():
        mine = block(rank).T
        (result,) = dist.all_reduce(mine, async_op=True).get_future().wait()
    assert_close(result, TOTAL.T)


def test_objects(rank: int) -> None:
    gathered: list[Any] = [None] * 3
    dist.all_gather_object(gathered, "x" * rank)
    assert gathered == ["", "x", "xx"]
    dist.gather_object({rank}, gathered if rank == 1 else None, dst=1)
    dist.broadcast_object_list(gathered, src=1)
    assert gathered == [{0}, {1}, {2}]
    mine: list[Any] = [None]
    dist.scatter_object_list(mine, gathered[::-1], src=2)
    assert mine == [{2 - rank}]


def test_refusals_leave_the_group_usable() -> None:
    three = torch.ones(3)
    wrong: dict[str, Callable[[], object]] = {
        "no ReduceOp.PREMUL_SUM": lambda: dist.all_reduce(three, ReduceOp.PREMUL_SUM(2.0)),
        "dense tensors on the CPU": lambda: dist.all_reduce(three.to_sparse()),
        "mix torch.float32 and torch.int32": lambda: dist.all_gather_single(three.int(), three[:1]),
        "4 rows do not split": lambda: dist.all_to_all_single(torch.ones(4), torch.ones(4)),
    }
    for words, call in wrong.items():
        with pytest.raises(boltccl.InvalidArgumentError, match=words):
            call()
    dist.barrier()
