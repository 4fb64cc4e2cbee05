"""GGUF files with the shapes, formats and vocabularies of popular models, and random weights.

A pass costs on them what it does on the real model. Their text means nothing, so they say nothing
of quality, drafts or the search.
"""

import sys
from pathlib import Path

from common import BUILD

sys.path.insert(0, str(BUILD.parent / "tests/support"))
import ggufs  # noqa: E402
from shapes import Shapes, gemma4, qwen2, qwen35  # noqa: E402

# Each has its shapes, its vocabulary among llama.cpp's, and the number of its tokens.
MODELS: dict[str, tuple[Shapes, str, int]] = {
    "Qwen2.5-Coder-1.5B": (qwen2(28, 1536, 8960, heads=12), "qwen2", 151936),
    "Qwen3.5-0.8B": (qwen35(24, 1024, 3584, heads=8, delta_heads=16), "qwen35", 248320),
    "Gemma-4-E2B": (gemma4(35, 1536, 6144, heads=8, own_caches=15, window=512), "gemma-4", 262144),
}


def stand_in(name: str, mix: str) -> str:
    path = BUILD / f"bench/{name}-{mix}.gguf"
    if not path.exists():
        shapes, vocabulary, size = MODELS[name]
        keys = ggufs.real_tokenizer(vocabulary)
        ggufs.add_markers(keys, [f"[PAD{n}]" for n in range(ggufs.token_count(keys), size)], 5)
        Path(ggufs.write_random(path.with_suffix(".partial"), shapes, keys, mix)).rename(path)
    return str(path)
