"""The cost of a pass on the files that people run, beside llama-bench at its best."""

import functools
import os
import re
import subprocess

from common import KERNELS, MIDWORD, ROUNDS, gguf, take_turns
from cpu_kernels import engine, llama_bench, repeated
from stand_ins import MODELS, stand_in

DEPTH, TOKENS = 1000, 16
REAL = "HuggingFaceTB/SmolLM2-1.7B"
FILES = [
    *(f"{name}:Q4_K_M" for name in [REAL, *MODELS]),
    "Qwen2.5-Coder-1.5B:Q6_K",
    "Qwen2.5-Coder-1.5B:IQ4_XS",
]


def path_of(file: str) -> str:
    name, _, mix = file.partition(":")
    return stand_in(name, mix) if name in MODELS else gguf(f"{name}:{mix.lower()}")


def pass_bytes(path: str) -> int:
    words = [str(MIDWORD), "complete", "-v", "-m", path, "--max-tokens", "1", "a"]
    log = subprocess.run(words, capture_output=True, text=True, errors="replace").stderr
    return int(re.findall(r"of the (\d+) MB that a pass multiplies", log)[0]) * 10**6


def peers(path: str, *flags: object) -> list[functools.partial[float]]:
    """llama-bench runs with flash attention and without, and the faster counts."""
    words = [*flags, "--no-warmup", "-fa"]
    return [functools.partial(llama_bench, *words, fa, model=path) for fa in (1, 0)]


def measure(path: str) -> str:
    size = pass_bytes(path)
    with engine(KERNELS, path) as ours:
        shapes = [("along", 1), ("along", 4), ("beside", 4)]
        passes = [functools.partial(repeated, ours, *shape) for shape in shapes]
        read, *their_reads = take_turns(
            ROUNDS, lambda: ours("read", DEPTH), *peers(path, "-p", DEPTH, "-n", 0)
        )
        row, *their_rows = take_turns(
            ROUNDS,
            lambda: take_turns(TOKENS // 2, passes[0])[0],
            *peers(path, "-p", 0, "-n", TOKENS, "-d", DEPTH),
        )
        one, along, beside, limit = take_turns(15, *passes, lambda: ours("memory", size))
    return (
        f"reads {DEPTH / read:.0f} tokens/s, {min(their_reads) / read:.2f} times llama-bench; "
        f"a row takes {1000 * row:.1f} ms, {min(their_rows) / TOKENS / row:.2f} times as fast, "
        f"{limit / one:.0%} of memory's limit; "
        f"4 rows cost {along / one:.2f} along and {beside / one:.2f} beside"
    )


def quantized() -> None:
    for file in os.environ.get("BENCH_FILES", "").split() or FILES:
        weights = " (random weights)" if file.partition(":")[0] in MODELS else ""
        print(f"{file}{weights}: {measure(path_of(file))}", flush=True)
    print("targets: reading 1.3 (with VNNI 2); a row 1.1 or 90%; 4 rows 1.3 (a hybrid 1.6)")


def runs_here(kernels: str) -> bool:
    words = [str(MIDWORD), "complete", "-m", gguf(), "--kernels", kernels, "--max-tokens", "1", "a"]
    return subprocess.run(words, capture_output=True).returncode == 0


def read_with(kernels: str, path: str) -> float:
    with engine(kernels, path) as ours:
        return ours("read", DEPTH)


def instruction_sets() -> None:
    """llama-bench uses the best instructions that the CPU has, whichever set we are held to."""
    sets = [name for name in ("avx512", "avxvnni", "avx2", "neon") if runs_here(name)]
    for file in FILES[: 1 + len(MODELS)]:
        path = path_of(file)
        ours = [functools.partial(read_with, name, path) for name in sets]
        flash, plain, *own = take_turns(ROUNDS, *peers(path, "-p", DEPTH, "-n", 0), *ours)
        gains = [f"{name} {min(flash, plain) / t:.2f}" for name, t in zip(sets, own, strict=True)]
        print(f"{file}: reading beside llama-bench: {', '.join(gains)}", flush=True)
