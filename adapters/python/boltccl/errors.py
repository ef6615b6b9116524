"""An exception class for each result code of the C API."""

from __future__ import annotations

from typing import ClassVar


class Error(RuntimeError):
    """Any failure of boltccl. Unless its class says otherwise, it ends the communicator."""

    code: ClassVar[int]


class InvalidArgumentError(Error, ValueError):
    """Nothing was done, and the communicator stays usable."""

    code = 1


class InvalidSettingError(Error):
    """A variable, start-up argument or file is wrong or missing."""

    code = 2


class OperatingSystemError(Error):
    """The operating system refused something."""

    code = 3


class TimedOutError(Error, TimeoutError):
    """A rank did not turn up, or a call passed its deadline."""

    code = 4


class PeerLostError(Error):
    """A rank died or fell silent."""

    code = 5


class PeerClosedError(Error):
    """The call needs a rank that has closed the communicator. It ends only this call."""

    code = 6


class LinkFailedError(Error):
    """A link could not be opened, broke, or damaged a message."""

    code = 7


class MismatchError(Error):
    """Ranks disagree on a call, a setting, the version or the key."""

    code = 8


class TruncatedError(Error):
    """A message was longer than the receive, and its start was stored. It ends only this call."""

    code = 9


class AbortedError(Error):
    """A rank aborted the communicator, or was interrupted in a call."""

    code = 10


class InternalError(Error):
    """A defect in boltccl."""

    code = 11


_CLASSES = {each.code: each for each in Error.__subclasses__()}


def class_of(code: int) -> type[Error]:
    """Return the class for a result code."""
    return _CLASSES.get(code, InternalError)
