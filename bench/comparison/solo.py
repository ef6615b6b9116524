"""What is measured of boltccl alone: memory, start-up, and the simulated wire."""

from __future__ import annotations

import re
import statistics
import time
from collections.abc import Iterator, Sequence

from .cases import GROWTH_SIZES, M, size_name
from .contenders import Field
from .mpis import SOURCE, with_variables
from .programs import RunError, run
from .targets import Verdict

TRANSPORTS = ("shm", "tcp")
STARTUP_RUNS = 21


def footprint(field: Field, transport: str, ranks: int) -> list[str]:
    """Return the command that starts footprint.cpp."""
    return [*field.launcher(transport, ranks), field.program("bench_footprint")]


def memory_at(field: Field, transport: str, ranks: int, sizes: Sequence[int]) -> Verdict:
    """Find the library's memory in the hungriest rank, with smaller and with larger messages."""
    used = [int(run([*footprint(field, transport, ranks), str(size)])) / M for size in sizes]
    measured = ", ".join(f"{mib:.1f} MiB at {size_name(size)}" for mib, size in zip(used, sizes))
    path = f"library memory, {transport}, {ranks} ranks"
    return Verdict(path, "flat: +10% and 1 MiB", measured, used[1] <= 1.1 * used[0] + 1)


def memory(field: Field) -> Iterator[Verdict]:
    """Measure the largest messages on two ranks, and smaller ones on five."""
    yield memory_at(field, "shm", 2, GROWTH_SIZES)
    for transport in TRANSPORTS:
        yield memory_at(field, transport, 5, (16 * M, 128 * M))


def startup(field: Field) -> Iterator[Verdict]:
    """Time whole jobs that only join and leave."""
    for transport in TRANSPORTS:
        times = []
        for _ in range(STARTUP_RUNS):
            start = time.perf_counter()
            run(footprint(field, transport, 4))
            times.append((time.perf_counter() - start) * 1e3)
        measured = f"median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms"
        yield Verdict(f"start, join and finish, {transport}, 4 ranks", "", measured, None)


def wire(field: Field) -> Iterator[Verdict]:
    """Run bench/wire, and count the times that it marks as too long."""
    table = run([*with_variables({"BUILD": field.build}), SOURCE / "bench" / "wire"])
    print(f"\n{table}", end="", flush=True)
    marks = re.findall(r"[\d.]+/[\d.]+(!?)", table)
    if not marks:
        raise RunError("bench/wire printed no times")
    measured = f"{marks.count('!')} of {len(marks)} miss"
    yield Verdict("thunderbolt (simulated)", "reference +10% +1 us", measured, not any(marks))
