"""The back end. PyTorch calls these methods, by these names, with lists of one tensor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, ClassVar, Optional, TypeVar

import torch
from torch._C import _distributed_c10d as c10d

from .. import ANY_SOURCE, Calls, Communicator, Op, Request
from ..errors import Error, InvalidArgumentError, TimedOutError
from . import rendezvous
from .staging import Staging, as_bytes, as_operand, packed, plain
from .work import Work

NAME = "boltccl"

Tensors = Sequence[torch.Tensor]
Options = Any  # c10d has a class for each call
Result = Optional[Work]  # as with NCCL, a blocking collective gives no Work
_Item = TypeVar("_Item")

_OPS: dict[int, Op] = {
    int(c10d.ReduceOp.SUM): "sum",
    int(c10d.ReduceOp.AVG): "average",
    int(c10d.ReduceOp.PRODUCT): "product",
    int(c10d.ReduceOp.MIN): "min",
    int(c10d.ReduceOp.MAX): "max",
    int(c10d.ReduceOp.BAND): "bitwise_and",
    int(c10d.ReduceOp.BOR): "bitwise_or",
    int(c10d.ReduceOp.BXOR): "bitwise_xor",
}


def _op_of(options: Options) -> Op:
    kind = options.reduceOp.op
    if (op := _OPS.get(int(kind))) is None:
        raise InvalidArgumentError(f"boltccl has no ReduceOp.{kind.name}; scale first, and use SUM")
    return op


def _only(items: Sequence[_Item]) -> _Item:
    if len(items) != 1:
        raise InvalidArgumentError(f"boltccl takes one tensor from each rank, not {len(items)}")
    return items[0]


def _match_dtypes(first: torch.Tensor, *others: torch.Tensor) -> None:
    for other in others:
        if other.dtype != first.dtype:
            raise InvalidArgumentError(f"the tensors mix {first.dtype} and {other.dtype}")


def _bytes_of(tensors: Tensors) -> list[int]:
    return [tensor.nbytes for tensor in tensors]


def _if_uneven(counts: list[int], size: int) -> list[int] | None:
    """Choose the even form of a call where it serves. Every rank must know the counts."""
    return None if counts == counts[:1] * size else counts


def _split_bytes(tensor: torch.Tensor, splits: Sequence[int], size: int) -> list[int]:
    """Return the bytes in each part of the first axis. No splits mean even parts."""
    rows = tensor.shape[0] if tensor.dim() else 1
    parts = splits or [rows // size] * size
    if sum(parts) != rows or min(parts) < 0:
        raise InvalidArgumentError(f"{rows} rows do not split into {list(splits) or size} parts")
    return [part * math.prod(tensor.shape[1:]) * tensor.element_size() for part in parts]


class Backend(c10d.Backend):
    """One process group's communicator."""

    # PyTorch holds only the C++ half of this object, which calls the Python half.
    _open: ClassVar[set[Backend]] = set()
    # Before 2.16, PyTorch's own answers to these recurse without end.
    supports_coalescing = supports_splitting = supports_shrinking = False
    supports_reconfigure = supports_window = supports_time_estimate = False

    def __init__(self, communicator: Communicator) -> None:
        super().__init__(communicator.rank, communicator.size)
        self.communicator = communicator
        self._background = communicator.background
        self._copying: set[Work] = set()  # collectives that still owe copies
        self._latest: Request | None = None  # collectives end in order, and this one last
        self._open.add(self)

    @classmethod
    def join(cls, store: c10d.Store, rank: int, size: int, timeout: timedelta) -> Backend:
        seconds = timeout.total_seconds()
        all_gather = partial(rendezvous.all_gather, store, rank, size, seconds)
        backend = cls(Communicator.from_all_gather(all_gather, rank, size, startup_timeout=seconds))
        backend.set_timeout(timeout)
        return backend

    def getBackendName(self) -> str:
        return NAME

    def set_timeout(self, timeout: timedelta) -> None:
        self.communicator.deadline = timeout.total_seconds()

    def abort(self) -> None:
        self.communicator.abort()
        self.shutdown()

    def shutdown(self) -> None:
        """Finish the collectives in the background first, as Gloo does: other ranks need them."""
        try:
            with suppress(Error):  # that is for whoever waits for the work
                self._finish_collectives()
        finally:
            self._open.discard(self)
            self.communicator.close()

    def _finish_collectives(self) -> None:
        if (latest := self._latest) is not None:
            latest.wait()
        for work in self._copying.copy():
            work.wait()

    def _calls(self, options: Options) -> Calls[Any, Any]:
        return self._background if options.asyncOp else self.communicator

    def _work(self, staging: Staging, *requests: Any) -> Result:
        """Take what the calls of one collective gave: each a Request, or each None."""
        if requests:
            self._latest = requests[-1]
            if requests[-1] is None:
                staging.copy_back()
                return None
        work = Work(requests, staging)
        if staging.copies:  # they are due even if nobody waits for this work
            self._copying.add(work)
            work.get_future().add_done_callback(lambda _: self._copying.discard(work))
        return work

    def allreduce(self, tensors: Tensors, options: Options) -> Result:
        op, staging = _op_of(options), Staging()
        array = as_operand(staging.output(_only(tensors)), op)
        return self._work(staging, self._calls(options).all_reduce(array, op=op))

    def allreduce_sparse(self, tensors: Tensors, options: Options) -> Result:
        return self.allreduce(tensors, options)

    def allreduce_coalesced(self, tensors: Tensors, options: Options) -> Result:
        calls, op, staging = self._calls(options), _op_of(options), Staging()
        arrays = [as_operand(staging.output(tensor), op) for tensor in tensors]
        return self._work(staging, *[calls.all_reduce(array, op=op) for array in arrays])

    def reduce(self, tensors: Tensors, options: Options) -> Result:
        op, staging = _op_of(options), Staging()
        array = as_operand(staging.output(_only(tensors)), op)
        return self._work(staging, self._calls(options).reduce(array, root=options.rootRank, op=op))

    def broadcast(self, tensors: Tensors, options: Options) -> Result:
        staging, tensor, root = Staging(), _only(tensors), options.rootRank
        if root == self.communicator.rank:
            staging.outputs.append(tensor)
            array = as_bytes(plain(tensor))
        else:
            array = as_bytes(staging.output(tensor))
        return self._work(staging, self._calls(options).broadcast(array, root=root))

    def allgather(self, outputs: Sequence[Tensors], inputs: Tensors, options: Options) -> Result:
        staging = Staging()
        return self._work(
            staging, self._all_gather(staging, _only(outputs), _only(inputs), options)
        )

    def allgather_coalesced(
        self, outputs: Sequence[Tensors], inputs: Tensors, options: Options
    ) -> Result:
        """Take a list of outputs for each rank, as Gloo does."""
        if any(len(each) != len(inputs) for each in outputs):
            raise InvalidArgumentError("each rank's list needs an output for each input")
        staging = Staging()
        pairs = zip(zip(*outputs), inputs)
        return self._work(staging, *[self._all_gather(staging, *pair, options) for pair in pairs])

    def _all_gather(
        self, staging: Staging, outputs: Tensors, input: torch.Tensor, options: Options
    ) -> Any:
        _match_dtypes(input, *outputs)
        counts = _if_uneven(_bytes_of(outputs), self.communicator.size)
        return self._calls(options).all_gather(
            as_bytes(plain(input)), as_bytes(staging.packed_output(outputs)), counts=counts
        )

    def all_gather_single(
        self, output: torch.Tensor, input: torch.Tensor, options: Options
    ) -> Result:
        return self.all_gather_single_coalesced([output], [input], options)

    def all_gather_single_coalesced(
        self, outputs: Tensors, inputs: Tensors, options: Options
    ) -> Result:
        calls, staging, arrays = self._calls(options), Staging(), []
        for output, input in zip(outputs, inputs, strict=True):
            _match_dtypes(input, output)
            arrays.append((as_bytes(plain(input)), as_bytes(staging.output(output))))
        return self._work(staging, *[calls.all_gather(*pair) for pair in arrays])

    def reduce_scatter(
        self, outputs: Tensors, inputs: Sequence[Tensors], options: Options
    ) -> Result:
        op, staging, output, blocks = _op_of(options), Staging(), _only(outputs), _only(inputs)
        _match_dtypes(output, *blocks)
        width = 8 if output.dtype == torch.complex128 else output.element_size()
        counts = _if_uneven([each // width for each in _bytes_of(blocks)], self.communicator.size)
        arrays = as_operand(packed(blocks), op), as_operand(staging.output(output), op)
        return self._work(
            staging, self._calls(options).reduce_scatter(*arrays, op=op, counts=counts)
        )

    def reduce_scatter_single(
        self, output: torch.Tensor, input: torch.Tensor, options: Options
    ) -> Result:
        return self.reduce_scatter_single_coalesced([output], [input], options)

    def reduce_scatter_single_coalesced(
        self, outputs: Tensors, inputs: Tensors, options: Options
    ) -> Result:
        calls, op, staging = self._calls(options), _op_of(options), Staging()
        arrays = [
            (as_operand(plain(input), op), as_operand(staging.output(output), op))
            for output, input in zip(outputs, inputs, strict=True)
        ]
        return self._work(staging, *[calls.reduce_scatter(*pair, op=op) for pair in arrays])

    def gather(self, outputs: Sequence[Tensors], inputs: Tensors, options: Options) -> Result:
        staging, input, root = Staging(), _only(inputs), options.rootRank
        blocks = _only(outputs) if root == self.communicator.rank else []
        _match_dtypes(input, *blocks)
        arrays = as_bytes(plain(input)), as_bytes(staging.packed_output(blocks)) if blocks else None
        request = self._calls(options).gather(*arrays, root=root, counts=_bytes_of(blocks))
        return self._work(staging, request)

    def gather_single(self, output: torch.Tensor, input: torch.Tensor, options: Options) -> Result:
        staging = Staging()
        _match_dtypes(input, output)
        arrays = as_bytes(plain(input)), as_bytes(staging.output(output))
        return self._work(staging, self._calls(options).gather(*arrays, root=options.rootRank))

    def scatter(self, outputs: Tensors, inputs: Sequence[Tensors], options: Options) -> Result:
        staging, output, root = Staging(), _only(outputs), options.rootRank
        blocks = _only(inputs) if root == self.communicator.rank else []
        _match_dtypes(output, *blocks)
        arrays = as_bytes(packed(blocks)) if blocks else None, as_bytes(staging.output(output))
        request = self._calls(options).scatter(*arrays, root=root, counts=_bytes_of(blocks))
        return self._work(staging, request)

    def alltoall(self, outputs: Tensors, inputs: Tensors, options: Options) -> Result:
        staging = Staging()
        _match_dtypes(*inputs, *outputs)
        request = self._calls(options).all_to_all(
            as_bytes(packed(inputs)),
            as_bytes(staging.packed_output(outputs)),
            input_counts=_bytes_of(inputs),
            output_counts=_bytes_of(outputs),
        )
        return self._work(staging, request)

    def all_to_all_single(
        self,
        output: torch.Tensor,
        input: torch.Tensor,
        output_splits: Sequence[int],
        input_splits: Sequence[int],
        options: Options,
    ) -> Result:
        staging, size = Staging(), self.communicator.size
        _match_dtypes(input, output)
        request = self._calls(options).all_to_all(
            as_bytes(plain(input)),
            as_bytes(staging.output(output)),
            input_counts=_split_bytes(input, input_splits, size),
            output_counts=_split_bytes(output, output_splits, size),
        )
        return self._work(staging, request)

    def barrier(self, options: Options) -> Result:
        if options.asyncOp:
            return self._work(Staging(), self._background.barrier())
        if options.timeout > timedelta(0):
            self.monitored_barrier(options, False)
        else:
            self.communicator.barrier()
        self._finish_collectives()  # as with Gloo, their results are now in place
        return None

    def monitored_barrier(self, options: Options, wait_all_ranks: bool) -> None:
        """Fail the group after the timeout, and say what each rank was doing."""
        seconds = options.timeout.total_seconds()
        if not self._background.barrier().wait_for(seconds):
            report = self.communicator.report()
            self.communicator.abort()
            raise TimedOutError(f"not every rank reached the barrier in {seconds:g} s\n{report}")

    def send(self, tensors: Tensors, peer: int, tag: int) -> Work:
        request = self._background.send(as_bytes(plain(_only(tensors))), peer, tag=tag)
        return Work([request], Staging())

    def recv(self, tensors: Tensors, source: int, tag: int) -> Work:
        staging = Staging()
        array = as_bytes(staging.output(_only(tensors)))
        return Work([self._background.receive(array, source, tag=tag)], staging)

    def recv_anysource(self, tensors: Tensors, tag: int) -> Work:
        return self.recv(tensors, ANY_SOURCE, tag)
