"""Keyword arguments to the core's settings, which checks their ranges."""

import difflib
import inspect
import itertools
import json
import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from ._library import call, library, token_array, token_id
from ._options import Options

SCALARS = set(itertools.takewhile(bool, map(library.mw_settings_name, itertools.count())))
ALIASES = {
    "max_new_tokens": "max_tokens",
    "min_new_tokens": "min_tokens",
    "stop_strings": "stop",
    "eos_token_id": "end_tokens",
}
ADDERS = {"stop": "stop", "ban": "ban", "choices": "choice", "dry_sequence_breakers": "dry_breaker"}


# transformers' generate reads these itself.
THEIRS = """temperature top_k top_p min_p typical_p epsilon_cutoff eta_cutoff repetition_penalty
no_repeat_ngram_size sequence_bias suppress_tokens max_new_tokens min_new_tokens stop_strings
eos_token_id do_sample bad_words_ids max_time logits_processor""".split()
OURS = [name for name in Options.__annotations__ if name not in THEIRS]
Function = TypeVar("Function", bound=Callable[..., Any])


def with_own_keywords(function: Function) -> Function:
    """transformers hands a custom loop only the keywords that its signature names."""
    signature = inspect.signature(function)
    *named, rest = signature.parameters.values()
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
        for name in OURS
        if name not in signature.parameters
    ]
    function.__signature__ = signature.replace(parameters=[*named, *added, rest])  # type: ignore[attr-defined]
    return function


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Under the core's names. None leaves a setting at its default."""
    named = {ALIASES.get(name, name): v for name, v in options.items() if v is not None}
    for name in named.keys() & ADDERS:  # an iterator would serve only a batch's first prompt
        named[name] = as_list(named[name])
    if isinstance(named.get("logprobs"), bool):  # True asks for no alternatives
        named["logprobs"] = 0 if named["logprobs"] else -1
    return named


def wants_sampling(options: Mapping[str, Any]) -> bool:
    """`do_sample` decides. Without it, a temperature or a setting that implies one does."""
    names = (name.encode() for name, value in options.items() if value is not False)
    implied = any(map(library.mw_settings_implies_sampling, names))
    return bool(options.get("do_sample", implied or "temperature" in options))


def as_bytes(text: str | bytes | bytearray) -> bytes:
    if not isinstance(text, str | bytes | bytearray):
        raise TypeError(f"expected str or bytes, got {type(text).__name__}")
    return text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)


def as_list(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) if many else [value]


def pairs(value: Any) -> Iterable[tuple[Any, Any]]:
    return value.items() if isinstance(value, Mapping) else value


def rule_text(name: str, rule: Any) -> bytes:
    """A schema may also be a Pydantic class or TypeAdapter, and a regex may be compiled."""
    if isinstance(rule, re.Pattern):
        if rule.flags & ~(re.UNICODE | re.ASCII):
            raise ValueError("regex: flags are not supported")
        rule = rule.pattern
    if name == "json_schema" and not isinstance(rule, str | bytes):
        export = getattr(rule, "model_json_schema", None) or getattr(rule, "json_schema", None)
        rule = json.dumps(export() if export else rule)
    return as_bytes(rule)


def unknown_setting(name: str) -> TypeError:
    nearest = difflib.get_close_matches(name, Options.__annotations__, 1, cutoff=0)[0]
    if nearest == name:
        return TypeError(f"{name} cannot be honoured here")
    return TypeError(f"unknown setting '{name}'; the nearest is '{nearest}'")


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
        elif name in ADDERS:
            self._add_texts(name, list(map(as_bytes, as_list(value))))
        elif name in ("regex", "json_schema", "grammar", "cache_salt"):
            text = rule_text(name, value)
            call(library.mw_settings_set_rule, self.handle, name.encode(), text, len(text))
        elif name == "phrase_bias":
            for text, bias in ((as_bytes(text), float(bias)) for text, bias in pairs(value)):
                call(library.mw_settings_add_phrase_bias, self.handle, text, len(text), bias)
        elif name == "end_tokens":
            for token in as_list(value):
                call(library.mw_settings_add_end_token, self.handle, self._resolve(token))
        elif name in ("logit_bias", "sequence_bias"):
            for tokens, bias in pairs(value):
                self._add_bias(tokens, bias)
        elif name in ("suppress_tokens", "bad_words_ids"):
            for tokens in as_list(value):
                self._add_bias(tokens, -math.inf)
        else:
            raise unknown_setting(name)

    def _add_texts(self, name: str, texts: list[bytes]) -> None:
        if name == "choices" and not texts:
            raise ValueError("choices must have at least one text")
        for text in texts:
            call(getattr(library, f"mw_settings_add_{ADDERS[name]}"), self.handle, text, len(text))

    def _add_bias(self, tokens: Any, bias: float) -> None:
        ids = token_array(map(self._resolve, as_list(tokens)))
        call(library.mw_settings_add_bias, self.handle, ids, len(ids), float(bias))
