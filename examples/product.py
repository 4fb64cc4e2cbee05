"""Samples from the product of two models, byte by byte. Their tokenizers may differ.

Usage: python product.py [PROMPT]
"""

import sys
from collections.abc import Sequence

import midword
import numpy as np


def sample_product(
    models: Sequence[midword.Completer], prompt: bytes, length: int, chance: np.random.Generator
) -> bytes:
    """At most `length` new bytes. Each is drawn by the product of the models' chances of it."""
    text = prompt
    for _ in range(length):
        answers = [model.next(text) for model in models]
        weights = np.prod([[*answer.bytes, answer.end] for answer in answers], axis=0)
        drawn = chance.choice(len(weights), p=weights / weights.sum())
        if drawn == 256:
            break
        text += bytes([drawn])
    return text[len(prompt) :]


if __name__ == "__main__":
    names = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"]
    start = (sys.argv[1] if sys.argv[1:] else "The capital of Fra").encode()
    new = sample_product(list(map(midword.Completer, names)), start, 24, np.random.default_rng(1))
    print((start + new).decode(errors="replace"))
