"""The Python package, beside transformers and plain PyTorch."""

from functools import partial

import midword
import torch
import transformers
from common import seconds, take_turns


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
