"""The archive's program, beside the one that was built for this CPU."""

import functools
import random
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import ROUNDS, THREADS, Record, gguf, given_paths, loaded, seconds, take_turns
from cpu_kernels import DEPTH, TOKENS

Ask = Callable[[Record], list[Record]]


def new_prompt(length: int) -> list[int]:
    return random.choices(range(300, 40000), k=length)


def reading(ask: Ask) -> float:
    return seconds(ask, {"prompt": new_prompt(DEPTH), "max_tokens": 1})


def passes(ask: Ask, depth: int, rows: int) -> float:
    """Each sample is one row of a pass."""
    line = {"prompt": new_prompt(depth), "ignore_eos": True, "temperature": 2, "draft": 0}
    ask(line | {"max_tokens": 1})
    return seconds(ask, line | {"max_tokens": TOKENS, "n": rows})


def archive() -> None:
    """What `reading` and `passes` measure, through the two programs."""
    measures: dict[str, Callable[[Ask], float]] = {f"reading {DEPTH} tokens": reading}
    for depth in (16, DEPTH):
        for rows in (1, 4):
            name = f"passes of {rows} after {depth}"
            measures[name] = functools.partial(passes, depth=depth, rows=rows)
    flags = ["-m", gguf(), "--threads", THREADS]
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(given_paths("the archive")[0]) as opened:
            opened.extractall(folder)
        (program,) = Path(folder).glob("*/bin/midword")
        with loaded(*flags) as native, loaded(*flags, program=program) as shipped:
            for name, measure in measures.items():
                runs = [functools.partial(measure, ask) for ask in (shipped, native)]
                ours, theirs = take_turns(2 * ROUNDS, *runs)
                print(f"{name}: {ours / theirs:.3f} of the native build's time (target 1.05)")
