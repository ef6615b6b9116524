"""Finds MPI installations, builds mpi_peer.cpp for each, and knows their quickest settings."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .programs import UnavailableError, run

SOURCE = Path(__file__).resolve().parents[2]
LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
OPEN_MPI, MPICH, INTEL_MPI = "Open MPI", "MPICH", "Intel MPI"

VERSION_PATTERNS = {
    OPEN_MPI: r"\(Open(?: MPI|RTE)\) (\S+)",
    INTEL_MPI: r"Intel\(R\) MPI Library .* Version (\S+)",
    MPICH: r"HYDRA build details:\s+Version:\s+(\S+)",
}


def core_count() -> int:
    """Return how many cores this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def with_variables(variables: Mapping[str, object]) -> list[str]:
    """Return the words that set variables for whatever follows."""
    return ["env", *(f"{name}={value}" for name, value in variables.items())]


@dataclass(frozen=True)
class Installation:
    """One MPI under a prefix."""

    prefix: Path
    family: str
    version: str

    @property
    def major(self) -> int:
        """Return the first number of the version."""
        return int(self.version.split(".")[0])


def inspect(prefix: Path) -> Installation:
    """Ask a prefix's launcher what it is."""
    launcher = prefix / "bin" / "mpiexec"
    banner = run([launcher, "--version"]) if os.access(launcher, os.X_OK) else ""
    for family, pattern in VERSION_PATTERNS.items():
        if found := re.search(pattern, banner):
            return Installation(prefix, family, found[1])
    raise UnavailableError(f"{launcher} is not the launcher of Open MPI, MPICH or Intel MPI")


def system_installation() -> Installation | None:
    """Return the MPI on the path, with which the build made bench_mpi_peer."""
    launcher = shutil.which("mpiexec")
    return inspect(Path(launcher).parents[1]) if launcher else None


def build_program(mpi: Installation, others: Sequence[Installation], build: Path) -> Path:
    """Link mpi_peer.cpp to an installation, unless that has been done since the last change."""
    digest = hashlib.sha256(repr(mpi).encode()).hexdigest()[:8]
    program = build / "bin" / f"bench_mpi_peer_{digest}"
    inputs = [SOURCE / "bench" / "mpi_peer.cpp"]
    inputs += [build / "lib" / f"lib{name}.a" for name in ("bench_peer", "boltccl_timing")]
    if program.exists() and all(each.stat().st_mtime < program.stat().st_mtime for each in inputs):
        return program

    header, library = mpi.prefix, ["-lmpi"]
    if not (header / "include" / "mpi.h").exists():
        lenders = [each.prefix for each in others if each.family == MPICH and each.major >= 5]
        if mpi.family != INTEL_MPI or not lenders:
            hint = "; MPICH 5, given too, would lend its own" if mpi.family == INTEL_MPI else ""
            raise UnavailableError(f"{mpi.prefix} has no include/mpi.h{hint}")
        header, library = lenders[0], ["-DMPI_ABI", "-lmpi_abi"]
    folder = mpi.prefix / "lib"
    command: list[str | Path] = [os.environ.get("CXX", "c++"), "-std=c++20", "-O3", "-march=native"]
    command += [f"-I{each}" for each in (SOURCE / "include", SOURCE / "tools", header / "include")]
    command += ["-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX", *inputs, f"-L{folder}", *library]
    if sys.platform == "linux":
        command.append("-Wl,--allow-shlib-undefined")  # it may bring a newer C++ library
    run([*command, "-Xlinker", "-rpath", "-Xlinker", folder, "-o", program])
    return program


@dataclass(frozen=True)
class Configuration:
    """One way to run an installation. Open MPI's layers are ob1, ucx and ucc."""

    mpi: Installation
    layer: str = ""

    @property
    def name(self) -> str:
        """Return what --peers and the tables call it."""
        if self.mpi.family == OPEN_MPI:
            return f"ompi{self.mpi.major}-{self.layer}"
        return "mpich" if self.mpi.family == MPICH else "intel"

    def takes(self, transport: str) -> bool:
        """Say whether it has a counterpart of one of our transports."""
        return transport in ("shm", "tcp") or (transport == "ucx" and self.layer in ("ucx", "ucc"))

    def launcher(self, transport: str, ranks: int) -> list[str]:
        """Return the words that start ranks: each on a core of its own, or else yielding."""
        words = [str(self.mpi.prefix / "bin" / "mpiexec"), "-n", str(ranks)]
        tcp, crowded = transport == "tcp", ranks > core_count()
        shared_evenly = crowded and ranks % core_count() == 0  # boltccl run binds them then too
        variables: dict[str, object] = {}
        if tcp:
            variables.update(UCX_TLS="tcp,self", UCX_NET_DEVICES=LOOPBACK)
            variables.update(FI_PROVIDER="tcp", FI_TCP_IFACE=LOOPBACK)
        if self.mpi.family == OPEN_MPI:
            if transport == "shm":
                variables.update(UCX_TLS="sm,self")
            words += ["--oversubscribe"] * (crowded and not shared_evenly)
            words += ["--allow-run-as-root"] * (os.geteuid() == 0)
            if shared_evenly:
                words += ["--map-by", "core:oversubscribe", "--bind-to", "core:overload-allowed"]
            if crowded:
                words += ["--mca", "mpi_yield_when_idle", "1"]
            elif sys.platform == "linux":
                words += ["--bind-to", "core"]  # its default only for two ranks
            for setting in self.open_mpi_settings(tcp=tcp).items():
                words += ["--mca", *setting]
        elif self.mpi.family == MPICH:
            variables.update(MPIR_CVAR_NOLOCAL=int(tcp))
            if crowded:
                throttle = "MPIR_CVAR_CH4_PROGRESS_THROTTLE"
                variables.update({throttle: 1, f"{throttle}_NO_PROGRESS_COUNT": 1})
            binding = "none" if crowded and not shared_evenly else "core"
            words += ["-hosts", "localhost", "-bind-to", binding]
        else:
            variables.update(I_MPI_ROOT=self.mpi.prefix, I_MPI_FABRICS="ofi" if tcp else "shm")
            if (self.mpi.prefix / "lib" / "libtcp-fi.so").exists():
                variables.update(FI_PROVIDER_PATH=self.mpi.prefix / "lib")
            if tcp:
                variables.update(I_MPI_COLL_INTRANODE="pt2pt")  # or else it takes shared memory
            if crowded:
                variables.update(I_MPI_THREAD_YIELD=2, I_MPI_SPIN_COUNT=1)
            words += ["-hosts", "localhost"]
        return [*with_variables(variables), *words]

    def open_mpi_settings(self, *, tcp: bool) -> dict[str, str]:
        """Return the MCA settings that select the layer."""
        if self.layer != "ob1":
            settings = {"pml": "ucx", "pml_ucx_tls": "any", "pml_ucx_devices": "any"}
            if self.layer == "ucc":
                settings.update(coll_ucc_enable="1", coll_ucc_priority="100")
            return settings
        if tcp:
            return {"pml": "ob1", "btl": "self,tcp", "btl_tcp_if_include": LOOPBACK}
        return {"pml": "ob1", "btl": "self,vader" if self.mpi.major < 5 else "self,sm"}


def configurations(mpi: Installation) -> list[Configuration]:
    """Return each way to run an installation."""
    if mpi.family != OPEN_MPI:
        return [Configuration(mpi)]
    parts = run([mpi.prefix / "bin" / "ompi_info", "--parsable"])
    found = [name for name in ("ucx", "ucc") if re.search(f"mca:(pml|coll):{name}:", parts)]
    return [Configuration(mpi, layer) for layer in ("ob1", *found)]
