"""Many clients that mix good, malformed, oversized and abandoned requests.

For the long form: python tests/support/soak.py SECONDS [SERVE'S FLAGS]
"""

import collections
import concurrent.futures
import json
import random
import socket
import sys
import time
from pathlib import Path

import bounds
from harness import Server, distance, eventually, read_events, shares

TEXT = "On Monday the sister sent a letter to the teachers in the north, near the sea and hills."
MALFORMED = [b"{", b"[" * 999, b'{"prompt":[-1]}', b'{"prompt":"a","n":1e9}', b'{"prompt":"\xff"}']
GOOD = [
    {"prompt": TEXT[start:end], "max_tokens": 4, "temperature": 0}
    for start in (0, 10)
    for end in range(20, 88, 3)
]


def good(server, chance, truth):
    body = chance.choice(GOOD)
    text, distribution = truth[body["prompt"]]
    path, streams = chance.choice([("/v1/next", False), *(("/v1/completions", s) for s in (0, 1))])
    response = server.raw(path, body | {"stream": bool(streams)})
    if response.status == 503:
        return "busy"
    assert response.status == 200, response.data
    if path == "/v1/next":
        assert distance(shares(json.loads(response.data)), distribution) < bounds.TWO_SEARCHES, body
    else:
        parts = read_events(response.data)[:-1] if streams else [json.loads(response.data)]
        assert "".join(part["choices"][0]["text"] for part in parts) == text, body
    return "good"


def malformed(server, chance, _):
    assert server.raw("/completion", chance.choice(MALFORMED)).status == 400
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        half = b"POST /completion HTTP/1.1\r\nContent-Length: 99\r\n\r\n{"
        connection.sendall(chance.choice([chance.randbytes(200), half]))
    return "malformed"


def oversized(server, chance, _):
    body, status = chance.choice([(b" " * (5 << 20), 413), ({"prompt": "word " * 30000}, 400)])
    assert server.raw("/completion", body).status == status
    return "oversized"


def abandoned(server, chance, _):
    body = {"prompt": f"{chance.random()} {TEXT}", "ignore_eos": True}
    connection = server.send("/completion", body | {"stream": chance.random() < 0.5})
    time.sleep(chance.random() / 10)
    connection.close()
    return "abandoned"


def soak(server, seconds):
    """Returns how many requests of each kind were made."""
    truth = {
        body["prompt"]: (
            server.call("/v1/completions", body)["choices"][0]["text"],
            shares(server.call("/v1/next", body)),
        )
        for body in GOOD
    }
    deadline = time.monotonic() + seconds

    def client(seed):
        chance, counts = random.Random(seed), collections.Counter()
        while time.monotonic() < deadline:
            (act,) = chance.choices([good, malformed, oversized, abandoned], [12, 3, 1, 4])
            counts[act(server, chance, truth)] += 1
        return counts

    with concurrent.futures.ThreadPoolExecutor(64) as pool:
        counts = sum(pool.map(client, range(64)), collections.Counter())
    eventually(lambda: server.metric("requests_processing") == 0)
    return counts


if __name__ == "__main__":
    with Server(*sys.argv[2:]) as running:
        process = Path(f"/proc/{running.process.pid}")
        for _ in range(5):
            made = soak(running, float(sys.argv[1]) / 5)
            megabytes = int((process / "statm").read_text().split()[1]) / 256
            print(dict(made), f"{megabytes:.0f} MiB, {len(list(process.glob('fd/*')))} files")
