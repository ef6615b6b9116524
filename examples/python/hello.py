"""An all-reduce. Run it with: boltccl run -n 3 -- python hello.py"""

from array import array

import boltccl

with boltccl.Communicator.from_environment() as world:
    total = array("i", [world.rank])  # or an array of NumPy, PyTorch or MLX
    world.all_reduce(total)
    print(f"rank {world.rank}: the ranks add up to {total[0]}")
