"""Load a model of mlx-lm's, with each layer split over the ranks. Nothing here names boltccl."""

from __future__ import annotations

import argparse
from typing import Any

import mlx.core as mx
import mlx_lm


def model_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--model",
        default="HuggingFaceTB/SmolLM2-135M-Instruct",
        help="a folder, or a name on the model hub (default: %(default)s, for 1 or 3 ranks)",
    )
    parser.add_argument("--dtype", choices=["float32", "bfloat16", "float16"], default="float32")
    return parser


def positive(text: str) -> int:
    number = int(text)
    if number < 1:
        raise argparse.ArgumentTypeError(f"{number} is not 1 or more")
    return number


def load(options: argparse.Namespace, world: mx.distributed.Group) -> tuple[Any, Any]:
    """Return this rank's shard of the model, and the tokenizer."""
    model, tokenizer, config = mlx_lm.load(options.model, lazy=True, return_config=True)
    if world.size() > 1:
        if not hasattr(model, "shard"):
            raise SystemExit(f"mlx-lm has no tensor parallelism for {options.model}")
        heads = config.get("num_key_value_heads") or config.get("num_attention_heads")
        if heads and heads % world.size() != 0:
            raise SystemExit(
                f"{options.model} has {heads} key-value heads, which mlx-lm cannot split over "
                f"{world.size()} ranks; use a number that divides {heads}"
            )
        model.shard(world)
    model.set_dtype(getattr(mx, options.dtype))
    mx.eval(model.parameters())
    return model, tokenizer
