"""Ways to run ranks: as threads, which needs the GIL released, and as processes."""

from __future__ import annotations

import os
import subprocess
import sys
import textwrap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import boltccl

PATIENCE = 60  # seconds, after which a test that hangs fails
EXAMPLES = Path(__file__).parents[2] / "examples" / "python"

Body = Callable[[boltccl.Communicator], None]


def on_ranks(size: int, transport: str = "shm") -> Callable[[Body], None]:
    """Run the decorated function at once, on each of `size` threads."""
    unique_id = boltccl.make_unique_id()

    def run(body: Body) -> None:
        def run_rank(rank: int) -> None:
            with boltccl.Communicator.from_unique_id(
                unique_id, rank, size, transport=transport, startup_timeout=PATIENCE
            ) as world:
                world.deadline = PATIENCE
                body(world)

        with ThreadPoolExecutor(size) as pool:
            outcomes = [pool.submit(run_rank, rank) for rank in range(size)]
        errors = [error for each in outcomes if (error := each.exception())]
        # A rank that fails an assertion leaves the others with errors of the library.
        for error in sorted(errors, key=lambda each: isinstance(each, boltccl.Error)):
            raise error

    return run


def run_python(*arguments: str | Path, seconds: float = PATIENCE, **variables: str) -> str:
    """Run Python to a successful end, and return all that it printed."""
    command = [sys.executable, *map(str, arguments)]
    environment = {**os.environ, **variables}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            printed, _ = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            process.terminate()  # unlike a kill, this lets a launcher end its ranks
            raise
    assert process.returncode == 0, printed
    return printed


def run_job(size: int, script: str) -> list[str]:
    """Run a script as `size` processes in which `world` is open, and return their sorted lines."""
    prelude = (
        "import boltccl, os, signal, sys, threading, time\n"
        "world = boltccl.Communicator.from_environment()\n"
    )
    rank = [sys.executable, "-W", "ignore", "-c", prelude + textwrap.dedent(script)]
    return sorted(run_python("-m", "boltccl", "run", "-n", str(size), "--", *rank).splitlines())
