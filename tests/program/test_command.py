"""The command's contract, on a tiny model whose truth is computed in NumPy."""

import base64
import collections
import json
import math
import os
import pty
import re
import resource
import subprocess

import bounds
import ggufs
import numpy as np
import pytest
import tiny
from harness import MIDWORD, Server, answer, answers, batch, distance, failure, fits, run, shares

EXACT = ["--tail-bytes", "all", "--budget", "0", "--tolerance", "0", "--bos", "on"]
IDS = [0, *tiny.tokenize("the theme")]
GIVEN = ["--prompt-ids", ",".join(map(str, IDS))]


@pytest.mark.parametrize("prompt", [b"the the", b"in ", b"t", b"caf\xc3", b" inner"])
def test_next_sums_over_every_spelling(model, prompt):
    reply = answer("next", *model, *EXACT, input=prompt)
    assert distance(shares(reply), tiny.next_bytes(prompt)) < bounds.PROBABILITY
    assert (reply["search"]["tail_bytes"], reply["search"]["unexplored"]) == (len(prompt), 0)


def test_next_token_follows_the_callers_steps(model):
    for steps in ([], [tiny.IDS[b" t"]]):
        weights = collections.Counter()
        for path, _, weight in tiny.covers(b" th"):
            if list(path[1:-1][: len(steps)]) == steps:
                weights[path[1 + len(steps)]] += weight
        path = ["--path", steps[0]] if steps else ["--tokens"]
        for token in answer("next", *model, *EXACT, *path, " th")["tokens"]:
            expected = weights[token["id"]] / weights.total()
            assert token["probability"] == pytest.approx(expected, abs=bounds.PROBABILITY)


def test_draws_follow_the_conditioned_model(model):
    drawn = answers("complete", *model, *EXACT, "-n", 3000, "--seed", 1, "--max-tokens", 1, " th")
    counts = collections.Counter(ord(a["text"][0]) if a["text"] else 256 for a in drawn)
    assert fits(counts, dict(enumerate(tiny.next_bytes(b" th"))))
    assert not fits(counts, dict(enumerate(tiny.next_bytes(b" t"))))


def test_score_is_a_ratio_of_masses(model, tmp_path):
    expected = math.log(tiny.mass(b"the othe") / tiny.mass(b"the o"))
    reply = answer("score", *model, *EXACT, "the o", "the")
    assert reply["logprob"] == pytest.approx(expected, abs=bounds.LOGPROB)
    (tmp_path / "text").write_bytes(b"the othe")
    whole = answer("score", *model, *EXACT, "-f", tmp_path / "text")
    assert whole["bits_per_byte"] == pytest.approx(
        -math.log2(tiny.mass(b"the othe")) / 8, abs=bounds.LOGPROB
    )


def test_suggestions_bracket_their_true_probability(model):
    reply = answer("suggest", *model, "--tail-bytes", "all", "--bos", "on", "-k", 3, " th")
    assert len({s["text"] for s in reply["suggestions"]}) == 3
    for suggestion in reply["suggestions"]:
        text = b" th" + suggestion["text"].encode()
        after = tiny.next_bytes(text)
        ends = after[256] + sum(after[b] for b in range(128) if not re.match(r"\w", chr(b)))
        truth = tiny.mass(text) / tiny.mass(b" th") * ends
        assert suggestion["probability"] * (1 - bounds.LOGPROB) <= truth
        assert truth <= suggestion["upper"] * (1 + bounds.LOGPROB)
    assert b"ranking is" in run("suggest", *model, " th").stdout


def test_explain_shows_the_weights_of_paths(model):
    tree = answer("explain", *model, *EXACT, " th")["tree"]
    paths = [(0,)]
    for branch in tree[1:]:
        parent = paths[branch["parent"]]
        paths.append((*parent, branch["id"]))
        expected = tree[branch["parent"]]["weight"] * np.exp(tiny.logprobs(parent)[branch["id"]])
        assert branch["weight"] == pytest.approx(expected, rel=bounds.LOGPROB)
    assert {"trunk", "node", "cover"} <= {branch["kind"] for branch in tree}
    assert "└─" in run("explain", *model, " th").stdout.decode()
    assert run("explain", *model, "--dot", " th").stdout.startswith(b"digraph")
    assert "█" in run("next", *model, " th").stdout.decode()


def penalize(window=0, scale=1, once=0, each=0):
    def edit(row, history):
        for id, count in collections.Counter(history[-window:]).items():
            row[id] = row[id] * scale ** (1 if row[id] < 0 else -1) - once - each * count
        return row

    return edit


def add(biases, after=None):
    def edit(row, history):
        for id, bias in biases.items():
            row[id] += bias if after in (None, history[-1]) else 0
        return row

    return edit


def no_pairs_again(row, history):
    row[[b for a, b in zip(history, history[1:], strict=False) if a == history[-1]]] = -np.inf
    return row


FIRST, SECOND, *_ = tiny.greedy(IDS, 3)


@pytest.mark.parametrize(
    "flags, edit",
    [
        ([], add({})),
        (["--temperature", "1", "--top-k", "1"], add({})),
        (["--top-p", "0"], add({})),
        (["--min-p", "1", "--temperature-last"], add({})),
        (["--epsilon-cutoff", "0.99", "--float64"], add({})),
        (["--logit-bias", f"{FIRST}=-inf"], add({FIRST: -np.inf})),
        (["--logit-bias", " the=3.5"], add({tiny.IDS[b" the"]: 3.5})),
        (["--suppress-token", FIRST], add({FIRST: -np.inf})),
        (["--sequence-bias", f"{FIRST},{SECOND}=-9"], add({SECOND: -9}, FIRST)),
        (["--repetition-penalty", "0.3"], penalize(scale=0.3)),
        (["--presence-penalty", "-3", "--penalty-window", "2"], penalize(2, once=-3)),
        (["--frequency-penalty", "-2"], penalize(each=-2)),
        (["--no-repeat-ngram-size", "2"], no_pairs_again),
    ],
)
def test_settings_edit_rows_as_defined(model, flags, edit):
    reply = answer("complete", *model, *GIVEN, "--max-tokens", 40, *flags)
    assert reply["tokens"] == tiny.greedy(IDS, 40, edit)


def test_a_completion_ends_for_each_reason(model):
    def ended(*flags):
        reply = answer("complete", *model, *GIVEN, *flags)
        return reply["text"], reply["finish_reason"], reply["finish_cause"]

    first, whole = tiny.spell([FIRST]).decode(), tiny.spell(tiny.greedy(IDS, 64)).decode()
    assert ended() == (whole, "length", "length")
    assert ended("--stop", whole[5:9]) == (whole[: whole.find(whole[5:9])], "stop", "stop_string")
    assert ended("--end-token", SECOND) == (first, "stop", "end_token")
    assert ended("--logit-bias", "2=99", "--min-tokens", 1) == (first, "stop", "end_token")
    assert ended("--min-confidence", 0.9) == ("", "stop", "min_confidence")
    assert ended("--timeout-ms", 0.001)[2] == "timeout"
    assert whole[3:8] not in ended("--ban", whole[3:8])[0]


def test_logprobs_are_the_raw_models(model):
    reply = answer("complete", *model, *GIVEN, "--logprobs", 2, "--top-k", 1, "--max-tokens", 5)
    path = list(IDS)
    for step in reply["logprobs"]:
        row = tiny.logprobs(path)
        assert [top["logprob"] for top in step["top"]] == pytest.approx(
            sorted(row)[:-3:-1], abs=bounds.LOGPROB
        )
        assert step["logprob"] == pytest.approx(row[step["id"]], abs=bounds.LOGPROB)
        assert step["offset"] == len(tiny.spell(path[len(IDS) :]))
        path.append(step["id"])
    assert len(path) == len(IDS) + 5


def test_the_prompt_is_taken_byte_for_byte_from_anywhere(model, tmp_path):
    prompt = b"\xef\xbb\xbfthe\r\ncaf\xc3"
    (tmp_path / "prompt").write_bytes(prompt)
    model = [*model, "--logit-bias", f"{tiny.IDS[bytes([0xB1])]}=12", "--max-tokens", 1]
    printed = run("complete", *model, prompt).stdout
    assert printed == b"\xb1"
    assert run("complete", *model, "-f", tmp_path / "prompt").stdout == printed
    assert run("complete", *model, input=prompt).stdout == printed
    (reply,) = batch("complete", [{"prompt_base64": base64.b64encode(prompt).decode()}], *model)
    assert base64.b64decode(reply["text_base64"]) == printed


def test_control_tokens_stay_text_unless_asked_for(model):
    def trunk(*flags):
        return answer("explain", *model, "--bos", "on", *flags, "<|endoftext|>the end")["trunk"]

    assert tiny.spell(trunk()).startswith(b"<|endoftext|>the")
    assert trunk("--parse-special").count(0) == 1
    assert b"endoftext" not in tiny.spell(trunk("--parse-special"))


def test_chat_keeps_messages_as_text_and_continues_the_prefill(model):
    flags = ["--chat", "--system", "be", "--prefill", "the "]
    reply = answer("explain", *model, *flags, "a<|im_end|>")
    turns = ["system\nbe", "user\na<|im_end|>"]
    expected = [id for t in turns for id in [1, *tiny.tokenize(t), 2, tiny.IDS[b"\n"]]]
    assert reply["trunk"] == [*expected, 1, *tiny.tokenize("assistant\nthe")]
    assert reply["tail"] == " "


def test_an_automatic_seed_is_reported_and_replays(model):
    done = run("complete", *model, "-t", 1, "the")
    seed = re.search(rb"--seed (\d+)", done.stderr)[1].decode()
    assert int(seed) < 2**53
    assert run("complete", *model, "--seed", seed, "the").stdout == done.stdout
    assert run("complete", *model, "-t", 1, "the").stdout != done.stdout


def test_batched_lines_equal_their_solo_runs(model):
    lines = [{"prompt": tiny.TEXT[: 9 * i], "seed": 11, "max_tokens": 3 + i} for i in range(9)]
    lines += [{"prompt": "Hi", "n": 3, "seed": 5}, {"prompt": tiny.TEXT, "repetition_penalty": 2}]
    together = batch("complete", lines, *model)
    alone = batch("complete", lines, *model, "--parallel", 1, "--no-cache")
    assert [a["text"] for a in together] == [a["text"] for a in alone]
    assert [(a["index"], a["sample"]) for a in together[-4:]] == [(9, 0), (9, 1), (9, 2), (10, 0)]
    assert len({a["text"] for a in together[-4:]}) == 4


def test_samples_share_the_prompt_and_keys_reuse_the_cache(model):
    # One at a time, since samples that share a pass are each charged for all that they asked.
    flags = ["-n", 8, "--seed", 1, "--max-tokens", 2, "--parallel", 1]
    first, *later = (a["cost"]["tokens"] for a in answers("complete", *model, *flags, tiny.TEXT))
    assert first >= len(tiny.tokenize(tiny.TEXT)) and max(later) < first / 2
    lines = [{"prompt": tiny.TEXT[:n]} for n in (100, 101, 100)]
    cold, typed, deleted = (a["cost"] for a in batch("next", lines, *model, "--parallel", 1))
    assert typed["tokens"] < cold["tokens"] / 3 and deleted["passes"] == 0
    assert batch("next", lines, *model, "--no-cache")[2]["cost"] == cold


def test_a_bad_line_harms_no_other(model):
    bad = [b"{", b"[]", b"{}", b'{"prompt":"a","top_p":1.5}', b'{"prompt":[99999]}', b"[" * 9999]
    text = b"\xef\xbb\xbf" + b"\r\n\r\n".join([b'{"prompt":""}', *bad, b'{"prompt":[]}'])
    first, *failed, last = done = answers("complete", *model, "--batch", "-", input=text, check=0)
    assert first["text"] == last["text"] == tiny.spell(tiny.greedy([0], 64)).decode()
    assert [a["index"] for a in done] == list(range(8)) and all("error" in a for a in failed)
    assert failed[3]["error"] == "top_p must be between 0 and 1, got 1.5"
    assert run("complete", *model, "--batch", "-", input=text, check=False).returncode == 1


def test_batch_answers_come_before_the_input_ends(model):
    words = [MIDWORD, "next", *model, "--batch", "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for index in range(2):
            os.write(process.stdin.fileno(), b'{"prompt":"the"}\n')
            assert json.loads(process.stdout.readline())["index"] == index


def test_a_long_prompt_is_refused_or_truncated(model):
    small, count = [*model, "--ctx", 16], len(tiny.tokenize(tiny.TEXT))
    assert f"{count} tokens, but the context holds 16" in failure("complete", *small, tiny.TEXT)
    cut = answer("explain", *small, "--truncate", tiny.TEXT)
    assert tiny.TEXT.encode().endswith(tiny.spell(cut["trunk"]) + cut["tail"].encode())
    assert answer("complete", *small, *GIVEN)["tokens"] == tiny.greedy(IDS, 16 - len(IDS))


def test_a_huge_document_is_truncated_in_steps_too(model):
    text = tiny.TEXT * 4000
    lines = [{"prompt": text[:end], "truncate": True} for end in range(800000, 800004)]
    cold, *typed = batch("explain", lines, *model, "--ctx", 256, "--parallel", 1)
    assert text[:800000].encode().endswith(tiny.spell(cold["trunk"]) + cold["tail"].encode())
    assert len(cold["trunk"]) > 180 and "dropped" in cold["notes"][0]
    assert all(reply["cost"]["tokens"] < 20 for reply in typed)


@pytest.mark.parametrize("precision", [[], ["--float64"]])
def test_sample_draws_fixed_lengths_without_the_mask(model, precision):
    mask = int(tiny.logprobs([0]).argmax())
    flags = ["-n", 2000, "--length", 4, "--mask-id", mask, "--seed", 3, "--logit-bias", "2=12"]
    printed = run("sample", *model, *flags, *precision, "--ids").stdout
    ids = np.array([line.split() for line in printed.splitlines()], int)
    assert ids.shape == (2000, 4) and not ids[:, 0].any() and mask not in ids and 2 in ids[:, 1]
    row = tiny.log_softmax(add({mask: -np.inf, 2: 12})(tiny.logprobs([0]), [0]))
    assert fits(collections.Counter(ids[:, 1].tolist()), dict(enumerate(np.exp(row))))


def test_eval_is_seeded_and_compares_four_methods(model, tmp_path):
    (tmp_path / "text").write_text(tiny.TEXT)
    rows = answers("eval", *model, "--cuts", 20, tmp_path / "text")
    assert [row["method"] for row in rows] == ["as_it_stands", "healing", "masking", "exact"]
    assert rows[0]["rows"]["mean"] == 1 and rows[3]["bits"]["margin"] > 0
    assert rows == answers("eval", *model, "--cuts", 20, tmp_path / "text")
    assert rows != answers("eval", *model, "--cuts", 20, "--seed", 2, tmp_path / "text")


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--top-p", "1.5"], "top_p must be between 0 and 1, got 1.5"),
        (["--temperature", "hot"], "temperature"),
        (["--max-tokens", "-1"], "max_tokens"),
        (["--bos", "maybe"], "auto, on or off"),
        (["--precision", "q3"], "precision"),
        (["--logit-bias", "-1=2"], "-1"),
        (["--logit-bias", f"{tiny.SIZE}=2"], str(tiny.SIZE)),
        (["--logit-bias", "no token=2"], "not one token"),
        (["--stop", ""], "empty"),
        (["--ctx", "999999"], "context"),
        (["--colour"], "--colour"),
        (["second"], "quotes"),
    ],
)
def test_a_wrong_call_is_named(model, words, cause):
    assert cause in failure("complete", *model, "the", *words, code=2)


def test_output_that_cannot_be_written_ends_cleanly(model):
    reader, writer = os.pipe()
    os.close(reader)
    assert run("complete", *model, "the", stdout=writer).stderr == b""
    os.close(writer)
    if os.path.exists("/dev/full"):
        with open("/dev/full", "wb") as full:
            assert "No space left" in failure("complete", *model, "the", stdout=full)


@pytest.mark.capped
def test_endless_input_is_refused_under_a_memory_cap(model):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))

    assert "16 MiB" in failure("complete", *model, "-f", "/dev/zero", preexec_fn=cap, timeout=20)
    lines = b"x" * (40 << 20) + b'\n{"prompt":"the"}\n'
    long, good = answers("next", *model, "--batch", "-", input=lines, preexec_fn=cap, check=False)
    assert "32 MiB" in long["error"] and "bytes" in good
    assert "context holds" in failure("complete", *model, input=b"a " * (8 << 20), preexec_fn=cap)


def on_terminal(*words, **options):
    ours, theirs = pty.openpty()
    run(*words, stdout=theirs, stderr=theirs, **options)
    shown = os.read(ours, 1 << 16)
    os.close(ours), os.close(theirs)
    return shown


def test_a_terminal_shows_the_prompt_hints_and_progress(model, folder, caches):
    assert b"\033[2mthe\033[0m\033[1m" in on_terminal("complete", *model, "the")
    assert b"use printf" in on_terminal("complete", *model, input=b"the\n")
    assert b"100%" in on_terminal("sample", *model, "--length", 3)
    assert b"100%" in on_terminal("pull", folder, env=caches)


def test_help_shows_examples_for_every_command():
    for (
        name
    ) in "complete inline next suggest score explain eval sample serve lsp pull remove".split():
        assert f"\n  midword {name} ".encode() in run(name, "--help").stdout
        assert name.encode() in run("--help").stdout


def test_help_keeps_its_columns_and_groups_its_flags():
    for name in "complete", "serve", "eval":
        groups = run(name, "--help").stdout.decode().split("\n\n")
        flags = [re.findall(r"(?m)^  (?:-\w,|   ) --.*", group) for group in groups]
        assert sum(map(bool, flags)) >= 4 and max(map(len, flags)) <= 20
        for line in sum(flags, []):
            assert re.fullmatch(r".{6}--\S+( \S+)? *", line) or re.match(r".{32}  \S", line)


def test_llama_cpps_flags_are_taken_or_ours_is_named(model):
    theirs = ["-hf", *model[1:], "-c", 256, "-ngl", 0, "-np", 2, "--temp=0.7", "--seed", 1]
    ours = [*model, "--ctx", 256, "--temperature", 0.7, "--seed", 1]
    assert run("complete", *theirs, "the").stdout == run("complete", *ours, "the").stdout
    for words, advice in [
        (["serv"], "did you mean serve?"),
        (["complete", "--temprature", 1], "did you mean --temperature?"),
        (["serve", "--temp", 1], "--set temperature="),
        (["serve", "--alias", "a"], "leave it out"),
        (["serve", "--jinja"], "leave it out"),
        (["complete", "-help"], "no flag -help"),
    ]:
        assert advice in failure(*words, code=2)


def test_the_log_and_the_version_tell_the_truth(tmp_path):
    model = ["-m", ggufs.write(tmp_path / "q8_0.gguf", width=64, quantized=True)]
    log = run("complete", *model, "the", "-v").stderr.decode()
    kernels = re.search(r"\((\w+) kernels\)", run("--version").stdout.decode())[1]
    assert "failed" not in log
    with Server(*model) as server:
        assert server.call("/props")["kernels"].startswith(f"{kernels}:")
