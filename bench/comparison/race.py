"""Gives the contenders short turns, one after another, and takes ratios turn by turn.

A host's speed drifts, so only turns that are close in time can be compared.
"""

from __future__ import annotations

import itertools
import math
import statistics
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .cases import Case, M, size_name
from .contenders import OURS, PLAIN, SOCKET, Contender, Driver, Field
from .programs import (
    Resident,
    RunError,
    Times,
    UnavailableError,
    bench_flags,
    read_report,
    run,
    sweep,
)

# Above this, a contender frees its buffers after each turn, so that all fit in memory.
LARGEST_KEPT = 128 * M


def median(values: Iterable[float]) -> float:
    """Return the median of those that are numbers, or else NaN."""
    known = [value for value in values if not math.isnan(value)]
    return statistics.median(known) if known else math.nan


@dataclass(frozen=True)
class Result:
    """Each contender's turns at one case. `figure` is a field of Times."""

    case: Case
    turns: dict[Contender, list[Times]]

    @property
    def ours(self) -> Contender:
        """Return the contender that the others are compared with."""
        return next(iter(self.turns))

    def time(self, who: Contender, figure: str = "fresh") -> float:
        """Return the median over the turns."""
        return median(getattr(turn, figure) for turn in self.turns[who])

    def ratio(self, who: Contender, figure: str = "fresh") -> float:
        """Return their time over ours. A time lost in the noise gives no ratio."""
        theirs, ours = ([getattr(t, figure) for t in self.turns[each]] for each in (who, self.ours))
        return median(a / b for a, b in zip(theirs, ours) if a > 0 and b > 0)

    def best(self, family: str | None = None, figure: str = "fresh") -> tuple[float, str]:
        """Return the ratio and name of the quickest of a family, or of all rivals."""
        ratios = [
            (self.ratio(who, figure), who.name)
            for who in self.turns
            if (who.family == family if family else who.family not in (OURS, PLAIN, SOCKET))
        ]
        return min((each for each in ratios if not math.isnan(each[0])), default=(math.nan, ""))


def show_progress(text: str) -> None:
    """Redraw one line of a terminal."""
    if sys.stderr.isatty():
        print(f"{text}\033[K", end="\r", file=sys.stderr, flush=True)


class Race:
    """Runs cases, and keeps what was left out and what failed."""

    def __init__(self, field: Field, turns: int) -> None:
        self.field = field
        self.turns = turns
        self.residents: dict[Contender, Resident] = {}
        self.notes: list[str] = []
        self.failures: list[str] = []

    def run_alone(self, cases: Sequence[Case]) -> list[Result]:
        """Time boltccl without its peers. It takes all the sizes in each turn."""
        try:
            return self.run_heat(cases, self.field.line_up(cases[0])[:1], math.ceil(self.turns / 3))
        finally:
            self.send_home(list(self.residents))

    def run(self, cases: Iterable[Case]) -> Iterator[list[Result]]:
        """Yield the results for each set of cases that differ only in size."""
        jobs: dict[tuple[str, int], dict[Case, list[Case]]] = {}
        for case in sorted(dict.fromkeys(cases), key=lambda case: case.ranks):
            rows = jobs.setdefault((case.transport, case.ranks), {})
            rows.setdefault(replace(case, size=0), []).append(case)
        for tables in jobs.values():
            try:
                for table in tables.values():
                    if results := self.run_table(sorted(table, key=lambda case: case.size)):
                        yield results
            finally:
                self.send_home(list(self.residents))

    def send_home(self, contenders: Sequence[Contender]) -> None:
        """End those of the jobs that are running."""
        leaving = [self.residents.pop(who) for who in contenders if who in self.residents]
        for resident in leaving:
            resident.dismiss()
        for resident in leaving:
            resident.close()

    def run_table(self, cases: Sequence[Case]) -> list[Result]:
        """Race one size at a time, unless a contender must be started anew for each turn."""
        try:
            contenders = self.field.line_up(cases[0])
        except UnavailableError as reason:
            self.notes.append(str(reason))
            return []
        if contenders[0].driver != Driver.RESIDENT:
            return self.run_heat(cases, contenders, math.ceil(self.turns / 5))
        heats = []
        for case in cases:
            slow = case.size > M or case.pace != "tight"
            share = 9 if case.size > LARGEST_KEPT else 3 if slow else 1
            heats.append(self.run_heat([case], contenders, math.ceil(self.turns / share)))
        return list(itertools.chain(*heats))

    def run_heat(
        self, cases: Sequence[Case], field: Sequence[Contender], turns: int
    ) -> list[Result]:
        """Give each its turns, and then its last check. One that fails loses all its figures."""
        show_progress(f"{cases[0].title()}, {size_name(cases[0].size)}")
        runs: dict[Contender, list[list[Times]]] = {who: [] for who in field}
        for turn in range(turns):
            first = turn % len(field)
            rests = turn + 1 == turns or cases[0].size > LARGEST_KEPT
            for who in filter(runs.__contains__, (*field[first:], *field[:first])):
                try:
                    runs[who].append(self.take_turn(who, cases))
                    if who in self.residents and rests:
                        self.residents[who].ask("rest")
                except RunError as error:
                    self.failures.append(f"{who.name} failed at {cases[0].title()}: {error}")
                    self.send_home([who])
                    del runs[who]
        show_progress("")
        if field[0] not in runs:
            return []
        return [
            Result(case, {who: [times[i] for times in each] for who, each in runs.items()})
            for i, case in enumerate(cases)
        ]

    def take_turn(self, who: Contender, cases: Sequence[Case]) -> list[Times]:
        """Time each case once."""
        first, sizes = cases[0], [case.size for case in cases]
        if who.driver == Driver.SWEEP:
            return sweep(who.command, first.operation, sizes)
        if who.driver == Driver.COMMAND:
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder) / "results.json"
                flags = bench_flags(first.operation, sizes, in_place=first.in_place)
                run([*who.command, *flags, "-d", first.type, "--json", file])
                return read_report(file)
        if who not in self.residents:
            self.residents[who] = Resident(who.command, first.ranks)
        asked = [case.plain() if who.family == PLAIN else case for case in cases]
        return [Times(*self.residents[who].ask(case.request())) for case in asked]
