"""Time a back end of torch.distributed. Run it under torchrun or `boltccl run`.

Its all-reduce is in place.
"""

from __future__ import annotations

import os
import sys
from functools import partial

import torch
import torch.distributed as dist
from peer import Call, Floats, parser, time_peer


class TorchPeer:
    def __init__(self) -> None:
        self.rank: int = dist.get_rank()
        self.size: int = dist.get_world_size()

    def all_reduce(self, input: Floats, output: Floats) -> Call:
        return partial(dist.all_reduce, torch.from_numpy(output))

    def all_gather(self, input: Floats, output: Floats) -> Call:
        return partial(dist.all_gather_single, torch.from_numpy(output), torch.from_numpy(input))

    def broadcast(self, data: Floats, root: int) -> Call:
        return partial(dist.broadcast, torch.from_numpy(data), root)

    def barrier(self) -> None:
        dist.barrier()

    def slowest(self, microseconds: float) -> float:
        times = torch.tensor(microseconds, dtype=torch.float64)
        dist.all_reduce(times, dist.ReduceOp.MAX)
        return float(times)


def join(backend: str) -> None:
    if "BOLTCCL_RANK" not in os.environ:
        dist.init_process_group(backend)
        return
    rank, size = int(os.environ["BOLTCCL_RANK"]), int(os.environ["BOLTCCL_WORLD_SIZE"])
    if os.environ["BOLTCCL_COORDINATOR"].startswith("127."):
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    torch.set_num_threads(1)  # as torchrun does
    store = f"tcp://{os.environ['BOLTCCL_COORDINATOR']}"
    dist.init_process_group(backend, store, rank=rank, world_size=size)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--backend", default="boltccl", help="such as gloo")
    arguments = options.parse_args()
    join(arguments.backend)
    time_peer(TorchPeer(), arguments, in_place=True)
    dist.destroy_process_group()
