"""Our CPU kernels, beside llama.cpp's tools, our own build on ggml's, and the speed of memory."""

import contextlib
import functools
import json
import math
import os
import subprocess
from collections.abc import Callable, Iterator
from typing import Any

from common import (
    BUILD,
    CODE,
    KERNELS,
    LLAMA,
    ROUNDS,
    THREADS,
    Record,
    ask,
    gguf,
    output,
    passages,
    seconds,
    take_turns,
    usage,
)
from servers import post, serving

DEPTH, TOKENS = 1500, 64


@contextlib.contextmanager
def engine(kernels: str, model: str | None = None) -> Iterator[Callable[[str, int], float]]:
    """Takes the commands of passes.c, and gives their times."""
    words = list(map(str, [BUILD / "bench/bench_passes", model or gguf(), kernels, THREADS]))
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def command(name: str, number: int) -> float:
            assert child.stdin and child.stdout
            print(name, number, file=child.stdin, flush=True)
            return float(child.stdout.readline())

        command("read", 16)
        yield command


def llama_bench(*flags: Any, model: str | None = None) -> float:
    words = ["-m", model or gguf(), "-r", 1, "-t", THREADS, "-o", "json", *flags]
    return float(json.loads(output(LLAMA / "llama-bench", *words))[0]["avg_ns"]) / 1e9


def reading() -> None:
    peers = [functools.partial(llama_bench, "-p", DEPTH, "-n", 0, "-fa", fa) for fa in (1, 0)]
    with engine(KERNELS) as command:
        ours, flash, plain = take_turns(ROUNDS, lambda: command("read", DEPTH), *peers)
    print(f"{DEPTH / ours:.0f} tokens/s: {flash / ours:.2f} times llama-bench with flash", end=" ")
    print(f"attention, {plain / ours:.2f} without (target 1.8; with VNNI 2.5)")


def repeated(command: Callable[[str, int], float], shape: str, rows: int) -> float:
    command(shape, rows)  # libllama builds a graph for each new shape
    return command(shape, rows)


def passes() -> None:
    sizes = [1, 2, 4, 8, 16]

    with engine(KERNELS) as ours, engine("ggml") as theirs:
        for depth in (16, DEPTH):
            ours("read", depth), theirs("read", depth)
            for shape in ("along", "beside"):
                runs = [
                    functools.partial(repeated, command, shape, rows)
                    for command in (ours, theirs)
                    for rows in sizes
                ]
                times = take_turns(3 * ROUNDS, *runs)
                costs = ", ".join(
                    f"{rows}: {own / times[0]:.2f} ({peer / own:.1f})"
                    for rows, own, peer in zip(sizes, times, times[len(sizes) :], strict=False)
                )
                print(f"after {depth}, {shape}: a row takes {1000 * times[0]:.1f} ms; {costs}")
        print("in brackets, ggml's time over ours; the target for 4 rows is 1.25")
        ours("read", 16)
        size = os.path.getsize(gguf())
        row, limit = take_turns(
            6 * ROUNDS, lambda: repeated(ours, "along", 1), lambda: ours("memory", size)
        )
    print(f"memory gives {size / limit / 1e9:.1f} GB/s; one row reaches {limit / row:.0%} of that")


def long_context() -> None:
    """64 tokens of code. Each server has read the prompt before it is timed."""
    with contextlib.ExitStack() as stack:
        servers = [serving(True, 1), serving(False, 1), serving(False, 1, "-fa", "off")]
        ports = [stack.enter_context(each) for each in servers]
        totals = {temperature: [0.0] * len(ports) for temperature in (0, 0.8)}
        count = max(ROUNDS // 2, 1)
        # A prompt is used once, or its second answer could be drafted from its first.
        for number, text in enumerate(passages(2 * count, 6 * DEPTH)[: 4 * count]):
            ids = post(ports[0], {"content": text}, "/tokenize")["tokens"][:DEPTH]
            assert len(ids) == DEPTH
            temperature = list(totals)[number % 2]
            body: Record = {"prompt": ids, "ignore_eos": True, "temperature": temperature}
            body |= {"seed": 1, "cache_rows": False}
            for i, port in enumerate(ports):
                post(port, body | {"n_predict": 1})
                totals[temperature][i] += seconds(post, port, body | {"n_predict": TOKENS})
    for temperature, (ours, flash, plain) in totals.items():
        print(
            f"temperature {temperature}: {flash / ours:.2f} times llama-server (target 2), ", end=""
        )
        print(f"{plain / ours:.2f} without flash attention (target 1.4)")


def accuracy() -> None:
    texts = passages(min(ROUNDS, 4), 4200)
    size = sum(len(text.encode()) for text in texts)
    lines = [{"prompt": "", "text": text} for text in texts]
    ours, theirs = (
        -sum(reply["logprob"] for reply in ask("score", lines, "-m", gguf(), "--kernels", kernels))
        / math.log(2)
        / size
        for kernels in (KERNELS, "ggml")
    )
    print(f"{size} bytes: {ours:.4f} bits each, {ours / theirs - 1:+.2%} from ggml's (target 0.3%)")


def start() -> None:
    """Time and peak memory: to the first token, and through a long prompt."""
    for what, prompt in ("a short prompt", "Monday, Tues"), ("a long one", CODE.read_text()[:6000]):

        def run(kernels: str, figure: int, prompt: str = prompt) -> float:
            words = ["-m", gguf(), "--kernels", kernels, "--max-tokens", 1, "--", prompt]
            return usage("complete", *words)[figure]

        for figure, unit, target in (0, "s", 1.25), (1, "MiB", 1.1):
            contenders = [functools.partial(run, kernels, figure) for kernels in (KERNELS, "ggml")]
            ours, theirs = take_turns(1 if figure or len(prompt) > 99 else 3 * ROUNDS, *contenders)
            print(f"{what}: {ours:.2f} {unit}, {ours / theirs:.2f} of ggml's (target {target})")
