"""A schema does not bend the model's answer."""

import collections
import itertools
import json
import random

import pytest
import tiny
from harness import SMOL, answer, answers, batch, failure, fits
from schemas import allowed

INSTRUCT = SMOL + "-Instruct"


def record(properties, required=None):
    wanted = [*properties] if required is None else required
    return {"type": "object", "properties": properties, "required": wanted}


def keys_of(text):
    """Of each object in it."""
    found = []
    json.loads(text, object_pairs_hook=lambda pairs: found.append([key for key, _ in pairs]))
    return found


# ---- Where a value ends ----

DIGIT = {"type": "integer", "minimum": 7, "maximum": 799}


@pytest.mark.parametrize("more", [{}, {"b": {"const": 0}}])
def test_all_that_does_not_go_on_with_a_number_ends_it(model, more):
    """After 7, the chance of another digit is the model's own."""
    schema = json.dumps(record({"a": DIGIT} | more))
    biases = [
        word for digit in "0123456789" for word in ("--logit-bias", f"{tiny.IDS[digit.encode()]}=3")
    ]
    words = [*model, *biases, "--logit-bias", f"{tiny.IDS[b'7']}=3"]
    drawn = answers("complete", *words, "--json-schema", schema, "-n", 1000, "--seed", 1, "x")
    values = [json.loads(reply["text"])["a"] for reply in drawn]
    ends = collections.Counter(value == 7 for value in values if str(value)[0] == "7")
    free = answers("complete", *words, "--max-tokens", 1, "-n", 20000, "--seed", 2, 'x{"a": 7')
    share = sum(not reply["text"][:1].isdigit() for reply in free) / len(free)
    assert 0.1 < share < 0.9 and fits(ends, {True: share, False: 1 - share})


def ask(questions, schemas):
    lines = [
        {"messages": [{"role": "user", "content": question}], "json_schema": schema}
        for question, schema in zip(questions, schemas, strict=True)
    ]
    replies = batch("complete", lines, "-m", INSTRUCT, "--max-tokens", 48)
    return [reply["text"] for reply in replies]


@pytest.mark.real
def test_a_day_has_24_hours_whatever_follows():
    schemas = [record({"answer": {"type": "integer"}} | more) for more in ({}, {"b": {"const": 0}})]
    texts = ask(["How many hours are in a day?"] * 2, schemas)
    assert [json.loads(text)["answer"] for text in texts] == [24, 24]


@pytest.mark.real
@pytest.mark.parametrize(
    "kind", [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]
)
def test_a_string_or_a_list_does_not_depend_on_what_follows(kind):
    """bench/rules.py asks a hundred questions."""
    questions = [f"Name {what}." for what in ("a fruit", "two colours", "a city", "some pets")]
    alone, followed = (
        ask(questions, [record({"answer": kind} | more)] * 4) for more in ({}, {"zz": {"const": 0}})
    )
    for one, other in zip(alone, followed, strict=True):
        assert one.removesuffix("}") == other.partition(', "zz')[0]


# ---- Keys ----


@pytest.mark.parametrize("seed", range(6))
def test_an_optional_key_may_come_once_anywhere_after_the_required_keys_before_it(seed):
    chance, names = random.Random(seed), ["a", "ab", "abc", "b", 'é"', "c"]
    orders = [keys for count in range(5) for keys in itertools.product(names + ["z"], repeat=count)]
    orders += itertools.permutations(names)
    texts = [
        "{" + ", ".join(f"{json.dumps(k, ensure_ascii=False)}: 0" for k in keys) + "}"
        for keys in orders
    ]
    required, is_open = sorted(chance.sample(names, seed % 5), key=names.index), seed % 2 == 1
    schema = record(dict.fromkeys(names, {"type": "integer"}), required)
    schema |= {"additionalProperties": is_open}

    def may_come(keys):
        places = {name: place for place, name in enumerate(names + ["z"] * is_open)}
        return (
            len(set(keys)) == len(keys)
            and set(required) <= set(keys) <= set(places)
            and all(
                keys.index(earlier) < keys.index(key)
                for key in keys
                for earlier in required
                if places[earlier] < places[key]
            )
        )

    (reply,) = allowed([{"json_schema": schema, "texts": texts}])
    assert reply["allowed"] == list(map(may_come, orders)) and any(reply["allowed"])


TWO_NAMES = {"type": "object", "propertyNames": {"enum": ["a", "b"]}}
FLAGS = dict.fromkeys(["a", "ab", "abc", "the", "then"], {"type": "boolean"})


@pytest.mark.parametrize(
    "schema",
    [
        TWO_NAMES | {"additionalProperties": {"type": "boolean"}},
        TWO_NAMES | {"additionalProperties": TWO_NAMES | {"additionalProperties": {"const": 1}}},
        {"type": "object", "propertyNames": {"pattern": "^[ab]$"}, "additionalProperties": DIGIT},
        record(FLAGS, []),
        record(FLAGS, ["abc"]) | {"minProperties": 3},
    ],
)
def test_no_key_comes_twice_and_the_text_never_runs_out(model, schema):
    words = ["--json-schema", json.dumps(schema), "--logit-bias", f"{tiny.IDS[b',']}=8", "-n", 60]
    drawn = answers("complete", *model, *words, "--max-tokens", 300, "--seed", 1, "x")
    objects = [keys for reply in drawn for keys in keys_of(reply["text"])]
    assert all(len(set(keys)) == len(keys) for keys in objects) and max(map(len, objects)) > 1
    assert len({tuple(keys) for keys in objects}) > 2


def test_an_escape_does_not_make_a_key_another():
    pairs = [("a", r"\u0061"), (r"\n", r"\u000a"), ("😀", r"\ud83d\ude00"), ("a", r"\u0062")]
    texts = [f'{{"{one}": {{"{one}": 1}}, "{other}": 2}}' for one, other in pairs]
    (reply,) = allowed([{"json_schema": {"type": "object"}, "texts": texts}])
    assert reply["allowed"] == [False, False, False, True]


@pytest.mark.real
@pytest.mark.parametrize("unused", [0, 4])
def test_a_record_is_copied_with_its_optional_keys_in_any_order(unused):
    values = {"start": 10, "count": 25, "mode": "text"}
    fields = {"path": {"type": "string"}, "start": {"type": "integer"}}
    fields |= {"count": {"type": "integer"}, "mode": {"type": "string"}}
    fields |= {f"other{number}": {"type": "integer"} for number in range(unused)}
    records = [
        json.dumps({"path": "notes.txt"} | {key: values[key] for key in keys})
        for count in (2, 3)
        for keys in itertools.permutations(values, count)
    ]
    lines = [
        {"prompt": (text + "\n") * 4, "json_schema": record(fields, ["path"])} for text in records
    ]
    assert [reply["text"] for reply in batch("complete", lines, "-m", INSTRUCT)] == records


# ---- Refusals ----


def test_a_count_that_dialects_read_differently_is_refused(model):
    schema = json.dumps({"type": "string", "pattern": "^a{,3}$"})
    assert "write a 0" in failure("complete", *model, "--json-schema", schema, "x")
    assert answer("complete", *model, "--regex", "a{,x}", "x")["text"] == "a{,x}"


@pytest.mark.parametrize("bound", [{"minimum": 1e25}, {"maximum": -1e25}])
def test_a_number_past_our_limit_is_refused_with_that_limit(model, bound):
    schema = json.dumps(record({"a": {"type": "integer"} | bound}))
    assert "at most 20 digits" in failure("complete", *model, "--json-schema", schema, "x")
