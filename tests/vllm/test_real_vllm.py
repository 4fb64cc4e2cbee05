"""Starts a real vLLM on the CPU, and compares it with the local engine at f32."""

import base64
import collections
import os
import signal
import socket
import subprocess

import pytest
from harness import ROOT, SMOL, Client, Server, answers, batch, distance, eventually, fits, shares

TEXTS = [
    "Monday, Tuesday, Wednesday and then the café closed.",
    "def add(a, b):\n    return a + b  # 加法 is naïve",
    "She poured a cup of tea in 1999, près de Zürich.",
]
CUTS = [
    text.encode()[:cut]
    for text, cuts in zip(
        TEXTS,
        [
            (8, 12, 18, 23, 26, 29, 35, 42, 44, 48),
            (6, 9, 11, 15, 17, 19, 23, 26, 35, 36, 37, 48),
            (7, 11, 15, 18, 20, 22, 27, 29, 36, 44),
        ],
        strict=True,
    )
    for cut in cuts
]
LINES = [{"prompt_base64": base64.b64encode(cut).decode()} for cut in CUTS]
LOCAL = ["-m", SMOL, "--precision", "f32"]
ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "OMP_NUM_THREADS": "1",
}


def is_up(port):
    try:
        return Client(port).raw("/health").status == 200
    except ConnectionError:
        return False


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    if "VLLM_URL" in os.environ:
        yield os.environ["VLLM_URL"]
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [ROOT / ".deps/vllm/bin/python", "-m", "vllm.entrypoints.openai.api_server"]
    words += f"--model {SMOL} --host 127.0.0.1 --port {port} --dtype float32".split()
    words += ["--max-model-len", "1024", "--enforce-eager"]
    log = tmp_path_factory.mktemp("vllm") / "log"
    with log.open("wb") as output:
        options = {"stdout": output, "stderr": output, "env": os.environ | ENVIRONMENT}
        process = subprocess.Popen(words, start_new_session=True, **options)
    try:
        eventually(lambda: process.poll() is not None or is_up(port), 900)
        assert process.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def remote(url):
    return ["--engine", "vllm", "--url", url, "--engine-timeout", 300]


def test_the_cuts_include_spaces_and_cut_characters():
    assert len(CUTS) >= 30 and sum(cut.endswith(b" ") for cut in CUTS) >= 5
    assert sum(cut.decode(errors="replace").endswith("\ufffd") for cut in CUTS) >= 5


def test_next_bytes_agree(remote):
    pairs = zip(
        batch("next", LINES, *LOCAL), batch("next", LINES, *remote, timeout=3000), strict=True
    )
    gaps = [(distance(shares(a), shares(b)), b["search"]["unexplored"]) for a, b in pairs]
    print(f"\nworst total variation on {len(gaps)} cuts: {max(gaps)[0]:.5f}")
    assert all(gap <= bound + 0.005 for gap, bound in gaps), gaps


def test_greedy_text_agrees(remote):
    ours, theirs = (
        batch("complete", LINES, "--max-tokens", 5, *flags) for flags in (LOCAL, remote)
    )
    assert [reply["tokens"] for reply in theirs] == [reply["tokens"] for reply in ours]


def first_byte(reply):
    text = (
        base64.b64decode(reply["text_base64"]) if "text_base64" in reply else reply["text"].encode()
    )
    return text[0] if text else 256


def test_draws_agree(remote):
    """Pooled over the cuts by the drawn byte's rank, and then closely after one space."""
    truths = [shares(reply) for reply in batch("next", LINES, *LOCAL)]
    ranks, expected = collections.Counter(), collections.Counter()
    lines = [line | {"n": 12, "seed": seed} for seed, line in enumerate(LINES)]
    for reply in batch("complete", lines, *remote, "--max-tokens", 1, timeout=3000):
        truth = truths[reply["index"]]
        ranks[sum(p > truth[first_byte(reply)] for p in truth)] += 1
        expected.update({rank: p / 12 / len(LINES) for rank, p in enumerate(sorted(truth)[::-1])})
    assert fits(ranks, expected)
    prompt = b"She poured a cup of "
    drawn = answers("complete", *remote, "-n", 300, "--seed", 1, "--max-tokens", 1, prompt)
    assert fits(
        collections.Counter(map(first_byte, drawn)), dict(enumerate(truths[CUTS.index(prompt)]))
    )


def test_serve_streams_from_it(remote):
    with Server(*remote) as server:
        body = {
            "prompt": "Monday, Tuesday, Wednes",
            "temperature": 0,
            "max_tokens": 5,
            "logprobs": 2,
        }
        events = server.events("/v1/completions", body)[:-1]
    assert "".join(event["choices"][0]["text"] for event in events) == "day, Thursday, Friday"
