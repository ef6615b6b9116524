"""The flags of bench/shaped, its hosts, and Open MPI's ways of using them."""

from __future__ import annotations

import argparse
import itertools
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .cases import size_name
from .flags import positive, size_list, subset_of
from .namespaces import Cluster, enter_private_network
from .programs import RunError, Times, UnavailableError, bench_flags, read_report, sweep

# The bytes that the busiest link must carry each way, as a share of the buffer.
WIRE_SHARES = {"all_reduce": lambda hosts: 2 / hosts, "broadcast": lambda hosts: 1 / (hosts - 1)}

# Those of its algorithms that are meant for large messages, after its own choice.
MPI_ALGORITHMS = {
    "all_reduce": ("allreduce", ["ring", "segmented_ring", "rabenseifner"]),
    "broadcast": (
        "bcast",
        ["basic_linear", "pipeline", "split_binary_tree", "binary_tree", "scatter_allgather_ring"],
    ),
}
MPI_SEGMENT_BYTES = 128 << 10
MPI_INTERFACE = "own"

# Stands in for ssh. Open MPI tells hosts apart by name.
MPI_AGENT = """#!/bin/sh
host=$1
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
"""


@dataclass(frozen=True)
class Task:
    """What each contender times."""

    programs: Path
    ranks: int
    operation: str
    size: int


def make_mesh(hosts: int, megabits: int) -> Cluster:
    """Link every pair. Open MPI wants one subnet, so one is routed over those links too."""
    cluster = Cluster(hosts)
    for host in range(hosts):
        cluster.ip(host, f"link add {MPI_INTERFACE} up mtu 9000 type bridge")
        cluster.ip(host, f"address add 10.78.0.{host + 1}/24 dev {MPI_INTERFACE}")
    for pair in itertools.combinations(range(hosts), 2):
        link = cluster.join(*pair, megabits)
        for host, peer in (pair, pair[::-1]):
            way = f"via {link.addresses[peer]} src 10.78.0.{host + 1}"
            cluster.ip(host, f"route add 10.78.0.{peer + 1} {way}")
    return cluster


def time_boltccl(cluster: Cluster, task: Task, folder: Path, compression: str = "none") -> Times:
    """Time `boltccl bench`, with no setting but where to meet."""
    file = folder / "results.json"
    flags = bench_flags(task.operation, [task.size], in_place=task.operation == "broadcast")
    cluster.run_job(
        [task.programs / "boltccl", *flags, "--compression", compression, "--json", file]
    )
    return read_report(file)[0]


def time_open_mpi(cluster: Cluster, task: Task, folder: Path, algorithm: str) -> Times:
    """Time Open MPI over TCP, with one of its algorithms or else its own choice."""
    agent = folder / "agent"
    agent.write_text(MPI_AGENT, encoding="utf-8")
    agent.chmod(0o700)
    settings = {
        "plm_rsh_agent": str(agent),
        "plm_rsh_no_tree_spawn": "1",
        "orte_leave_session_attached": "1",  # so that its ranks are scheduled as ours are
        "oob_tcp_if_include": MPI_INTERFACE,
        "pml": "ob1",
        "btl": "self,tcp",
        "btl_tcp_if_include": MPI_INTERFACE,
        "mpi_yield_when_idle": "1",  # it cannot see that its hosts share their cores
        "rtc": "^hwloc",
    }
    if algorithm != "default":
        setting = f"coll_tuned_{MPI_ALGORITHMS[task.operation][0]}_algorithm"
        settings["coll_tuned_use_dynamic_rules"] = "1"
        settings[setting] = algorithm
        settings[f"{setting}_segmentsize"] = str(MPI_SEGMENT_BYTES)
    hosts = ",".join(["localhost", *cluster.names[1:]])
    command = [*cluster.shell(0), "mpirun", "--allow-run-as-root", "--host", hosts]
    command += ["-n", str(task.ranks), "--bind-to", "none"]
    for key, value in settings.items():
        command += ["--mca", key, value]
    return sweep([*command, task.programs / "bench_mpi_peer"], task.operation, [task.size])[0]


def compare(cluster: Cluster, task: Task, flags: argparse.Namespace) -> None:
    """Print a row for each contender, and then how boltccl stands."""
    megabits, algorithms = flags.megabits, [] if flags.no_mpi else flags.mpi
    limit = WIRE_SHARES[task.operation](task.ranks) * task.size * 8 / megabits
    print(f"\n{task.operation}, {size_name(task.size)}, {task.ranks} hosts, {megabits} Mbit/s")
    print(f"{'':<34}{'fresh ms':>10}{'steady ms':>11}{'of the limit':>14}")

    def show(name: str, times: Times) -> Times:
        figures = f"{times.fresh / 1e3:>10.1f}{times.steady / 1e3:>11.1f}"
        print(f"{name:<34}{figures}{limit / times.fresh:>14.0%}", flush=True)
        return times

    show("the wire's limit", Times(limit, limit))
    with TemporaryDirectory() as name:
        folder = Path(name)
        ours = show("boltccl", time_boltccl(cluster, task, folder))
        for form in flags.compression if task.operation == "all_reduce" else []:
            times = show(f"boltccl, as {form}", time_boltccl(cluster, task, folder, form))
            print(f"  which is {ours.fresh / times.fresh:.2f}x as fast as exact")
        known = ["default", *MPI_ALGORITHMS[task.operation][1]]
        theirs = [
            show(f"Open MPI, {each}", time_open_mpi(cluster, task, folder, each))
            for each in known
            if each in algorithms
        ]
    if not theirs:
        return
    fresh = min(times.fresh for times in theirs) / ours.fresh
    steady = min(times.steady for times in theirs) / ours.steady
    print(f"boltccl is {fresh:.2f}x as fast as Open MPI's best when fresh, {steady:.2f}x steady")


def parse_flags() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(
        description="Time boltccl beside Open MPI on a mesh of shaped links. It needs root.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    names = list(WIRE_SHARES)
    parser.add_argument(
        "--operations", type=subset_of(names), default=",".join(names), help="timed"
    )
    parser.add_argument("--sizes", type=size_list, default="16M", help="of the buffer")
    parser.add_argument("--hosts", type=int, choices=range(2, 9), default=4, help="one rank each")
    parser.add_argument("--megabits", type=positive, default=1000, help="a link's rate each way")
    ways = ["default", *(way for _, each in MPI_ALGORITHMS.values() for way in each)]
    parser.add_argument("--mpi", type=subset_of(ways), default=",".join(ways), help="algorithms")
    parser.add_argument("--no-mpi", action="store_true", help="time boltccl alone")
    forms = subset_of(["bf16", "int8"])
    parser.add_argument("--compression", type=forms, default=[], help="bf16, int8 or both, too")
    build = Path(__file__).resolve().parents[2] / "build"
    parser.add_argument("--build", type=Path, default=build, help="the build folder")
    flags = parser.parse_args()
    flags.programs = flags.build.resolve() / "bin"
    if not (flags.programs / "boltccl").exists():
        parser.error(f"{flags.programs / 'boltccl'} is missing; run make, or give --build")
    if not (
        flags.no_mpi or (shutil.which("mpirun") and (flags.programs / "bench_mpi_peer").exists())
    ):
        parser.error("install Open MPI and run `make test`, or give --no-mpi")
    return flags


def main() -> int:
    """Run each operation and size, and return the exit status."""
    flags = parse_flags()
    try:
        enter_private_network()
        cluster = make_mesh(flags.hosts, flags.megabits)
        for operation, size in itertools.product(flags.operations, flags.sizes):
            task = Task(flags.programs, flags.hosts, operation, size)
            compare(cluster, task, flags)
    except (RunError, UnavailableError) as error:
        print(f"shaped: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
