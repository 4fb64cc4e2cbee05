"""`inline` on each face, and the plug-ins' requests under --editor."""

import argparse
import re
import statistics
from pathlib import Path

import ggufs
import pytest
import tiny
from harness import SMOL, Server, answer, answers, batch, failure, run
from plugins import VIM, VSCODE, fim_model

LOOSE = {"min_confidence": 0, "max_tokens": 8, "logit_bias": [[" the", 4]]}
LINES = Path(argparse.__file__).read_text().splitlines(keepends=True)


def as_llama_vim(before, after):
    """Its request at a cursor: 256 lines, the line itself, and then 64 lines."""
    *earlier, typed = before.split("\n")
    return VIM | {
        "input_prefix": "".join(line + "\n" for line in earlier[-256:]),
        "prompt": typed,
        "input_suffix": "".join(after.splitlines(keepends=True)[:65]),
        "input_extra": [],
        "n_indent": len(typed) - len(typed.lstrip()),
        "response_fields": [],
    }


@pytest.fixture(scope="module")
def editor(model):
    """Its default is one that only plain completions honour."""
    with Server(*model, "--editor", "--set", "min_tokens=1") as running:
        yield running


def test_every_face_gives_the_same_ghost_text(model, editor, tmp_path):
    place = {"prompt": "the end\nin the th", "suffix": "\nof it"} | LOOSE
    reply = editor.call("/v1/inline", place)
    assert {"text", "confidence", "finish_cause", "search", "cost"} == reply.keys()
    assert reply["text"] and 0 < reply["confidence"] < 1
    assert batch("inline", [place], *model)[0]["text"] == reply["text"]
    (tmp_path / "after").write_text(place["suffix"])
    flags = ["--min-confidence", 0, "--max-tokens", 8, "--logit-bias", " the=4"]
    printed = run("inline", *model, *flags, "--suffix-file", tmp_path / "after", place["prompt"])
    assert printed.stdout.decode() == reply["text"]

    infill = as_llama_vim(place["prompt"], place["suffix"]) | LOOSE | {"n_predict": 8}
    assert editor.call("/infill", infill)["content"] == reply["text"]
    assert editor.call("/v1/completions", place)["choices"][0]["text"] == reply["text"]
    assert "".join(e["content"] for e in editor.events("/infill", infill)) == reply["text"]
    for layout in (
        "<|fim_prefix|>{prompt}<|fim_suffix|>{suffix}<|fim_middle|>",
        "<fim_suffix>{suffix}<fim_prefix>{prompt}<fim_middle>",
        "<PRE> {prompt} <SUF>{suffix} <MID>",
        "[SUFFIX]{suffix}[PREFIX]{prompt}",
    ):
        marked = LOOSE | {"prompt": layout.format(**place), "stop": ["<|fim_pad|>"]}
        assert editor.call("/completion", marked)["content"] == reply["text"]


def test_it_is_silent_unless_confident(editor):
    reply = editor.call("/v1/inline", {"prompt": "in the th"})
    assert (reply["text"], reply["confidence"], reply["finish_cause"]) == ("", 0, "min_confidence")


def test_alternatives_are_distinct_and_reach_llama_vscode(editor):
    reply = editor.call("/v1/inline", LOOSE | {"prompt": "in the th", "count": 3})
    texts = [each["text"] for each in reply["alternatives"]]
    assert len(set(texts)) == 3 and texts[0] == reply["text"]
    body = VSCODE | {
        "input_prefix": "",
        "input_suffix": "",
        "input_extra": [],
        "prompt": "in the th",
    }
    replies = editor.call("/infill", body | LOOSE | {"n_predict": 8})
    assert [each["content"] for each in replies] == texts
    assert [each["content"] for each in editor.call("/infill", body)] == [""] * 3


def test_snippets_go_before_the_prefix_on_a_model_without_markers(editor):
    body = as_llama_vim("in th", "") | {"input_extra": [{"text": "x = 1\n"}, {"text": "y"}]}
    assert editor.call("/infill", body)["prompt"] == "x = 1\n\ny\n\nin th"


def test_a_requests_limits_and_stops_hold_and_its_samplers_give_way(editor):
    def content(**more):
        body = as_llama_vim("in the th", "") | LOOSE | {"n_predict": 12}
        return editor.call("/infill", body | more)["content"]

    whole = content()
    assert whole.count(" ") > 3 and content(stop=[" "]) == whole.split(" ")[0]
    assert whole.startswith(short := content(n_predict=4)) and short != whole
    assert (
        content(samplers=["temperature", "typ_p", "top_p"], typical_p=0.1, temperature=2) == whole
    )
    assert {content(t_max_predict_ms=1, seed=1, block=True) for _ in range(6)} == {
        content(block=True)
    }


BODY = "if n < 2:\n\t\treturn 0\n\treturn 1"
# A file's name, its text with the cursor, what the model wants to say, and what is shown.
PLACES = [
    ("a.lisp", "(f '(1 ▮))", "2)) (it's\n", "2"),
    ("a.hs", "f (x' + ▮)", "y') z\n", "y'"),
    ("a.py", "# it's\nf(a, ▮)", "b) + 'c'\n", "b"),
    ("a.rs", "fn f(a: &'a ▮) {}", "str) {}\n", "str"),
    ("a.c", "f(/* ( */ ▮)", "')')\n", "')'"),
    ("a.py", 'x = """\n(\n"""\ny = ▮', "[1]\n", "[1]"),
    ("a.py", "with ▮", "open(path\n", "open"),
    ("a.py", 'D = ["Mon", ▮', '"Tue", "Wed\n', '"Tue",'),
    ("a.json", '[{"a": 1, "b": 7},\n {▮}]', '"a": 3, "b"\n', '"a": 3'),
    ("a.json", "[\n 3,\n ▮\n]", "4,\n", "4"),
    ("a.py", "import o▮\n\n# a note\nimport os, sys\n", "s, sys\n", ""),
    ("a.py", "def f(n):\n\t▮\nz = 1", BODY + "\nf(3)\n", BODY),
    ("a.py", "def f(n):\n\t▮\n\tz = 1", BODY + "\n", "if n < 2:"),
]


@pytest.mark.parametrize("name, text, wanted, shown", PLACES)
def test_it_reads_the_files_language_and_leaves_it_whole(editor, name, text, wanted, shown):
    before, after = text.split("▮")
    body = {"prompt": before, "suffix": after, "filename": name, "conditioning": "off"}
    script = tiny.script(tiny.tokenize(before)[-1:], wanted) | {"min_confidence": 0}
    assert editor.call("/v1/inline", body | script)["text"] == shown


def test_a_block_that_n_indent_cuts_ends_without_blanks(editor):
    body = as_llama_vim("1<<<<", "") | tiny.script("<<<<", "a\n  b\n c\n") | {"block": True}
    assert (
        editor.call("/infill", body | {"n_indent": 2, "min_confidence": 0})["content"] == "a\n  b"
    )


@pytest.mark.parametrize(
    "fields", [{"echo": True}, {"prompt_logprobs": 0}, {"conditioning": "off"}, {"prompt": [9, 9]}]
)
def test_some_requests_keep_the_prompt_as_sent(editor, server, fields):
    body = {"prompt": "<|fim_prefix|>a<|fim_suffix|>b<|fim_middle|>", "temperature": 0} | fields
    ours, plain = (each.call("/v1/completions", body) for each in (editor, server))
    assert ours["usage"] == plain["usage"] and ours["usage"]["completion_tokens"] == 16
    assert ours["choices"][0]["text"] == plain["choices"][0]["text"]


def test_without_the_flag_a_suffix_that_the_model_cannot_use_is_noted(server):
    body = {"prompt": "in th", "temperature": 0}
    plain, noted = (
        server.call("/v1/completions", body | b)["choices"][0] for b in ({}, {"suffix": "x"})
    )
    assert noted["text"] == plain["text"] and "suffix was left out" in noted["notes"][0]


def test_markers_that_a_client_wrote_are_laid_out_and_conditioned_as_infill_is(tmp_path):
    files = "<|repo_name|>r\n<|file_sep|>a.py\nx = 1\n<|file_sep|>b.py\n"
    marked = {"prompt": files + "<|fim_prefix|>n = items.cou<|fim_suffix|>(x)\n<|fim_middle|>"}
    infill = as_llama_vim("n = items.cou", "(x)\n") | {"input_extra": VIM["input_extra"]}
    with Server(*fim_model(tmp_path, "qwen2"), "--editor") as server:
        for more, ending in [
            ({}, "<|fim_prefix|><|fim_suffix|>(x)\n<|fim_middle|>n = items.cou"),
            ({"fim_placement": "prefix"}, "n = items.cou<|fim_suffix|>(x)\n<|fim_middle|>"),
        ]:
            ours, theirs = (
                server.call("/completion", marked | more),
                server.call("/infill", infill | more),
            )
            assert ours["prompt"] == theirs["prompt"] and ours["prompt"].endswith(ending)
            assert "<|file_sep|>a.py\nx = 1\n" in ours["prompt"]
            assert (ours["search"]["tail_bytes"] >= 3) == (not more)


def test_set_gives_any_setting_a_default_that_requests_override(model):
    flags = ["max_tokens=3", "temperature=0", "logit-bias=Q=50", 'stop=["Z"]', "ignore_eos=on"]
    with Server(*model, *(word for flag in flags for word in ("--set", flag))) as server:
        body = {"prompt": [0]}
        assert server.call("/completion", body)["content"] == "QQQ"
        assert server.call("/completion", body | {"n_predict": 5})["content"] == "QQQQQ"
        chat = {"messages": [{"role": "user", "content": "a"}], "max_completion_tokens": 2}
        assert server.call("/v1/chat/completions", chat)["choices"][0]["message"]["content"] == "QQ"
        assert server.call("/completion", body | {"logit_bias": [["Z", 50]]})["stop_type"] == "word"
        assert "notes" not in server.call("/v1/next", body)
    for wrong, cause in [
        ("temprature=1", "temprature"),
        ("top_p=2", "top_p"),
        ("block=2", "block"),
    ]:
        assert cause in failure("serve", *model, "--set", wrong, code=2)


def tokens_for_each_line(server, adds):
    """Types the start of one line after another, or moves there in the finished file."""
    costs = []
    for number in range(900, 1000):
        typed = LINES[number].rstrip("\n")[:16]
        after = "\n" + "".join(LINES[1200:1264]) if adds else "".join(LINES[number:])[len(typed) :]
        body = as_llama_vim("".join(LINES[:number]) + typed, after) | {"n_predict": 1}
        costs.append(server.call("/infill", body)["cost"]["tokens"])
    return statistics.median(costs[1:]), statistics.mean(costs[1:])


@pytest.mark.real
@pytest.mark.parametrize("vocabulary, adds", [("gpt-2", 0), ("starcoder", 1)])
def test_a_new_line_in_a_long_file_costs_about_that_line(tmp_path, vocabulary, adds):
    with Server(*fim_model(tmp_path, vocabulary), "--editor") as server:
        median, mean = tokens_for_each_line(server, adds)
    assert median <= 40 and mean <= 250


def test_plain_infill_truncates_at_a_steady_place(tmp_path):
    for markers in ([], ["<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"]):
        keys = ggufs.add_markers(ggufs.own_tokenizer(), markers) if markers else None
        lines = [f"{number} in the\n" for number in range(400)]
        with Server(
            "-m", ggufs.write(tmp_path / "m.gguf", tokenizer=keys), "--ctx", 1024
        ) as server:
            bodies = [as_llama_vim("".join(lines[:n]) + "th", "") for n in range(340, 380)]
            shown = [server.call("/infill", b | {"n_predict": 1})["prompt"] for b in bodies]
        starts = [re.match(r"(<\|fim_prefix\|>)?(\d+) in the\n", prompt)[2] for prompt in shown]
        assert len(set(starts)) < 12 and min(map(int, starts)) > 200


def test_the_end_of_a_huge_line_is_still_seen_from_the_next(editor):
    body = as_llama_vim("x" * 50000 + " the end\nth", "")
    assert editor.call("/infill", body)["prompt"].endswith("x" * 500 + " the end\nth")


def test_the_typist_counts_keys_as_one_written_here_does(model, tmp_path):
    (tmp_path / "text").write_text(text := "in the (the the) the the the\n")
    rows = answers("eval", "--typing", *model, "--cuts", 1, tmp_path / "text")
    assert (
        len(rows) == 10
        and b"whole_line" in run("eval", "--typing", *model, tmp_path / "text", "--cuts", 1).stdout
    )
    lines = [{"prompt": text[:at], "suffix": "\n", "min_confidence": 0} for at in range(len(text))]
    shown, at, keys, wrong = [reply["text"] for reply in batch("inline", lines, *model)], 0, 0, 0
    while at < len(text):
        right = text.startswith(shown[at], at)
        at, keys, wrong = at + (right and len(shown[at]) or 1), keys + 1, wrong + (not right)
    counted = rows[0]["all_or_nothing"]
    assert (counted["characters"], counted["keys"], counted["wrong"]) == (len(text), keys, wrong)
    assert wrong > 5 and rows[5]["all_or_nothing"]["characters"] == len("the the)")


LOOP = "\n    for item in items:\n        total += item\n    return total\n"
OPEN = "import json\n\nwith open(path) as f:\n    data = json.load("
REAL = [
    (OPEN, ")", "f"),
    ('int main() {\n    printf("Hello, wor', '");', "ld!?(\\\\n)?"),
    ("Thanks for getting back to me so qui", "ckly.", ""),
    ("def sum_of(items):\n    total", LOOP, " = 0"),
    ("def sum_of(items):\n    total = 0\n    for item in items:\n        total += it", "", "em"),
    ("import os\r\nimport js", "", "on"),
]


@pytest.mark.real
def test_a_real_model_in_the_places_that_editors_ask_about():
    with Server("-m", SMOL, "--editor", "--set", "min_confidence=0.3") as server:
        for before, after, wanted in REAL:
            text = server.call("/v1/inline", {"prompt": before, "suffix": after})["text"]
            assert re.fullmatch(wanted, text), before
            assert server.call("/infill", as_llama_vim(before, after))["content"] == text
        body = {"prompt": "Shopping list:\n\n- banan", "block": True, "min_confidence": 0}
        reply = server.call("/v1/inline", body)
    lines = [line for line in (body["prompt"] + reply["text"]).split("\n")[2:] if line]
    assert lines[0].startswith("- banana") and len(set(lines)) == len(lines)
    assert answer("inline", "-m", SMOL, OPEN, "--suffix", ")")["confidence"] > 0.5
