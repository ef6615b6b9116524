"""Start-up, and each failure as its own exception."""

from __future__ import annotations

import ast
import ctypes
import re
import threading
from pathlib import Path
from typing import Any

import pytest
from ranks import on_ranks, run_job

import boltccl
from boltccl import Communicator, _core


def test_each_result_code_has_a_class() -> None:
    name_of = ctypes.CDLL(_core.__file__).boltccl_result_name
    name_of.restype = ctypes.c_char_p
    code = 1
    while (name := name_of(code).decode()) != "unknown result":
        assert name.title().replace(" ", "") in boltccl.errors.class_of(code).__name__
        code += 1
    assert code > boltccl.InternalError.code


def test_the_stub_names_what_the_module_has() -> None:
    def check(owner: Any, declarations: list[ast.stmt]) -> None:
        for node in declarations:
            if isinstance(node, ast.ClassDef):
                check(getattr(owner, node.name), node.body)
            elif isinstance(node, ast.FunctionDef) and not node.name.startswith("__"):
                member = getattr(owner, node.name)
                if not isinstance(member, property):
                    stated = [each.arg for each in (*node.args.args, *node.args.kwonlyargs)]
                    assert re.findall(r"(\w+): ", member.__doc__) == [
                        name for name in stated if name != "self"
                    ]

    check(_core, ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text()).body)


def test_a_wrong_setting() -> None:
    with pytest.raises(boltccl.InvalidSettingError, match="pigeon"):
        Communicator.from_unique_id(boltccl.make_unique_id(), 0, 1, transport="pigeon")


def test_a_rank_that_never_comes() -> None:
    with pytest.raises(TimeoutError, match="rank 1"):
        Communicator.from_unique_id(boltccl.make_unique_id(), 0, 2, startup_timeout=0.2)


def test_starting_through_an_all_gather() -> None:
    @on_ranks(2)
    def _(world: Communicator) -> None:
        def all_gather(mine: bytes) -> list[bytes]:
            both = bytearray(2 * len(mine))
            world.all_gather(mine, both)
            return [bytes(both[: len(mine)]), bytes(both[len(mine) :])]

        with Communicator.from_all_gather(all_gather, world.rank, 2, transport="tcp") as second:
            total = bytearray([world.rank + 1])
            second.all_reduce(total)
            assert total[0] == 3


def test_an_all_gather_that_fails() -> None:
    def broken(mine: bytes) -> list[bytes]:
        raise KeyError("our own")

    with pytest.raises(KeyError, match="our own"):
        Communicator.from_all_gather(broken, 0, 2)
    with pytest.raises(boltccl.InvalidArgumentError, match="all_gather must return"):
        Communicator.from_all_gather(lambda mine: [mine, mine[1:]], 0, 2)


def test_ranks_that_disagree() -> None:
    @on_ranks(2)
    def _(world: Communicator) -> None:
        with pytest.raises(boltccl.MismatchError):
            world.all_reduce(bytearray(1 + world.rank))


def test_a_deadline() -> None:
    over = threading.Event()

    @on_ranks(2)
    def _(world: Communicator) -> None:
        if world.rank == 1:
            over.wait()
            return
        try:
            world.deadline = 0.05
            with pytest.raises(boltccl.TimedOutError, match="rank 1"):
                world.barrier()
        finally:
            over.set()


def test_survivors_carry_on() -> None:
    script = """
        if world.rank == 1:
            time.sleep(0.2)
            os._exit(0)
        try:
            world.barrier()
        except boltccl.PeerLostError:
            survivors, old_ranks = world.shrink()
            survivors.barrier()
            print(survivors.rank, old_ranks)
    """
    assert run_job(3, script) == ["0 [0, 2]", "1 [0, 2]"]
