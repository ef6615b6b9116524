"""The PyTorch back end, under torchrun."""

from __future__ import annotations

import importlib.util
import re
import socket
import sys
import textwrap
from pathlib import Path

import pytest
from ranks import EXAMPLES, run_python

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


def torchrun(size: int, *arguments: str | Path) -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return run_python(
        *("-m", "torch.distributed.run", f"--nproc-per-node={size}"),
        *("--master-addr=127.0.0.1", f"--master-port={port}", *arguments),
        seconds=300,
        GLOO_SOCKET_IFNAME="lo0" if sys.platform == "darwin" else "lo",
        OMP_NUM_THREADS="1",
    )


def test_three_ranks_pass_their_suite() -> None:
    suite = Path(__file__).with_name("torch_ranks")
    printed = torchrun(3, "-m", "pytest", "-x", "-q", "-p", "no:cacheprovider", suite)
    assert printed.count(" passed") == 3


def test_the_example_needs_no_import() -> None:
    first, second = re.findall(r"within (\S+) of", torchrun(2, EXAMPLES / "train.py"))
    assert float(first) == float(second) < 1e-4


def test_start_up_names_who_is_missing_and_ignores_stale_keys() -> None:
    script = """
        from concurrent.futures import ThreadPoolExecutor
        import boltccl, pytest, torch.distributed as dist
        from boltccl.torch.rendezvous import all_gather

        assert dist.Backend.BOLTCCL == "boltccl"
        store = dist.HashStore()
        with pytest.raises(boltccl.TimedOutError, match="rank 1, rank 2 did not join"):
            all_gather(store, 0, 3, 0.05, b"old")
        with pytest.raises(boltccl.TimedOutError, match="rank 0"):
            all_gather(store, 1, 3, 0.05, b"old")

        def join(rank):
            for round in range(200):
                gathered = all_gather(store, rank, 3, 20, bytes([round, rank]))
                assert gathered == [bytes([round, each]) for each in range(3)]
        list(ThreadPoolExecutor(3).map(join, [2, 0, 1]))
    """
    run_python("-c", textwrap.dedent(script))
