"""Whole jobs over TCP, on hosts that are network namespaces."""

import itertools
import os
import sys
import unittest
from collections.abc import Sequence
from pathlib import Path

from comparison.namespaces import Cluster, enter_private_network
from comparison.programs import UnavailableError

SKIPPED = 77


def run_checked(cluster: Cluster, hosts: Sequence[int] | None = None, **variables: str) -> str:
    """Run checked all-reduces, and return the plan and the log. A wrong result raises."""
    command = [str(Path(os.environ["PROGRAMS"]) / "boltccl"), "bench", "all_reduce", "--plan"]
    command += ["--sizes", "8,1M", "-n", "1", "--placement", "out"]
    return cluster.run_job(command, hosts, {"BOLTCCL_LOG": "1", **variables})


class Networks(unittest.TestCase):
    """Each case has hosts of its own."""

    def assert_transport(self, output: str, a: int, b: int, transport: str) -> None:
        """Check one pair's line of the plan."""
        self.assertRegex(output, rf"rank {a} \(\w+\) - rank {b} \(\w+\): {transport}\n")

    def share_of_second_link(self, **variables: str) -> float:
        """Return its part in the traffic of two hosts with two links."""
        cluster = Cluster(2)
        links = [cluster.join(0, 1), cluster.join(0, 1)]
        run_checked(cluster, None, **variables)
        first, second = (cluster.bytes_sent(0, link) for link in links)
        return second / (first + second)

    def test_each_pair_of_a_mesh_uses_its_own_link(self) -> None:
        """No host has a route to another pair's subnet."""
        cluster = Cluster(3)
        links = [cluster.join(*pair) for pair in itertools.combinations(range(3), 2)]
        run_checked(cluster)
        sent = [cluster.bytes_sent(host, link) for link in links for host in link.addresses]
        self.assertGreater(min(sent), 0.8 * max(sent))

    def test_two_links_share_the_load(self) -> None:
        """They report the same rate."""
        self.assertAlmostEqual(self.share_of_second_link(), 1 / 2, delta=0.05)

    def test_unequal_links_share_it_by_their_rates(self) -> None:
        """The rates are declared."""
        share = self.share_of_second_link(BOLTCCL_INTERFACE="link1=1,link2=3")
        self.assertAlmostEqual(share, 3 / 4, delta=0.05)

    def test_a_far_slower_or_unlisted_link_is_left_alone(self) -> None:
        """Even though start-up itself runs over it."""
        self.assertGreater(self.share_of_second_link(BOLTCCL_INTERFACE="link1=1,link2=10"), 0.99)
        self.assertGreater(self.share_of_second_link(BOLTCCL_INTERFACE="link2"), 0.99)

    def test_a_link_that_leads_nowhere_is_left_out(self) -> None:
        """Both hosts have an address on it."""
        cluster = Cluster(2)
        cluster.join(0, 1)
        blocked = cluster.join(0, 1)
        cluster.ip(1, f"route add unreachable {blocked.addresses[0]}")
        self.assertIn("leaving out link2 of rank 0", run_checked(cluster))

    def test_ipv6_alone(self) -> None:
        """With two links, of which the coordinator's address is on one."""
        cluster = Cluster(2)
        links = [cluster.join(0, 1, ipv6=True), cluster.join(0, 1, ipv6=True)]
        self.assert_transport(run_checked(cluster), 0, 1, "tcp")
        self.assertGreater(min(cluster.bytes_sent(1, link) for link in links), 1 << 20)

    def test_a_ring_forwards_between_hosts_that_have_no_route(self) -> None:
        """Host 2 can reach the coordinator's port, and nothing else of host 0."""
        cluster = Cluster(4)
        near, far, *_ = (cluster.join(host, (host + 1) % 4) for host in range(4))
        cluster.forward(1)
        cluster.ip(0, f"route add {far.addresses[2]} via {near.addresses[1]}")
        cluster.ip(2, f"route add {near.addresses[0]} via {far.addresses[1]} table 7")
        cluster.ip(2, "rule add dport 29500 lookup 7")
        output = run_checked(cluster)
        for a, b in itertools.combinations(range(4), 2):
            self.assert_transport(output, a, b, "no link" if b - a == 2 else "tcp")

    def test_two_hosts_with_two_ranks_each(self) -> None:
        """Shared memory serves within a host."""
        cluster = Cluster(2)
        cluster.join(0, 1)
        hosts = [0, 1, 0, 1]
        output = run_checked(cluster, hosts)
        for a, b in itertools.combinations(range(4), 2):
            self.assert_transport(output, a, b, "shm" if hosts[a] == hosts[b] else "tcp")


if __name__ == "__main__":
    try:
        enter_private_network()
    except UnavailableError as reason:
        print(f"Skipped: {reason}")
        sys.exit(SKIPPED)
    unittest.main()
