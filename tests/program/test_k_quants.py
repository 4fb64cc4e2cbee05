"""Tiny models of this year's architectures, at mixed formats: as right as ggml, and the same bits
in any pass."""

import functools
import json
import re

import bounds
import ggufs
import pytest
import shapes
import tiny
from harness import SMOL, Server, batch, eventually, run
from imports import pull
from kernel_runs import branching_paths, in_use, mean_error, ours, rows, sets, written

WINDOW = 16
QUANTS = [name for name in ggufs.FORMATS if "Q" in name]
SHAPES = {
    "qwen2": shapes.qwen2(2, 256, 512, heads=8),
    "qwen35": shapes.qwen35(4, 256, 256, heads=2, delta_heads=4, delta_key_heads=2),
    "gemma4": shapes.gemma4(4, 256, 256, heads=2, own_caches=2, window=WINDOW, period=2),
}
PARTS = {"qwen35": "products, attention, delta rule"}


@pytest.fixture(scope="module")
def file_of(tmp_path_factory):
    @functools.cache
    def made(architecture, *formats):
        path = tmp_path_factory.mktemp(architecture) / "model.gguf"
        mix = list(formats or QUANTS)
        return ggufs.write_random(path, SHAPES[architecture], ggufs.own_tokenizer(), mix)

    return made


@pytest.fixture(scope="module")
def hybrid(file_of):
    return ["-m", file_of("qwen35"), *ours(), "--threads", 1]


@pytest.mark.parametrize("architecture", SHAPES)
def test_every_set_gives_the_same_rows_and_ggml_agrees(file_of, architecture):
    paths, flags, found = branching_paths(), ["-m", file_of(architecture), "--threads", 2], []
    assert max(map(len, paths)) > 4 * WINDOW
    for name in sets():
        parts = PARTS.get(architecture, "products, attention")
        assert in_use(*flags, "--kernels", name) == f"{name}: {parts}"
        found.append(rows(paths, *flags, "--kernels", name))
    assert found == found[:1] * len(found)
    assert found[0] == rows(paths, "-m", flags[1], *ours(), "--no-cache", "--threads", 1)
    theirs = rows(paths, *flags, "--kernels", "ggml")
    assert mean_error(found[0], theirs) < mean_error(found[0], theirs[1:] + theirs[:1]) / 3


@pytest.mark.parametrize("architecture", ["qwen35", "gemma4"])
def test_without_rounded_products_they_give_the_rows_of_ggml(file_of, architecture):
    paths, flags = branching_paths(), ["-m", file_of(architecture, "F32"), "--threads", 2]
    assert in_use(*flags, *ours()).partition(": ")[2] in ("attention", "attention, delta rule")
    theirs = rows(paths, *flags, "--kernels", "ggml")
    assert mean_error(rows(paths, *flags, *ours()), theirs) < bounds.HALF_ATTENTION


@pytest.mark.threads
@pytest.mark.parametrize("architecture", ["qwen35", "gemma4"])
def test_log_probabilities_are_the_same_to_the_last_bit(file_of, architecture):
    documents = [(tiny.TEXT * 2)[start:] for start in range(0, 200, 20)] + [tiny.TEXT[::-1] * 2]
    lines = [{"prompt": text[:end]} for text in documents for end in (200, 102, 203)]
    lines.append({"prompt": "a, b, c, d; " * 4 + "a, b"})  # sure to be drafted
    flags, alone = ["-m", file_of(architecture), *ours()], ["--parallel", 1]
    cold, cold_cost = written(lines, *flags, "--no-cache", "--threads", 1, "--draft", 0)
    warm, warm_cost = written(lines, *flags, *alone, "--threads", 2, "--draft", 0)
    drafted, drafted_cost = written(lines, *flags, *alone, "--threads", 1, "--draft", 4)
    together, _ = written(lines, *flags, "--threads", 2)
    small = ["--ctx", 256, "--cache-tokens", 256, "--cache-mb", 1]
    reused, reused_cost = written(lines, *flags, *alone, "--threads", 1, *small)
    assert cold == warm == drafted == together == reused
    assert warm_cost["tokens"] < 0.8 * cold_cost["tokens"]
    assert drafted_cost["tokens"] > warm_cost["tokens"]
    assert reused_cost["tokens"] > 1000  # the smallest cache, whose cells were used again


def batches_of(command, lines, *flags):
    """libllama's log has a line for each."""
    text = "".join(json.dumps(line) + "\n" for line in lines).encode()
    log = run(command, "-v", "--json", "--batch", "-", *flags, input=text).stderr.decode()
    return log.partition("the kernels are")[2].count("set_n_threads")


def test_a_hybrid_runs_several_clients_in_one_batch(hybrid):
    lines = [{"prompt": [0, 5 + i], "seed": i} for i in range(8)]
    flags = [*hybrid, "--max-tokens", 10, "--ignore-eos", "--draft", 0]
    assert 10 <= batches_of("complete", lines, *flags) <= 12


def test_a_hybrid_runs_the_paths_of_a_search_in_one_batch(hybrid):
    lines, flags = [{"prompt": "in the"}], [*hybrid, "--tail-bytes", "all", "--tolerance", 0]
    (reply,) = batch("next", lines, *flags)
    assert batches_of("next", lines, *flags) < reply["cost"]["rows"] / 2


def test_a_hybrid_drafts_by_itself(hybrid):
    """The bias makes a model with random weights repeat itself."""
    line = {"prompt": "a" + " the" * 20, "logit_bias": {tiny.IDS[b" the"]: 50}, "max_tokens": 40}
    (reply,) = batch("complete", [line], *hybrid)
    assert reply["text"] == " the" * 40 and reply["cost"]["passes"] < 25


@pytest.mark.threads
def test_a_hybrid_works_between_keys(hybrid):
    key = {"prompt": tiny.TEXT[:90], "min_confidence": 0, "max_tokens": 3}
    with Server(*hybrid) as server:
        key["prompt"] += server.call("/v1/inline", key)["text"]
        eventually(lambda: server.metric("awake") == 0)
        assert server.call("/v1/inline", key)["cost"]["passes"] == 0
        assert server.metric("idle_helped_total") > 0


@pytest.mark.parametrize(
    ("formats", "least", "most"),
    [((), 100, 100), (("F16", "F16", "Q4_K"), 1, 49), (("F16",), 0, 0)],
)
def test_verbose_says_which_share_of_a_pass_is_ours(file_of, formats, least, most):
    words = ["-m", file_of("qwen2", *formats), *ours(), "--max-tokens", 1, "the"]
    log = run("complete", "-v", *words).stderr.decode()
    assert least <= int(re.search(r"(\d+)% of the \d+ MB that a pass multiplies", log)[1]) <= most


@pytest.mark.real
def test_an_import_at_q4_k_m_has_the_mix_of_llama_cpp():
    path, flags = pull(f"{SMOL}:q4_k_m"), ["--temperature", 0, "--max-tokens", 2]
    done = run("complete", "-v", "-m", path, *flags, "Monday, Tuesday, Wednes")
    formats = set(re.findall(r"- type +(\w+):", done.stderr.decode()))
    assert formats == {"f32", "q4_K", "q5_0", "q6_K", "q8_0"} and done.stdout.startswith(b"day,")
    assert path.stat().st_size < 0.8 * pull(SMOL).stat().st_size
    assert not list(path.parent.glob(f"{path.name}.[fp]*"))
