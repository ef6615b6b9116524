"""Print a model's perplexity on a text file, with tensor parallelism, as a line of JSON.

boltccl run -n 3 -- python examples/mlx/perplexity.py book.txt
"""

import json
import math
from pathlib import Path

import mlx.core as mx
import mlx.nn as nn
from sharded_model import load, model_options, positive


def main() -> None:
    parser = model_options(__doc__)
    parser.add_argument("file", type=Path, help="UTF-8 text, the same on every host")
    parser.add_argument("--context", type=positive, default=512, help="tokens in one pass")
    parser.add_argument("--max-tokens", type=positive, default=4096, help="the most to predict")
    options = parser.parse_args()
    try:
        text = options.file.read_text(encoding="utf-8")
    except (OSError, UnicodeError) as error:
        parser.error(f"cannot read {options.file}: {error}")

    world = mx.distributed.init()
    model, tokenizer = load(options, world)
    tokens = mx.array(tokenizer.encode(text)[: options.max_tokens + 1])
    predicted = len(tokens) - 1
    if predicted < 1:
        parser.error(f"{options.file} has fewer than two tokens")

    loss = 0.0
    for start in range(0, predicted, options.context):
        window = tokens[start : start + options.context + 1]
        logits = model(window[None, :-1])[0].astype(mx.float32)
        loss += float(nn.losses.cross_entropy(logits, window[1:], reduction="sum"))

    if world.rank() == 0:
        perplexity = math.exp(loss / predicted)
        print(json.dumps({"perplexity": perplexity, "tokens": predicted, "ranks": world.size()}))


if __name__ == "__main__":
    main()
