"""Choices, phrases, patterns and schemas, through the command and the server."""

import collections
import json
import math
import re

import bounds
import jsonschema
import pytest
import tiny
from harness import BUILD, SMOL, Server, answer, batch, failure, fits, run
from vllm_stand_in import Vllm

MOOD = {"type": "object", "properties": {"mood": {"enum": ["the", "tin"]}}, "required": ["mood"]}
MOOD |= {"additionalProperties": False}
CHAT = {"messages": [{"role": "user", "content": "the end"}], "max_tokens": 60, "seed": 1}
LABELS = ["theme.", "thesis.", "in it.", "then."]
EVERY_SPELLING = {"bos": "on", "tail_bytes": 64, "tolerance": 1e-7, "budget": 1024}


def chances(reply, field="probability"):
    return {choice["text"]: choice[field] for choice in reply["choices"]}


def true_chances(prompt):
    masses = {label: tiny.mass((prompt + label).encode()) for label in LABELS}
    return {label: mass / sum(masses.values()) for label, mass in masses.items()}


def test_choose_sums_every_spelling_and_choices_draws_by_it(server, model):
    truth, body = true_chances("the "), {"prompt": "the ", "choices": LABELS} | EVERY_SPELLING
    found = chances(server.call("/v1/choose", body))
    assert found == pytest.approx(truth, abs=bounds.TWO_SEARCHES)
    assert list(chances(server.call("/v1/choose", body | {"count": 1}))) == [
        max(truth, key=truth.get)
    ]
    drawn = batch("complete", [body | {"n": 300, "seed": 1}], *model)
    assert fits(collections.Counter(reply["text"] for reply in drawn), truth)
    assert {reply["rules"] for reply in drawn} == {"exact"}
    explained = server.call("/v1/explain", body)
    assert chances(explained) == pytest.approx(truth, abs=bounds.TWO_SEARCHES)
    assert sum(chances(explained, "masked").values()) == pytest.approx(1)
    assert chances(explained, "masked") != pytest.approx(truth, abs=0.01)


@pytest.mark.parametrize(
    "field",
    [
        {"response_format": {"type": "json_schema", "json_schema": {"name": "m", "schema": MOOD}}},
        {"json_schema": MOOD},
        {"guided_json": MOOD},
        {"structured_outputs": {"json": MOOD}},
        {"guided_regex": r'\{"mood": "t(he|in)"\}'},
        {"structured_outputs": {"regex": r'\{"mood": "t(he|in)"\}'}},
        {"guided_choice": ['{"mood": "the"}', '{"mood": "tin"}']},
        {"grammar": r'root ::= "{\"mood\": \"t" ("he" | "in") "\"}"'},
    ],
)
def test_every_protocols_way_to_state_a_rule(server, field):
    (choice,) = server.call("/v1/chat/completions", CHAT | field)["choices"]
    jsonschema.validate(json.loads(choice["message"]["content"]), MOOD)
    assert choice["finish_reason"] == "stop"
    *chunks, _ = server.events("/v1/chat/completions", CHAT | field)
    streamed = (each["delta"].get("content") or "" for c in chunks for each in c["choices"])
    assert "".join(streamed) == choice["message"]["content"]


def test_a_forced_tool_is_called_even_if_the_template_knows_none(server):
    body = CHAT | {"tools": [{"type": "function", "function": {"name": "f", "parameters": MOOD}}]}
    forced = {"tool_choice": {"type": "function", "function": {"name": "f"}}}
    (choice,) = server.call("/v1/chat/completions", body | forced)["choices"]
    (call,) = choice["message"]["tool_calls"]
    assert (call["function"]["name"], choice["finish_reason"]) == ("f", "tool_calls")
    jsonschema.validate(json.loads(call["function"]["arguments"]), MOOD)


def test_output_that_is_cut_says_so(model):
    lines = [{"max_tokens": 2}, {"stop": ["ood"]}, {}]
    *cut, whole = batch(
        "complete", [{"prompt": "a", "json_schema": MOOD} | x for x in lines], *model
    )
    assert all(reply["finish_reason"] == "length" and reply["notes"] for reply in cut)
    assert whole["finish_cause"] == "rule" and "notes" not in whole


def test_forced_text_takes_one_pass_and_drafts_change_nothing(model):
    line = {
        "prompt": "the th",
        "regex": "esis (is that there is nothing in the inner tin)[a-z ]{9}",
    }
    plain, drafted = (batch("complete", [line | {"draft": n}], *model)[0] for n in (0, 4))
    assert plain["text"] == drafted["text"] and re.fullmatch(line["regex"], plain["text"])
    forced = answer("complete", *model, "--regex", tiny.TEXT[3:120], "the")
    assert len(forced["tokens"]) > 20 and forced["cost"]["passes"] <= 4


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n\r\n")])
def test_rule_files_as_people_save_them(model, tmp_path, start, end):
    schema, grammar = tmp_path / "schema.json", tmp_path / "rule.gbnf"
    schema.write_bytes((start + json.dumps(MOOD, indent=1).replace("\n", end) + end).encode())
    grammar.write_bytes(f'{start}# two words{end}root ::= word " end"{end}word ::= "the"'.encode())
    assert "mood" in json.loads(
        answer("complete", *model, "--json-schema-file", schema, "a")["text"]
    )
    assert answer("complete", *model, "--grammar-file", grammar, "a")["text"] == "the end"


def test_suggest_and_inline_honour_bans(server):
    body = {"prompt": "in the th", "min_confidence": 0, "max_tokens": 3}
    best = server.call("/v1/suggest", {"prompt": body["prompt"]})["suggestions"][0]["text"]
    banned = server.call("/v1/suggest", {"prompt": body["prompt"], "ban": [best[0]]})
    assert banned["suggestions"] and all(best[0] not in s["text"] for s in banned["suggestions"])
    letter = server.call("/v1/inline", body)["text"].strip()[0]
    assert letter not in server.call("/v1/inline", body | {"ban": [letter]})["text"]


def test_a_bias_of_several_tokens_points_to_phrases(model):
    assert "phrase_bias" in failure("complete", *model, "--logit-bias", "xyzzy=2", "a", code=2)


def test_dry_xtc_and_top_n_sigma_are_llama_cpps(gguf, server):
    lines = run(gguf, program=BUILD / "tests/sampler_check").stdout.decode().splitlines()
    counts = [list(map(int, line.split()[-2:])) for line in lines]
    assert len(counts) == 3 and all(changed > 50 and not differing for changed, differing in counts)
    body = {"prompt": "the th", "seed": 1, "n_predict": 200, "temperature": 0.3, "top_k": 0}
    body |= {"ignore_eos": True, "min_p": 0}
    samplers = [{}, {"top_n_sigma": 0.01}, {"xtc_probability": 1, "xtc_threshold": 0.01}]
    samplers.append({"dry_multiplier": 9, "dry_allowed_length": 1})
    assert len({server.call("/completion", body | each)["content"] for each in samplers}) == 4


def test_in_front_of_vllm_choose_is_exact_and_grammars_are_handed_over(folder, gguf, model):
    line = {"prompt": "the ", "choices": LABELS}
    with Vllm(folder) as vllm:
        flags = ["--engine", "vllm", "--url", vllm.url, "--vocab", gguf]
        (local,), (remote,) = (batch("choose", [line], *each) for each in (model, flags))
        assert chances(remote) == pytest.approx(chances(local), abs=bounds.TWO_SEARCHES)
        (reply,) = batch(
            "complete", [{"prompt": "a", "json_schema": MOOD, "max_tokens": 3}], *flags
        )
        assert "mood" in vllm.requests[-1]["structured_outputs"]["grammar"]
        assert any("vLLM" in note or "engine" in note for note in reply["notes"])
        unenforced = json.dumps({"type": "array", "uniqueItems": True})
        assert "uniqueItems" in failure("complete", *flags, "--json-schema", unenforced, "a")


def test_the_parts_of_a_score_sum_to_it(model):
    text = "the other thesis, café"
    line = {"prompt": "", "text": text, "tolerance": 1e-6}
    whole, words, each = batch(
        "score", [line, line | {"by": "word"}, line | {"by": "byte"}], *model
    )
    assert [part["text"] for part in words["parts"]] == ["the ", "other ", "thesis, ", "café"]
    assert len(each["parts"]) == len(text.encode())
    for reply in (words, each):
        assert sum(part["logprob"] for part in reply["parts"]) == pytest.approx(reply["logprob"])
        assert reply["logprob"] == pytest.approx(whole["logprob"], abs=0.05)


@pytest.fixture(scope="module")
def smol():
    with Server("-m", SMOL, "--precision", "f32") as running:
        yield running


def texts(server, prompt, **more):
    body = {"prompt": prompt, "temperature": 0, "max_tokens": 8, "seed": 1} | more
    return [choice["text"] for choice in server.call("/v1/completions", body)["choices"]]


@pytest.mark.real
def test_choices_on_a_real_model(smol):
    def ask(route, prompt, *choices, **more):
        return smol.call(f"/v1/{route}", {"prompt": prompt, "choices": choices, "bos": "on"} | more)

    capital = ask("explain", "The capital of France is ", "Paris", "the moon")
    assert 0.5e-5 < chances(capital)["the moon"] < 8e-5
    assert chances(capital, "masked")["the moon"] > 0.2
    # A choice ends where its word does, so it is far less likely than the same bytes as a prefix.
    for prompt, short, other in [("She wore a", " pin", " dress"), ("2 + 8 = ", "1", "10")]:
        prefix = smol.call("/v1/score", {"prompt": prompt, "text": short})["logprob"]
        reply = ask("choose", prompt, short, other)
        assert chances(reply, "logprob")[short] < prefix - math.log(2)
        assert chances(reply)[other] > 0.5


@pytest.mark.real
def test_patterns_and_schemas_on_a_real_model(smol):
    assert texts(smol, '{"mood": "hap', regex='(py|less)"') == ['py"']
    tags = {"type": "array", "items": {"type": "string", "maxLength": 12}}
    schema = {"type": "object", "properties": {"tags": tags, "zqxj_vv": {"type": "boolean"}}}
    schema |= {"required": ["tags", "zqxj_vv"], "additionalProperties": False}
    prompt = '{"tags": ["red", "blue"], "ok": true}\n{"tags": ["cat"], "ok": false}\n'
    (text,) = texts(smol, prompt, json_schema=schema, max_tokens=60)
    assert len(json.loads(text)["tags"]) <= 4


@pytest.mark.real
def test_phrases_on_a_real_model(smol):
    letters = [chr(start + n) for start in (65, 97) for n in range(26)]
    (text,) = texts(smol, "He was a very ", ban=letters)
    assert text and not re.search("[A-Za-z]", text)
    assert texts(smol, "Health, Edu", ban=["cat"], match="words")[0].startswith("cation")
    apology = "Sorry, I am so sorry. SORRY! Sorry, I am so sorry. SORRY! Sorry, I am so"
    assert "sorry" in texts(smol, apology)[0]
    assert "sorry" not in texts(smol, apology, phrase_bias={"sorry": -100})[0].lower()
    grief = "joy and sorrow, joy and sorrow, joy and"
    assert texts(smol, grief, phrase_bias={"sorry": -100})[0].startswith(" sorrow")
    (text,) = texts(smol, "The nurse listened", phrase_bias={"empathetically": 10})
    assert text.startswith(" empathetically")


def test_a_phrases_odds_change_by_its_bias_once(model):
    """The phrase is a letter here, as the tiny model writes no words."""
    prompt, count = b"the th", 4000
    base = {"prompt": prompt.decode(), "max_tokens": 1, "n": count, "seed": 1} | EVERY_SPELLING
    first = tiny.next_bytes(prompt)
    letter = max(range(97, 123), key=lambda byte: first[byte])
    for bias in (2, -2):
        line = base | {"phrase_bias": {chr(letter): bias}, "match": "bytes"}
        drawn = batch("complete", [line], *model)
        share = sum(reply["text"].startswith(chr(letter)) for reply in drawn) / count
        odds = math.log(share / (1 - share)) - math.log(first[letter] / (1 - first[letter]))
        assert odds == pytest.approx(bias, abs=0.9)


@pytest.mark.real
def test_green_tea_gains_as_a_whole_and_green_light_keeps_its_odds():
    prompt = (
        "green light, green tea, red, green tea, green light, red, green light, green tea, red,"
    )
    line = {"prompt": prompt, "n": 300, "seed": 1, "max_tokens": 3, "stop": [","]}

    def log_odds(bias):
        drawn = batch("complete", [line | {"phrase_bias": {"green tea": bias}}], "-m", SMOL)
        tea, light = (
            sum(bool(re.match(f" green {word}\\b", each["text"])) for each in drawn)
            for word in ("tea", "light")
        )
        return [math.log(count / (len(drawn) - tea - light)) for count in (tea, light)]

    tea, light = log_odds(0)
    for bias in (2, -2):  # sampling alone moves each difference by about 0.3
        assert log_odds(bias) == pytest.approx([tea + bias, light], abs=1)
