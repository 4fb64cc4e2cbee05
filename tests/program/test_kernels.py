"""Our CPU kernels under libllama: right, in use where they apply, and the same in any pass."""

import argparse
import functools
import itertools
import re
from pathlib import Path

import bounds
import ggufs
import pytest
import tiny
from harness import BUILD, GPT2, SMOL, Server, batch, failure
from imports import pull
from kernel_runs import branching_paths, in_use, mean_error, ours, rows, sets, written
from lsp_client import Editor

CODE = Path(argparse.__file__).read_text()


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    @functools.cache
    def made(head, precision):
        folder = tiny.write(tmp_path_factory.mktemp("wide"), head_dim=head)
        return pull(folder, "--precision", precision, env={"XDG_CACHE_HOME": folder})

    return made


@pytest.mark.parametrize(
    ("head", "precision"),
    [
        *itertools.product([64, 128], ["f16", "q8_0", "q4_0"]),
        *itertools.product([32, 96, 256, 512], ["f16"]),
        (128, "q4_k_m"),  # its narrow matrices fall back to Q5_0 and Q8_0
    ],
)
def test_every_set_gives_the_same_right_rows(wide, head, precision):
    paths, flags = branching_paths(), ["-m", wide(head, precision), "--threads", 2]
    parts = "attention" if precision == "f16" else "products, attention"
    found = []
    for name in sets():
        assert in_use(*flags, "--kernels", name) == f"{name}: {parts}"
        found.append(rows(paths, *flags, "--kernels", name))
    assert found == found[:1] * len(found)
    truths = [dict(enumerate(tiny.log_softmax(tiny.logits(tuple(path), head)))) for path in paths]
    assert mean_error(found[0], truths) < bounds.WIDE_HEADS[precision]


@pytest.mark.parametrize(
    ("architecture", "parts"),
    [
        ("llama", "products, attention"),
        ("gemma3", "products, attention"),  # two caches, one with a sliding window
        ("lfm2", "products, attention"),  # half recurrent
        ("gemma2", "products"),  # its scores have a soft cap
        ("mamba", "some products"),
    ],
)
def test_other_architectures_get_the_kernels_that_apply(tmp_path, architecture, parts):
    path = ggufs.write(tmp_path / "model.gguf", architecture, width=128, quantized=True)
    unrounded = ggufs.write(tmp_path / "f32.gguf", architecture, width=128)
    paths, flags = branching_paths(), ["-m", path, "--ctx", 256, "--cache-tokens", 256]
    assert in_use(*flags, *ours()) == f"{sets()[0]}: {parts}"
    together = rows(paths, *flags, *ours(), "--threads", 2)
    assert mean_error(together, rows(paths, "-m", unrounded)) < bounds.WIDE_HEADS["q8_0"]
    if parts == "products, attention":
        assert together == rows(paths, *flags, *ours(), "--no-cache", "--threads", 1)


def test_the_server_says_which_kernels_are_in_use(wide, server):
    best = f"{sets()[0]}: products, attention" if len(sets()) > 1 else "ggml"
    for flags, expected in ([], best), (["--kernels", "ggml"], "ggml"):
        with Server("-m", wide(64, "q8_0"), "--threads", 1, *flags) as running:
            assert running.call("/props")["kernels"] == expected
    assert server.call("/props")["kernels"] == "ggml"  # f32


def test_the_language_server_runs_on_them(wide):
    with Editor("-m", wide(64, "q8_0"), "--threads", 1) as editor:
        said = editor.until(lambda message: "ready" in str(message))["params"]["message"]
    assert said.endswith(f"the kernels are {in_use('-m', wide(64, 'q8_0'))}")


def test_a_head_of_another_size_stays_with_ggml(wide):
    assert in_use("-m", wide(16, "q8_0"), *ours()) == f"{sets()[0]}: products"


def test_another_llama_cpp_gets_none(wide):
    flags, other = ["-m", wide(64, "q8_0")], {"program": BUILD / "tests/midword_bare"}
    assert in_use(*flags, **other) == "ggml"
    message = failure("complete", *flags, "--kernels", "portable", "a", **other)
    assert "not the pinned one" in message


def test_a_remote_engine_takes_none():
    remote = ["--engine", "vllm", "--url", "http://127.0.0.1:1"]
    assert "not for a remote" in failure("complete", *remote, "--kernels", "ggml", "a", code=2)


@pytest.mark.real
@pytest.mark.parametrize("name", [SMOL, GPT2])
def test_log_probabilities_are_the_same_to_the_last_bit(name):
    documents = [CODE[start : start + 700] for start in range(30000, 80000, 12000)]
    lines = [{"prompt": text[:end]} for end in (700, 402, 655) for text in documents]
    lines.append({"prompt": "a, b, c, d; " * 4 + "a, b"})  # sure to be drafted
    flags, alone = ["-m", name, *ours()], ["--parallel", 1]
    cold, cold_cost = written(lines, *flags, "--no-cache", "--threads", 1, "--draft", 0)
    warm, warm_cost = written(lines, *flags, *alone, "--threads", 2, "--draft", 0)
    drafted, drafted_cost = written(lines, *flags, *alone)
    together, _ = written(lines, *flags, "--threads", 2)
    small = ["--ctx", 400, "--cache-tokens", 400, "--cache-mb", 1]
    reused, reused_cost = written(lines, *flags, *alone, *small)
    assert cold == warm == drafted == together == reused
    assert warm_cost["tokens"] < cold_cost["tokens"] / 2
    assert drafted_cost["passes"] < warm_cost["passes"]
    assert reused_cost["tokens"] > 1.5 * 512  # the smallest cache, whose cells were used again


@pytest.mark.real
def test_they_predict_a_text_as_well_as_ggml_does():
    lines = [{"prompt": "", "text": CODE[start : start + 1500]} for start in (20000, 60000)]
    nats = [
        sum(reply["logprob"] for reply in batch("score", lines, "-m", SMOL, *flags))
        for flags in (ours(), ["--kernels", "ggml"])
    ]
    assert nats[0] == pytest.approx(nats[1], rel=bounds.TEXT_SCORE)


@pytest.mark.real
def test_memory_holds_one_copy_of_the_weights():
    path = pull(SMOL)
    with Server("-m", path, *ours()) as running:
        running.call("/completion", {"prompt": CODE[:2000], "n_predict": 4})
        maps = Path(f"/proc/{running.process.pid}/smaps")
        if not maps.exists():
            pytest.skip("mapped pages are read from /proc")
        sizes = re.findall(rf"(?s){re.escape(path.name)}\n.*?Rss: *(\d+) kB", maps.read_text())
    assert sizes and sum(map(int, sizes)) * 1024 < path.stat().st_size / 2
