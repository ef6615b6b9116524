"""Unmodified MLX and mlx-lm on the library in build/. `.ci/run mlx` installs them and runs this."""

from __future__ import annotations

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RANK = Path(__file__).with_name("mlx_rank.py")
EXAMPLES = ROOT / "examples" / "mlx"
MESH = ("--simulate", "mesh", "--no-delay")


def run(*command: str | Path, status: int = 0) -> str:
    """Return all that a command prints. Its input stays open, or mlx.launch would spin on it."""
    reader, writer = os.pipe()
    threads = {"OPENBLAS_NUM_THREADS": "1"}
    with open(reader) as silence, open(writer):
        result = subprocess.run(
            command,
            stdin=silence,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, **threads},
            text=True,
            timeout=300,
        )
    assert result.returncode == status, f"status {result.returncode}:\n{result.stdout}"
    return result.stdout


def on_ranks(ranks: int, flags: Sequence[str], *script: str | Path, status: int = 0) -> str:
    command = ROOT / "build" / "bin" / "boltccl"
    return run(
        command, "run", "-n", str(ranks), *flags, "--", sys.executable, *script, status=status
    )


def line_of(output: str, start: str) -> str:
    (line,) = (line for line in output.splitlines() if line.startswith(start))
    return line


class Collectives(unittest.TestCase):
    def assert_all_passed(self, output: str) -> None:
        for rank in range(3):
            self.assertIn(f"rank {rank} of 3 passed", output)

    def check_under_mlx_launch(self, *flags: str) -> None:
        (library,) = (ROOT / "build" / "lib").glob("libboltccl_mpi.*")
        # Through env, since with mpirun the launcher's own value would beat that of --env.
        variables = ("env", f"MLX_MPI_LIBNAME={library}", "BOLTCCL_KEY=test")
        launcher = Path(sys.executable).with_name("mlx.launch")
        self.assert_all_passed(
            run(launcher, *flags, "--", *variables, sys.executable, RANK, "collectives")
        )

    def test_every_type_and_operation(self) -> None:
        for flags in ((), MESH):
            self.assert_all_passed(on_ranks(3, flags, RANK, "collectives"))

    def test_a_rank_may_exit_while_the_others_go_on(self) -> None:
        for flags in ((), MESH):
            self.assert_all_passed(on_ranks(3, flags, RANK, "pipeline"))

    def test_a_failure_ends_the_job_with_its_cause(self) -> None:
        for scenario, cause in (("exception", "closed the comm"), ("mismatch", "4 x bfloat16")):
            output = on_ranks(2, (), RANK, scenario, status=1)
            self.assertIn(cause, output)
            self.assertNotIn("passed", output)
            self.assertNotIn("sending SIG", output)

    def test_mlx_launch_with_a_jaccl_hostfile(self) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = str(probe.getsockname()[1])
        rows = [[None if a == b else f"rdma_en{b + 2}" for b in range(3)] for a in range(3)]
        hosts = [{"ssh": "127.0.0.1", "ips": ["127.0.0.1"], "rdma": row} for row in rows]
        # The devices do not exist, so the ranks are told to use TCP.
        hostfile = {"backend": "jaccl", "envs": ["BOLTCCL_TRANSPORT=tcp"], "hosts": hosts}
        with tempfile.NamedTemporaryFile("w") as file:
            print(json.dumps(hostfile), file=file, flush=True)
            self.check_under_mlx_launch("--hostfile", file.name, "--starting-port", port)

    def test_mlx_launch_through_mpirun(self) -> None:
        if not shutil.which("mpirun") or "(Open MPI) 4." in run("mpirun", "--version"):
            self.skipTest("mlx.launch needs the mpirun of Open MPI 5")
        mpirun = "--mpi-arg=--allow-run-as-root --oversubscribe --bind-to none"
        self.check_under_mlx_launch("--backend", "mpi", "-n", "3", mpirun)


class Model(unittest.TestCase):
    def test_three_ranks_generate_the_tokens_of_one(self) -> None:
        script = (EXAMPLES / "generate.py", "What is the capital of France?", "--max-tokens", "12")
        alone = on_ranks(1, (), *script)
        self.assertIn("Paris", alone)
        for flags in ((), MESH):
            output = on_ranks(3, flags, *script)
            self.assertIn("ranks: 3,", output)
            self.assertEqual(line_of(output, "tokens:"), line_of(alone, "tokens:"))

    def test_three_ranks_find_the_perplexity_of_one(self) -> None:
        script = (EXAMPLES / "perplexity.py", ROOT / "LICENSE", "--context=64", "--max-tokens=100")
        alone, split = (json.loads(line_of(on_ranks(n, (), *script), "{")) for n in (1, 3))
        self.assertEqual((split["ranks"], split["tokens"]), (3, 100))
        self.assertLess(alone["perplexity"], 50)  # a guess would score 49,152
        self.assertAlmostEqual(split["perplexity"] / alone["perplexity"], 1, delta=1e-4)

    def test_heads_that_do_not_divide_are_refused(self) -> None:
        self.assertIn("3 key-value heads", on_ranks(2, (), EXAMPLES / "generate.py", status=1))


if __name__ == "__main__":
    unittest.main(verbosity=2)
