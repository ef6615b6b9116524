from collections.abc import Iterator

import pytest

import boltccl


@pytest.fixture
def alone() -> Iterator[boltccl.Communicator]:
    """A communicator of one rank, which can send to itself."""
    with boltccl.Communicator.from_unique_id(boltccl.make_unique_id(), 0, 1) as world:
        yield world
