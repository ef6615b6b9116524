"""Lays results side by side."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Sequence

from .cases import size_name
from .contenders import OURS
from .race import Result


def number(value: float) -> str:
    """Return a figure with no more decimals than can matter."""
    return "-" if math.isnan(value) else f"{value:.{2 if value < 100 else 0}f}"


def mean(ratios: Iterable[float]) -> float:
    """Return the geometric mean of those that are numbers, or else NaN."""
    known = [ratio for ratio in ratios if not math.isnan(ratio)]
    return statistics.geometric_mean(known) if known else math.nan


def print_rows(title: str, rows: Sequence[Sequence[str]], *, numbers: int) -> None:
    """Print aligned columns, of which the first `numbers` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    print(f"\n{title}")
    for row in rows:
        cells = (
            cell.rjust(width) if index < numbers else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths))
        )
        print("  ".join(cells).rstrip(), flush=True)


def print_table(results: Sequence[Result]) -> None:
    """Print cases that differ only in size: fresh times, and ratios to the quickest peer."""
    field = list(dict.fromkeys(who for result in results for who in result.turns))
    rows = [["size", *(who.name for who in field), "ratio", "steady", "ratio", "p99", "ratio"]]
    for result in results:
        row = [size_name(result.case.size)]
        row += [number(result.time(who)) if who in result.turns else "-" for who in field]
        row.append(number(result.best()[0]))
        for figure in ("steady", "p99"):
            row += [number(result.time(result.ours, figure)), number(result.best(None, figure)[0])]
        rows.append(row)
    if len(results) > 1:
        means = [mean(each.ratio(who) for each in results if who in each.turns) for who in field]
        row = ["ratio", *map(number, means), number(mean(each.best()[0] for each in results))]
        for figure in ("steady", "p99"):
            row += ["", number(mean(each.best(None, figure)[0] for each in results))]
        rows.append(row)
    print_rows(results[0].case.title(), rows, numbers=len(rows[0]))


def print_worst(results: Sequence[Result], count: int) -> None:
    """Print the cases in which boltccl stands worst against the quickest peer."""
    ranked = [result for result in results if not math.isnan(result.best()[0])]
    ranked.sort(key=lambda result: result.best()[0])
    rows = [["ratio", OURS, "steady", "p99", "size", "quickest peer", "case"]]
    for result in ranked[:count]:
        ratio, peer = result.best()
        others = (result.best(None, figure)[0] for figure in ("steady", "p99"))
        figures = map(number, (ratio, result.time(result.ours), *others))
        rows.append([*figures, size_name(result.case.size), peer, result.case.title()])
    if ranked:
        print_rows(f"The worst {len(rows) - 1} of {len(ranked)} fresh ratios", rows, numbers=5)
