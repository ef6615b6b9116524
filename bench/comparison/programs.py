"""Starts the timing programs, and reads their figures."""

from __future__ import annotations

import json
import math
import os
import select
import shlex
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

RUN_LIMIT_SECONDS = 600
TURN_LIMIT_SECONDS = 120
EXIT_LIMIT_SECONDS = 10


class RunError(Exception):
    """A program failed, so its figures cannot be trusted."""


class UnavailableError(Exception):
    """Something that is needed is not installed."""


@dataclass(frozen=True)
class Times:
    """Microseconds a call, or NaN where there is no such figure."""

    fresh: float
    steady: float
    p99: float = math.nan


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


def sweep(command: Sequence[str | Path], operation: str, sizes: Sequence[int]) -> list[Times]:
    """Run a program that prints a row for each size, as peer.hpp describes."""
    rows = [line.split() for line in run([*command, operation, *map(str, sizes)]).splitlines()]
    if [row[:1] for row in rows] != [[str(size)] for size in sizes]:
        raise RunError(f"{shlex.join(map(str, command))} did not print one row for each size")
    return [Times(float(row[1]), float(row[2])) for row in rows]


def bench_flags(operation: str, sizes: Sequence[int], *, in_place: bool) -> list[str]:
    """Return the arguments with which `boltccl` times one placement."""
    listed = ",".join(map(str, sizes))
    return ["bench", operation, "--sizes", listed, "--placement", "in" if in_place else "out"]


def read_report(file: Path) -> list[Times]:
    """Read what `boltccl bench --json` saved for one placement."""
    rows = json.loads(file.read_text(encoding="utf-8"))["results"]
    figures = [row["in_place"] or row["out_of_place"] for row in rows]
    return [Times(each["fresh_us"], each["steady_us"], each["p99_us"]) for each in figures]


class Resident:
    """A job whose ranks sleep between turns, as peer.hpp describes."""

    def __init__(self, command: Sequence[str], ranks: int) -> None:
        self.resources = ExitStack()
        folder = Path(self.resources.enter_context(tempfile.TemporaryDirectory()))
        self.requests = [self.open_pipe(folder / str(rank)) for rank in range(ranks)]
        self.answers = self.open_pipe(folder / "answers")
        self.resources.callback(os.close, self.answers)
        self.words = [*command, "--serve", str(folder)]
        self.log = folder / "log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                self.words, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    @staticmethod
    def open_pipe(path: Path) -> int:
        """Make a named pipe. Opened both ways, it does not wait for the other end."""
        os.mkfifo(path)
        return os.open(path, os.O_RDWR)

    def ask(self, request: str) -> list[float]:
        """Return the figures that answer a request, once every rank is asleep again."""
        for pipe in self.requests:
            os.write(pipe, f"{request}\n".encode())
        deadline = time.monotonic() + TURN_LIMIT_SECONDS
        text = b""
        while text.count(b"\n") < len(self.requests):
            if select.select([self.answers], [], [], 0.25)[0]:
                text += os.read(self.answers, 4096)
            elif self.process.poll() is not None:
                raise self.failure(f"ended with status {self.process.returncode} at '{request}'")
            elif time.monotonic() > deadline:
                raise self.failure(f"took over {TURN_LIMIT_SECONDS} s at '{request}'")
        return [float(word) for word in text.splitlines()[0].split()]

    def failure(self, what: str) -> RunError:
        """Return an error with the end of the job's output."""
        output = self.log.read_text(encoding="utf-8", errors="replace")[-2000:]
        return RunError(f"{shlex.join(self.words)} {what}:\n{output}")

    def dismiss(self) -> None:
        """Let the ranks leave."""
        while self.requests:
            os.close(self.requests.pop())

    def close(self) -> None:
        """End the job."""
        self.dismiss()
        for stop in (self.process.terminate, self.process.kill):
            try:
                self.process.wait(EXIT_LIMIT_SECONDS)
            except subprocess.TimeoutExpired:
                stop()
        self.process.wait()
        self.resources.close()
