from collections.abc import Iterator
from datetime import timedelta

import pytest
import torch.distributed as dist

import boltccl.torch  # noqa: F401


@pytest.fixture(scope="session", autouse=True)
def world() -> Iterator[None]:
    dist.init_process_group("boltccl", timeout=timedelta(seconds=60))
    yield
    dist.destroy_process_group()


@pytest.fixture(scope="session")
def gloo(world: None) -> dist.ProcessGroup:
    return dist.new_group(backend="gloo")


@pytest.fixture
def rank() -> int:
    return int(dist.get_rank())
