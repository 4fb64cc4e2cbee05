"""Schemas allow no invalid value, and bend no valid one. The jsonschema package is the judge."""

import itertools
import json
import random

import jsonschema
import pytest
import tiny
from harness import ROOT, answer, batch
from schemas import TYPES, allowed

SCALARS = [None, True, False, 0, 1, 2, 3, 6, -4, 1.5, 0.25, "", "a", "ab", "ba", "abc", "1"]
DRAFTS = {
    "http://json-schema.org/draft-04/schema#": jsonschema.Draft4Validator,
    "http://json-schema.org/draft-07/schema#": jsonschema.Draft7Validator,
    "https://json-schema.org/draft/2019-09/schema": jsonschema.Draft201909Validator,
    "https://json-schema.org/draft/2020-12/schema": jsonschema.Draft202012Validator,
}


def random_value(chance, depth=1):
    kind = chance.randrange(4) if depth else 0
    if kind < 2:
        return chance.choice(SCALARS)
    items = [random_value(chance, depth - 1) for _ in range(chance.randrange(4))]
    return items if kind == 2 else dict(zip(chance.sample("abc", 3), items, strict=False))


def random_schema(chance, draft, is_wide, depth=2):
    """A wide one says that it takes any type and any key, so that no narrowing applies."""

    def inner():
        return random_schema(chance, draft, is_wide, depth - 1)

    def some(items):
        return chance.sample(items, chance.randint(1, 2))

    def pattern():
        return chance.choice(["^a", "b", "^[ab]*$", "c$"])

    counts = [end + kind for end in ("min", "max") for kind in ("Length", "Items", "Properties")]
    makers = dict.fromkeys(["minimum", "maximum", *counts], lambda: chance.randrange(3))
    makers |= {"type": lambda: some(TYPES), "enum": lambda: chance.sample(SCALARS, 5)}
    makers |= {"multipleOf": lambda: chance.choice([2, 3, 0.5]), "pattern": pattern}
    makers |= {"required": lambda: some("abc"), "uniqueItems": lambda: True}
    if depth:
        makers |= dict.fromkeys(["allOf", "anyOf", "oneOf"], lambda: [inner(), inner()])
        makers |= dict.fromkeys("not if then else items contains propertyNames".split(), inner)
        makers |= dict.fromkeys(["additionalProperties", "additionalItems"], inner)
        makers |= {"prefixItems" if "2020" in draft else "items": lambda: [inner(), inner()]}
        makers |= {"properties": lambda: {key: inner() for key in some("abc")}}
        makers |= {"patternProperties": lambda: {pattern(): inner()}}
        makers |= dict.fromkeys(["dependencies", "dependentSchemas"], lambda: {"a": inner()})
        makers |= {"dependentRequired": lambda: {"b": some("ac")}, "$ref": lambda: "#/x/shared"}
    names = chance.sample(list(makers), chance.randint(1, 2 + depth))
    wide = {"type": TYPES, "additionalProperties": True} if is_wide else {}
    return wide | {name: makers[name]() for name in names}


def spellings(value):
    orders = itertools.permutations(value.items()) if isinstance(value, dict) else None
    return [json.dumps(each) for each in (map(dict, orders) if orders else [value])]


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize("draft", DRAFTS)
def test_random_schemas_in_both_directions(draft, is_wide):
    chance = random.Random(draft)
    values = SCALARS + [random_value(chance) for _ in range(80)]
    texts = [text for value in values for text in spellings(value)]
    schemas = [
        random_schema(chance, draft, is_wide)
        | {"$schema": draft, "x": {"shared": random_schema(chance, draft, is_wide, 0)}}
        for _ in range(150)
    ]
    replies = allowed([{"json_schema": json.dumps(each), "texts": texts} for each in schemas])
    for schema, reply in zip(schemas, replies, strict=True):
        assert "allows no" in reply.get("error", "allows no"), schema
        passes = set(itertools.compress(texts, reply["allowed"]))
        for value in values:
            is_valid = DRAFTS[draft](schema).is_valid(value)
            is_allowed = not passes.isdisjoint(spellings(value))
            assert is_allowed == is_valid if is_wide else is_allowed <= is_valid, (schema, value)
    assert 1000 < sum(sum(reply["allowed"]) for reply in replies) < 0.9 * len(texts) * len(schemas)


def formatted(name, **more):
    return {"type": "string", "format": name} | more


ZOD_EMAIL = r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$"  # noqa: E501
DECIMAL = {
    "anyOf": [{"type": "number"}, {"type": "string", "pattern": r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$"}]
}
NUMBERED = {
    "$id": "https://a.example/root",
    "$defs": {"n": {"$id": "n", "$anchor": "top", "maximum": 3}},
}
PAIR = {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "string"}]}
LONGEST_HOST = ".".join(["a" * 63] * 3 + ["a" * 61])
CASES = [
    ({"type": "number", "minimum": 0}, "6.022e23 2e-05 1E+3 0", "-2e-05 -1"),
    ({"type": "number", "maximum": 1000}, "1e3 9.99e2 -4e30", "1.001e3 1e4"),
    ({"type": "number", "multipleOf": 0.01}, "19.99 3 1500", "0.001 3.999 3.999e1"),
    ({"type": "string", "pattern": r"\S"}, '"a" "abc"', '""'),
    ({"type": "string", "pattern": "^[a-z]+$", "maxLength": 3}, '"abc"', '"abcd" "a1"'),
    (formatted("uuid"), '"c232ab00-9414-11ec-b3c8-9f6bdeced846"', '"c232ab00"'),
    (formatted("email"), '"ann@my-cool-site.com"', '"ann@-a.com" "ann"'),
    (formatted("email", pattern=ZOD_EMAIL), '"ann.b@a.com"', '"ann..b@a.com" "ann@a"'),
    (formatted("uri"), '"https://a.com/b%20c?d=e#c" "mailto:a@b.c"', '"a.com" "http://a/%2"'),
    (formatted("hostname"), f'"a.com" "{LONGEST_HOST}"', f'"-a.com" "a..b" "{LONGEST_HOST}a"'),
    (
        formatted("duration"),
        '"P1Y2M" "P3DT1H0M30S" "P2W"',
        '"P" "PT" "P1S" "PT0.5S" "PT1H30S" "P1Y2D"',
    ),
    (formatted("date", maxLength=10), '"2024-02-29"', '"2023-02-29"'),
    (formatted("ipvanyaddress"), '"10.0.0.1" "fe80::1"', '"10.0.0.256"'),
    (DECIMAL, '1.5 "-1.50"', '"+" "a"'),
    ({"properties": {}, "additionalProperties": {"type": "integer"}}, '{"b":_1}', '{"b":_null}'),
    ({"properties": {"a": {}}, "additionalProperties": True}, '{"a":_1,_"b":_2}', "{a}"),
    ({"propertyNames": {"pattern": "^x"}, "type": "object"}, '{"xy":_1}', '{"y":_1}'),
    ({"type": "array", "uniqueItems": True}, "[1,_2] [[1],_[2]]", '[1,_1.0] ["a",_"\\u0061"]'),
    (PAIR | {"additionalItems": {"type": "null"}}, '["a",_null]', '["a",_"b"] [1]'),
    (NUMBERED | {"$ref": "n", "minimum": 2}, "2 3", "1 4"),
    (NUMBERED | {"$ref": "n#top"}, "3", "4"),
]


@pytest.mark.parametrize("schema, valid, invalid", CASES)
def test_what_pydantic_zod_and_people_write(schema, valid, invalid):
    """An underscore stands for a space."""
    texts = [text.replace("_", " ") for text in f"{valid} {invalid}".split()]
    (reply,) = allowed([{"json_schema": schema, "texts": texts}])
    assert reply["allowed"] == [True] * len(valid.split()) + [False] * len(invalid.split()), reply


def test_the_model_gets_the_number_that_it_wants(model):
    line = {"prompt": "1<<<<", "json_schema": CASES[0][0]} | tiny.script("<<<<", "6.022e23\n")
    assert batch("complete", [line], *model)[0]["text"] == "6.022e23"


def test_a_model_that_insists_on_a_repeat_is_taken_back(model):
    schema = {"type": "array", "items": {"enum": ["a", "b"]}, "uniqueItems": True, "minItems": 2}
    line = {"prompt": "1<<<<", "json_schema": schema} | tiny.script("<<<<", '["a", "a"]')
    assert sorted(json.loads(batch("complete", [line], *model)[0]["text"])) == ["a", "b"]


def test_an_unknown_format_is_noted(model):
    reply = answer("complete", *model, "--json-schema", '{"format": "colour", "const": "a"}', "a")
    assert reply["text"] == '"a"' and "format" in reply["notes"][0]


def test_a_schema_that_would_blow_up_is_refused_or_left_to_the_validator():
    either = [{"anyOf": [{"required": [f"a{n}"]}, {"required": [f"b{n}"]}]} for n in range(40)]
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)}
    doubling["d60"] = {"properties": {"a": {"type": "null"}}}
    schemas = [
        {"allOf": either},
        {"$ref": "#/$defs/d0", "$defs": doubling},
        {"allOf": [{"pattern": f"a.{{{n}}}$"} for n in range(20, 30)]},
        {"patternProperties": {chr(97 + n): {"minimum": n} for n in range(26)}},
    ]
    for reply in allowed(
        [{"json_schema": each, "texts": ['{"a": -1}', '"a"']} for each in schemas]
    ):
        assert "too " in reply["error"] if "error" in reply else not any(reply["allowed"]), reply


# ---- Grammars ----


def test_every_grammar_of_llama_cpp_is_taken_as_it_is(model):
    files = sorted((ROOT / ".deps/llama.cpp/grammars").glob("*.gbnf"))
    lines = [{"prompt": "a", "grammar": file.read_text(), "max_tokens": 4} for file in files]
    replies = batch("complete", lines, *model)
    assert len(files) >= 6 and all(reply["rules"] for reply in replies), replies


@pytest.mark.parametrize(
    "grammar, text",
    [
        (r'root ::= "a\x20b"', "a b"),
        (r'root ::= "\[" "a"{2}{2} "\]"', "[aaaa]"),
        ('root ::= b "c"\nb ::= | "\\u00e9" "x"{0}', "c"),
        ('# a comment\rroot ::= a "b"\ra ::= "a"\r', "ab"),
    ],
)
def test_gbnf_as_llama_cpp_reads_it(model, grammar, text):
    bias = ["--logit-bias", "c=50"]
    assert answer("complete", *model, *bias, "--grammar", grammar, "a")["text"] == text
