"""The C headers in ctypes, which releases the GIL during every call."""

import ctypes
import enum
from collections.abc import Iterable
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_double, c_int, c_int32, c_uint32
from ctypes import c_size_t as size
from ctypes import c_uint64 as u64
from ctypes import c_void_p as pointer
from operator import index
from pathlib import Path
from typing import Any

NO_TOKEN = -1
RUNNING = 100
Tokens = POINTER(c_int32)


class Question(enum.IntEnum):
    COMPLETE = 0
    NEXT_BYTE = 1
    NEXT_TOKEN = 2
    SUGGEST = 3
    SCORE = 4
    EXPLAIN = 5
    INLINE = 6
    CHOOSE = 7


def struct(name: str, /, **fields: Any) -> Any:
    return type(name, (ctypes.Structure,), {"_fields_": list(fields.items())})


Tokenize = CFUNCTYPE(c_bool, pointer, pointer, size, c_bool, Tokens, size, POINTER(size))
Hook = CFUNCTYPE(c_bool, pointer, Tokens, size, POINTER(ctypes.c_float), size)
Evaluate = CFUNCTYPE(c_int, pointer, pointer, pointer)
Progress = CFUNCTYPE(c_bool, pointer, u64, u64)
Loading = CFUNCTYPE(c_bool, pointer, c_char_p, u64, u64)
Compile = CFUNCTYPE(c_int, pointer, pointer, size, pointer, pointer)
RECOGNIZER_CALLS = {
    "start": CFUNCTYPE(pointer, pointer),
    "step": CFUNCTYPE(c_bool, pointer, ctypes.c_ubyte),
    "back": CFUNCTYPE(None, pointer, size),
    "may_end": CFUNCTYPE(c_bool, pointer),
    "release": CFUNCTYPE(None, pointer),
    "mask": CFUNCTYPE(c_bool, pointer, POINTER(c_int32)),
    "forced": CFUNCTYPE(size, pointer, pointer, size),
    "close": CFUNCTYPE(None, pointer),
    "wait": CFUNCTYPE(c_int, pointer, pointer),
}

# fmt: off
Error = struct("Error", status=c_int, message=ctypes.c_char * 508)
Piece = struct("Piece", bytes=c_char_p, length=c_uint32, kind=c_int)
Tokenizer = struct("Tokenizer", size=size, pieces=POINTER(Piece), piece_count=size, bos=c_int32,
                   add_bos=c_bool, tokenize=Tokenize, user=pointer)
Row = struct("Row", data=pointer, type=c_int, stride=ctypes.c_ssize_t)
Draw = struct("Draw", size=size, row=Row, counter=u64, history=Tokens, history_length=size,
              generated=size, noise=Row)
Query = struct("Query", path=Tokens, length=size)  # only its start is read
Engine = struct("Engine", size=size, evaluate=Evaluate, clear=pointer, user=pointer, context=size,
                max_rows=size, max_jobs=size, pass_cost=c_double, cache_bytes=size, narrow=c_bool,
                accepts=pointer, cache_tokens=size)
Choice = struct("Choice", token=c_int32, typed=c_uint32, logprob=c_double)
Step = struct("Step", choice=Choice, offset=size, length=size, top=POINTER(Choice), top_count=size)
Chunk = struct("Chunk", text=pointer, length=size, steps=POINTER(Step), step_count=size)
OnText = CFUNCTYPE(c_bool, pointer, POINTER(Chunk))
Text = struct("Text", bytes=c_char_p, length=size)
Snippet = struct("Snippet", filename=Text, text=Text)
Request = struct("Request", size=size, question=c_int, text=c_char_p, text_length=size, ids=Tokens,
                 id_count=size, settings=pointer, sample=u64, on_text=OnText, user=pointer,
                 continuation=c_char_p, continuation_length=size, path=Tokens, path_length=size,
                 suffix=c_char_p, suffix_length=size, snippets=POINTER(Snippet), snippet_count=size,
                 project=pointer, filename=Text, language=Text, names=POINTER(Text),
                 name_count=size)
Cost = struct("Cost", passes=size, rows=size, tokens=size)
Suggestion = struct("Suggestion", text=pointer, length=size, probability=c_double, upper=c_double)
Branch = struct("Branch", parent=size, token=c_int32, cover=c_bool, opened=c_bool, typed=c_uint32,
                logprob=c_double, share=c_double)
Result = struct("Result", error=Error, notes=ctypes.c_uint, prompt=Tokens, prompt_length=size,
                trunk_length=size, tail=pointer, tail_length=size, unexplored=c_double, cost=Cost,
                first_byte=Cost, text=pointer, text_length=size, steps=POINTER(Step),
                step_count=size, prompt_steps=POINTER(Step), prompt_step_count=size, finish=c_int,
                stop_index=size, seed=u64, probabilities=POINTER(c_double), probability_count=size,
                suggestions=POINTER(Suggestion), suggestion_count=size, proven=c_bool,
                logprob=c_double, branches=POINTER(Branch), branch_count=size, confidence=c_double,
                ruling=c_int, logprobs=POINTER(c_double), masked=POINTER(c_double))
Sequences = struct("Sequences", size=size, count=size, length=size, first=c_int32, mask=c_int32,
                   settings=pointer, first_sample=u64, progress=Progress, user=pointer)
Recognizer = struct("Recognizer", size=size, user=pointer, **RECOGNIZER_CALLS)
ModelOptions = struct("ModelOptions", size=size, precision=c_char_p, context=size, threads=size,
                      parallel=size, cache_bytes=size, cache_tokens=size, pass_tokens=size,
                      progress=Loading, user=pointer, keep_llama_log=c_bool, url=c_char_p,
                      api_key=c_char_p, vocab=c_char_p, timeout_seconds=c_double,
                      chat_template=c_char_p, gpu_layers=ctypes.c_int64, draft_model=c_char_p,
                      kernels=c_char_p)
# fmt: on

# Each function's result, and then its arguments.
SIGNATURES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "random_seed": [u64],
    "vocab_new": [c_int, pointer, pointer, pointer],
    "free": [None, pointer],
    "tokenize": [c_int, pointer, c_char_p, size, ctypes.c_uint, pointer, pointer, pointer],
    "vocab_size": [size, pointer],
    "vocab_bos": [c_int32, pointer],
    "vocab_adds_bos": [c_bool, pointer],
    "vocab_piece": [Piece, pointer, c_int32],
    "vocab_free": [None, pointer],
    "vocab_find": [c_int32, pointer, c_char_p, size],
    "settings_new": [pointer],
    "settings_free": [None, pointer],
    "settings_name": [c_char_p, size],
    "settings_set": [c_int, pointer, c_char_p, c_double, pointer],
    "settings_set_word": [c_int, pointer, c_char_p, c_char_p, pointer],
    "settings_implies_sampling": [c_bool, c_char_p],
    "settings_set_seed": [None, pointer, u64],
    "settings_set_hook": [None, pointer, Hook, pointer],
    "settings_add_stop": [c_int, pointer, c_char_p, size, pointer],
    "settings_add_ban": [c_int, pointer, c_char_p, size, pointer],
    "settings_add_choice": [c_int, pointer, c_char_p, size, pointer],
    "settings_add_dry_breaker": [c_int, pointer, c_char_p, size, pointer],
    "settings_add_phrase_bias": [c_int, pointer, c_char_p, size, c_double, pointer],
    "settings_set_rule": [c_int, pointer, c_char_p, c_char_p, size, pointer],
    "settings_add_bias": [c_int, pointer, Tokens, size, c_double, pointer],
    "settings_add_end_token": [c_int, pointer, c_int32, pointer],
    "sampler_new": [c_int, size, pointer, pointer],
    "sampler_free": [None, pointer],
    "sampler_draw": [c_int, pointer, pointer, pointer, pointer, pointer],
    "sampler_filter": [c_int, pointer, pointer, pointer, pointer, pointer],
    "pass_count": [size, pointer],
    "pass_query": [POINTER(Query), pointer, size],
    "pass_answer": [None, pointer, size, Row],
    "pass_add_tokens": [None, pointer, size, size],
    "session_new": [c_int, pointer, pointer, pointer, pointer],
    "session_free": [None, pointer],
    "session_clear": [None, pointer, c_bool],
    "session_set_compiler": [None, pointer, Compile, pointer],
    "session_step": [size, pointer],
    "project_new": [c_int, pointer, pointer, pointer],
    "project_free": [None, pointer],
    "project_set_file": [c_int, pointer, c_char_p, c_char_p, size, pointer],
    "project_remove_file": [None, pointer, c_char_p],
    "job_start": [c_int, pointer, pointer, pointer, pointer],
    "job_result": [POINTER(Result), pointer],
    "job_free": [None, pointer],
    "sample_sequences": [c_int, pointer, pointer, pointer, pointer],
}
# These are only in the full library.
MODEL_SIGNATURES: dict[str, list[Any]] = {
    "model_open": [c_int, c_char_p, pointer, pointer, pointer],
    "model_free": [None, pointer],
    "model_session": [pointer, pointer],
    "model_kernels": [c_char_p, pointer],
    "model_vocab": [pointer, pointer],
    "model_chat_json": [c_int, pointer, c_char_p, pointer, pointer, pointer],
    "project_read_folder": [c_int, pointer, c_char_p, c_char_p, pointer],
}


def load() -> tuple[ctypes.CDLL, bool]:
    """The library, and whether it is the full one, with llama.cpp."""
    full, core = (sorted(Path(__file__).parent.glob(f"libmidword{n}.*")) for n in ("", "_core"))
    if not full + core:
        raise ImportError("midword's C core is missing; install the package with pip")
    loaded = ctypes.CDLL(str((full + core)[0]))
    for name, (result, *arguments) in (SIGNATURES | (MODEL_SIGNATURES if full else {})).items():
        function = getattr(loaded, f"mw_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded, bool(full)


library, IS_FULL = load()

EXCEPTIONS: dict[int, type[Exception]] = {2: MemoryError, 9: TimeoutError, 10: OSError}
EXCEPTIONS |= dict.fromkeys([1, 3, 4, 5, 13], ValueError)


def exception(error: Any) -> Exception:
    return EXCEPTIONS.get(error.status, RuntimeError)(error.message.decode(errors="replace"))


def call(function: Any, *arguments: Any) -> None:
    """Calls a function whose last argument is an error, and raises that."""
    error = Error()
    if function(*arguments, ctypes.byref(error)):
        raise exception(error)


def sized(kind: Any, /, **fields: Any) -> Any:
    return kind(size=ctypes.sizeof(kind), **fields)


def token_id(value: Any) -> int:
    """ctypes would wrap a huge id around into a valid one."""
    if not -(2**31) <= (number := index(value)) < 2**31:
        raise ValueError(f"the token id {number} is outside the vocabulary")
    return number


def token_array(ids: Iterable[Any]) -> Any:
    checked = [token_id(value) for value in ids]
    return (c_int32 * len(checked))(*checked)
