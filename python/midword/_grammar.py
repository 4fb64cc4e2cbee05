"""XGrammar's wheel behind the core's recognizer interface. The core has checked the rule."""

import ctypes
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _library as c
from ._callbacks import guarded
from ._settings import as_bytes
from ._vocabulary import Vocabulary

CACHE_BYTES = 256 << 20
FAILED = 7


def load_xgrammar() -> Any:
    try:
        import xgrammar
    except ImportError as error:
        advice = "regex, json_schema and grammar need XGrammar: pip install 'midword[grammar]'"
        raise ImportError(advice) from error
    return xgrammar


class Compiler:
    """C holds grammars and matchers by number. It does no work before the first grammar."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._tokens: Any = None
        self._compiler: Any = None
        self._scope: str | None = None
        self._held: dict[int, Any] = {}
        self._numbers = itertools.count(1)
        methods: dict[str, Callable[..., Any]] = {
            "start": lambda own: self._hold(load_xgrammar().GrammarMatcher(self._held[own])),
            "step": lambda own, byte: self._held[own].accept_string(bytes([byte])),
            "back": lambda own, count: self._held[own].rollback(count),
            "may_end": lambda own: self._held[own].is_completed(),
            "release": self._held.pop,
            "mask": self._mask,
            "forced": self._forced,
            "close": self._held.pop,
        }
        self._calls = {
            name: c.RECOGNIZER_CALLS[name](keeping_first(each)) for name, each in methods.items()
        }
        self.callback = c.Compile(guarded(self._compile, FAILED))

    def _hold(self, thing: Any) -> int:
        number = next(self._numbers)
        self._held[number] = thing
        return number

    def _compiler_for(self, gbnf: str) -> Any:
        """A compiler keeps the masks of its rules, so another `cache_salt` gets a new one."""
        xgrammar = load_xgrammar()
        scope = gbnf.partition("\n")[0] if gbnf.startswith("#") else ""
        if self._tokens is None:
            pieces = list(map(as_bytes, self._vocabulary.tokens))
            self._tokens = xgrammar.TokenizerInfo(pieces, vocab_size=len(pieces), stop_token_ids=[])
        if scope != self._scope:
            self._scope = scope
            self._compiler = xgrammar.GrammarCompiler(
                self._tokens,
                max_threads=1,
                cache_limit_bytes=CACHE_BYTES,
                enable_dynamic_compilation=True,
            )
        return self._compiler

    def _compile(self, gbnf: int, length: int, recognizer: int, _: int) -> int:
        text = ctypes.string_at(gbnf, length).decode()
        compiler = self._compiler_for(text)
        try:
            grammar = compiler.compile_grammar(text)
        except RuntimeError as error:
            raise ValueError(f"grammar: {error}") from None
        made = c.sized(c.Recognizer, user=self._hold(grammar), **self._calls)
        ctypes.memmove(recognizer, ctypes.byref(made), ctypes.sizeof(made))
        return 0

    def _mask(self, own: int, bits: Any) -> bool:
        words = (len(self._vocabulary.tokens) + 31) // 32
        self._held[own].fill_next_token_bitmask(np.ctypeslib.as_array(bits, (1, words)))
        return True

    def _forced(self, own: int, into: int, room: int) -> int:
        try:
            text = self._held[own].find_jump_forward_string().encode()[:room]
        except UnicodeDecodeError as error:  # it starts or ends inside a character
            text = error.object[:room]
        ctypes.memmove(into, text, len(text))
        return len(text)


def keeping_first(function: Callable[..., Any]) -> Callable[..., Any]:
    callback = guarded(function, 0)
    return lambda *arguments: callback(None, *arguments)
