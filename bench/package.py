"""The Python package, beside transformers and plain PyTorch."""

from functools import partial
from typing import Any

import midword
import torch
import transformers
from common import MODEL, seconds, take_turns


def python_sampling() -> None:
    warpers = [transformers.TemperatureLogitsWarper(0.8), transformers.TopPLogitsWarper(0.9)]
    process = transformers.LogitsProcessorList(warpers)

    def peer(logits: torch.Tensor) -> None:
        for _ in range(5):
            torch.multinomial(process(None, logits).softmax(-1), 1)

    def draw(logits: torch.Tensor) -> None:
        for _ in range(5):
            midword.sample_logits(logits, temperature=0.8, top_p=0.9)

    for count in (1, 32):
        logits = torch.randn(count, 151936) * 3
        ours, theirs = take_turns(7, partial(seconds, draw, logits), partial(seconds, peer, logits))
        print(f"sample_logits on [{count}, 151936]: {theirs / ours:.0f} times as fast (target 30)")


def python_decoding() -> None:
    completer = midword.Completer(MODEL)
    prompt = "The old man walked to the harbour every morning, and on this day he saw somet"
    inputs = completer.tokenizer(prompt, return_tensors="pt")
    counts: dict[str, Any] = {"max_new_tokens": 64, "min_new_tokens": 64}

    def cold() -> float:
        completer.clear()
        return seconds(lambda: completer.complete(prompt, **counts))

    peer = partial(completer.model.generate, **inputs, **counts, pad_token_id=0)
    ours, theirs = take_turns(9, cold, partial(seconds, peer))
    print(f"complete takes {ours / theirs:.3f} of generate's time for 64 tokens (target 1)")


def python_unconditional() -> None:
    completer = midword.Completer("openai-community/gpt2")

    @torch.no_grad()
    def peer() -> None:
        ids = torch.full((8, 1), completer.tokenizer.bos_token_id)
        for _ in range(127):
            logits = completer.model(ids, use_cache=False).logits[:, -1]
            ids = torch.cat([ids, torch.multinomial(logits.softmax(-1), 1)], 1)

    ours = min(seconds(completer.unconditional, 8, 128) for _ in range(2))
    print(
        f"unconditional(8, 128): {seconds(peer) / ours:.1f} times as fast as no cache (target 10)"
    )
