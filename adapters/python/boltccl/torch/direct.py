"""A process group that gives Python callers the back end's own Work.

Before 2.16, PyTorch wraps that Work in one that passes on only `wait` and `get_future`, so
`is_completed` would never be true, and a receive from any source could not name it.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import torch
from torch._C import _distributed_c10d as c10d

from .backend import NAME, Backend

_COLLECTIVES = """
    allreduce allreduce_coalesced reduce broadcast barrier gather scatter alltoall all_to_all_single
    allgather allgather_coalesced all_gather_single all_gather_single_coalesced
    reduce_scatter reduce_scatter_single reduce_scatter_single_coalesced gather_single
"""


def _direct(name: str) -> Callable[..., Any]:
    def call(group: DirectGroup, *given: Any, **named: Any) -> Any:
        if "opts" in named and len(named) == 1:
            given = (*given, named.pop("opts"))
        if not named and given and type(given[-1]).__name__.endswith("Options"):
            return getattr(group.backend, name)(*given)
        # PyTorch fills in its shorter forms, such as barrier(), and comes back here.
        return getattr(c10d.ProcessGroup, name)(group, *given, **named)

    return call


class DirectGroup(c10d.ProcessGroup):
    def __init__(self, backend: Backend) -> None:
        super().__init__(backend.communicator.rank, backend.communicator.size)
        self.backend = backend
        self.send, self.recv = backend.send, backend.recv
        self.recv_anysource = backend.recv_anysource
        self._set_default_backend(self.BackendType.CUSTOM)
        self._register_backend(torch.device("cpu"), self.BackendType.CUSTOM, backend)

    @classmethod
    def join(cls, store: c10d.Store, rank: int, size: int, timeout: timedelta) -> DirectGroup:
        return cls(Backend.join(store, rank, size, timeout))

    def getBackendName(self) -> str:
        return NAME


for _name in _COLLECTIVES.split():
    setattr(DirectGroup, _name, _direct(_name))
