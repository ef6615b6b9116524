"""Under the installed `boltccl run`: the package is whole, and its MPI library works."""

import ctypes
import importlib.metadata
import os
from pathlib import Path

import boltccl

package = Path(boltccl.__file__).resolve().parent
assert (package / "py.typed").exists()
assert (package / "_core.pyi").exists()
assert boltccl.__version__ == importlib.metadata.version("boltccl")
assert len(list(package.glob("lib/libboltccl.*"))) == 1, "one copy of the library"

offered = Path(os.environ["MLX_MPI_LIBNAME"]).resolve()
assert offered.parent == package / "lib"
mpi = ctypes.CDLL(str(offered))
integer, add, world = (
    ctypes.byref(ctypes.c_char.in_dll(mpi, f"ompi_mpi_{name}"))
    for name in ("int", "op_sum", "comm_world")
)
mine, total = ctypes.c_int(21), ctypes.c_int()
mpi.MPI_Init(None, None)
mpi.MPI_Allreduce(ctypes.byref(mine), ctypes.byref(total), 1, integer, add, world)
mpi.MPI_Finalize()
assert total.value == 42
