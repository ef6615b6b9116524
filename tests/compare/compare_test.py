"""bench/compare: its arithmetic on made-up times, and short real runs."""

from __future__ import annotations

import json
import math
import os
import random
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path

from comparison import cases
from comparison.cases import AXES, STANDARD_SIZES, Case
from comparison.contenders import OURS, SOCKET, Contender
from comparison.mpis import INTEL_MPI, OPEN_MPI, SOURCE
from comparison.programs import Resident, RunError, Times
from comparison.race import Result
from comparison.targets import Judge

BUILD = Path(os.environ["BUILD"])
FAMILIES = {"ours": OURS, "ob1": OPEN_MPI, "ucx": OPEN_MPI, "intel": INTEL_MPI, "socket": SOCKET}


def made_up(case: Case, **times: Sequence[float]) -> Result:
    """Return a result with these fresh times, turn by turn."""
    turns = {
        Contender(name, FAMILIES[name], ()): [Times(time, time) for time in each]
        for name, each in times.items()
    }
    return Result(case, turns)


def compare(*flags: str) -> subprocess.CompletedProcess[str]:
    """Run the command."""
    command = [sys.executable, str(SOURCE / "bench" / "compare"), f"--build={BUILD}", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


class Arithmetic(unittest.TestCase):
    """No program runs here."""

    def test_ratios_are_taken_turn_by_turn(self) -> None:
        """The host slows down in the middle of the third turn, so the medians would give 6."""
        result = made_up(Case(), ours=[1, 1, 1, 3, 3], ob1=[2, 2, 6, 6, 6])
        self.assertEqual(result.best(), (2, "ob1"))

    def test_the_quickest_rival_counts(self) -> None:
        """The bare socket is no rival, and a time of zero is no time."""
        result = made_up(Case(), ours=[2], ob1=[8], ucx=[6], intel=[4], socket=[1])
        self.assertEqual(result.best(), (2, "intel"))
        self.assertEqual(result.best(OPEN_MPI), (3, "ucx"))
        self.assertTrue(math.isnan(made_up(Case(), ours=[0], ob1=[1]).best()[0]))

    def test_targets_take_the_best_open_mpi_at_each_size(self) -> None:
        """Each layer alone is 3x slower on average, and Intel wins one size by 10%."""
        results = [
            made_up(Case(size), ours=[1], ob1=[(1.5, 6)[i % 2]], ucx=[(6, 1.5)[i % 2]], intel=[2])
            for i, size in enumerate(STANDARD_SIZES[1:])
        ]
        results.append(made_up(Case(8), ours=[1], ob1=[1.5], intel=[0.9]))
        verdicts = [
            (each.target, each.measured[:5], each.met) for each in Judge(results).verdicts()
        ]
        expected = [
            ("2x Open MPI", "1.50x", False),
            ("1.3x Intel MPI", "1.85x", True),
            ("0.952x every peer", "0.90x", False),
        ]
        self.assertEqual(verdicts, expected)

    def test_plans_are_seeded_and_reach_every_value(self) -> None:
        """The same seed gives the same cases."""
        samples = [cases.sample_cases(random.Random(seed), 8) for seed in (1, 1, 2)]
        self.assertEqual(samples[0], samples[1])
        self.assertNotEqual(samples[0], samples[2])
        planned = cases.axis_cases() + cases.interface_cases()
        for axis, values in AXES.items():
            self.assertEqual({getattr(case, axis) for case in planned}, set(values))


class Runs(unittest.TestCase):
    """These start ranks."""

    def test_every_operation_is_timed_and_checked(self) -> None:
        """The C API and the C++ API, each in a way of calling that differs from the plain one."""
        for way in ("--placements=in --groups=split", "--interfaces=cpp --modes=nonblocking"):
            with self.subTest(way), tempfile.TemporaryDirectory() as folder:
                file = Path(folder) / "results.json"
                flags = "--operations=all --sizes=1000 --turns=1 --peers=none"
                done = compare(*flags.split(), *way.split(), f"--json={file}")
                self.assertEqual(done.returncode, 0, done.stderr)
                rows = json.loads(file.read_text(encoding="utf-8"))["results"]
                self.assertEqual([row["operation"] for row in rows], list(AXES["operation"]))
                self.assertTrue(all(row["turns"][OURS][0]["steady"] > 0 for row in rows))

    def test_a_wrong_result_is_a_failure(self) -> None:
        """Compression makes the library's sums inexact."""
        programs = BUILD / "bin"
        command = ["env", "BOLTCCL_COMPRESSION=int8", str(programs / "boltccl"), "run", "-n", "2"]
        command += ["--transport", "tcp", "--", str(programs / "bench_api_peer"), "c"]
        resident = Resident(command, 2)
        self.addCleanup(resident.close)
        with self.assertRaisesRegex(RunError, "wrong elements"):
            resident.ask(Case(4 << 20).request())

    def test_wrong_usage_names_the_cause(self) -> None:
        """Each gives status 2."""
        for flags, cause in (
            ("--peers=nobody", "no peer 'nobody'"),
            (f"--mpi={BUILD}", "is not the launcher"),
            ("--ranks=9", "not one of 2, 3, 4, 5"),
            ("--targets --sizes=8", "either parts"),
        ):
            done = compare(*flags.split())
            self.assertEqual(done.returncode, 2, flags)
            self.assertIn(cause, done.stderr)


if __name__ == "__main__":
    unittest.main()
