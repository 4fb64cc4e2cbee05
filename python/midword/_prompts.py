"""The forms that a prompt may take, as ids that are taken as given and then bytes."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from . import _library as c
from ._native import NativeModel
from ._settings import as_bytes, as_list
from ._vocabulary import Vocabulary

Prompt = str | bytes | Sequence[int] | Sequence[Mapping[str, Any]] | Mapping[str, Any]

# A noncharacter. Put inside a control token's name, it keeps a message from spelling that token.
SEPARATOR = "\ufdd0"
# Another. Tokenizers always read other added tokens, so the text is tokenized in two parts there.
CUT = "\ufdd1"


class Parts(NamedTuple):
    ids: Sequence[int]
    text: bytes


def unpadded(encoding: Mapping[str, Any]) -> list[Any]:
    """The ids in what a tokenizer returns."""
    ids = as_list(encoding["input_ids"])
    if "attention_mask" not in encoding or not ids:
        return ids
    rows = zip(ids, as_list(encoding["attention_mask"]), strict=True)
    if isinstance(ids[0], Integral):
        return [id for id, kept in rows if kept]
    return [unpadded({"input_ids": row, "attention_mask": mask}) for row, mask in rows]


def split_batch(prompt: Any) -> tuple[list[Any], bool]:
    """The prompts, and whether they came as a batch. An iterator is read only here."""
    if isinstance(prompt, str | bytes | bytearray):
        return [prompt], False
    if isinstance(prompt, Mapping) and "input_ids" in prompt:
        prompt = unpadded(prompt)
    elif isinstance(prompt, Mapping) and "role" in prompt:
        prompt = [prompt]
    elif isinstance(prompt, Mapping) or not isinstance(prompt, Iterable):
        raise not_a_prompt(prompt)
    items = as_list(prompt)
    is_message = bool(items) and isinstance(items[0], Mapping) and "input_ids" not in items[0]
    if is_message or (items and isinstance(items[0], Integral)):
        return [items], False
    return [only_prompt(item) for item in items], True


def only_prompt(item: Any) -> Any:
    prompts, many = split_batch(item)
    if many and len(prompts) > 1:
        raise TypeError("a batch holds prompts, and not batches")
    return prompts[0] if prompts else []


def not_a_prompt(value: Any) -> TypeError:
    kind = type(value).__name__
    return TypeError(f"a prompt is str, bytes, token ids or a list of messages, got {kind}")


def plain_message(message: Any) -> dict[str, Any]:
    content = message.get("content") if isinstance(message, Mapping) else None
    if content is None and isinstance(message, Mapping) and message.get("tool_calls"):
        content = ""
    if isinstance(content, list):
        if not all(isinstance(part, Mapping) and part.get("type") == "text" for part in content):
            raise ValueError("messages may hold only parts of the type text")
        content = "\n".join(part["text"] for part in content)
    if not isinstance(content, str):
        raise ValueError("each message needs a content of text")
    return {**message, "content": content}


def read_prompt(
    prompt: Any, tokenizer: Any, vocabulary: Vocabulary, variables: Mapping[str, Any]
) -> Parts:
    """The prompt is one that split_batch gave."""
    is_chat = isinstance(prompt, list) and prompt and isinstance(prompt[0], Mapping)
    if variables and not is_chat:
        raise ValueError("chat_template_kwargs needs a prompt of messages")
    if not is_chat:
        return Parts(prompt, b"") if isinstance(prompt, list) else Parts((), as_bytes(prompt))
    items = list(map(plain_message, prompt))
    prefill = items.pop()["content"] if items[1:] and items[-1]["role"] == "assistant" else ""
    if isinstance(tokenizer, NativeModel):
        return Parts(tokenizer.chat_ids(items, variables), as_bytes(prefill))
    if not getattr(tokenizer, "chat_template", None):
        raise ValueError("messages need a tokenizer with a chat template")
    return Parts(chat_ids(items, tokenizer, vocabulary, variables), as_bytes(prefill))


def read_snippets(extra: Any) -> Any:
    """Each is a text, or a mapping with `text` and perhaps `filename`."""
    entries = [extra] if isinstance(extra, Mapping) else as_list(extra)
    snippets = (c.Snippet * len(entries))()
    for snippet, entry in zip(snippets, entries, strict=True):
        named: Any = entry if isinstance(entry, Mapping) else {"text": entry}
        text, name = as_bytes(named.get("text")), as_bytes(named.get("filename") or "tmp")
        snippet.text, snippet.filename = (text, len(text)), (name, len(name))
    return snippets


def read_names(names: Any) -> Any:
    texts = [as_bytes(name) for name in as_list(names)]
    return (c.Text * len(texts))(*[(text, len(text)) for text in texts])


def chat_ids(
    messages: list[Any], tokenizer: Any, vocabulary: Vocabulary, variables: Mapping[str, Any]
) -> Sequence[int]:
    options = {"add_generation_prompt": True, **variables, "tokenize": False}

    def render(broken: Mapping[str, str]) -> str:
        names = any_of(broken)
        contents = [re.sub(names, lambda m: broken[m[0]], each["content"]) for each in messages]
        safe = [{**each, "content": text} for each, text in zip(messages, contents, strict=True)]
        return str(tokenizer.apply_chat_template(safe, **options))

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
