"""What a call of the back end returns."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from datetime import timedelta

import torch
import torch.distributed

from .. import Error, Request, Status, TimedOutError, as_future
from .staging import Staging

_this_thread = threading.local()


def _finish(requests: Sequence[Request], staging: Staging) -> list[torch.Tensor]:
    for request in requests:
        request.wait()
    staging.copy_back()
    return staging.outputs


def _future_of(
    requests: Sequence[Request], staging: Staging
) -> torch.futures.Future[list[torch.Tensor]]:
    ended: torch.futures.Future[BaseException | None] = torch.futures.Future()

    # Only a callback that raises fails a future in a way that C++, and so DDP, can see.
    def conclude(done: torch.futures.Future[BaseException | None]) -> list[torch.Tensor]:
        if (error := done.value()) is not None:
            raise error
        return _finish(requests, staging)

    def resolve(last: Future[Status]) -> None:
        _this_thread.is_resolving = True
        try:
            ended.set_result(last.exception())
        finally:
            _this_thread.is_resolving = False

    future = ended.then(conclude)
    # A callback may wait for this future, on the one thread that could resolve it later.
    if not requests or getattr(_this_thread, "is_resolving", False):
        ended.set_result(None)
    else:
        as_future(requests[-1]).add_done_callback(resolve)
    return future


class Work(torch.distributed.Work):
    """Requests that end in order, and then the copies that `staging` still owes."""

    def __init__(self, requests: Sequence[Request], staging: Staging) -> None:
        super().__init__()
        self._requests = requests
        self._staging = staging
        self._future: torch.futures.Future[list[torch.Tensor]] | None = None

    def wait(self, timeout: timedelta | None = None) -> bool:
        """Raise TimedOutError after `timeout`, and leave the call running."""
        if timeout and self._requests and not self._requests[-1].wait_for(timeout.total_seconds()):
            raise TimedOutError(f"the call is still running after {timeout.total_seconds():g} s")
        _finish(self._requests, self._staging)
        return True

    def is_completed(self) -> bool:
        with suppress(Error):
            return all(request.test() for request in self._requests) and self.wait()
        return True

    def synchronize(self) -> None:
        self.wait()

    def result(self) -> list[torch.Tensor]:
        return _finish(self._requests, self._staging)

    def source_rank(self) -> int:
        return self._requests[-1].wait().source

    _source_rank = source_rank

    def get_future(self) -> torch.futures.Future[list[torch.Tensor]]:
        if self._future is None:
            self._future = _future_of(self._requests, self._staging)
        return self._future
