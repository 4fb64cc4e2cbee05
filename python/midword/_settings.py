"""Keyword arguments to the core's settings, which checks their ranges."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._library import call, library, token_array, token_id

SCALARS = set(itertools.takewhile(bool, map(library.mw_settings_name, itertools.count())))
ALIASES = {
    "max_new_tokens": "max_tokens",
    "min_new_tokens": "min_tokens",
    "stop_strings": "stop",
    "eos_token_id": "end_tokens",
}


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Under the core's names. None leaves a setting at its default."""
    return {ALIASES.get(name, name): value for name, value in options.items() if value is not None}


def wants_sampling(options: Mapping[str, Any]) -> bool:
    """`do_sample` decides. Without it, a temperature or a setting that implies one does."""
    implied = any(library.mw_settings_implies_sampling(name.encode()) for name in options)
    return bool(options.get("do_sample", implied or "temperature" in options))


def as_bytes(text: str | bytes | bytearray) -> bytes:
    if not isinstance(text, str | bytes | bytearray):
        raise TypeError(f"expected str or bytes, got {type(text).__name__}")
    return text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)


def as_list(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) if many else [value]


class Settings:
    """`resolve` turns a token, as the user names it, into an id."""

    handle: int | None = None

    def __init__(
        self, options: Mapping[str, Any], resolve: Callable[[Any], int] = token_id
    ) -> None:
        self.handle = library.mw_settings_new()
        if not self.handle:
            raise MemoryError
        self._resolve = resolve
        options = given(options)
        samples = wants_sampling(options)
        options.pop("do_sample", None)
        for name, value in ({"temperature": 1} | options).items():
            self._set(name, value)
        if not samples:
            self._set("temperature", 0)

    def __del__(self, free: Any = library.mw_settings_free) -> None:
        free(self.handle)

    def _set(self, name: str, value: Any) -> None:
        if name.encode() in SCALARS and isinstance(value, str):
            call(library.mw_settings_set_word, self.handle, name.encode(), value.encode())
        elif name.encode() in SCALARS:
            call(library.mw_settings_set, self.handle, name.encode(), float(value))
        elif name == "seed":
            library.mw_settings_set_seed(self.handle, operator.index(value))
        elif name in ("stop", "ban"):
            for text in map(as_bytes, as_list(value)):
                call(getattr(library, f"mw_settings_add_{name}"), self.handle, text, len(text))
        elif name == "end_tokens":
            for token in as_list(value):
                call(library.mw_settings_add_end_token, self.handle, self._resolve(token))
        elif name in ("logit_bias", "sequence_bias"):
            for tokens, bias in value.items() if isinstance(value, Mapping) else value:
                self._add_bias(tokens, bias)
        elif name in ("suppress_tokens", "bad_words_ids"):
            for tokens in as_list(value):
                self._add_bias(tokens, -math.inf)
        else:
            raise TypeError(f"unknown setting '{name}'")

    def _add_bias(self, tokens: Any, bias: float) -> None:
        ids = token_array(map(self._resolve, as_list(tokens)))
        call(library.mw_settings_add_bias, self.handle, ids, len(ids), float(bias))
