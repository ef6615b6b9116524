"""Who competes in a case: boltccl through the case's interface first, and then the others."""

from __future__ import annotations

import argparse
import sys
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from . import mpis
from .cases import Case
from .mpis import LOOPBACK, OPEN_MPI, SOURCE, with_variables
from .programs import UnavailableError

OURS, GLOO = "boltccl", "Gloo"
# These two are yardsticks, and no rivals. The first is our C API on the plain form of the case.
PLAIN, SOCKET = "plain C", "socket"

SIMPLE_OPERATIONS = ("all_reduce", "all_gather", "broadcast")


class Driver(Enum):
    """How a contender is given a turn."""

    RESIDENT = auto()  # it stays, and takes requests
    SWEEP = auto()  # it is started for each turn, and prints rows
    COMMAND = auto()  # likewise, but it is `boltccl bench`


@dataclass(frozen=True)
class Contender:
    """A job that times cases."""

    name: str
    family: str
    command: tuple[str, ...]
    driver: Driver = Driver.RESIDENT


class Field:
    """All that is installed and was asked for."""

    def __init__(self, flags: argparse.Namespace) -> None:
        self.build: Path = flags.build
        self.pythons = {"python": flags.python, "torch": flags.torch, "mlx": flags.mlx}
        self.system = mpis.system_installation() if self.has("bin/bench_mpi_peer") else None
        self.installations = [self.system] if self.system else []
        self.installations += [mpis.inspect(prefix.resolve()) for prefix in flags.mpi]
        ways = {way.name: way for mpi in self.installations for way in mpis.configurations(mpi)}
        known = [*ways, "gloo", SOCKET]
        self.wanted: list[str] = [name for name in flags.peers or known if name != "none"]
        if unknown := [name for name in self.wanted if name not in known]:
            raise UnavailableError(f"there is no peer '{unknown[0]}' here, only {', '.join(known)}")
        self.ways = [way for name, way in ways.items() if name in self.wanted]
        self.mpi_programs = {way.mpi: self.mpi_program(way.mpi) for way in self.ways}

    def has(self, pattern: str) -> bool:
        """Say whether the build made a file."""
        return any(self.build.glob(pattern))

    def program(self, name: str) -> str:
        """Return the path of a program of the build."""
        return str(self.build / "bin" / name)

    def mpi_program(self, mpi: mpis.Installation) -> str:
        """Return mpi_peer.cpp as built for an installation."""
        if mpi == self.system:
            return self.program("bench_mpi_peer")
        return str(mpis.build_program(mpi, self.installations, self.build))

    def launcher(self, transport: str, ranks: int) -> tuple[str, ...]:
        """Return the words that start local ranks of whatever follows."""
        if transport == "ucx" and not self.has("lib/libboltccl_ucx.*"):
            raise UnavailableError("ucx is left out: the build has no such plug-in")
        simulated = transport == "thunderbolt"
        links = ("--simulate", "mesh", "--no-delay") if simulated else ("--transport", transport)
        return (self.program("boltccl"), "run", "-n", str(ranks), *links, "--")

    def line_up(self, case: Case) -> list[Contender]:
        """Return the contenders, or raise UnavailableError if boltccl cannot be timed so."""
        start = self.launcher(case.transport, case.ranks)
        if case.interface in self.pythons:
            contenders = self.in_python(case, start)
        else:
            contenders = [self.ours(case, start), *self.native_peers(case, start)]
        if case != case.plain():
            contenders.append(
                Contender(PLAIN, PLAIN, (*start, self.program("bench_api_peer"), "c"))
            )
        return contenders

    def ours(self, case: Case, start: tuple[str, ...]) -> Contender:
        """Return boltccl through one of its compiled interfaces."""
        if case.interface == "command":
            if (case.mode, case.group, case.pace) != ("blocking", "world", "tight"):
                raise UnavailableError("the command has no other mode, group or pace")
            return Contender(OURS, OURS, (*start, self.program("boltccl")), Driver.COMMAND)
        if case.interface != "mpi":
            return Contender(OURS, OURS, (*start, self.program("bench_api_peer"), case.interface))
        library = self.build / "lib" / "libboltccl_mpi.so"
        if not (library.exists() and self.system and self.system.family == OPEN_MPI):
            raise UnavailableError(f"mpi is left out: it needs {library}, Linux and Open MPI")
        if case.type == "float16":
            raise UnavailableError("MPI has no float16")
        preload = with_variables({"LD_PRELOAD": library})
        return Contender(OURS, OURS, (*start, *preload, self.program("bench_mpi_peer")))

    def native_peers(self, case: Case, start: tuple[str, ...]) -> list[Contender]:
        """Return each MPI, and the bare socket where it can do the same."""
        peers = [
            Contender(
                way.name,
                way.mpi.family,
                (*way.launcher(case.transport, case.ranks), self.mpi_programs[way.mpi]),
            )
            for way in self.ways
            if way.takes(case.transport) and case.type != "float16"
        ]
        bare = Case(case.size, case.operation, "tcp")
        if SOCKET in self.wanted and case == bare and case.operation in SIMPLE_OPERATIONS:
            peers.append(Contender(SOCKET, SOCKET, (*start, self.program("bench_socket_peer"))))
        return peers

    def in_python(self, case: Case, start: tuple[str, ...]) -> list[Contender]:
        """Return a script on boltccl, and on the peers that its framework can use."""
        interface = case.interface
        name = "mlx_all_sum.py" if interface == "mlx" else f"{interface}_time.py"
        if not self.pythons[interface]:
            raise UnavailableError(f"{interface} is left out: give --{interface} PYTHON")
        operations = ("all_reduce",) if interface == "mlx" else SIMPLE_OPERATIONS
        plain = replace(case.plain(), interface=interface).normal()
        if case != plain or case.operation not in operations:
            raise UnavailableError(f"{name} times only plain {', '.join(operations)}")
        script = (self.pythons[interface], str(SOURCE / "bench" / name))
        lines = [(OURS, OURS, (*start, *script))]
        if interface == "torch" and "gloo" in self.wanted and case.transport in ("shm", "tcp"):
            loopback = with_variables({"GLOO_SOCKET_IFNAME": LOOPBACK})
            lines.append(("gloo", GLOO, (*start, *loopback, *script, "--backend", "gloo")))
        if interface == "mlx":
            for way in self.ways:
                if way.mpi.family == OPEN_MPI and way.takes(case.transport):
                    library = "libmpi.dylib" if sys.platform == "darwin" else "libmpi.so.40"
                    folder = "" if way.mpi == self.system else f"{way.mpi.prefix}/lib/"
                    theirs = with_variables({"MLX_MPI_LIBNAME": folder + library})
                    launcher = way.launcher(case.transport, case.ranks)
                    lines.append((way.name, OPEN_MPI, (*launcher, *theirs, *script)))
        return [Contender(*line, Driver.SWEEP) for line in lines]
