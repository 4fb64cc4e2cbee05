"""Tools to offer, real templates, and a bias that makes the tiny model call one."""

import tiny
from harness import ROOT

CITY = {
    "type": "object",
    "properties": {"city": {"enum": ["Oslo", "Lima"]}},
    "required": ["city"],
}
TOOLS = [
    {"type": "function", "function": {"name": "time", "description": "The time"}},
    {"type": "function", "function": {"name": "weather", "description": "Now", "parameters": CITY}},
]
QUESTION = {"role": "user", "content": "Is it warm?"}


def with_template(name):
    return ["--chat-template", ROOT / f".deps/llama.cpp/models/templates/{name}.jinja"]


def steered(text, first=False):
    """Each token of the text follows the ones before it. If `first`, an answer starts with it."""
    ids = tiny.tokenize(text)
    follows = [[ids[: end + 1], 99] for end in range(1, len(ids))]
    return {"sequence_bias": follows + [[ids[:1], 30]] * first}
