"""Hosts on one Linux machine: network namespaces, joined by links that may be shaped.

They exist inside a private namespace, so they have no route out, and vanish with the process.
"""

from __future__ import annotations

import itertools
import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from .programs import RUN_LIMIT_SECONDS, RunError, UnavailableError, run

INSIDE = "BOLTCCL_INSIDE_NAMESPACE"


def enter_private_network() -> None:
    """Start this program again, cut off from the machine's networks, unless that is done."""
    if os.environ.pop(INSIDE, None) == str(os.getpid()):
        run(["mount", "-t", "tmpfs", "none", "/run"])  # where `ip netns` keeps its names
        return
    if not all(map(shutil.which, ["unshare", "ip", "tc"])):
        raise UnavailableError("hosts in namespaces need Linux, util-linux and iproute2")
    unshare = ["unshare", "--net", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode != 0:
        raise UnavailableError("making network namespaces needs root")
    os.environ[INSIDE] = str(os.getpid())
    os.execvp(unshare[0], [*unshare, sys.executable, *sys.argv])


@dataclass(frozen=True)
class Link:
    """A wire, which is called `name` at both its ends."""

    name: str
    addresses: Mapping[int, str]  # by host


class Cluster:
    """Hosts that share only the links that `join` adds."""

    serials = itertools.count()

    def __init__(self, hosts: int) -> None:
        """Make hosts that have only their loopback interfaces."""
        serial = next(self.serials)
        self.names = [f"cluster{serial}-host{host}" for host in range(hosts)]
        self.links: list[Link] = []
        for host, name in enumerate(self.names):
            run(["ip", "netns", "add", name])
            self.ip(host, "link set lo up")

    def ip(self, host: int, words: str) -> str:
        """Run the `ip` command on a host."""
        return run(["ip", "-n", self.names[host], *words.split()])

    def join(self, a: int, b: int, megabits: int | None = None, *, ipv6: bool = False) -> Link:
        """Add a link with a subnet of its own. It reports 10 Gbit/s, whatever it is shaped to."""
        number = len(self.links) + 1
        prefix = f"fd77:{number}::" if ipv6 else f"10.77.{number}."
        link = Link(f"link{number}", {a: f"{prefix}1", b: f"{prefix}2"})
        end = f"name {link.name} mtu 9000"
        self.ip(a, f"link add {end} type veth peer {end} netns {self.names[b]}")
        for host, address in link.addresses.items():
            self.ip(host, f"address add dev {link.name} {address}{'/64 nodad' if ipv6 else '/24'}")
            self.ip(host, f"link set {link.name} up")
            if megabits:
                shape = f"root tbf rate {megabits}mbit burst 256kb latency 20ms"
                run(
                    ["tc", "-n", self.names[host], "qdisc", "add", "dev", link.name, *shape.split()]
                )
        self.links.append(link)
        return link

    def forward(self, host: int) -> None:
        """Make a host a router."""
        run([*self.shell(host), "sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward"])

    def bytes_sent(self, host: int, link: Link) -> int:
        """Return all that a host has put on a link."""
        return int(
            run([*self.shell(host), "cat", f"/sys/class/net/{link.name}/statistics/tx_bytes"])
        )

    def shell(self, host: int) -> list[str]:
        """Return the words that run whatever follows on a host."""
        return ["ip", "netns", "exec", self.names[host]]

    def coordinator_for(self, host: int) -> str:
        """Return an address of host 0 that `host` has a link to, or else its very first."""
        if host == 0:
            return "[::]:29500"
        links = [link for link in self.links if 0 in link.addresses]
        address = next((link for link in links if host in link.addresses), links[0]).addresses[0]
        return f"[{address}]:29500" if ":" in address else f"{address}:29500"

    def run_job(
        self,
        command: Sequence[str | Path],
        hosts: Sequence[int] | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> str:
        """Run a rank on each of `hosts`, by default all, and return all that they printed."""
        hosts = hosts or range(len(self.names))
        common = {
            **{name: text for name, text in os.environ.items() if not name.startswith("BOLTCCL_")},
            "BOLTCCL_WORLD_SIZE": str(len(hosts)),
            "BOLTCCL_KEY": secrets.token_hex(32),
            "BOLTCCL_STARTUP_TIMEOUT": "60",
            **(variables or {}),
        }
        with ExitStack() as stack:
            output = stack.enter_context(TemporaryFile("a+"))
            ranks = []
            for rank, host in enumerate(hosts):
                own = {
                    "BOLTCCL_RANK": str(rank),
                    "BOLTCCL_HOST": f"host{host}",
                    "BOLTCCL_COORDINATOR": self.coordinator_for(host),
                }
                words = [*self.shell(host), *map(str, command)]
                process = subprocess.Popen(words, env=common | own, stdout=output, stderr=output)
                ranks.append(stack.enter_context(process))
                stack.callback(process.kill)
            statuses = [process.wait(RUN_LIMIT_SECONDS) for process in ranks]
            output.seek(0)
            if any(statuses):
                raise RunError(f"the ranks ended with statuses {statuses}:\n{output.read()}")
            return output.read()
