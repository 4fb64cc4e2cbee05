"""The forms that a prompt may take, as ids that are taken as given and then bytes."""

import re
from collections.abc import Collection, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from . import _library as c
from ._settings import as_bytes, as_list
from ._vocabulary import Vocabulary

Prompt = str | bytes | Sequence[int] | Sequence[Mapping[str, Any]]

# A noncharacter. Put inside a control token's name, it keeps a message from spelling that token.
SEPARATOR = "\ufdd0"
# Another. Tokenizers always read other added tokens, so the text is tokenized in two parts there.
CUT = "\ufdd1"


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


def read_snippets(extra: Any) -> Any:
    """Each is a text, or a mapping with `text` and perhaps `filename`."""
    entries = [extra] if isinstance(extra, Mapping) else as_list(extra)
    snippets = (c.Snippet * len(entries))()
    for snippet, entry in zip(snippets, entries, strict=True):
        named: Any = entry if isinstance(entry, Mapping) else {"text": entry}
        text, name = as_bytes(named.get("text")), as_bytes(named.get("filename") or "tmp")
        snippet.text, snippet.filename = (text, len(text)), (name, len(name))
    return snippets


def chat_ids(messages: list[Any], tokenizer: Any, vocabulary: Vocabulary) -> Sequence[int]:
    def render(broken: Mapping[str, str]) -> str:
        names = any_of(broken)
        contents = [re.sub(names, lambda m: broken[m[0]], each["content"]) for each in messages]
        safe = [{**each, "content": text} for each, text in zip(messages, contents, strict=True)]
        return str(tokenizer.apply_chat_template(safe, tokenize=False, add_generation_prompt=True))

    controls = {name: id for id, name in vocabulary.names.items()}
    broken = {name: SEPARATOR.join(name) for name in controls}
    text = render(broken)
    for name in structural_names(tokenizer, messages):
        cut = {name: name[0] + CUT + name[1:]}
        # A marker that the template itself reads, such as </think>, is left to it.
        if (tried := render(broken | cut)).replace(CUT, "") == text.replace(CUT, ""):
            text, broken = tried, broken | cut
    if SEPARATOR not in text and CUT not in text and vocabulary.tokenize_special:
        return vocabulary.tokenize_special(text)
    ids: list[int] = []
    for index, part in enumerate(re.split(f"({any_of(controls)})", text)):
        if index % 2:
            ids.append(controls[part])
            continue
        for piece in part.replace(SEPARATOR, "").split(CUT):
            ids += vocabulary.tokenize(piece)
    return ids


def any_of(names: Collection[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"


def structural_names(tokenizer: Any, messages: list[Any]) -> list[str]:
    """The added tokens in the messages that are not control tokens, yet shape a conversation."""
    added = getattr(tokenizer, "added_tokens_decoder", {}).values()
    return [
        name
        for name in (token.content for token in added if not token.special)
        if name.startswith(("<|", "<｜"))
        or (name[0] in "<[" and name in str(tokenizer.chat_template))
        if any(name in message["content"] for message in messages)
    ]
