"""libllama behind the core: other architectures, real vocabularies, real models, the examples."""

import argparse
import base64
import math
import os
import random
import re
from pathlib import Path

import bounds
import ggufs
import pytest
import tiny
from harness import BUILD, GPT2, ROOT, SMOL, answer, batch, distance, run, shares

ENCODERS = ("bert-bge", "nomic-bert-moe")
VOCABULARIES = [p.stem[11:] for p in sorted(ggufs.VOCABULARIES.glob("ggml-vocab-*.gguf"))]
CHINESE = (
    "今天天气很好，我们一起去公园散步。语言模型按词元读取文本，而人们按字输入。机器学习需要数据。\n"
)
WEEK = "Monday, Tuesday, Wednesday, Thursday, Friday"


@pytest.mark.parametrize("architecture", ggufs.architectures(32))
def test_a_tree_gives_the_rows_of_separate_paths(tmp_path, architecture):
    path = ggufs.write(tmp_path / "model.gguf", architecture)
    printed = run(path, program=BUILD / "tests/tree_check").stdout
    rows, shared, worst, fault = map(float, printed.split())
    assert rows > 200 and shared > 20
    bound = bounds.GELU_LOGIT if "gemma" in architecture else bounds.LOGPROB
    assert worst < bound < fault / 10


def mixed_text():
    chance = random.Random(1)
    code = Path(argparse.__file__).read_text().splitlines(keepends=True)
    prose = (ROOT / "LICENSE").read_text().splitlines(keepends=True)
    parts = []
    for _ in range(150):
        at = chance.randrange(len(code))
        parts += [*code[at : at + 4], chance.choice(prose), CHINESE[chance.randrange(30) :]]
        parts += [f"{chance.getrandbits(50)} {chance.random()}\n"]
        parts += [chance.choice("-= *\n.#a") * chance.randrange(70)]
    return "".join(parts)


@pytest.mark.real
@pytest.mark.parametrize("name", [name for name in VOCABULARIES if name not in ENCODERS])
def test_the_whole_texts_tokens_start_with_the_trunk(tmp_path, name):
    (tmp_path / "text").write_text(mixed_text())
    words = [ggufs.VOCABULARIES / f"ggml-vocab-{name}.gguf", tmp_path / "text", 1000]
    settled, spliced = map(int, run(*words, program=BUILD / "tests/trunk_check").stdout.split())
    assert settled >= 998 and spliced == 1000


def test_long_runs_do_not_overflow_the_tokenizers_stack(tmp_path):
    keys = ggufs.own_tokenizer() | {"tokenizer.ggml.pre": ggufs.encode("gpt-4o")}
    path = ggufs.write(tmp_path / "model.gguf", tokenizer=keys)
    lines = [{"prompt": byte * 100000} for byte in "a é="]
    replies = batch("complete", lines, "-m", path, "--truncate", "--ctx", 64, "--max-tokens", 1)
    assert [len(reply["tokens"]) for reply in replies] == [1] * 4


def test_every_face_draws_the_same_tokens_from_a_seed(gguf, model, server):
    text = run(gguf, "the th", 11, program=BUILD / "examples/complete").stdout.decode()
    assert answer("complete", *model, "--seed", 11, "--max-tokens", 16, "the th")["text"] == text
    reply = server.call("/v1/completions", {"prompt": ["the th"] * 9, "seed": 11})
    assert [choice["text"] for choice in reply["choices"]] == [text] * 9


@pytest.mark.parametrize("layers", [0, 1, 999])
def test_gpu_layers_may_be_given_with_or_without_a_gpu(model, layers):
    reply = answer("complete", *model, "--gpu-layers", layers, "--prompt-ids", "0,9")
    assert reply["tokens"][:4] == tiny.greedy([0, 9], 4)


def one_processor():
    """The model then gets one thread: ThreadSanitizer cannot see the barriers between ggml's."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


@pytest.mark.threads
def test_the_editor_example_cancels_and_still_answers_rightly(gguf, model):
    text = tiny.TEXT * 12 + " th"
    done = run(gguf, text, program=BUILD / "examples/editor", preexec_fn=one_processor)
    assert done.stdout.decode() == text + answer("inline", *model, "--max-tokens", 8, text)["text"]
    assert int(done.stderr.split()[0]) > 0


@pytest.mark.real
def test_the_editor_example_accepts_ghost_text():
    done = run(SMOL, "Monday, Tuesday, Wednes", program=BUILD / "examples/editor")
    assert done.stdout.startswith(b"Monday, Tuesday, Wednesday")


@pytest.mark.real
def test_the_week_continues_from_every_cut():
    cuts = range(len("Monday, Tuesday, W"), len("Monday, Tuesday, Wednesday, Thursday,"))
    lines = [{"prompt": WEEK[:cut], "max_tokens": 6} for cut in cuts]
    for cut, reply in zip(cuts, batch("complete", lines, "-m", SMOL), strict=True):
        assert (WEEK[:cut] + reply["text"]).startswith(WEEK[: -len(" Friday")]), cut


@pytest.mark.real
def test_greedy_takes_the_likeliest_cover_under_typical_p():
    words = ["-m", SMOL, "-t", 0, "--typical-p", 0.2, "--max-tokens", 1, "She poured a cup of "]
    assert run("complete", *words).stdout == b"hot"


@pytest.mark.real
def test_gpt2_imports_and_keeps_within_its_positions():
    assert run("complete", "-m", GPT2, "--max-tokens", 2, WEEK[:23]).stdout == b"day,"
    full = answer("complete", "-m", GPT2, "--prompt-ids", ",".join(["13"] * 1020), "--ignore-eos")
    assert (len(full["tokens"]), full["finish_reason"]) == (4, "length")


@pytest.mark.real
def test_hard_places_to_stop():
    loop = "def total(xs):\n  pass\n\nfor n in xs:\n"
    cut = base64.b64encode("A crêpe at the caf\u00e9".encode()[:-1]).decode()
    lines = [{"prompt": "for n in xs:\n" + " " * n} for n in range(5)] + [{"prompt": loop + "\t"}]
    lines += [{"prompt": "1998, 1999, 2000, 20"}, {"prompt_base64": cut}, {"prompt": "a\x04 th"}]
    lines += [{"prompt": "Signed, Zyxqwerth Olubb", "budget": 1, "logprobs": 0}]
    *indents, tab, number, character, lacking, odd = batch(
        "complete", lines, "-m", SMOL, "--max-tokens", 4
    )
    for typed, reply in enumerate(indents):
        assert re.match(r"( {4})+\S", " " * typed + reply["text"])
    assert not tab["text"].startswith(" ") and number["text"].startswith("01")
    assert base64.b64decode(character["text_base64"]).startswith(b"\xa9")
    assert "cannot spell" in lacking["notes"][0]
    assert odd["text"] and 0 <= odd["search"]["unexplored"] < 1


@pytest.mark.real
def test_a_trailing_space_is_evidence_like_any_other():
    flags = ["-m", SMOL, "--precision", "f32", "--bos", "on", "--tolerance", 0]
    after = answer("next", *flags, "She poured a cup of ")["bytes"]
    lines = [{"prompt": "She poured a cup of", "text": text} for text in (" ", " t", " c")]
    space, *letters = (math.exp(a["logprob"]) for a in batch("score", lines, *flags))
    expected = pytest.approx([after[ord("t")], after[ord("c")]], abs=bounds.REAL_PROBABILITY)
    assert [p / space for p in letters] == expected


@pytest.mark.real
def test_a_long_file_costs_one_prefill_and_a_few_rows():
    text = Path(argparse.__file__).read_text()[20000:28000].rpartition("\n")[0] + "\n        retu"
    reply = answer("complete", "-m", SMOL, "--max-tokens", 1, input=text.encode())
    assert reply["text"] == "rn" and reply["cost"]["rows"] <= 8 and reply["cost"]["tokens"] < 2300


@pytest.mark.real
def test_edits_with_a_small_cache_answer_as_an_empty_one_does():
    chance, lines = random.Random(3), []
    texts = [WEEK + " and then the weekend came", "def add(a, b):\n    return a + b", tiny.TEXT]
    cursors = [20, 10, 60]
    for _ in range(40):
        which = chance.choice([0, 0, 0, 1, 2])
        cursors[which] = max(cursors[which] + chance.choice([1, 1, 1, -1, -2, 5]), 5)
        if chance.random() < 0.1:
            texts[which] = chance.choice("ABC") + texts[which][1:]
        lines.append({"prompt": texts[which][: cursors[which]]})
    flags = ["-m", SMOL, "--precision", "f32", "--parallel", 1, "--ctx", 48]
    warm = batch("next", lines, *flags, "--cache-mb", 2, "--cache-tokens", 48)
    cold = batch("next", lines, *flags, "--no-cache")
    for a, b in zip(warm, cold, strict=True):
        assert distance(shares(a), shares(b)) < bounds.REAL_PROBABILITY
    assert sum(a["cost"]["tokens"] for a in warm) < sum(a["cost"]["tokens"] for a in cold) / 2
