"""Data-parallel training. Run it with: torchrun --nproc-per-node 2 train.py"""

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

dist.init_process_group("boltccl")
torch.manual_seed(dist.get_rank())  # each rank draws its own batches

truth = torch.linspace(-1, 1, 16)
model = DistributedDataParallel(torch.nn.Linear(16, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for _ in range(100):
    batch = torch.randn(32, 16)
    optimizer.zero_grad()
    torch.nn.functional.mse_loss(model(batch).squeeze(), batch @ truth).backward()
    optimizer.step()

error = (model.module.weight - truth).abs().max()
print(f"rank {dist.get_rank()}: the weights are within {error:.0e} of the truth")
dist.destroy_process_group()
