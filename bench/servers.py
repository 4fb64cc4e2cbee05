"""midword serve, beside llama-server built from the same source."""

import concurrent.futures
import contextlib
import functools
import http.client
import json
import socket
import subprocess
import time
from collections.abc import Iterator
from typing import Any

from common import CODE, KERNELS, LLAMA, MIDWORD, ROUNDS, THREADS, Record, gguf


def post(port: int, body: Record, path: str = "/completion") -> Any:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", path, json.dumps({"temperature": 0} | body))
        return json.load(connection.getresponse())


@contextlib.contextmanager
def running(*command: Any) -> Iterator[int]:
    """A server's port, once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [*command, "--port", port, "--threads", THREADS]
    with subprocess.Popen(
        list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as child:
        try:
            while child.poll() is None:
                with contextlib.suppress(ConnectionError):
                    if "content" in post(port, {"prompt": "warm up", "n_predict": 2}):
                        break
                time.sleep(0.1)
            yield port
        finally:
            child.terminate()


def serving(ours: bool, slots: int, *flags: Any) -> contextlib.AbstractContextManager[int]:
    if ours:
        return running(MIDWORD, "serve", "-m", gguf(), "--kernels", KERNELS, *flags)
    return running(LLAMA / "llama-server", "-np", slots, "-c", 8192, "-m", gguf(), *flags)


def client(port: int, number: int) -> int:
    text = CODE.read_text()
    prompts = [text[start : start + 400] for start in range(5000 + number * 1000, 80000, 25000)]
    bodies = [{"prompt": prompt, "n_predict": 64, "ignore_eos": True} for prompt in prompts]
    return sum(post(port, body)["tokens_predicted"] for body in bodies)


def throughput() -> None:
    rates = {True: 0.0, False: 0.0}  # means, since the machine's speed drifts
    rounds = min(ROUNDS, 4)
    for ours in ((True, False, False, True) * 2)[: 2 * rounds]:
        with serving(ours, 8) as port, concurrent.futures.ThreadPoolExecutor(8) as pool:
            start = time.perf_counter()
            tokens = sum(pool.map(functools.partial(client, port), range(8)))
            rates[ours] += tokens / (time.perf_counter() - start) / rounds
    print(f"8 clients: {rates[True]:.0f} tokens/s, ", end="")
    print(f"{rates[True] / rates[False]:.2f} of llama-server's (target 2)")
