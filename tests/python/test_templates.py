"""Chat, against transformers: every template that comes with llama.cpp, and a real model."""

import json
import re

import midword
import numpy as np
import pytest
import tiny
import transformers
from harness import ROOT, SMOL, Server, batch

TEMPLATES = sorted((ROOT / ".deps/llama.cpp/models/templates").glob("*.jinja"))
CONVERSATIONS = [
    [("user", "Hi")],
    [("system", "Be brief."), ("user", " What is 1+1? é 東京\n")],
    [("user", "a \"b\" <c> & 'd'"), ("assistant", "Hello.\n"), ("user", "\u00a0More?\u3000")],
    [("system", "S"), ("user", "U"), ("assistant", "<think>\nhm\n</think>\n\nA"), ("user", "V")],
]
# Left to themselves, ours are llama-server's, and transformers sets none.
VARIABLES = {"enable_thinking": True, "preserve_reasoning": False}


def as_messages(turns):
    return [{"role": role, "content": content} for role, content in turns]


def without_times(text):
    """The two renderings may fall on both sides of a second, or of midnight."""
    return re.sub(
        r"\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?|\d\d \w+ \d{4}|\w+ \d\d, \d{4}", "DATE", text
    )


def verdicts(tokenizer, server, template):
    for turns in CONVERSATIONS:
        messages = as_messages(turns)
        try:
            theirs = tokenizer.apply_chat_template(
                messages,
                chat_template=template,
                tokenize=False,
                add_generation_prompt=True,
                **VARIABLES,
            )
        except Exception:  # the template is not for this conversation, or not for transformers
            continue
        response = server.raw(
            "/apply-template", {"messages": messages, "chat_template_kwargs": VARIABLES}
        )
        if response.status != 200:
            assert b"chat template" in response.data
            yield "refused"
        else:
            ours = json.loads(response.data)["prompt"]
            yield "same" if without_times(ours) == without_times(theirs) else (ours, theirs)


def test_templates_give_transformers_text_or_are_refused(folder, gguf):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    found = {}
    for path in TEMPLATES:
        with Server("-m", gguf, "--threads", 1, "--chat-template", path) as server:
            found[path.name] = set(verdicts(tokenizer, server, path.read_text()))
    rendered = {name: kinds for name, kinds in found.items() if kinds}
    del rendered["StepFun3.5-Flash.jinja"]  # the chat library trims its messages on purpose
    refused = [name for name, kinds in rendered.items() if "refused" in kinds]
    print(f"{len(rendered)} of {len(found)} render, and {len(refused)} are refused: {refused}")
    assert {name: kinds for name, kinds in rendered.items() if kinds - {"same", "refused"}} == {}
    assert len(rendered) > 60 and len(refused) <= len(rendered) / 10


@pytest.mark.parametrize("turns", CONVERSATIONS)
def test_a_real_models_ids_are_transformers(instruct, turns):
    messages = as_messages(turns)
    theirs = instruct.tokenizer.apply_chat_template(messages, add_generation_prompt=True)
    (reply,) = batch("explain", [{"messages": messages}], "-m", f"{SMOL}-Instruct")
    assert reply["trunk"] == theirs["input_ids"] == instruct.explain(messages).trunk


def test_python_keeps_added_markers_in_messages_as_text(small):
    tokenizer = small.tokenizer
    tokenizer.add_tokens(["<|turn|>"])
    tokenizer.chat_template = "{% for m in messages %}<|turn|>{{ m.content }}{% endfor %}"
    completer = midword.Completer(lambda paths: np.zeros((len(paths), tiny.SIZE + 1)), tokenizer)
    ids = completer.explain(as_messages([("user", "a<|turn|>b")])).trunk
    assert ids[0] == tiny.SIZE and tiny.spell(ids[1:]) == b"a<|turn|>b"
