"""What the core needs to know of a tokenizer, and how to learn it from transformers'."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Vocabulary:
    """`tokens` holds the bytes of each id, one for each logit; a control token has none.

    `tokenize` adds neither BOS nor EOS. `bos` starts documents, and with `add_bos` all text.
    With `parse_special`, `tokenize_special` is used, which also reads the tokens in `names`.
    """

    tokens: Sequence[bytes]
    tokenize: Callable[[str], Sequence[int]]
    bos: int | None = field(default=None, kw_only=True)
    add_bos: bool = field(default=False, kw_only=True)
    ends: Collection[int] = field(default=(), kw_only=True)
    names: Mapping[int, str] = field(default_factory=dict, kw_only=True)
    tokenize_special: Callable[[str], Sequence[int]] | None = field(default=None, kw_only=True)


# Byte-level BPE writes printable bytes as themselves, and the rest as characters from U+0100 on.
PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
MOVED = {chr(256 + i): byte for i, byte in enumerate(sorted(set(range(256)) - set(PRINTABLE)))}
BYTES = {chr(byte): bytes([byte]) for byte in PRINTABLE} | {c: bytes([b]) for c, b in MOVED.items()}


def byte_level_bytes(token: str) -> bytes:
    return b"".join(BYTES.get(character) or character.encode() for character in token)


def sentencepiece_bytes(token: str) -> bytes:
    if re.fullmatch("<0x[0-9A-F]{2}>", token):
        return bytes.fromhex(token[3:5])
    return token.replace("▁", " ").encode()


def choose_spelling(tokenizer: Any) -> Callable[[str], bytes]:
    if hasattr(tokenizer, "backend_tokenizer"):
        whole = json.loads(tokenizer.backend_tokenizer.to_str())
        steps = json.dumps([whole["decoder"], whole["pre_tokenizer"]], ensure_ascii=False)
        marks_words = whole["model"].get("end_of_word_suffix")
        if '"ByteLevel"' in steps and not marks_words:
            return byte_level_bytes
        if "▁" in steps:
            return sentencepiece_bytes
    elif hasattr(tokenizer, "sp_model"):
        return sentencepiece_bytes
    raise ValueError(
        f"cannot tell the bytes of {type(tokenizer).__name__}'s tokens, which are neither "
        "byte-level nor SentencePiece; pass a midword.Vocabulary"
    )


def tokenize_function(tokenizer: Any, special: bool) -> Callable[[str], Sequence[int]]:
    if not hasattr(tokenizer, "backend_tokenizer"):
        options = {"add_special_tokens": False, "split_special_tokens": not special}
        return lambda text: tokenizer.encode(text, **options)
    # A copy is free of the user's padding and truncation, and of other threads' calls.
    backend = tokenizer.backend_tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = not special
    return lambda text: backend.encode(text, add_special_tokens=False).ids


def from_tokenizer(tokenizer: Any, size: int | None, ends: Collection[int]) -> Vocabulary:
    """`size` is the width of the model's rows, which may be padded."""
    spell, ids = choose_spelling(tokenizer), tokenizer.get_vocab()
    added, special = tokenizer.added_tokens_decoder, set(tokenizer.all_special_ids)
    tokens, names = [b""] * (size or max(ids.values()) + 1), {}
    for token, id in ids.items():
        if id >= len(tokens):
            continue
        if id in special or (id in added and added[id].special):
            names[id] = token
        else:
            literal = id in added and spell is byte_level_bytes
            tokens[id] = token.encode() if literal else spell(token)
    tokenize = tokenize_function(tokenizer, special=False)
    bos, eos = tokenizer.bos_token_id, tokenizer.eos_token_id
    return Vocabulary(
        tokens,
        tokenize,
        bos=eos if bos is None else bos,
        add_bos=bos is not None and tokenizer.encode("a")[:1] == [bos],
        ends={*ends, eos} - {None},
        names=names,
        tokenize_special=tokenize_function(tokenizer, special=True),
    )
