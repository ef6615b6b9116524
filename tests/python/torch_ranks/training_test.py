"""PyTorch's parallel training gives Gloo's results, to rounding."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

Wrap = Callable[[nn.Module, dist.ProcessGroup], nn.Module]


def data_parallel(model: nn.Module, group: dist.ProcessGroup) -> nn.Module:
    return DistributedDataParallel(
        model, process_group=group, bucket_cap_mb=0.001, find_unused_parameters=True
    )


def sharded(model: nn.Module, group: dist.ProcessGroup) -> nn.Module:
    mesh = DeviceMesh.from_group(group, "cpu")
    for part in (model[0], model[2], model):
        fully_shard(part, mesh=mesh)
    return model


def tensor_parallel(model: nn.Module, group: dist.ProcessGroup) -> nn.Module:
    plan = {"0": ColwiseParallel(), "2": RowwiseParallel()}
    return parallelize_module(model, DeviceMesh.from_group(group, "cpu"), plan)


def make_model() -> nn.Module:
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(16, 48), nn.GELU(), nn.Linear(48, 7))


def train(wrap: Wrap, group: dist.ProcessGroup, workers: int = 0) -> list[torch.Tensor]:
    model = wrap(make_model(), group)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    torch.manual_seed(0 if wrap is tensor_parallel else dist.get_rank())
    context = "fork" if workers else None
    loader = DataLoader(
        torch.randn(40, 16), 8, num_workers=workers, multiprocessing_context=context
    )
    for batch in loader:
        optimizer.zero_grad()
        (model(batch) - 1).square().mean().backward()
        optimizer.step()
    return [
        each.full_tensor() if isinstance(each, DTensor) else each for each in model.parameters()
    ]


@pytest.mark.parametrize("wrap", [data_parallel, sharded, tensor_parallel])
def test_training_agrees_with_gloo(wrap: Wrap, gloo: dist.ProcessGroup) -> None:
    ours = train(wrap, dist.group.WORLD, workers=1)
    torch.testing.assert_close(ours, train(wrap, gloo))
    assert not any(torch.allclose(*pair) for pair in zip(ours, make_model().parameters()))


def test_a_rank_that_skips_a_step_fails_the_others(rank: int) -> None:
    group = dist.new_group()
    model = DistributedDataParallel(make_model(), process_group=group)
    dist.barrier()
    group.set_timeout(timedelta(seconds=0.2))
    if rank == 0:
        with pytest.raises(RuntimeError, match="passed its deadline"):
            model(torch.ones(16)).sum().backward()
    dist.barrier()
