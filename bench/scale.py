"""Time and memory at a usual size of input, and at ten times it."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import CODE, Record, gguf, usage

TEXT = CODE.read_text()[5000:]
SHORT = {"prompt": "Monday, Tuesday, Wednes", "max_tokens": 32}
CASES: dict[str, tuple[int, Callable[[int], list[Record]]]] = {
    "prompt bytes": (2000, lambda n: [{"prompt": TEXT[:n], "max_tokens": 1}]),
    "prompt bytes, truncated to 256 tokens": (
        1000000,
        lambda n: [{"prompt": (TEXT * 200)[:n], "max_tokens": 8192, "truncate": True, "stop": " "}],
    ),
    "batch lines": (
        200,
        lambda n: [{"prompt": f"Item {i} is th", "max_tokens": 1} for i in range(n)],
    ),
    "samples": (32, lambda n: [SHORT | {"n": n, "max_tokens": 8}]),
    "stops": (400, lambda n: [SHORT | {"stop": [f"stop {i}" * 4 for i in range(n)]}]),
    "bans": (400, lambda n: [SHORT | {"ban": [f" ban {i}" * 4 for i in range(n)]}]),
}


def scale() -> None:
    with tempfile.NamedTemporaryFile() as file:
        for name, (usual, make) in CASES.items():
            for size in (usual, 10 * usual):
                Path(file.name).write_text("".join(json.dumps(line) + "\n" for line in make(size)))
                context = 256 if "truncated" in name else 8192
                taken, peak = usage(
                    "complete", "-m", gguf(), "--ctx", context, "--batch", file.name
                )
                print(f"{size} {name}: {taken:.2f} s, {peak:.0f} MiB")
