"""The flags of bench/compare, and its four parts."""

from __future__ import annotations

import argparse
import re
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from .contenders import PEERS, Contender, RunError, Task, UnavailableError, boltccl, launcher, run
from .tables import UNITS, print_table, race, size_name

MEMORY_RANKS = 5
MEMORY_SIZES = (16 << 20, 128 << 20)
STARTUP_RANKS = 4
STARTUP_RUNS = 21


def contest(task: Task, contenders: Sequence[Contender], rounds: int, *, peers: bool) -> list[str]:
    """Race the contenders, print their table, and return its summary."""
    title = f"{task.operation}, {task.transport}, {task.ranks} ranks"
    names = [each.name for each in contenders]
    return print_table(title, task.sizes, names, race(contenders, rounds), high_is_good=peers)


def compare_peers(flags: argparse.Namespace, transport: str) -> list[str]:
    """Time boltccl and each peer in float32."""
    summary = []
    for operation in flags.operations:
        task = Task(flags.programs, flags.ranks, transport, operation, flags.sizes)
        contenders = [boltccl(task)]
        for name in flags.peers:
            try:
                if peer := PEERS[name](task):
                    contenders.append(peer)
            except UnavailableError as reason:
                summary.append(str(reason))
        summary += contest(task, contenders, flags.rounds, peers=True)
    return summary


def compare_types(flags: argparse.Namespace, transport: str) -> list[str]:
    """Time the 16-bit floats against float32, for the same bytes."""
    task = Task(flags.programs, flags.ranks, transport, "all_reduce", flags.sizes)
    contenders = [boltccl(task, name, name) for name in ("float32", "bfloat16", "float16")]
    return contest(task, contenders, flags.rounds, peers=False)


def footprint(flags: argparse.Namespace, ranks: int, transport: str) -> list[str | Path]:
    """Return the command that starts footprint.cpp."""
    return [*launcher(flags.programs, ranks, transport), flags.programs / "bench_footprint"]


def measure_memory(flags: argparse.Namespace, transport: str) -> list[str]:
    """Find the library's memory in the hungriest rank."""
    command = footprint(flags, MEMORY_RANKS, transport)
    figures = (
        f"{int(run([*command, str(size)])) / UNITS['M']:.1f} MiB with {size_name(size)} messages"
        for size in MEMORY_SIZES
    )
    return [f"library memory a rank, {transport}, {MEMORY_RANKS} ranks: {', '.join(figures)}"]


def measure_startup(flags: argparse.Namespace, transport: str) -> list[str]:
    """Time whole jobs that only join and leave."""
    times = []
    for _ in range(STARTUP_RUNS):
        start = time.perf_counter()
        run(footprint(flags, STARTUP_RANKS, transport))
        times.append((time.perf_counter() - start) * 1e3)
    figures = f"median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms"
    return [f"start, join and finish, {transport}, {STARTUP_RANKS} ranks: {figures}"]


PARTS = {
    "peers": compare_peers,
    "types": compare_types,
    "memory": measure_memory,
    "startup": measure_startup,
}


def positive(text: str) -> int:
    """Parse a whole number above zero."""
    if not re.fullmatch(r"[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above zero")
    return int(text)


def size_list(text: str) -> list[int]:
    """Parse sizes such as 8,14K,1M."""
    sizes = []
    for word in text.split(","):
        found = re.fullmatch(r"([1-9]\d*)([KMG]?)", word.upper())
        if not found:
            raise argparse.ArgumentTypeError(f"'{word}' is not a size such as 8, 14K or 1M")
        sizes.append(int(found[1]) * UNITS.get(found[2], 1))
    return sizes


def subset_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    """Return a parser for a list of some of the choices."""

    def parse(text: str) -> list[str]:
        for word in text.split(","):
            if word not in choices:
                raise argparse.ArgumentTypeError(f"'{word}' is not one of {', '.join(choices)}")
        return list(dict.fromkeys(text.split(",")))

    return parse


def parse_flags() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(
        description="Time boltccl beside its peers, in turns in one run. Lists take commas.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    for flag, choices, meaning in (
        ("--parts", list(PARTS), "what to measure"),
        ("--transports", ["shm", "tcp"], "over what"),
        ("--operations", ["all_reduce", "all_gather", "broadcast"], "timed beside the peers"),
        ("--peers", list(PEERS), "against whom"),
    ):
        parser.add_argument(flag, type=subset_of(choices), default=",".join(choices), help=meaning)
    sizes = "8,1K,8K,14K,64K,256K,1M,4M,16M,64M"
    parser.add_argument("--sizes", type=size_list, default=sizes, help="of the larger buffer")
    parser.add_argument("--ranks", type=positive, default=2, help="for peers and types")
    parser.add_argument("--rounds", type=positive, default=3, help="the median is reported")
    build = Path(__file__).resolve().parents[2] / "build"
    parser.add_argument("--build", type=Path, default=build, help="the build folder")
    flags = parser.parse_args()
    flags.programs = flags.build.resolve() / "bin"
    for name in ("boltccl", "bench_footprint", "bench_socket_peer"):
        if not (flags.programs / name).exists():
            parser.error(f"{flags.programs / name} is missing; run make, or give --build")
    return flags


def main() -> int:
    """Run the chosen parts, and return the exit status."""
    flags = parse_flags()
    summary = []
    try:
        for part in flags.parts:
            for transport in flags.transports:
                summary += PARTS[part](flags, transport)
    except RunError as error:
        print(f"compare: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    print("\nSummary. Ratios are of times, and their means are geometric.")
    print("\n".join(dict.fromkeys(summary)))
    return 0
