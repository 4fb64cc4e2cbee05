"""The command and the library, beside llama.cpp's own tools on the same file."""

import json
from statistics import mean

from common import BUILD, CODE, LLAMA, THREADS, gguf, loaded, output, seconds, take_turns, usage


def samplers() -> None:
    print(output(BUILD / "bench/bench_samplers", gguf()), end="")


def samples() -> None:
    def peer() -> float:
        flags = ["-npp", 64, "-ntg", 64, "-npl", 16, "-pps", "-kvu", "-c", 2048, "-t", THREADS]
        text = output(
            LLAMA / "llama-batched-bench", "-m", gguf(), *flags, "--output-format", "jsonl"
        )
        return float(json.loads(text.strip().splitlines()[-1])["t"])

    with loaded("-m", gguf(), "--threads", THREADS, "--no-cache") as ask:
        # The first token comes from the prompt's pass, and a high temperature keeps samples apart.
        line = {"prompt": list(range(300, 364)), "n": 16, "max_tokens": 65, "ignore_eos": True}
        ours, theirs = take_turns(9, lambda: seconds(ask, line | {"temperature": 2}), peer)
    print(f"{1024 / ours:.0f} tokens/s, {theirs / ours:.3f} of llama-batched-bench's (target 0.95)")


def sample_memory() -> None:
    peaks = [usage("sample", "-m", gguf(), "-n", 8, "--length", n)[1] for n in (25, 250)]
    rows = 8 * 225 * 49152 * 4 / 2**20
    print(f"8 sequences of 25 and 250: {peaks[0]:.0f} and {peaks[1]:.0f} MiB; ", end="")
    print(f"keeping the extra rows would add {rows:.0f}")


def prompt_end() -> None:
    print(output(BUILD / "bench/bench_prompt_end", gguf(), CODE), end="")


def cold_prompt() -> None:
    text, totals = CODE.read_text(), [0.0, 0.0]
    with loaded("-m", gguf(), "--threads", THREADS, "--no-cache") as ask:
        for start in range(10000, 50000, 2000):
            length = 1000
            for _ in range(3):  # homes in on 256 tokens
                line = {"prompt": text[start : start + length], "max_tokens": 1, "seed": start}
                length = length * 256 // ask(line | {"conditioning": "off"})[0]["cost"]["tokens"]
            for i, way in enumerate(["exact", "off"]):
                totals[i] += min(seconds(ask, line | {"conditioning": way}) for _ in range(3))
    print(f"a cold first byte: {totals[0] / totals[1]:.3f} times unconditioned (target 1.05)")


def keys() -> None:
    text, cached = CODE.read_text()[20000:], []
    with loaded("-m", gguf(), "--threads", THREADS) as ask:
        tokens = ask({"prompt": text[:9200], "max_tokens": 8})[0]["cost"]["tokens"]
        answers: list[dict[str, dict[str, int]]] = []
        for end in range(9200, 9500):
            line = {"prompt": text[:end], "max_tokens": 8}
            taken = seconds(lambda line: answers.extend(ask(line)), line)
            cached += [] if answers[-1]["cost"]["passes"] else [taken]
    print(f"a cached key in {tokens} tokens of SmolLM2: {1000 * mean(cached):.2f} ms (target 3)")
    print(output(BUILD / "bench/bench_keys"), end="")
