"""The `boltccl` command, which is a native program inside this package."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    # Python ignores these, and the command and its ranks would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    program = str(Path(__file__).parent / "bin" / "boltccl")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
