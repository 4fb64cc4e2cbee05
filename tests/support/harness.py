"""Runs the command and the server as users do, and stands in for other servers."""

import http.client
import http.server
import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("MIDWORD_BUILD", "build")
MIDWORD = BUILD / "midword"
SMOL = "HuggingFaceTB/SmolLM2-135M"
GPT2 = "openai-community/gpt2"


def run(*words, input=b"", env=None, check=True, program=MIDWORD, timeout=600, **options):
    done = subprocess.run(
        [program, *(word if isinstance(word, bytes) else str(word) for word in words)],
        input=input,
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        timeout=timeout,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
    )
    assert not check or done.returncode == 0, done.stderr.decode(errors="replace")
    return done


def python_with_package(code):
    """What the code prints, run with the checkout's package on this build's core."""
    with tempfile.TemporaryDirectory() as folder:
        package = shutil.copytree(ROOT / "python/midword", f"{folder}/midword")
        shutil.copy(next(BUILD.glob("libmidword_core.[sd]*")), package)
        return run("-c", code, program=sys.executable, cwd=folder).stdout.decode()


def failure(*words, code=1, **options):
    """The one line with which the command fails."""
    done = run(*words, check=False, **options)
    message = done.stderr.decode()
    assert (done.returncode, message.count("\n")) == (code, 1), message
    assert message.startswith("midword: ") and not done.stdout
    return message


def answers(*words, **options):
    return [json.loads(line) for line in run(*words, "--json", **options).stdout.splitlines()]


def answer(*words, **options):
    (only,) = answers(*words, **options)
    return only


def batch(command, lines, *words, **options):
    text = "".join(json.dumps(line) + "\n" for line in lines)
    return answers(command, "--batch", "-", *words, input=text.encode(), **options)


def shares(reply):
    return [*reply["bytes"], reply["end"]]


def distance(left, right):
    return sum(abs(a - b) for a, b in zip(left, right, strict=True)) / 2


def fits(counts, probabilities):
    """A chi-square test, which a right sampler fails about once in a million runs."""
    total = sum(counts.values())
    cells = [(counts.get(key, 0), p * total) for key, p in probabilities.items() if p * total >= 5]
    rest = (total - sum(seen for seen, _ in cells), total - sum(mean for _, mean in cells))
    statistic = sum((seen - mean) ** 2 / max(mean, 1) for seen, mean in [*cells, rest])
    spread = 2 / (9 * len(cells))
    return statistic < len(cells) * (1 - spread + 4.75 * math.sqrt(spread)) ** 3


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


class Client:
    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"

    def send(self, path, body=None, headers=None, method=None):
        """The open connection, before its reply is read."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection.request(method or ("GET" if body is None else "POST"), path, data, headers or {})
        return connection

    def raw(self, *request, **options):
        connection = self.send(*request, **options)
        response = connection.getresponse()
        response.data = response.read()
        connection.close()
        return response

    def call(self, *request, status=200, **options):
        response = self.raw(*request, **options)
        assert response.status == status, response.data
        return json.loads(response.data)

    def refusal(self, *request, status=400, **options):
        return self.call(*request, status=status, **options)["error"]["message"]

    def events(self, path, body):
        response = self.raw(path, {**body, "stream": True})
        assert response.getheader("Content-Type") == "text/event-stream", response.data
        return read_events(response.data)

    def metric(self, name):
        return float(re.search(rf"(?m)^\w+:{name} (.*)", self.raw("/metrics").data.decode())[1])


def read_events(data):
    lines = [line[6:] for line in data.split(b"\n") if line.startswith(b"data: ")]
    return [None if line == b"[DONE]" else json.loads(line) for line in lines]


class Server(Client):
    """Must end with status 0, which sanitizers deny after a leak or a race."""

    def __init__(self, *words, env=None, program=MIDWORD):
        self.output = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [program, "serve", "--port", "0", *map(str, words)],
            stderr=self.output,
            env={**os.environ, **(env or {})},
        )
        eventually(lambda: "serving" in self.log() or self.process.poll() is not None, 600)
        assert self.process.poll() is None, self.log()
        super().__init__(int(eventually(lambda: re.search(r"http://.*:(\d+)\n", self.log()))[1]))

    def log(self):
        return Path(self.output.name).read_text(errors="replace")

    def peak_memory(self):
        status = Path(f"/proc/{self.process.pid}/status")
        if not status.exists():
            pytest.skip("peak memory is read from /proc")
        return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) << 10

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGTERM)
        try:
            assert self.process.wait(60) == 0, self.log()
        finally:
            self.process.kill()


class StandIn(http.server.ThreadingHTTPServer):
    """A local server. Subclasses answer in `respond`."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        outer = self

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                outer.respond(self)

            do_HEAD = do_POST = do_GET

            def log_message(self, *_):
                pass

            def reply(self, status, body=b"", headers=None):
                data = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(data), **(headers or {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(data)

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        """Clients hang up on purpose in these tests."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
