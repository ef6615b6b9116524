from collections.abc import Callable, Iterable, Sequence
from typing import Final, Generic, TypeVar, final

from ._types import Array, Compression, ElementType, Op

ANY_SOURCE: Final[int]
ANY_TAG: Final[int]
VERSION: Final[str]

_Done = TypeVar("_Done")
_Received = TypeVar("_Received")

@final
class Status:
    """What a receive matched."""

    source: Final[int]
    tag: Final[int]
    bytes: Final[int]

@final
class LinkCounters:
    """Totals for the link to one peer, over all communicators that share it."""

    bytes_sent: Final[int]
    bytes_received: Final[int]
    messages_sent: Final[int]
    messages_received: Final[int]
    seconds_waited: Final[float]

class Calls(Generic[_Done, _Received]):
    """The calls that move data. All ranks make the same collective calls in the same order.

    A call whose `output` is left out works in place. Counts and offsets are in elements, with an
    entry for each rank; without offsets, the blocks are packed.
    """

    def barrier(self) -> _Done:
        """End once every rank has called it."""

    def all_reduce(
        self,
        input: Array,
        output: Array | None = None,
        *,
        op: Op = "sum",
        compression: Compression | None = None,
    ) -> _Done:
        """Give every rank the reduction. Compression is lossy, for sums and averages of floats."""

    def reduce(
        self, input: Array, output: Array | None = None, *, root: int = 0, op: Op = "sum"
    ) -> _Done:
        """Give the root the reduction."""

    def broadcast(
        self, input: Array | None, output: Array | None = None, *, root: int = 0
    ) -> _Done:
        """Give every rank the root's input, which may be read-only."""

    def all_gather(
        self,
        input: Array,
        output: Array,
        *,
        counts: Sequence[int] | None = None,
        offsets: Sequence[int] | None = None,
    ) -> _Done:
        """Give every rank all inputs, as the blocks of its output."""

    def reduce_scatter(
        self,
        input: Array,
        output: Array,
        *,
        op: Op = "sum",
        counts: Sequence[int] | None = None,
        offsets: Sequence[int] | None = None,
    ) -> _Done:
        """Give each rank its block of the reduction."""

    def all_to_all(
        self,
        input: Array,
        output: Array | None = None,
        *,
        input_counts: Sequence[int] | None = None,
        output_counts: Sequence[int] | None = None,
        input_offsets: Sequence[int] | None = None,
        output_offsets: Sequence[int] | None = None,
    ) -> _Done:
        """Give each rank its block of every input."""

    def gather(
        self,
        input: Array,
        output: Array | None = None,
        *,
        root: int = 0,
        counts: Sequence[int] | None = None,
        offsets: Sequence[int] | None = None,
    ) -> _Done:
        """Give the root all inputs. If it gives counts, the others give any, such as `()`."""

    def scatter(
        self,
        input: Array | None,
        output: Array,
        *,
        root: int = 0,
        counts: Sequence[int] | None = None,
        offsets: Sequence[int] | None = None,
    ) -> _Done:
        """Give each rank its block of the root's input. Counts are as for `gather`."""

    def send(self, input: Array, peer: int, *, tag: int = 0) -> _Done:
        """Send a message. A large one may wait for its receive."""

    def receive(self, output: Array, source: int, *, tag: int = 0) -> _Received:
        """Receive a message no longer than `output`. ANY_SOURCE and ANY_TAG match any."""

    def send_receive(
        self,
        input: Array,
        peer: int,
        output: Array,
        source: int,
        *,
        send_tag: int = 0,
        receive_tag: int = 0,
    ) -> _Received:
        """Send and receive together, so that an exchange of any size cannot deadlock."""

@final
class Communicator(Calls[None, Status]):
    """A group of ranks. Its calls block; those of `background` do not.

    Each way to start returns once all ranks have joined. A setting that is left out takes its
    BOLTCCL_ variable, or else its default.
    """

    @staticmethod
    def from_environment(
        *,
        transport: str | None = None,
        algorithm: str | None = None,
        hostfile: str | None = None,
        timeout: float | None = None,
        startup_timeout: float | None = None,
    ) -> Communicator:
        """Start under `boltccl run`, torchrun, mpirun or mlx.launch."""

    @staticmethod
    def from_unique_id(
        unique_id: bytes,
        rank: int,
        size: int,
        *,
        transport: str | None = None,
        algorithm: str | None = None,
        hostfile: str | None = None,
        timeout: float | None = None,
        startup_timeout: float | None = None,
    ) -> Communicator:
        """Start from what one process got from `make_unique_id`."""

    @staticmethod
    def from_all_gather(
        all_gather: Callable[[bytes], Iterable[bytes]],
        rank: int,
        size: int,
        *,
        transport: str | None = None,
        algorithm: str | None = None,
        hostfile: str | None = None,
        timeout: float | None = None,
        startup_timeout: float | None = None,
    ) -> Communicator:
        """Start through a function that returns every rank's argument, in rank order."""

    deadline: float | None
    """Seconds after which a waiting call fails the communicator with TimedOutError."""

    @property
    def rank(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def background(self) -> Calls[Request, Request]:
        """The same calls, which return a request at once."""

    def split(self, color: int | None, key: int = 0) -> Communicator | None:
        """Group the ranks of each color, ordered by key. Collective; no color gives None."""

    def duplicate(self) -> Communicator:
        """Make a communicator whose calls may overlap with this one's. Collective."""

    def shrink(self) -> tuple[Communicator, list[int]]:
        """After a failure, return a communicator of the survivors, and the old rank of each."""

    def transport(self, peer: int) -> str:
        """Return the name of the transport that leads to `peer`."""

    def counters(self, peer: int) -> LinkCounters: ...
    def describe(self) -> str:
        """Return the links, and the algorithm for each size."""

    def report(self) -> str:
        """Ask each rank which call it is in, and whom it is waiting for. Any thread may ask."""

    def abort(self) -> None:
        """Fail every pending and later call on every rank. Any thread may call it."""

    def close(self) -> None:
        """Deliver what was sent, and leave. Calls still pending abort the communicator."""

    def __enter__(self) -> Communicator: ...
    def __exit__(self, type: object, value: object, traceback: object, /) -> None: ...

@final
class Request:
    """A call in the background. It keeps its arrays alive until it ends, even if it is dropped."""

    @property
    def communicator(self) -> Communicator: ...
    def wait(self) -> Status:
        """Block until the call has ended, and raise if it failed. Only a receive has a status."""

    def wait_for(self, seconds: float) -> bool:
        """Wait, but return False if the call is still running after `seconds`."""

    def test(self) -> bool:
        """Return whether the call has ended, and raise if it failed."""

    def _time_out(self, message: str) -> None: ...
    def _announce(self, to: Announcements, ticket: int) -> None: ...

@final
class Announcements:
    def post(self, ticket: int) -> None: ...
    def take(self, seconds: float) -> list[int]: ...

@final
class Retyped: ...

def as_type(array: Array, type: ElementType) -> Retyped:
    """Return the same memory with another element type, such as bfloat16, to pass to a call."""

def make_unique_id(*, any_host: bool = False) -> bytes:
    """Make a secret that serves one start-up. This process must live until that is over."""
