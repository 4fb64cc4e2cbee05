"""The core's session and jobs, with a Python model as the engine."""

import collections
import contextlib
import ctypes
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._callbacks import calling_c, guarded, pending
from ._engine import Engine, Paths
from ._grammar import Compiler
from ._library import library
from ._native import CONTROL, END, TEXT, NativeModel
from ._prompts import Parts
from ._rows import Rows
from ._settings import Settings, as_bytes
from ._vocabulary import Vocabulary


def describe_tokenizer(vocabulary: Vocabulary) -> Any:
    def tokenize(text: int, length: int, special: bool, ids: Any, room: int, count: Any) -> bool:
        function = (special and vocabulary.tokenize_special) or vocabulary.tokenize
        found = c.token_array(function(ctypes.string_at(text, length).decode()))
        count[0] = len(found)
        ctypes.memmove(ids, found, min(room, len(found)) * ctypes.sizeof(ctypes.c_int32))
        return True

    pieces = (c.Piece * len(vocabulary.tokens))()
    for id, spelled in enumerate(map(as_bytes, vocabulary.tokens)):
        name = spelled or vocabulary.names.get(id, "").encode()
        pieces[id] = name, len(name), END if id in vocabulary.ends else TEXT if spelled else CONTROL
    return c.sized(
        c.Tokenizer,
        pieces=pieces,
        piece_count=len(pieces),
        bos=c.NO_TOKEN if vocabulary.bos is None else c.token_id(vocabulary.bos),
        add_bos=vocabulary.add_bos,
        tokenize=c.Tokenize(guarded(tokenize, False)),
    )


def describe_engine(engine: Engine, width: int, cache_bytes: int) -> Any:
    def evaluate(batch: int, _: int) -> int:
        queries = [library.mw_pass_query(batch, i)[0] for i in range(library.mw_pass_count(batch))]
        logits, computed = engine.run([query.path[: query.length] for query in queries])
        rows = Rows(logits, "the model's logits")
        if rows.shape != (len(queries), width):
            wanted = [len(queries), width]
            raise ValueError(f"the model's logits must have shape {wanted}, got {list(rows.shape)}")
        for index, count in enumerate(computed):
            library.mw_pass_answer(batch, index, rows[index])
            library.mw_pass_add_tokens(batch, index, count)
        return 0

    # After an exception the queries stay open, so other callers' jobs ask again.
    return c.sized(
        c.Engine,
        evaluate=c.Evaluate(guarded(evaluate, 0, interruptible=True)),
        context=engine.context,
        pass_cost=engine.pass_cost,
        cache_bytes=cache_bytes,
    )


def free_session(jobs: dict[int, Any], owned: list[Any], keep_alive: list[Any]) -> None:
    """In a garbage cycle this runs before open streams are closed, so it frees their jobs too."""
    while jobs:
        library.mw_job_free(jobs.popitem()[1])
    for free, handle in owned:
        free(handle)
    keep_alive.clear()


class Session:
    """Threads and open streams take turns, and their jobs share passes."""

    def __init__(self, engine: Engine, vocabulary: Vocabulary) -> None:
        """One of the two methods that follow opens it."""
        self.engine, self.vocabulary = engine, vocabulary
        self.handle, self._vocab = ctypes.c_void_p(), ctypes.c_void_p()
        self.project_handle = ctypes.c_void_p()
        self.jobs: dict[int, Any] = {}  # handles, by the id of their Job
        self._owned: list[Any] = []
        self._until_freed: list[Any] = []  # what freeing a job may still call or read
        finalizer = weakref.finalize(self, free_session, self.jobs, self._owned, self._until_freed)
        finalizer.atexit = False
        self._lock, self._busy = threading.RLock(), False
        self._dropped: collections.deque[Job] = collections.deque()

    def open_in_python(self, cache_bytes: int) -> None:
        tokenizer, compiler = describe_tokenizer(self.vocabulary), Compiler(self.vocabulary)
        described = describe_engine(self.engine, len(self.vocabulary.tokens), cache_bytes)
        self._keep_alive = tokenizer, described
        self._until_freed.append(compiler)
        self._owned += [
            (library.mw_session_free, self.handle),
            (library.mw_vocab_free, self._vocab),
        ]
        with self.turn():
            c.call(library.mw_vocab_new, ctypes.byref(tokenizer), ctypes.byref(self._vocab))
            c.call(
                library.mw_session_new, self._vocab, *map(ctypes.byref, (described, self.handle))
            )
        library.mw_session_set_compiler(self.handle, compiler.callback, None)

    def open_native(self, model: NativeModel) -> None:
        self._until_freed.append(model)
        self.handle.value, self._vocab.value = library.mw_model_session(model.handle), model.vocab

    def project(self) -> ctypes.c_void_p:
        """Made at its first use, in a turn."""
        if not self.project_handle:
            c.call(library.mw_project_new, self._vocab, ctypes.byref(self.project_handle))
            self._owned.insert(0, (library.mw_project_free, self.project_handle))
        return self.project_handle

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        with self._lock, calling_c():
            if self._busy:
                raise RuntimeError("a model or processor may not call the Completer that runs it")
            self._busy = True
            try:
                yield
            finally:
                while self._dropped:
                    library.mw_job_free(self.jobs.pop(id(self._dropped.pop()), None))
                self._busy = False

    def drop(self, job: "Job") -> None:
        """The garbage collector may close a stream in the middle of a pass; it then waits."""
        with self._lock:
            self._dropped.append(job)
            if not self._busy:
                with self.turn():
                    pass

    def run_model(self, paths: Paths) -> Any:
        with self.turn():
            # Run as the core would run it, so that Ctrl-C gets through.
            as_callback = guarded(lambda: self.engine.run(paths)[0], None, interruptible=True)
            return as_callback(ctypes.c_void_p())

    def clear(self) -> None:
        with self.turn():
            library.mw_session_clear(self.handle, True)
            self.engine.clear()

    def follow_model(self) -> None:
        """Empties the cache if it is another model's."""
        with self._lock:
            if self.engine.has_changed():
                self.clear()

    def resolve(self, token: Any) -> int:
        """The id of a token that is named by its id or its text."""
        if not isinstance(token, str | bytes):
            if not 0 <= c.token_id(token) < len(self.vocabulary.tokens):
                raise ValueError(f"the token id {token} is outside the vocabulary")
            return int(token)
        id: int = library.mw_vocab_find(self._vocab, as_bytes(token), len(as_bytes(token)))
        if id == c.NO_TOKEN:
            raise ValueError(f"{token!r} is not one token; for a string, use phrase_bias or ban")
        return id

    def spell(self, text: bytes) -> list[int]:
        """Tokens for these very bytes, the longest first. A tokenizer might add a space."""
        for length in range(len(text), 0, -1):
            id = library.mw_vocab_find(self._vocab, text, length)
            if id != c.NO_TOKEN and self.vocabulary.tokens[id]:
                return [id, *self.spell(text[length:])]
        if text:
            raise ValueError(f"the vocabulary cannot spell {text!r}")
        return []

    def sequences(
        self, shape: tuple[int, int], first: int, mask: int, settings: Settings
    ) -> NDArray[np.int64]:
        ids = np.empty(shape, np.int32)
        progress = c.Progress(guarded(lambda *_: not pending.error, False, interruptible=True))
        plan = c.sized(c.Sequences, first=first, mask=mask, progress=progress)
        plan.count, plan.length, plan.settings = *shape, settings.handle
        with self.turn():
            c.call(library.mw_sample_sequences, self.handle, ctypes.byref(plan), ids.ctypes.data)
        return ids.astype(np.int64)


Step = tuple[int, int, int]  # a token, and how many of its bytes were typed and are new
Edit = Callable[[list[int], NDArray[np.float32]], None]


class Job:
    """Use it in a with statement. `edit` changes a row in place, given its history."""

    def __init__(self, session: Session, edit: Edit | None = None) -> None:
        self.session, self.handle = session, ctypes.c_void_p()
        self.chunks: collections.deque[bytes] = collections.deque()
        self.steps: collections.deque[Step] = collections.deque()
        self._errors: list[Exception] = []
        # The callbacks do not refer to the job, so that no cycle outlives it.
        self._hook = edit and c.Hook(guarded(row_hook(edit, self._errors), False))
        self._on_text = c.OnText(guarded(text_receiver(self.chunks, self.steps), False))

    def __enter__(self) -> "Job":
        self.session.jobs[id(self)] = self.handle
        return self

    def __exit__(self, *_: object) -> None:
        self.session.drop(self)

    def start(self, prompt: Parts, settings: Settings, streams: bool = False, **more: Any) -> None:
        request = c.sized(c.Request, settings=settings.handle, **more)
        request.ids, request.id_count = c.token_array(prompt.ids), len(prompt.ids)
        request.text, request.text_length = prompt.text, len(prompt.text)
        if streams:
            request.on_text = self._on_text
        if self._hook:
            library.mw_settings_set_hook(settings.handle, self._hook, None)
        with self.session.turn():
            arguments = map(ctypes.byref, (request, self.handle))
            c.call(library.mw_job_start, self.session.handle, *arguments)
        self.result = library.mw_job_result(self.handle)[0]

    def advance(self) -> bool:
        """Runs a pass unless the job has ended, and returns whether it goes on."""
        with self.session.turn():
            if self.result.error.status == c.RUNNING:
                library.mw_session_step(self.session.handle)
            status: int = self.result.error.status
        if status not in (0, c.RUNNING):
            raise self._errors[0] if self._errors else c.exception(self.result.error)
        return status == c.RUNNING

    def wait(self) -> Any:
        while self.advance():
            pass
        return self.result


def row_hook(edit: Edit, errors: list[Exception]) -> Callable[..., bool]:
    def hook(history: Any, length: int, logits: Any, count: int) -> bool:
        row = np.ctypeslib.as_array(logits, (count,))
        try:
            edit(history[:length], copy := row.copy())  # the user may keep what they are given
        except Exception as error:  # it belongs to this job, whoever is running the pass
            errors.append(error)
            return False
        row[:] = copy
        return True

    return hook


def text_receiver(
    chunks: collections.deque[bytes], steps: collections.deque[Step]
) -> Callable[..., bool]:
    def receive(pointer: Any) -> bool:
        chunk = pointer[0]
        chunks.append(ctypes.string_at(chunk.text, chunk.length))
        for step in chunk.steps[: chunk.step_count]:
            steps.append((step.choice.token, step.choice.typed, step.length))
        return True

    return receive
