"""Answer a prompt with tensor parallelism, taking the likeliest token at each step.

boltccl run -n 3 -- python examples/mlx/generate.py "Why is the sky blue?"
"""

import mlx.core as mx
import mlx_lm
from sharded_model import load, model_options, positive


def main() -> None:
    parser = model_options(__doc__)
    parser.add_argument("prompt", nargs="?", default="Why is the sky blue?")
    parser.add_argument("--max-tokens", type=positive, default=40)
    options = parser.parse_args()

    world = mx.distributed.init()
    model, tokenizer = load(options, world)
    prompt = options.prompt
    if tokenizer.chat_template:
        turn = {"role": "user", "content": prompt}
        prompt = tokenizer.apply_chat_template([turn], add_generation_prompt=True)

    steps = []
    for step in mlx_lm.stream_generate(model, tokenizer, prompt, max_tokens=options.max_tokens):
        steps.append(step)
        if world.rank() == 0:
            print(step.text, end="", flush=True)

    if world.rank() == 0:
        print("\n\ntokens:", *(step.token for step in steps))
        print(f"ranks: {world.size()}, tokens a second: {steps[-1].generation_tps:.1f}")


if __name__ == "__main__":
    main()
