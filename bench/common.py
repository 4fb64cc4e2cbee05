"""What the benchmarks share."""

import argparse
import contextlib
import functools
import json
import os
import pydoc_data.topics
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

Record = dict[str, Any]
BUILD = Path(__file__).resolve().parents[1] / "build"
MIDWORD, LLAMA = BUILD / "midword", BUILD / "bench/llama"
MODEL = os.environ.get("BENCH_MODEL", "HuggingFaceTB/SmolLM2-135M")
KERNELS = os.environ.get("BENCH_KERNELS", "auto")
ROUNDS = int(os.environ.get("BENCH_ROUNDS", 5))
THREADS = min(os.cpu_count() or 1, 4)
CODE = Path(argparse.__file__)


def passages(count: int, length: int) -> list[str]:
    """This many each of real Python, C and prose, starting at a line."""
    source = (BUILD.parent / ".deps/llama.cpp/ggml/src/ggml.c").read_text()
    prose = "".join(pydoc_data.topics.topics[name] for name in ("execmodel", "objects", "types"))
    found = []
    for text in (CODE.read_text(), source, prose):
        for number in range(count):
            start = text.index("\n", len(text) * (2 * number + 1) // (2 * count + 1)) + 1
            found.append(text[start : start + length])
    return found


class NeedsInput(Exception):
    """A benchmark was not given the files that it runs on."""


def given_paths(what: str) -> list[str]:
    if paths := os.environ.get("BENCH_DATA", "").split():
        return paths
    raise NeedsInput(f"give {what} as BENCH_DATA")


def output(*words: Any, input: str | None = None) -> str:
    done = subprocess.run(list(map(str, words)), input=input, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def ask(command: str, lines: list[Record], *flags: Any) -> list[Record]:
    batch = "".join(json.dumps(line) + "\n" for line in lines)
    printed = output(MIDWORD, command, "--batch", "-", *flags, input=batch)
    return [json.loads(line) for line in printed.splitlines()]


@functools.cache
def gguf(model: str = MODEL) -> str:
    return output(MIDWORD, "pull", model).strip()


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def take_turns(rounds: int, *contenders: Callable[[], float]) -> list[float]:
    """Each one's median time. They take turns, so that a busy moment favours none."""
    times = [[contender() for contender in contenders] for _ in range(rounds)]
    return [median(own) for own in zip(*times, strict=True)]


@contextlib.contextmanager
def loaded(*flags: Any, program: Path = MIDWORD) -> Iterator[Callable[[Record], list[Record]]]:
    """A running `complete --batch`, so that loading the model is not timed."""
    words = list(map(str, [program, "complete", "--batch", "-", *flags]))
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def ask(line: Record) -> list[Record]:
            assert child.stdin and child.stdout
            print(json.dumps(line), file=child.stdin, flush=True)
            answers = [json.loads(child.stdout.readline()) for _ in range(line.get("n", 1))]
            assert "error" not in answers[0], answers
            return answers

        ask({"prompt": "warm up", "max_tokens": 2})
        yield ask


def usage(*words: Any) -> tuple[float, float]:
    """The command's seconds and peak MiB."""
    # A child of a large process would inherit its peak, so a small one stands between.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    taken, peak = map(float, output(sys.executable, "-c", launcher, MIDWORD, *words).split())
    return taken, peak / 1024


def names_in(source: str) -> list[str]:
    """Of a C file's table of fitted weights, in its order."""
    return re.findall(r"\s\[(MW_\w+)\] = ", (BUILD.parent / source).read_text())
