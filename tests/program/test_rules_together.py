"""Rules beside one another, and rules that never end."""

import json
import random
import re
import resource

import jsonschema
import pytest
from harness import SMOL, Server, answer, batch, eventually, run
from lsp_client import Editor, at

RULES = [
    {"regex": pattern}
    for pattern in (
        r"[^a-z]{1,129}",
        r"[a-z]+ [0-9]+",
        r"\d*",
        r"(th|in)+ end",
        r"t{3}é?",
        "a|ab|b",
    )
] + [
    {"json_schema": schema}
    for schema in (
        {"type": "integer", "minimum": 7, "maximum": 700},
        {"type": "array", "items": {"enum": ["the", "tin", 3]}, "maxItems": 2},
        {
            "type": "object",
            "properties": {"t": {"type": "string", "maxLength": 3}},
            "required": ["t"],
        },
    )
]
SETTINGS = [
    {"ban": ["th"]},
    {"phrase_bias": {"in": 2, "e": -1}, "match": "bytes"},
    {"logit_bias": {"t": 4}},
    {"end_tokens": ["t", "e"]},
    {"min_tokens": 4},
    {"stop": ["he"]},
    {"exact_rules": True, "budget": 8},
    {"top_k": 5},
    {"temperature": 1.5},
    {"repetition_penalty": 2},
    {"logprobs": 2},
    {"max_tokens": 5},
]


def is_valid(text, rule):
    if "regex" in rule:
        return bool(re.fullmatch(rule["regex"], text, re.ASCII))
    return jsonschema.Draft202012Validator(rule["json_schema"]).is_valid(json.loads(text))


def test_any_finished_text_satisfies_its_rule(model):
    chance, lines = random.Random(1), []
    for seed in range(300):
        line = {"prompt": chance.choice(["the th", "in ", "a"]), "seed": seed, "max_tokens": 40}
        for part in [chance.choice(RULES), *chance.sample(SETTINGS, 3)]:
            line |= part
        lines.append(line)
    finished = 0
    for line, reply in zip(lines, batch("complete", lines, *model, check=False), strict=True):
        if "error" in reply:  # a ban, an end token or a cut-off has left no way on
            assert re.search("banned|no token|every", str(reply["error"])), (line, reply)
            continue
        assert not any(ban in reply["text"] for ban in line.get("ban", []))
        if reply["finish_reason"] == "stop":
            finished += 1
            assert is_valid(reply["text"], line), (line, reply)
    assert finished > 120


@pytest.mark.parametrize("more", [{"regex": r"\d*"}, {"regex": r"\d+", "exact_rules": True}])
def test_min_tokens_holds_wherever_the_rule_can_go_on(model, more):
    line = {"prompt": "the ", "min_tokens": 5, "n": 8, "seed": 1, "max_tokens": 8} | more
    assert min(len(reply["tokens"]) for reply in batch("complete", [line], *model)) >= 5
    (short,) = batch("complete", [line | {"regex": r"\d\d", "n": 1}], *model)
    assert short["finish_cause"] == "rule"


def test_the_biases_of_phrases_that_end_together_add(model):
    def share(biases):
        line = {"prompt": "a", "choices": [" in tin", " the"], "phrase_bias": biases}
        return [
            reply["text"] for reply in batch("complete", [line | {"n": 200, "seed": 1}], *model)
        ]

    plain = answer("choose", *model, "a", " in tin", " the")["choices"]
    even = plain[1]["logprob"] - plain[0]["logprob"]
    assert abs(even) > 4
    assert 50 < share({"tin": even / 2, "in tin": even / 2}).count(" the") < 150


def test_the_word_menu_honours_bans(model):
    def menu(**options):
        with Editor(*model, options=options) as editor:
            editor.until(lambda message: "ready" in str(message))
            editor.open("in the th")
            return [
                item["label"] for item in editor.call("textDocument/completion", at(0, 9))["items"]
            ]

    letter = menu()[0][2]
    words = menu(ban=[letter])
    assert words and not any(letter in word[2:] for word in words)


@pytest.mark.parametrize(
    "schema, text",
    [({"const": 1}, "1"), ({"enum": [7]}, "7"), ({"const": 10**20 + 1}, str(10**20 + 1))],
)
def test_one_large_number_changes_no_other(server, schema, text):
    body = {"prompt": f"a {10**30}", "seed": 2**64 - 1, "json_schema": schema}
    (choice,) = server.call("/v1/completions", body | {"max_tokens": 10**22 // 10**20})["choices"]
    assert (choice["text"], choice["seed"]) == (text, 2**64 - 1)
    assert "64 bits" in server.refusal("/v1/completions", body | {"seed": 2**64})


def test_a_seed_comes_back_as_it_was_given(model):
    seeds = [-5, 2**63, 2**64 - 1]
    lines = [{"prompt": "a", "seed": seed, "max_tokens": 1} for seed in seeds]
    assert [reply["seed"] for reply in batch("complete", lines, *model)] == seeds


@pytest.mark.real
def test_the_cases_on_a_real_model():
    tea = "She poured a cup of"
    lines = [
        {"prompt": tea, "regex": "[^a-z]{1,129}", "max_tokens": 8},
        {"prompt": tea + " ", "regex": "[a-z]+ [0-9]+", "max_tokens": 4}
        | {"end_tokens": [" tea"], "logit_bias": {" tea": 20}},
        {"prompt": "The answer is", "choices": [" a", " qz"], "logit_bias": {"z": 20}}
        | {"n": 200, "seed": 1},
    ]
    long_range, end_token, *drawn = batch("complete", lines, "-m", SMOL)
    assert is_valid(long_range["text"], lines[0])
    assert re.match("[a-z]", end_token["text"])
    assert sum(reply["text"] == " qz" for reply in drawn) > 170


# ---- Rules that never end ----

ENDLESS = {
    "recursion": {"grammar": 'root ::= "a" root'},
    "a required self": {
        "json_schema": {"type": "object", "properties": {"a": {"$ref": "#"}}, "required": ["a"]}
    },
    "nested counts": {"regex": "(a{10000}){10000}"},
    "doubling": {
        "grammar": "root ::= r0\n"
        + "".join(f"r{n} ::= r{n + 1} r{n + 1}\n" for n in range(40))
        + 'r40 ::= "a"'
    },
    "ambiguous words": {"regex": r"([A-Za-z]+ ?){1,200}\."},
    "a long enum": {"json_schema": {"enum": [f"name{n}" for n in range(10000)]}},
}


@pytest.mark.capped
@pytest.mark.parametrize("name", ENDLESS)
def test_a_rule_that_never_ends_is_refused_or_cut(model, name):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    line = json.dumps({"prompt": "a", "max_tokens": 16} | ENDLESS[name]).encode()
    done = run("complete", *model, "--batch", "-", input=line, check=False, preexec_fn=cap)
    reply = json.loads(done.stdout)
    if name in ("recursion", "a required self"):
        assert "no text that ends" in str(reply["error"])
    else:
        assert "error" not in reply and 0 < len(reply["tokens"]) <= 16


@pytest.mark.threads
def test_endless_forced_text_stops_for_a_time_out_a_client_and_a_signal(model):
    body = {"prompt": "a", "n_predict": -1, "n": 8} | ENDLESS["nested counts"]
    with Server(*model) as server:
        late = server.call("/completion", body | {"n": 1, "timeout_ms": 0.001})
        assert late["finish_cause"] == "timeout"
        leaving, staying = (server.send("/completion", body) for _ in range(2))
        assert server.call("/completion", {"prompt": "the", "n_predict": 2})["content"]
        leaving.close()
    staying.close()


@pytest.mark.threads
def test_grammars_are_compiled_and_used_by_many_clients_at_once(model):
    with Server(*model) as server:
        rules = RULES[1:] * 2
        sent = [
            server.send("/completion", {"prompt": "a", "seed": 1, "n_predict": 8} | r)
            for r in rules
        ]
        replies = [json.load(connection.getresponse()) for connection in sent]
        eventually(lambda: server.metric("awake") == 0)
    texts = [reply["content"] for reply in replies]
    assert all(texts[0:1]) and texts[: len(texts) // 2] == texts[len(texts) // 2 :]
