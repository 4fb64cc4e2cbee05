"""What a schema or a pattern lets through, against the jsonschema package and Python's re."""

import json
import random
import re
from decimal import Decimal

import jsonschema
import pytest
from harness import batch, failure
from schemas import SCHEMAS, allowed, check_suite


def test_sampled_outputs_validate(model):
    """The tiny model writes noise, so only the rule can make it valid."""
    lines = [
        {"prompt": "the th", "json_schema": schema, "n": 10, "seed": 1, "max_tokens": 900}
        | {"logit_bias": {'"': 4, "]": 3, "}": 3, ",": 2}}
        for schema in SCHEMAS
    ]
    replies = batch("complete", lines, *model)
    assert len(SCHEMAS) >= 50 and len(replies) == 10 * len(SCHEMAS)
    checker = jsonschema.Draft202012Validator.FORMAT_CHECKER
    for reply in replies:
        assert reply["finish_cause"] == "rule" and "text_base64" not in reply, reply
        schema = SCHEMAS[reply["index"]]
        jsonschema.validate(json.loads(reply["text"]), schema, format_checker=checker)
    assert len({reply["text"] for reply in replies}) > len(replies) / 2


def test_bounds_allow_exactly_the_numbers_between_them():
    chance = random.Random(1)

    def number():
        whole, places = chance.choice([0, 1, 9, 10, 99, 100, 123, 1000]), chance.randrange(3)
        return chance.choice([-1, 1]) * (whole + Decimal(chance.randrange(10**places)) / 10**places)

    tests = {"minimum": "__ge__", "maximum": "__le__"}
    tests |= {"exclusiveMinimum": "__gt__", "exclusiveMaximum": "__lt__"}
    cases = []
    for _ in range(300):
        kind = chance.choice(["integer", "number"])
        bounds = {name: number() for name in chance.sample(list(tests), chance.randint(1, 2))}
        near = [b + Decimal(step) for b in bounds.values() for step in "0 1 -1 .01 -.01".split()]
        values = [*near, *map(round, near), *(number() for _ in range(20))]
        values = [Decimal(v) + 0 or Decimal(0) for v in values]
        text = json.dumps({"type": kind} | {name: float(b) for name, b in bounds.items()})
        fits = [
            all(getattr(v, tests[name])(b) for name, b in bounds.items())
            and (kind == "number" or "." not in str(v))
            for v in values
        ]
        cases.append(({"json_schema": text, "texts": list(map(str, values))}, fits))
    for (line, fits), reply in zip(cases, allowed([line for line, _ in cases]), strict=True):
        assert reply["allowed"] == fits if "error" not in reply else not any(fits), (line, reply)


def test_a_regex_allows_what_python_matches():
    chance = random.Random(1)
    atoms = [*"ab1é.", r"\d", r"\.", "[a-b]", "[^a]", r"[\w-]", r"\s", r"\S", r"\x61", "]"]
    repeats = ["", "", "", "?", "*", "+", "{2}", "{1,2}", "{0,2}", "+?"]

    def pattern(depth):
        items = [
            (
                f"(?:{pattern(depth - 1)})"
                if depth and chance.random() < 0.3
                else chance.choice(atoms)
            )
            + chance.choice(repeats)
            for _ in range(chance.randrange(4))
        ]
        return "".join(items) + (
            f"|{pattern(depth - 1)}" if depth and chance.random() < 0.3 else ""
        )

    texts = ["".join(chance.choices("aab1é. \n-]", k=chance.randrange(5))) for _ in range(80)]
    patterns = [pattern(2) for _ in range(150)]
    replies = allowed([{"regex": each, "texts": texts} for each in patterns])
    for each, reply in zip(patterns, replies, strict=True):
        assert reply["allowed"] == [bool(re.fullmatch(each, t, re.ASCII)) for t in texts], each
    assert sum(sum(reply["allowed"]) for reply in replies) > 500


def test_strings_are_valid_json_whatever_their_keywords():
    schemas = [{"type": "string"}, {"maxLength": 3}, {"pattern": r"^[\s\S]{1,3}$"}]
    good, bad = ['"a"', '"é\\n"', '"\\""'], ['"\t"', '"\x01"', '"\\x"', '"a"b"', '"\\ud800"']
    for reply in allowed([{"json_schema": each, "texts": good + bad} for each in schemas]):
        assert reply["allowed"] == [True] * len(good) + [False] * len(bad)
    days = ["2024-02-29", "2000-02-29", "2023-12-31", "1900-02-29", "2023-04-31", "0000-01-01"]
    (reply,) = allowed([{"json_schema": {"format": "date"}, "texts": list(map(json.dumps, days))}])
    assert reply["allowed"] == [True] * 3 + [False] * 3


def test_the_suite_check_sees_an_invalid_instance_that_is_allowed(tmp_path):
    cases = [{"data": 1, "valid": True}, {"data": "a", "valid": False}]
    groups = [{"schema": {"type": "integer"}, "tests": cases}, {"schema": {"not": {}}, "tests": []}]
    (tmp_path / "right.json").write_text(json.dumps(groups))
    assert check_suite(tmp_path) == {"taken": groups[:1], "refused": groups[1:]}
    (tmp_path / "wrong.json").write_text(json.dumps([{"schema": True, "tests": cases}]))
    assert check_suite(tmp_path)["invalid but allowed"] == [(True, "a")]


NESTED = json.loads('{"items":' * 70 + "{}" + "}" * 70)


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (
            {"properties": {"a": {"unevaluatedItems": False}}},
            "#/properties/a/unevaluatedItems cannot",
        ),
        ({"anyOf": [{"$dynamicRef": "#a"}]}, "#/anyOf/0/$dynamicRef"),
        ({"$ref": "other.json"}, "#/$ref"),
        ({"pattern": r"(a)\1"}, "#/pattern at byte 3"),
        ({"format": "regex"}, "#/format"),
        ({"$schema": "http://json-schema.org/draft-03/schema#"}, "#/$schema"),
        ({"type": "integer", "minimum": 0.2, "maximum": 0.8}, "allows no value"),
        ({"type": "text"}, "#/type"),
        ({"$ref": "#"}, "allows no text"),
        ({"minItems": 20000}, "#/minItems may be at most 10000"),
        (NESTED, "at most 64 deep"),
        ('{"type": "string",}', "not valid JSON, at byte 18"),
    ],
)
def test_what_would_not_be_enforced_is_refused_with_its_place(schema, words):
    assert words in allowed([{"json_schema": schema}])[0]["error"]


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        (["--regex", r"(a)\1"], 1, "regex: at byte 3, '\\1': a backreference"),
        (["--regex", r"a\bc"], 1, "boundary"),
        (["--regex", "(?i)a"], 1, "flags"),
        (["--regex", "a^b"], 2, "allows no text"),
        (["--regex", "(" * 99], 1, "nest too deeply"),
        (["--regex", "a{99999}"], 1, "over 10000"),
        (["--grammar", "root ::= missing"], 2, "missing"),
        (["--grammar", 'root ::= "a"\nb ::= <think>'], 1, "line 2"),
        (["--regex", "a", "--choices", "a"], 2, "only one of"),
        (["--choices", "a", "--choices", "a"], 2, "'a' twice"),
        (["--regex", "a+", "--exact-rules", "-t", 0], 2, "needs a temperature"),
        (["--logit-bias", "the other=2"], 2, "phrase_bias"),
    ],
)
def test_the_command_says_what_is_wrong_with_a_rule(model, flags, code, words):
    assert words in failure("complete", *model, *flags, "the", code=code)
