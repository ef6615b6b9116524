"""Time the Python package on NumPy arrays. Run it under `boltccl run`."""

from __future__ import annotations

from array import array
from functools import partial

from peer import Call, Floats, parser, time_peer

import boltccl


class PythonPeer:
    def __init__(self, world: boltccl.Communicator) -> None:
        self.world = world
        self.rank = world.rank
        self.size = world.size

    def all_reduce(self, input: Floats, output: Floats) -> Call:
        return partial(self.world.all_reduce, input, output)

    def all_gather(self, input: Floats, output: Floats) -> Call:
        return partial(self.world.all_gather, input, output)

    def broadcast(self, data: Floats, root: int) -> Call:
        return lambda: self.world.broadcast(data, root=root)

    def barrier(self) -> None:
        self.world.barrier()

    def slowest(self, microseconds: float) -> float:
        times = array("d", [microseconds])
        self.world.all_reduce(times, op="max")
        return times[0]


if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    with boltccl.Communicator.from_environment() as communicator:
        time_peer(PythonPeer(communicator), arguments)
