"""Runs contenders in turns, and lays their times side by side."""

from __future__ import annotations

import math
import statistics
import sys
from collections.abc import Sequence

from .contenders import Contender, Times

UNITS = {"G": 1 << 30, "M": 1 << 20, "K": 1 << 10}


def size_name(size: int) -> str:
    """Return a size as the flags spell it, such as 14K."""
    for letter, unit in UNITS.items():
        if size % unit == 0:
            return f"{size // unit}{letter}"
    return str(size)


def show_progress(text: str) -> None:
    """Redraw one line of a terminal."""
    if sys.stderr.isatty():
        print(f"{text}\033[K", end="\r", file=sys.stderr, flush=True)


def race(contenders: Sequence[Contender], rounds: int) -> list[list[Times]]:
    """Return each contender's median times. Each round starts with a different one."""
    runs: list[list[list[Times]]] = [[] for _ in contenders]
    for number in range(rounds):
        for turn in range(len(contenders)):
            index = (number + turn) % len(contenders)
            show_progress(f"round {number + 1} of {rounds}: {contenders[index].name}")
            runs[index].append(contenders[index].measure())
    show_progress("")
    return [[median(samples) for samples in zip(*sweeps)] for sweeps in runs]


def median(samples: Sequence[Times]) -> Times:
    """Return the median of each figure."""
    return Times(
        statistics.median(each.fresh for each in samples),
        statistics.median(each.steady for each in samples),
    )


def ratios(theirs: Sequence[float], ours: Sequence[float]) -> list[float]:
    """Return their times over ours. A time lost in the noise gives no ratio."""
    return [a / b if a > 0 and b > 0 else math.nan for a, b in zip(theirs, ours)]


def mean_and_worst(values: Sequence[float], sizes: Sequence[int], *, high_is_good: bool) -> str:
    """Return the geometric mean of some ratios, and the worst with its size."""
    known = [(value, size) for value, size in zip(values, sizes) if not math.isnan(value)]
    if not known:
        return "no ratio"
    worst, size = min(known) if high_is_good else max(known)
    mean = statistics.geometric_mean(value for value, _ in known)
    return f"mean {mean:.2f}, worst {worst:.2f} at {size_name(size)}"


def print_table(
    title: str,
    sizes: Sequence[int],
    names: Sequence[str],
    times: Sequence[Sequence[Times]],
    *,
    high_is_good: bool,
) -> list[str]:
    """Print every contender's times, and the ratio of each to the first. Return a summary."""
    columns = [["", "size", *map(size_name, sizes)]]
    verdicts: dict[str, list[str]] = {name: [] for name in names[1:]}
    for kind in ("fresh", "steady"):
        figures = [[getattr(each, kind) for each in sweep] for sweep in times]
        for index, (name, values) in enumerate(zip(names, figures)):
            columns.append([f"{kind} (us)", name, *(f"{value:.2f}" for value in values)])
            if index > 0:
                relative = ratios(values, figures[0])
                columns.append(["", "ratio", *(f"{value:.2f}" for value in relative)])
                verdict = mean_and_worst(relative, sizes, high_is_good=high_is_good)
                verdicts[name].append(f"{kind} {verdict}")

    print(f"\n{title}")
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns):
        print("  ".join(cell.rjust(width) for cell, width in zip(row, widths)).rstrip())
    lines = [f"{name} / {names[0]}: {'; '.join(parts)}" for name, parts in verdicts.items()]
    for line in lines:
        print(line)
    sys.stdout.flush()
    return [f"{title}, {line}" for line in lines]
