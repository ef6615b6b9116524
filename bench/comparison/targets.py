"""The project's speed targets, and how the results of a run stand against them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .cases import GROWTH_SIZES, OTHER_MAIN_OPERATIONS, STANDARD_SIZES, Case, K, M, size_name
from .contenders import GLOO, PLAIN, SOCKET
from .mpis import INTEL_MPI, OPEN_MPI, core_count
from .race import Result
from .tables import mean, print_rows


@dataclass(frozen=True)
class Verdict:
    """One row of the table. `met` is None where no target applies."""

    path: str
    target: str
    measured: str
    met: bool | None


class Judge:
    """Judges each target for which there are results, and says nothing of the others."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = {result.case: result for result in results}

    def at(self, case: Case, sizes: Sequence[int] = STANDARD_SIZES) -> list[Result]:
        """Return a case's results at those of the sizes that were timed."""
        wanted = (replace(case, size=size).normal() for size in sizes)
        return [self.results[each] for each in wanted if each in self.results]

    def on_average(self, case: Case, family: str, least: float) -> Iterator[Verdict]:
        """Judge the mean ratio to the quickest of a family at each size."""
        results = [each for each in self.at(case) if each.best(family)[1]]
        if results:
            fresh, steady = (
                mean(each.best(family, figure)[0] for each in results)
                for figure in ("fresh", "steady")
            )
            count = f", {len(results)} of the {len(STANDARD_SIZES)} sizes"
            partial = count if len(results) < len(STANDARD_SIZES) else ""
            measured = f"{fresh:.2f}x (steady {steady:.2f}x{partial})"
            yield Verdict(case.title(), f"{least:.3g}x {family}", measured, fresh >= least)

    def at_each(self, case: Case, family: str, least: dict[int, float]) -> Iterator[Verdict]:
        """Judge the ratio at single sizes."""
        for result in self.at(case, list(least)):
            (ratio, peer), size = result.best(family), result.case.size
            if peer:
                target = f"{least[size]:g}x {family} at {size_name(size)}"
                yield Verdict(result.case.title(), target, f"{ratio:.2f}x", ratio >= least[size])

    def shared_memory(self) -> Iterator[Verdict]:
        """Judge the main operations on two ranks."""
        everything = []
        for operation in ("all_reduce", *OTHER_MAIN_OPERATIONS):
            case, first = Case(operation=operation), operation == "all_reduce"
            yield from self.on_average(case, OPEN_MPI, 2 if first else 1.5)
            yield from self.on_average(case, INTEL_MPI, 1.3 if first else 1)
            everything += [each for each in self.at(case) if each.best()[1]]
        if everything:
            worst = min(everything, key=Result.best)
            ratio, peer = worst.best()
            behind = sum(each.best()[0] < 1 / 1.05 for each in everything)
            where = f"{peer} at {worst.case.operation} {size_name(worst.case.size)}"
            measured = f"{ratio:.2f}x {where}; {behind} of {len(everything)} miss"
            yield Verdict("any single size of these", "0.952x every peer", measured, behind == 0)

    def tail(self) -> Iterator[Verdict]:
        """Judge the slow calls at the size of a decode step."""
        for result in self.at(Case(), [14 * K]):
            ratio, peer = result.best(None, "p99")
            if peer:
                measured = f"{ratio:.2f}x {peer} ({result.time(result.ours, 'p99'):.2f} us)"
                yield Verdict("p99 of a 14K all_reduce", "1x every peer", measured, ratio >= 1)

    def growth(self) -> Iterator[Verdict]:
        """Judge the time a byte of the largest calls."""
        rates = [each.time(each.ours) / each.case.size for each in self.at(Case(), GROWTH_SIZES)]
        if len(rates) == len(GROWTH_SIZES):
            change = rates[1] / rates[0] - 1
            yield Verdict(
                "time a byte, 128M to 1G", "+15% at most", f"{change:+.0%}", change <= 0.15
            )

    def overhead(self, interface: str, us: float, share: float = 0) -> Iterator[Verdict]:
        """Judge an adapter against the C API, at the size where it does worst."""
        excesses = []
        sizes = STANDARD_SIZES if share else STANDARD_SIZES[:4]  # beyond, noise exceeds `us`
        for result in self.at(Case(interface=interface), sizes):
            ours = result.time(result.ours)
            plain = ours * result.best(PLAIN)[0]
            if not math.isnan(plain):
                excesses.append(
                    ((ours - plain) / max(share * plain, us), ours - plain, result.case)
                )
        if excesses:
            excess, extra, case = max(excesses, key=lambda each: each[0])
            target = f"C +{us:g} us" + (f" or +{share:.0%}" if share else "")
            measured = f"{extra:+.3f} us at {size_name(case.size)}"
            yield Verdict(case.title(), target, measured, excess <= 1)

    def verdicts(self) -> Iterator[Verdict]:
        """Yield the whole table."""
        yield from self.shared_memory()
        for verdict in self.on_average(Case(ranks=4), OPEN_MPI, 2):
            yield replace(verdict, path=f"{verdict.path} on {core_count()} cores")
        tcp = Case(transport="tcp")
        yield from self.on_average(tcp, SOCKET, 1 / 1.1)
        yield from self.on_average(tcp, OPEN_MPI, 1)
        allowed = mean(each.best(OPEN_MPI)[0] / each.best(SOCKET)[0] for each in self.at(tcp))
        for verdict in self.on_average(tcp, OPEN_MPI, 1.3) if allowed > 0 else ():
            measured = f"{verdict.measured}; the socket gets {allowed:.2f}x"
            excused = allowed < 1.3 and not verdict.met
            yield replace(verdict, measured=measured, met=None if excused else verdict.met)
        yield from self.tail()
        yield from self.growth()
        yield from self.overhead("mpi", 0.03, 0.05)
        yield from self.overhead("python", 1)
        yield from self.at_each(Case(interface="torch"), GLOO, {14 * K: 10, 16 * M: 3})
        yield from self.at_each(replace(tcp, interface="torch"), GLOO, {14 * K: 2, 16 * M: 2})
        yield from self.at_each(Case(interface="mlx"), OPEN_MPI, {14 * K: 2, M: 2, 16 * M: 2})


def print_targets(verdicts: Sequence[Verdict]) -> None:
    """Print the table, if it has rows."""
    words = {True: "met", False: "MISSED", None: ""}
    rows = [[words[each.met], each.path, each.target, each.measured] for each in verdicts]
    if rows:
        print_rows("Targets", [["", "path", "target", "measured"], *rows], numbers=0)
