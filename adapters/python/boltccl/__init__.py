"""Collective communication over Thunderbolt RDMA, TCP and shared memory.

with boltccl.Communicator.from_environment() as world:
    world.all_reduce(values)                       # blocks
    request = world.background.all_reduce(values)  # runs until request.wait()
"""

from ._core import (
    ANY_SOURCE,
    ANY_TAG,
    VERSION,
    Calls,
    Communicator,
    LinkCounters,
    Request,
    Status,
    as_type,
    make_unique_id,
)
from ._types import Array, Op
from .errors import (
    AbortedError,
    Error,
    InternalError,
    InvalidArgumentError,
    InvalidSettingError,
    LinkFailedError,
    MismatchError,
    OperatingSystemError,
    PeerClosedError,
    PeerLostError,
    TimedOutError,
    TruncatedError,
)
from .futures import as_future

__version__ = VERSION

__all__ = [
    "ANY_SOURCE",
    "ANY_TAG",
    "AbortedError",
    "Array",
    "Calls",
    "Communicator",
    "Error",
    "InternalError",
    "InvalidArgumentError",
    "InvalidSettingError",
    "LinkCounters",
    "LinkFailedError",
    "MismatchError",
    "Op",
    "OperatingSystemError",
    "PeerClosedError",
    "PeerLostError",
    "Request",
    "Status",
    "TimedOutError",
    "TruncatedError",
    "as_future",
    "as_type",
    "make_unique_id",
]
