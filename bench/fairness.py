"""How long a one-token request waits beside each kind of heavy one."""

import contextlib
import http.client
import itertools
import json
import re
import select
import sys
import tempfile
import time
from collections.abc import Iterator
from statistics import median

from common import BUILD, CODE, MIDWORD, Record, gguf, output, seconds
from servers import post, running

WATCHED_SECONDS = 6
TEXT = CODE.read_text()
LONG = {"max_tokens": 300, "ignore_eos": True}
STRINGS = {name: [f"{name}{i}".ljust(1024, "x") for i in range(256)] for name in ("stop", "ban")}
HEAVY: dict[str, tuple[str, Record]] = {
    "32 samples of 300 tokens": ("/v1/completions", LONG | {"prompt": "Once", "n": 32}),
    "32 samples of 800 tokens": ("/completion", LONG | {"prompt": "A", "n": 32, "n_predict": 800}),
    "16 prompts of 250 kB": (
        "/v1/completions",
        {"prompt": [f"{i}{TEXT * 3}"[:250000] for i in range(16)], "truncate": True},
    ),
    "256 stops and bans": ("/v1/completions", LONG | STRINGS | {"prompt": "Once", "n": 31}),
    "1 MB to score": ("/v1/score", {"prompt": "", "text": (TEXT * 11)[:1000000]}),
    "a prompt with a short time-out": ("/completion", {"prompt": TEXT[:1800], "timeout_ms": 50}),
    "too many log-probabilities": (
        "/completion",
        {"prompt": "A", "n": 128, "n_predict": 800, "n_probs": 100, "ignore_eos": True},
    ),
    "1 MB that is too long": ("/completion", {"prompt": "Привет, мир. " * 45000}),
    "3,000 spaces, on StarCoder's vocabulary": (
        "/completion",
        {"prompt": " " * 3000, "n": 16, "n_predict": 8, "temperature": 1},
    ),
}
FRESH = itertools.count()


@contextlib.contextmanager
def starcoder() -> Iterator[str]:
    """The tests' tiny random model, on a vocabulary with many runs of spaces."""
    with tempfile.NamedTemporaryFile(suffix=".gguf") as file:
        code = f"""import sys, pathlib; sys.path[:0] = [{str(BUILD.parent / "tests/support")!r}]
from ggufs import *; write(pathlib.Path(sys.argv[1]), tokenizer=real_tokenizer("starcoder"))"""
        output(sys.executable, "-c", code, file.name)
        yield file.name


def metric(port: int, name: str) -> float:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
    return float(re.findall(rf"(?m)^\w+:{name}_total (.*)", text)[0])


def one_token(port: int) -> float:
    return seconds(post, port, {"prompt": f"Item {next(FRESH)} is th", "n_predict": 1})


def waits_beside(port: int, path: str, body: Record) -> tuple[list[float], float]:
    """The waits of requests sent one after another, and the mean time of a pass meanwhile."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as heavy:
        passes, spent = metric(port, "n_decode"), metric(port, "pass_seconds")
        start = time.perf_counter()
        heavy.request("POST", path, json.dumps(body, ensure_ascii=False).encode())
        waits = [one_token(port)]
        while not select.select([heavy.sock], [], [], 0.05)[0]:
            waits.append(one_token(port))
            if time.perf_counter() - start > WATCHED_SECONDS:
                break
        return waits, (metric(port, "pass_seconds") - spent) / (metric(port, "n_decode") - passes)


def fairness() -> None:
    with starcoder() as spaces:
        for name, (path, body) in HEAVY.items():
            model = spaces if "StarCoder" in name else gguf()
            with running(MIDWORD, "serve", "-m", model) as port:
                alone = median(one_token(port) for _ in range(9))
                waits, each = waits_beside(port, path, body)
            print(
                f"{name}: waits {1000 * max(waits):.0f} ms at most ({1000 * alone:.0f} alone), "
                f"a pass takes {1000 * each:.0f} ms; "
                f"{max(waits) / (5 * each + 0.1):.2f} of five passes and 100 ms (target 1)"
            )


def optional_strings(count: int) -> Record:
    """The model must write some key, since `{}` would cost nothing."""
    properties = {f"field_{n}": {"type": "string", "maxLength": n + 1} for n in range(count)}
    return {"type": "object", "properties": properties, "minProperties": 1}


ENDLESS: dict[str, Record] = {
    "a grammar with no finite text": {"grammar": 'root ::= "a" root'},
    "a schema that requires itself": {
        "json_schema": {"type": "object", "properties": {"a": {"$ref": "#"}}, "required": ["a"]}
    },
    "(a{10000}){10000}": {"regex": "(a{10000}){10000}"},
    "up to 200 words": {"regex": r"([A-Za-z]+ ?){1,200}\."},
    "an enum of 10,000": {"json_schema": {"enum": [f"name{n}" for n in range(10000)]}},
    "500 optional properties": {"json_schema": optional_strings(500)},
    "2,000 optional properties": {"json_schema": optional_strings(2000)},
}


def endless() -> None:
    """Rules that never end, or take long to set up; in one-token passes."""
    with running(MIDWORD, "serve", "-m", gguf()) as port:
        post(port, {"prompt": "a", "regex": "b+"})  # XGrammar reads the vocabulary, once
        plain = {"prompt": "Once", "n_predict": 64, "ignore_eos": True, "draft": 0}
        one_pass = seconds(post, port, plain) / 64
        for name, rule in ENDLESS.items():
            body = json.dumps({"prompt": "It is", "n_predict": 16} | rule).encode()
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as heavy:
                start, waits = time.perf_counter(), list[float]()
                heavy.request("POST", "/completion", body)
                while not waits or not select.select([heavy.sock], [], [], one_pass)[0]:
                    waits.append(one_token(port))
                taken = time.perf_counter() - start
                end = "answered" if heavy.getresponse().status == 200 else "refused"
            print(f"{name}: {end} within {taken / one_pass:.0f} passes (target 100); ", end="")
            print(f"others wait {max(waits) / one_pass:.1f} at most (target 10)")
