"""Schemas to sample under, and a check against the JSON Schema Test Suite.

Usage: schemas.py FOLDER, with the suite's files for one draft.
"""

import collections
import functools
import itertools
import json
import sys
from pathlib import Path

from harness import BUILD, run

TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PLAIN = [
    {"type": "string"},
    {"type": "string", "minLength": 2, "maxLength": 5},
    {"type": "string", "pattern": r'^[A-Z]\d{2}-.{1,3}["\\]$'},
    {"type": "string", "pattern": r"^ab"},
    *({"type": "string", "format": name} for name in "date date-time time uuid ipv4 email".split()),
    {"type": "integer"},
    {"type": "integer", "minimum": -12, "exclusiveMaximum": 340},
    {"type": "number"},
    {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
    {"type": "number", "minimum": -2.75, "exclusiveMaximum": -0.125},
    {"type": ["boolean", "null"]},
    {"enum": ["the", "then", 'é\n"', 1.5, None, {"a": [1]}]},
]
TAGGED = [
    {
        "type": "object",
        "properties": {"kind": {"const": kind}, "value": value},
        "required": ["value"],
    }
    for kind, value in [("count", {"type": "integer"}), ("name", PLAIN[1])]
]
TREE = {"type": "object", "properties": {"next": {"anyOf": [{"$ref": "#"}, {"type": "null"}]}}}
SCHEMAS = [
    *PLAIN,
    *({"type": "array", "items": each, "minItems": 1, "maxItems": 3} for each in PLAIN[::2]),
    *(
        {
            "type": "object",
            "properties": {"in": first, "inner": {"$ref": "#/$defs/second"}, "the\\": PLAIN[15]},
            "required": ["inner"],
            "additionalProperties": False,
            "$defs": {"second": second},
        }
        for first, second in zip(PLAIN, reversed(PLAIN), strict=True)
    ),
    {"type": "array", "prefixItems": PLAIN[10:13], "minItems": 2, "items": False},
    {"type": "object", "additionalProperties": PLAIN[11], "maxProperties": 2},
    {"type": "object", "propertyNames": {"maxLength": 2}, "additionalProperties": PLAIN[15]},
    {"properties": {"a": PLAIN[15], "b": PLAIN[15], "c": False}},
    {"required": ["a"], "additionalProperties": PLAIN[13]},
    {"oneOf": TAGGED},
    {"allOf": [PLAIN[13]], "description": "a share"},
    TREE,
    {"allOf": [PLAIN[11], {"minimum": 7, "multipleOf": 7}]},
    {"oneOf": [PLAIN[11], {"type": "integer", "multipleOf": 2}]},
    {"type": "array", "items": {"enum": [1, 2, "a"]}, "uniqueItems": True, "minItems": 2},
    {"type": "array", "items": PLAIN[15], "contains": {"const": None}, "maxItems": 3},
    {"patternProperties": {"^x[0-9]$": PLAIN[15]}, "minProperties": 1, "maxProperties": 2},
    {"type": "string", "pattern": "^[ab]+$", "maxLength": 3, "not": {"enum": ["a", "b"]}},
    {"properties": {"a": PLAIN[15], "b": PLAIN[15]}, "dependentRequired": {"a": ["b"]}},
]


def allowed(lines):
    text = "".join(json.dumps(line) + "\n" for line in lines)
    printed = run(input=text.encode(), program=BUILD / "tests/rule_check").stdout
    return [json.loads(line) for line in printed.splitlines()]


def spellings(data):
    """With its keys in any order and its whole numbers as integers, which are narrowings."""
    if isinstance(data, dict):
        orders = itertools.permutations(data) if len(data) < 6 else [data]
        members = {key: spellings(value)[0] for key, value in data.items()}
        name = functools.partial(json.dumps, ensure_ascii=False)
        return ["{" + ", ".join(f"{name(k)}: {members[k]}" for k in keys) + "}" for keys in orders]
    if isinstance(data, list):
        return ["[" + ", ".join(spellings(item)[0] for item in data) + "]"]
    plain = [json.dumps(data, ensure_ascii=False)]
    return plain + [str(int(data))] if isinstance(data, float) and data.is_integer() else plain


def widened(schema, holds_schemas=False):
    """It means the same, but asks for any type and any key, so those narrowings do not apply."""
    if isinstance(schema, list):
        return [widened(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if holds_schemas:
        return {name: widened(each) for name, each in schema.items()}
    maps, data = ("properties", "patternProperties", "$defs", "dependentSchemas"), ("const", "enum")
    own = {
        name: each if name in (*data, "dependentRequired") else widened(each, name in maps)
        for name, each in schema.items()
    }
    return {"type": TYPES, "additionalProperties": True} | own


def judge(groups, change):
    """For each group, whether each of its instances is allowed; or None."""
    cases = [[spellings(case["data"]) for case in group["tests"]] for group in groups]
    lines = [
        {"json_schema": json.dumps(change(group["schema"])), "texts": sum(own, [])}
        for group, own in zip(groups, cases, strict=True)
    ]
    for own, reply in zip(cases, allowed(lines), strict=True):
        verdicts = iter(reply["allowed"])
        yield None if "error" in reply else [any([next(verdicts) for _ in each]) for each in own]


def check_suite(folder):
    files = sorted(Path(folder).glob("*.json"))
    groups = [group for file in files for group in json.loads(file.read_text("utf-8-sig"))]
    report = collections.defaultdict(list)
    for group, own, wide in zip(
        groups, judge(groups, lambda s: s), judge(groups, widened), strict=True
    ):
        report["taken" if own else "refused"].append(group)
        for number, case in enumerate(group["tests"] if own else []):
            if own[number] != case["valid"]:
                is_narrowed = case["valid"] and wide and wide[number]
                name = "invalid but allowed" if own[number] else "valid but forbidden otherwise"
                name = "forbidden for its type or its keys" if is_narrowed else name
                report[name].append((group["schema"], case["data"]))
    return report


if __name__ == "__main__":
    found = check_suite(sys.argv[1])
    print({name: len(each) for name, each in found.items()})
    for each in found["valid but forbidden otherwise"] + found["invalid but allowed"]:
        print(*map(json.dumps, each))
    sys.exit(bool(found["invalid but allowed"]))
