"""Requests as futures. One thread resolves them all, so no callback holds up the library."""

from __future__ import annotations

import atexit
import os
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field

from ._core import Announcements, Request, Status
from .errors import Error

_WATCH_SECONDS = 0.1
_EXIT_SECONDS = 2.0
_STOP = 0  # no object has this id


@dataclass
class _Watched:
    request: Request
    deadline: float | None
    future: Future[Status] = field(default_factory=Future)
    since: float = field(default_factory=time.monotonic)

    def enforce_deadline(self) -> None:
        if self.deadline is None or time.monotonic() - self.since < self.deadline:
            return
        communicator = self.request.communicator
        message = f"a call on rank {communicator.rank} passed its deadline of {self.deadline:g} s"
        with suppress(Error):  # it may have been closed
            message += "\n" + communicator.report()
        self.request._time_out(message)

    def resolve(self) -> None:
        try:
            status = self.request.wait()
        except Error as error:
            self.future.set_exception(error)
        else:
            self.future.set_result(status)


class _Resolver:
    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)
        atexit.register(self._stop)

    def _reset(self) -> None:
        self._lock = threading.RLock()  # a signal handler may come back here
        self._announcements = Announcements()
        self._watched: dict[int, _Watched] = {}
        self._thread: threading.Thread | None = None

    def watch(self, request: Request) -> Future[Status]:
        with self._lock:
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="boltccl", daemon=True)
                self._thread.start()
            if id(request) not in self._watched:
                watched = _Watched(request, request.communicator.deadline)
                watched.future.set_running_or_notify_cancel()
                request._announce(self._announcements, id(request))
                self._watched[id(request)] = watched
            return self._watched[id(request)].future

    def _run(self) -> None:
        next_round = 0.0
        while True:
            tickets = self._announcements.take(_WATCH_SECONDS)
            self._resolve(tickets)
            if _STOP in tickets:
                return
            if time.monotonic() >= next_round:
                self._enforce_deadlines()
                next_round = time.monotonic() + _WATCH_SECONDS

    def _resolve(self, tickets: list[int]) -> None:
        for ticket in tickets:
            with self._lock:
                watched = self._watched.pop(ticket, None)
            if watched is not None:
                watched.resolve()

    def _enforce_deadlines(self) -> None:
        for watched in self._watched.copy().values():
            watched.enforce_deadline()

    def _stop(self) -> None:
        """Let callbacks finish: one that is in C++ as the interpreter exits may crash it."""
        if self._thread is not None:
            self._announcements.post(_STOP)
            self._thread.join(_EXIT_SECONDS)
            self._thread = None


_resolver = _Resolver()


def as_future(request: Request) -> Future[Status]:
    """Return a future for the request, which `asyncio.wrap_future` makes awaitable.

    The communicator's deadline counts from now. Callbacks run one at a time on a thread of this
    module: they may make calls and wait for requests, but must not wait for another such future.
    """
    return _resolver.watch(request)
