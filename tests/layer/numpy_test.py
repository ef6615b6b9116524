"""numpy_test.py BOLTCCL LAYER: the reference layer's one-rank result agrees with NumPy's.

This version shares only the recipe for the weights. It is in float64, has a row for each token and
no cache, and runs the whole sequence in one pass.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np  # type: ignore[import-not-found, unused-ignore]

HIDDEN, HEADS, KV_HEADS, HEAD_SIZE, INTERMEDIATE = 48, 6, 2, 10, 70
LAYERS, PROMPT, DECODE = 2, 11, 5
TENSORS = (
    *("input", "attention_norm", "query", "key", "value", "query_norm", "key_norm", "output"),
    *("feed_forward_norm", "gate", "up", "down"),
)


def noise(layer: int, tensor: str, rows: int, columns: int) -> Any:
    """Return a whole tensor, as weights.hpp defines it."""
    word = np.uint64
    row, column = np.indices((rows, columns), dtype=word)
    bits = word((16 * layer + TENSORS.index(tensor)) << 48) | row << word(24) | column
    bits = (bits ^ bits >> word(30)) * word(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> word(27)) * word(0x94D049BB133111EB)
    return (bits >> word(40)) / 2**23 - 1


def rms_norm(x: Any) -> Any:
    """Normalise the last axis."""
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + 1e-6)


def rope(x: Any) -> Any:
    """Rotate (token, head, value), with a head's halves as real and imaginary parts."""
    real, imaginary = np.split(x, 2, axis=-1)
    angles = np.outer(np.arange(len(x)), 1e6 ** (-np.arange(0, HEAD_SIZE, 2) / HEAD_SIZE))
    turned = (real + 1j * imaginary) * np.exp(1j * angles)[:, None, :]
    return np.concatenate([turned.real, turned.imag], axis=-1)


def run_layer(layer: int, x: Any) -> Any:
    """Return one layer's output for a whole sequence."""

    def norm(tensor: str, x: Any) -> Any:
        return rms_norm(x) * (1 + noise(layer, tensor, x.shape[-1], 1)[:, 0] / 2)

    def linear(tensor: str, x: Any, outputs: int) -> Any:
        return x @ noise(layer, tensor, outputs, x.shape[-1]).T * np.sqrt(3 / x.shape[-1])

    def heads(tensor: str, count: int) -> Any:
        flat = linear(tensor, norm("attention_norm", x), count * HEAD_SIZE)
        return flat.reshape(len(x), count, HEAD_SIZE).repeat(HEADS // count, axis=1)

    queries = rope(norm("query_norm", heads("query", HEADS)))
    keys = rope(norm("key_norm", heads("key", KV_HEADS)))
    weights = np.tril(np.exp(np.einsum("qhd,khd->hqk", queries, keys) / np.sqrt(HEAD_SIZE)))
    weights /= weights.sum(axis=-1, keepdims=True)
    mixed = np.einsum("hqk,khd->qhd", weights, heads("value", KV_HEADS))
    x = x + linear("output", mixed.reshape(len(x), -1), HIDDEN)

    gate, up = (linear(name, norm("feed_forward_norm", x), INTERMEDIATE) for name in ("gate", "up"))
    return x + linear("down", gate / (1 + np.exp(-gate)) * up, HIDDEN)


def main(boltccl: str, layer: str) -> None:
    """Run the program on one rank, and compare."""
    flags = f"--hidden {HIDDEN} --heads {HEADS} --kv-heads {KV_HEADS} --head-size {HEAD_SIZE}"
    flags += f" --intermediate {INTERMEDIATE} --layers {LAYERS} --prompt {PROMPT} --decode {DECODE}"
    with tempfile.TemporaryDirectory() as folder:
        file = str(Path(folder) / "outputs")
        command = [boltccl, "run", "-n", "1", "--", layer, *flags.split(), "--output", file]
        subprocess.run(command, check=True)
        found = np.fromfile(file, dtype=np.float32).reshape(-1, HIDDEN)
    expected = noise(0, "input", HIDDEN, PROMPT + DECODE).T
    for index in range(LAYERS):
        expected = run_layer(index, expected)
    np.testing.assert_allclose(found, expected, rtol=0, atol=2e-5, equal_nan=False)
    print(f"NumPy differs by at most {np.abs(found - expected).max():.1e}")


if __name__ == "__main__":
    main(*sys.argv[1:])
