"""Schemas to sample under, and a check against the JSON Schema Test Suite.

Usage: schemas.py FOLDER, with the suite's files for one draft.
"""

import json
import sys
from pathlib import Path

from harness import BUILD, run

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
    """With its keys in either order, since we keep the schema's."""
    turned = dict(reversed(data.items())) if isinstance(data, dict) else data
    return [json.dumps(each, ensure_ascii=plain) for each in (data, turned) for plain in (0, 1)]


def check_suite(folder):
    files = sorted(Path(folder).glob("*.json"))
    groups = [group for file in files for group in json.loads(file.read_text("utf-8-sig"))]
    lines = [
        {
            "json_schema": json.dumps(group["schema"]),
            "texts": [text for case in group["tests"] for text in spellings(case["data"])],
        }
        for group in groups
    ]
    report = {"schemas": len(groups), "taken": 0, "valid": 0, "allowed": 0, "wrong": []}
    for group, reply in zip(groups, allowed(lines), strict=True):
        report["taken"] += "error" not in reply
        for number, case in enumerate(group["tests"] if "error" not in reply else []):
            passes = any(reply["allowed"][4 * number : 4 * number + 4])
            report["valid"] += case["valid"]
            report["allowed"] += passes and case["valid"]
            report["wrong"] += [(group["schema"], case["data"])] * (passes and not case["valid"])
    return report


if __name__ == "__main__":
    print(found := check_suite(sys.argv[1]))
    sys.exit(bool(found["wrong"]))
