"""An all-gather through a torch.distributed store, for start-up.

A store may outlive a job that failed halfway, so no key can be trusted to be fresh. So rank 0
posts a new random name under which the others answer, each with a new name for its own result.
"""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable, Iterator

from torch.distributed import Store

from ..errors import TimedOutError

_NAME_LENGTH = 32


def _new_name() -> str:
    return secrets.token_hex(_NAME_LENGTH // 2)


def _polls(seconds: float, absent: Callable[[], str]) -> Iterator[None]:
    """Pace a loop. The store's own waits do not answer Ctrl-C, nor say who is missing."""
    start = time.monotonic()
    while (waited := time.monotonic() - start) < seconds:
        yield
        time.sleep(min(0.0005 + waited / 8, 0.1))
    raise TimedOutError(f"{absent()} did not join the process group within {seconds:g} s")


def _lead(store: Store, size: int, seconds: float, mine: bytes) -> bytes:
    call = _new_name()
    store.set("call", call)
    keys = {rank: f"{call}/{rank}" for rank in range(1, size)}

    def absent() -> str:
        return ", ".join(f"rank {rank}" for rank, key in keys.items() if not store.check([key]))

    for _ in _polls(seconds, absent):
        if store.check(list(keys.values())):
            break
    answers = [store.get(key) for key in keys.values()]
    everything = mine + b"".join(answer[_NAME_LENGTH:] for answer in answers)
    for answer in answers:
        store.set(answer[:_NAME_LENGTH].decode(), everything)
    return everything


def _follow(store: Store, rank: int, seconds: float, mine: bytes) -> bytes:
    result = _new_name()
    answered = None
    for _ in _polls(seconds, lambda: "rank 0, or a rank that it is waiting for,"):
        # In this order: a call that is seen after the result belongs to the next round.
        call = store.get("call").decode() if store.check(["call"]) else None
        if store.check([result]):
            break
        if call != answered:
            store.set(f"{call}/{rank}", result.encode() + mine)
            answered = call
    return bytes(store.get(result))


def all_gather(store: Store, rank: int, size: int, seconds: float, mine: bytes) -> list[bytes]:
    """Return every rank's `mine`, all of one length, in rank order."""
    if size == 1:
        return [mine]
    joined = _lead(store, size, seconds, mine) if rank == 0 else _follow(store, rank, seconds, mine)
    return [joined[start : start + len(mine)] for start in range(0, len(joined), len(mine))]
