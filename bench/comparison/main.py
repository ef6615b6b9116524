"""The flags of bench/compare, and the order of its work."""

from __future__ import annotations

import argparse
import json
import math
import random
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from . import cases, solo
from .cases import AXES, Case
from .contenders import Field
from .flags import positive, size_list, subset_of
from .mpis import SOURCE
from .programs import RunError, UnavailableError
from .race import Race, Result
from .tables import print_table, print_worst
from .targets import Judge, Verdict, print_targets

SOLO_PARTS = {"wire": solo.wire, "memory": solo.memory, "startup": solo.startup}
TARGET_PARTS = ["standard", "growth", "wire", "memory"]
PARTS = [*TARGET_PARTS, "axes", "sizes", "sample", "interfaces", "startup"]
PROGRAMS = ("boltccl", "bench_api_peer", "bench_footprint", "bench_socket_peer", "bench_wire_time")


def parse_flags() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(
        description="Time boltccl beside its peers, in short turns. Lists take commas, or `all`.",
        fromfile_prefix_chars="@",
        epilog="@FILE reads further arguments from FILE, one a line.",
    )
    add = parser.add_argument_group("plans (default: every part)").add_argument
    add("--parts", type=subset_of(PARTS), metavar="LIST", help=", ".join(PARTS))
    add("--targets", dest="parts", action="store_const", const=TARGET_PARTS, help="the first four")
    add("--seed", type=int, default=1, help="of the random sizes and the sample (default 1)")
    add("--sample", type=positive, default=32, metavar="N", help="its cases (default 32)")

    add = parser.add_argument_group("or every combination of (default: the first)").add_argument
    for axis, values in AXES.items():
        flag, choices = f"--{axis.rstrip('s')}s", ", ".join(map(str, values))
        add(flag, dest=axis, type=subset_of(values), metavar="LIST", help=choices)
    add("--sizes", type=size_list, metavar="LIST", help="such as 8,14K,1M (default: ten)")

    add = parser.add_argument_group("contenders").add_argument
    add("--mpi", type=Path, action="append", default=[], metavar="PREFIX", help="a further MPI")
    for name in ("python", "torch", "mlx"):
        add(f"--{name}", metavar="PYTHON", help=f"the interpreter for the interface {name}")
    add("--peers", type=lambda text: text.split(","), metavar="LIST", help="some of them, or none")
    add("--build", type=Path, default=SOURCE / "build", help="the build folder")

    add = parser.add_argument_group("effort and output").add_argument
    add("--turns", type=positive, default=9, metavar="N", help="at each small size (default 9)")
    add("--worst", type=positive, default=25, metavar="N", help="ratios to list (default 25)")
    add("--json", type=argparse.FileType("w"), metavar="FILE", help="also save every turn here")

    flags = parser.parse_args()
    flags.build = flags.build.resolve()
    flags.peers = None if flags.peers == ["all"] else flags.peers
    flags.choices = {axis: getattr(flags, axis) for axis in AXES if getattr(flags, axis)}
    chosen = flags.choices or flags.sizes
    if chosen and flags.parts:
        parser.error("choose either parts, or sizes and values on the axes")
    flags.parts = [] if chosen else flags.parts or PARTS
    for name in PROGRAMS:
        if not (flags.build / "bin" / name).exists():
            parser.error(f"{flags.build}/bin/{name} is missing; `make compare` builds it")
    return flags


def plan(flags: argparse.Namespace) -> list[Case]:
    """Return the cases in which peers compete."""
    if not flags.parts:
        return cases.cross(flags.sizes or cases.STANDARD_SIZES, flags.choices)
    plans = {
        "standard": cases.target_cases(),
        "axes": cases.axis_cases(),
        "sizes": cases.size_cases(random.Random(flags.seed)),
        "sample": cases.sample_cases(random.Random(flags.seed), flags.sample),
        "interfaces": cases.interface_cases(),
    }
    return [case for part, each in plans.items() if part in flags.parts for case in each]


def as_json(results: Sequence[Result], verdicts: Sequence[Verdict]) -> str:
    """Return every turn's figures, with null for those that do not apply."""
    rows = []
    for result in results:
        turns = {
            who.name: [{k: None if math.isnan(v) else v for k, v in asdict(t).items()} for t in all]
            for who, all in result.turns.items()
        }
        rows.append({**asdict(result.case), "turns": turns})
    return json.dumps({"results": rows, "targets": [asdict(each) for each in verdicts]})


def compare(flags: argparse.Namespace) -> int:
    """Measure and report, and return the exit status."""
    field = Field(flags)
    for way in field.ways:
        print(f"{way.name}: {way.mpi.family} {way.mpi.version} in {way.mpi.prefix}")
    print("Times are microseconds, fresh unless named. A ratio is the quickest peer's over ours.")
    race = Race(field, flags.turns)
    results: list[Result] = []
    for table in race.run(plan(flags)):
        print_table(table)
        results += table
    if "growth" in flags.parts and (table := race.run_alone(cases.cross(cases.GROWTH_SIZES, {}))):
        print_table(table)
        results += table
    verdicts = list(Judge(results).verdicts())
    for part in filter(SOLO_PARTS.__contains__, flags.parts):
        try:
            verdicts += SOLO_PARTS[part](field)
        except RunError as error:
            race.failures.append(f"{part} failed: {error}")
    print_worst(results, flags.worst)
    print_targets(verdicts)
    if flags.json:
        with flags.json:
            flags.json.write(as_json(results, verdicts))
    for line in (*dict.fromkeys(race.notes), *race.failures):
        print(f"compare: {line}", file=sys.stderr)
    return 1 if race.failures or not (results or verdicts) else 0


def main() -> int:
    """Return the exit status."""
    try:
        return compare(parse_flags())
    except (RunError, UnavailableError) as error:
        print(f"compare: {error}", file=sys.stderr)
        return 1 if isinstance(error, RunError) else 2
    except KeyboardInterrupt:
        return 130
