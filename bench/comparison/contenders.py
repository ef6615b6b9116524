"""The libraries that can be timed. To add one, write a function and list it in PEERS."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

RUN_LIMIT_SECONDS = 600


class RunError(Exception):
    """A program failed, so its figures cannot be trusted."""


class UnavailableError(Exception):
    """A peer is not installed."""


@dataclass(frozen=True)
class Times:
    """Microseconds a call."""

    fresh: float
    steady: float


@dataclass(frozen=True)
class Task:
    """One sweep, which every contender runs in its turn."""

    programs: Path
    ranks: int
    transport: str
    operation: str
    sizes: Sequence[int]

    def arguments(self) -> list[str]:
        """Return the arguments of a program built on peer.hpp."""
        return [self.operation, *map(str, self.sizes)]


@dataclass(frozen=True)
class Contender:
    """A name, and how to get its times for each size of a task."""

    name: str
    measure: Callable[[], list[Times]]


def run(command: Sequence[str | Path]) -> str:
    """Run a command, and return its standard output."""
    words = [str(word) for word in command]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        words, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True
    ) as process:
        try:
            output, errors = process.communicate(timeout=RUN_LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            process.terminate()  # unlike a kill, this lets mpirun end its ranks
            raise RunError(f"{shlex.join(words)} took over {RUN_LIMIT_SECONDS} s") from None
    if process.returncode != 0:
        raise RunError(f"{shlex.join(words)} ended with status {process.returncode}:\n{errors}")
    return output


def launcher(programs: Path, ranks: int, transport: str) -> list[str | Path]:
    """Return the words that start local ranks of whatever follows."""
    return [programs / "boltccl", "run", "-n", str(ranks), "--transport", transport, "--"]


def boltccl(task: Task, datatype: str = "float32", name: str = "boltccl") -> Contender:
    """Time `boltccl bench`. MPI's broadcast has one buffer, so ours is timed in place."""
    in_place = task.operation == "broadcast"
    command = [
        *launcher(task.programs, task.ranks, task.transport),
        *(task.programs / "boltccl", "bench", task.operation, "-d", datatype),
        *("--sizes", ",".join(map(str, task.sizes)), "--placement", "in" if in_place else "out"),
    ]

    def measure() -> list[Times]:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "results.json"
            run([*command, "--json", file])
            rows = json.loads(file.read_text(encoding="utf-8"))["results"]
        figures = [row["in_place" if in_place else "out_of_place"] for row in rows]
        return [Times(each["fresh_us"], each["steady_us"]) for each in figures]

    return Contender(name, measure)


def peer_program(name: str, command: Sequence[str | Path], task: Task) -> Contender:
    """Time a program built on peer.hpp."""

    def measure() -> list[Times]:
        rows = [line.split() for line in run([*command, *task.arguments()]).splitlines()]
        if [row[:1] for row in rows] != [[str(size)] for size in task.sizes]:
            raise RunError(f"{name} did not print one row for each size")
        return [Times(float(fresh), float(steady)) for _, fresh, steady in rows]

    return Contender(name, measure)


def open_mpi(task: Task) -> Contender | None:
    """Open MPI with its own point-to-point layer, ob1."""
    mpirun = shutil.which("mpirun")
    program = task.programs / "bench_mpi_peer"
    found = mpirun and re.search(r"\(Open(?: MPI|RTE)\) (\d+)\S*", run([mpirun, "--version"]))
    if not mpirun or not found or not program.exists():
        raise UnavailableError("Open MPI is left out: install it, and build again")
    shared_memory = "vader" if int(found[1]) < 5 else "sm"
    settings = {"pml": "ob1", "btl": f"self,{shared_memory if task.transport == 'shm' else 'tcp'}"}
    if task.transport == "tcp":
        settings["btl_tcp_if_include"] = "lo0" if sys.platform == "darwin" else "lo"
    command = [mpirun, "-n", str(task.ranks), "--oversubscribe"]
    if os.geteuid() == 0:
        command.append("--allow-run-as-root")
    for key, value in settings.items():
        command += ["--mca", key, value]
    return peer_program(f"Open MPI {found[0].split()[-1]}", [*command, program], task)


def bare_socket(task: Task) -> Contender | None:
    """Two ranks on one socket, plus the fold."""
    if task.transport != "tcp" or task.ranks != 2:
        return None
    command = [*launcher(task.programs, 2, "tcp"), task.programs / "bench_socket_peer"]
    return peer_program("bare socket", command, task)


# Each gives None for a task that it cannot run.
PEERS: dict[str, Callable[[Task], Contender | None]] = {"openmpi": open_mpi, "socket": bare_socket}
