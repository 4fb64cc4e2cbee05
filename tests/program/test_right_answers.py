"""Corners where an answer could be wrong without a word."""

import base64
import itertools
import math
import random

import bounds
import ggufs
import pytest
import tiny
from harness import GPT2, SMOL, Server, answer, batch

IDS = [0, *tiny.tokenize("the theme")]
TEXT = "The capital of France is Paris."


def byte(value):
    return tiny.IDS[bytes([value])]


def map_bytes(data):
    return [byte(value) for value in data]


def script(start, ids):
    """Fields that make the model write these ids after `start`, which has four or more."""
    path = [*start, *ids]
    steps = [[path[i - 3 : i + 1], 99] for i in range(len(start), len(path))]
    return {"sequence_bias": steps, "max_tokens": len(ids), "temperature": 0}


def excess_over_bounds(flags, text, cuts):
    for bos in ("auto", "on", "off"):
        edges = [0, *cuts, len(text)]
        spans = [(0, len(text)), *itertools.pairwise(edges)]
        lines = [{"prompt": text[:a], "text": text[a:b], "bos": bos} for a, b in spans]
        whole, *parts = replies = batch("score", lines, *flags)
        unexplored = sum(-math.log1p(-reply["search"]["unexplored"]) for reply in replies)
        total = sum(part["logprob"] for part in parts)
        yield abs(whole["logprob"] - total) - unexplored


def test_scores_add_up(model):
    cuts = sorted(random.Random(1).sample(range(1, 40), 12))
    assert max(excess_over_bounds(model, tiny.TEXT[:40], cuts)) < bounds.LOGPROB


@pytest.mark.real
@pytest.mark.parametrize("name", [SMOL, GPT2])
def test_real_models_scores_add_up(name):
    cuts = sorted({3, 4, *random.Random(name).sample(range(5, len(TEXT)), 3)})
    flags = ["-m", name, "--precision", "f32"]
    assert max(excess_over_bounds(flags, TEXT, cuts)) < bounds.GELU_LOGIT


def test_greedy_is_greedy_for_the_first_token_whatever_the_cut_offs(model):
    prompts = [tiny.TEXT[:n] for n in range(3, 40)]
    plain = [{"prompt": prompt, "temperature": 0, "max_tokens": 2} for prompt in prompts]
    cut = [line | {"typical_p": 0.2, "eta_cutoff": 0.5, "top_p": 0.1} for line in plain]
    assert [reply["tokens"] for reply in batch("complete", cut, *model)] == [
        reply["tokens"] for reply in batch("complete", plain, *model)
    ]


def test_a_long_control_name_that_is_typed_out_reads_as_from_an_empty_cache(tmp_path):
    name = "<|" + "x.y,z;" * 8 + "|>"
    keys = ggufs.add_markers(ggufs.own_tokenizer(), [name])
    flags = ["-m", ggufs.write(tmp_path / "m.gguf", tokenizer=keys), "--parse-special"]
    text = tiny.TEXT * 8 + name + " the end"
    lines = [{"prompt": text[:end]} for end in range(len(text) - 14, len(text))]
    typed = batch("explain", lines, *flags, "--parallel", 1)
    assert typed[-1]["trunk"] == answer("explain", *flags, lines[-1]["prompt"])["trunk"]
    assert tiny.SIZE in typed[-1]["trunk"]


def test_a_chunk_never_ends_inside_a_character_that_the_prompt_began(server):
    start = [0, *map_bytes(b"12\xf0")]
    body = {"prompt": start} | script(start, map_bytes(b"\x9f\x8c\xb5!"))
    chunks = [event["tokens"] for event in server.events("/completion", body) if event["content"]]
    assert chunks[0] == map_bytes(b"\x9f\x8c\xb5")


def test_truncation_makes_room_for_the_answer_and_no_sooner(model):
    def kept(count, most):
        words = ["--prompt-ids", ",".join(["70"] * count), "--max-tokens", most, "--truncate"]
        return "notes" not in answer("complete", *model, "--ctx", 64, *words)

    assert kept(51, 13) and not kept(51, 14)
    assert kept(48, 999) and not kept(49, 999)


def test_a_score_longer_than_the_context_says_that_it_was_windowed(model, tmp_path):
    (tmp_path / "text").write_text(tiny.TEXT * 2)
    windowed, whole = (
        answer("score", *model, "--ctx", size, "-f", tmp_path / "text") for size in (32, 512)
    )
    (note,) = windowed["notes"]
    assert "all of it was scored" in note and "notes" not in whole
    assert 0.8 < windowed["logprob"] / whole["logprob"] < 1.25  # a part left out would halve it


def check_offsets(choice):
    lists, text = choice["logprobs"], choice["text"]
    assert lists["text_offset"] == sorted(lists["text_offset"])
    named = [
        (token, at)
        for token, at in zip(lists["tokens"], lists["text_offset"], strict=True)
        if not token.startswith("bytes:")
    ]
    assert len(named) > 3
    assert [text[at : at + len(token)] for token, at in named] == [token for token, _ in named]


@pytest.mark.parametrize("vocabulary", [None, "llama-spm", "gpt-2"])
def test_offsets_point_at_their_tokens(tmp_path, vocabulary):
    keys = vocabulary and ggufs.real_tokenizer(vocabulary)
    flags = ["-m", ggufs.write(tmp_path / "m.gguf", tokenizer=keys), "--ctx", 64, "--threads", 1]
    body = {"echo": True, "logprobs": 0, "max_tokens": 8, "truncate": True, "seed": 1}
    with Server(*flags) as server:
        for prompt in ("Café 東京 and the re", " a  b 🌵 c d ", "naïve " + tiny.TEXT * 3):
            check_offsets(server.call("/v1/completions", body | {"prompt": prompt})["choices"][0])


def test_offsets_count_a_stray_byte_as_the_text_does(server):
    body = {"prompt": IDS * 2, "logprobs": 0} | script(IDS * 2, map_bytes(b"a\x80bc\xc3d\xc3\xa9e"))
    (choice,) = server.call("/v1/completions", body)["choices"]
    assert choice["text"] == "a\ufffdbc\ufffddée"
    check_offsets(choice)


def test_tokens_that_a_stop_took_whole_are_not_listed(server):
    messages = [{"role": "user", "content": "the"}]
    start = server.call("/v1/explain", {"messages": messages})["trunk"]
    ids = tiny.tokenize("the rest of the end")
    body = {"messages": messages, "logprobs": True, "stop": " of the e"} | script(start, ids)
    (choice,) = server.call("/v1/chat/completions", body)["choices"]
    assert [step["token"] for step in choice["logprobs"]["content"]] == ["the", " rest"]


def test_a_token_that_only_looks_like_an_end_is_text(tmp_path):
    path = ggufs.write(tmp_path / "m.gguf", tokenizer=ggufs.real_tokenizer("qwen2"))
    with Server("-m", path, "--threads", 1) as server:
        text = "<s>old</s> new"
        ids = server.call("/tokenize", {"content": text})["tokens"]
        assert ids == server.call("/tokenize", {"content": text, "parse_special": False})["tokens"]
        assert server.call("/detokenize", {"tokens": ids})["content"] == text
        body = {"prompt": ids, "logit_bias": [["</s>", 99]], "n_predict": 2}
        reply = server.call("/completion", body)
        assert (reply["content"], reply["finish_cause"]) == ("</s></s>", "length")


def test_text_after_a_cut_character_is_exact(model):
    line = {"prompt_base64": base64.b64encode(b"12\xf0").decode()}
    line |= script([0, *map_bytes(b"12\xf0")], map_bytes(b"\x9f\x8c\xb5")) | {"bos": "on"}
    (reply,) = batch("complete", [line], *model)
    assert base64.b64decode(reply["text_base64"]) == b"\x9f\x8c\xb5"
