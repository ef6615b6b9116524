"""Parsers for the values of flags."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from .cases import UNITS

T = TypeVar("T")


def positive(text: str) -> int:
    """Parse a whole number above zero."""
    if not re.fullmatch(r"[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above zero")
    return int(text)


def size_list(text: str) -> list[int]:
    """Parse sizes such as 8,14K,1M."""
    sizes = []
    for word in text.split(","):
        found = re.fullmatch(r"([1-9]\d*)([KMG]?)", word.upper())
        if not found:
            raise argparse.ArgumentTypeError(f"'{word}' is not a size such as 8, 14K or 1M")
        sizes.append(int(found[1]) * UNITS.get(found[2], 1))
    return sizes


def subset_of(choices: Sequence[T]) -> Callable[[str], list[T]]:
    """Return a parser for a list of some of the choices, or for `all`."""
    named = {str(choice): choice for choice in choices}

    def parse(text: str) -> list[T]:
        words = list(named) if text == "all" else text.split(",")
        for word in words:
            if word not in named:
                raise argparse.ArgumentTypeError(f"'{word}' is not one of {', '.join(named)}")
        return [named[word] for word in dict.fromkeys(words)]

    return parse
