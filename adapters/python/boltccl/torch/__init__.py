"""A back end for torch.distributed: `init_process_group("boltccl")`.

PyTorch finds it through the package's entry point. Importing this module registers it too.
"""

import torch
import torch.distributed

if torch.__version__ < (2, 14):
    raise ImportError(f"boltccl.torch needs PyTorch 2.14 or later, not {torch.__version__}")

from .backend import NAME, Backend
from .direct import DirectGroup

__all__ = ["Backend", "register"]


def register() -> None:
    """Make the name "boltccl" known to torch.distributed."""
    join = DirectGroup.join if torch.__version__ < "2.16.0a0" else Backend.join
    torch.distributed.Backend.register_backend(NAME, join, devices="cpu")


register()
