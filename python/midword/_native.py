"""A model that the full library loads and runs, with llama.cpp and no PyTorch."""

import ctypes
import json
import os
from collections.abc import Callable, Mapping
from typing import Any

from . import _library as c
from ._callbacks import calling_c, guarded, pending
from ._library import library
from ._vocabulary import Vocabulary

TEXT, CONTROL, END = range(3)
MISSING = (
    "running a model with llama.cpp needs the full package, and this one holds the core alone: "
    "install the wheel that `make package` builds, or `MIDWORD_FULL=1 pip install .` in a clone"
)


def returned_ids(function: Callable[..., Any], *arguments: Any) -> list[int]:
    """Calls a function that ends with ids, their count and an error."""
    ids, count = c.Tokens(), ctypes.c_size_t()
    c.call(function, *arguments, ctypes.byref(ids), ctypes.byref(count))
    found: list[int] = ids[: count.value]
    library.mw_free(ids)
    return found


class NativeModel:
    def __init__(self, name: "str | os.PathLike[str]", **options: Any) -> None:
        self.handle = ctypes.c_void_p()
        if not c.IS_FULL:
            raise ImportError(MISSING)
        given = {
            key: value if isinstance(value, int) else os.fsencode(value)
            for key, value in options.items()
            if value is not None
        }
        progress = c.Loading(guarded(lambda *_: not pending.error, False, interruptible=True))
        described = c.sized(c.ModelOptions, progress=progress, **given)
        with calling_c():
            arguments = map(ctypes.byref, (described, self.handle))
            c.call(library.mw_model_open, os.fsencode(name), *arguments)
        self.vocab = library.mw_model_vocab(self.handle)
        self.kernels: str = library.mw_model_kernels(self.handle).decode()

    def __del__(self) -> None:
        if self.handle:
            library.mw_model_free(self.handle)

    def tokenize(self, text: str) -> list[int]:
        data = text.encode()
        return returned_ids(library.mw_tokenize, self.vocab, data, len(data), 0)

    def vocabulary(self) -> Vocabulary:
        names: dict[int, str] = {}
        tokens, ends = [], set()
        for id in range(library.mw_vocab_size(self.vocab)):
            piece = library.mw_vocab_piece(self.vocab, id)
            text = ctypes.string_at(ctypes.c_void_p.from_buffer(piece), piece.length)
            tokens.append(text if piece.kind == TEXT else b"")
            names |= {} if piece.kind == TEXT else {id: text.decode(errors="replace")}
            ends |= {id} if piece.kind == END else set()
        bos = library.mw_vocab_bos(self.vocab)
        return Vocabulary(
            tokens,
            self.tokenize,
            bos=None if bos == c.NO_TOKEN else bos,
            add_bos=library.mw_vocab_adds_bos(self.vocab),
            ends=ends,
            names=names,
        )

    def chat_ids(self, messages: list[Any], variables: Mapping[str, Any]) -> list[int]:
        if any("\0" in each["content"] for each in messages):
            raise ValueError("a message may not hold a zero byte")
        chat = json.dumps({**variables, "messages": messages}, default=str).encode()
        return returned_ids(library.mw_model_chat_json, self.handle, chat)
