"""The forms that a prompt may take, as ids that are taken as given and then bytes."""

import re
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from ._settings import as_bytes, as_list
from ._vocabulary import Vocabulary

Prompt = str | bytes | Sequence[int] | Sequence[Mapping[str, Any]]

# A noncharacter. Put inside a control token's name, it keeps a message from spelling that token.
SEPARATOR = "\ufdd0"


class Parts(NamedTuple):
    ids: Sequence[int]
    text: bytes


def is_batch(prompt: Any) -> bool:
    if isinstance(prompt, str | bytes | bytearray):
        return False
    first = as_list(prompt)[:1]
    return bool(first) and not isinstance(first[0], Integral | Mapping)


def read_prompt(prompt: Any, tokenizer: Any, vocabulary: Vocabulary) -> Parts:
    if isinstance(prompt, str | bytes | bytearray):
        return Parts((), as_bytes(prompt))
    if isinstance(prompt, Mapping | Integral | float | None):
        kind = type(prompt).__name__
        raise TypeError(f"a prompt is str, bytes, token ids or a list of messages, got {kind}")
    items = as_list(prompt)
    if not items or not isinstance(items[0], Mapping):
        return Parts(items, b"")
    if not getattr(tokenizer, "chat_template", None):
        raise ValueError("messages need a tokenizer with a chat template")
    if not all(isinstance(message.get("content"), str) for message in items):
        raise ValueError("each message needs a content of text")
    prefill = items.pop()["content"] if items[1:] and items[-1]["role"] == "assistant" else ""
    return Parts(chat_ids(items, tokenizer, vocabulary), as_bytes(prefill))


def chat_ids(messages: list[Any], tokenizer: Any, vocabulary: Vocabulary) -> Sequence[int]:
    controls = {name: id for id, name in vocabulary.names.items()}
    names = "|".join(map(re.escape, sorted(controls, key=len, reverse=True))) or "(?!)"
    protected = [
        {**message, "content": re.sub(names, lambda m: SEPARATOR.join(m[0]), message["content"])}
        for message in messages
    ]
    text = tokenizer.apply_chat_template(protected, tokenize=False, add_generation_prompt=True)
    if protected == messages and vocabulary.tokenize_special:
        return vocabulary.tokenize_special(text)
    ids: list[int] = []
    for index, part in enumerate(re.split(f"({names})", text)):
        ids += [controls[part]] if index % 2 else vocabulary.tokenize(part.replace(SEPARATOR, ""))
    return ids
