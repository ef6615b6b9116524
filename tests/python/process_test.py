"""Signals, forks and the interpreter's exit. An unexpected line, or a crash, fails a test."""

from __future__ import annotations

import sys
import textwrap

import pytest
from ranks import EXAMPLES, run_job, run_python

CTRL_C_SOON = "threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()"
# A shell starts its background jobs with SIGINT ignored.
HEED_CTRL_C = "signal.signal(signal.SIGINT, signal.default_int_handler)"


@pytest.mark.parametrize("launch", [(), ("--simulate", "mesh")], ids=["shm", "simulated"])
def test_the_example_under_the_command(launch: tuple[str, ...]) -> None:
    rank = ("--", sys.executable, EXAMPLES / "hello.py")
    printed = run_python("-m", "boltccl", "run", "-n", "2", *launch, *rank)
    assert printed.count("the ranks add up to 1") == 2


@pytest.mark.parametrize(
    "blocked",
    [
        "world.receive(room, 1)",
        "world.all_reduce(room)",
        "world.background.receive(room, 1).wait()",
        "world.background.receive(room, 1).wait_for(1000)",
        "request = world.background.receive(room, 1); boltccl.as_future(request); request.wait()",
        "world.duplicate()",
    ],
)
def test_ctrl_c_in_a_call(blocked: str) -> None:
    script = f"""
        {HEED_CTRL_C}
        aside = world.duplicate()
        room = bytearray(4)
        if world.rank == 0:
            {CTRL_C_SOON}
            try:
                {blocked}
            except KeyboardInterrupt:
                print("interrupted")
        aside.barrier()
        if world.rank == 1:
            try:
                world.send(b"late", 0)
                world.receive(bytearray(1), 0)
            except boltccl.AbortedError:
                print("told")
        aside.barrier()
        assert room == bytes(4)
    """
    assert run_job(2, script) == ["interrupted", "told"]


@pytest.mark.parametrize("rank", [0, 1])
def test_ctrl_c_during_start_up(rank: int) -> None:
    script = f"""
        import boltccl, os, signal, threading
        {HEED_CTRL_C}
        {CTRL_C_SOON}
        try:
            boltccl.Communicator.from_unique_id(boltccl.make_unique_id(), {rank}, 2)
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python("-c", textwrap.dedent(script), seconds=20) == "interrupted\n"


def test_a_handler_that_returns_leaves_the_call_running() -> None:
    script = """
        signal.signal(signal.SIGALRM, lambda *_: world.send(b"ring", 0))
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        print(world.receive(bytearray(4), 0))
    """
    assert run_job(1, script) == ["Status(source=0, tag=0, bytes=4)"]


def test_a_handler_may_close_the_communicator() -> None:
    script = """
        signal.signal(signal.SIGALRM, lambda *_: (world.close(), sys.exit()))
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        world.receive(bytearray(4), 0)
    """
    assert run_job(1, script) == []


@pytest.mark.parametrize(
    "left_behind",
    [
        "request = world.background.receive(bytearray(4), boltccl.ANY_SOURCE)",
        "world.background.receive(bytearray(4), world.rank)",
        "future = boltccl.as_future(world.background.receive(bytearray(4), world.rank))",
        "daemon(lambda: world.receive(bytearray(4), world.rank))",
        "daemon(lambda: [world.describe() for _ in iter(int, 1)])",
    ],
)
def test_exit_with_work_left_behind(left_behind: str) -> None:
    script = f"""
        def daemon(work):
            def run():
                try:
                    work()
                except boltccl.Error:
                    pass
            threading.Thread(target=run, daemon=True).start()

        {left_behind}
        time.sleep(0.1)
        print("done")
    """
    assert run_job(2, script) == ["done", "done"]


def test_a_leaked_communicator_closes_at_exit() -> None:
    script = """
        import ctypes
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(world))
        if world.rank == 1:
            try:
                world.barrier()
            except boltccl.Error as error:
                print(type(error).__name__)
    """
    assert run_job(2, script) == ["PeerClosedError"]


def test_a_forked_child_leaves_its_parent_be() -> None:
    script = """
        room = bytearray(1)
        request = world.background.receive(room, 1 - world.rank)
        future = boltccl.as_future(world.background.receive(bytearray(1), 1 - world.rank, tag=1))
        if (child := os.fork()) == 0:
            for use in (world.barrier, request.wait):
                try:
                    use()
                except boltccl.InvalidArgumentError as error:
                    assert "forked child" in str(error)
                else:
                    sys.exit("not refused")
            own = boltccl.Communicator.from_unique_id(boltccl.make_unique_id(), 0, 1)
            boltccl.as_future(own.background.barrier()).result()
            sys.exit()
        assert os.waitpid(child, 0)[1] == 0
        world.barrier()
        world.send(b"a", 1 - world.rank)
        world.send(b"b", 1 - world.rank, tag=1)
        print(request.wait().bytes, future.result().tag, room.decode())
    """
    assert run_job(2, script) == ["1 1 a", "1 1 a"]
