"""Questions about a prompt that may end anywhere."""

from __future__ import annotations

import collections
import contextlib
import os
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from . import _results as results
from ._engine import Engine
from ._library import IS_FULL, NO_TOKEN, Question, token_array
from ._loading import choose_engine, load, make_engine
from ._native import NativeModel
from ._options import Options, Text
from ._project import Project, Source
from ._prompts import Prompt, read_names, read_prompt, read_snippets, split_batch
from ._rows import fresh_seed
from ._session import Job, Session
from ._settings import Settings, as_bytes, as_list, given, wants_sampling, with_own_keywords
from ._streams import in_thread, open_stream
from ._vocabulary import Vocabulary, from_tokenizer

if TYPE_CHECKING:
    from typing_extensions import Unpack

Prompts = Iterable[Any]
WINDOW = 64  # jobs of a batch that exist at once


class Completer:
    """A model, its tokenizer, and a cache that lasts between calls. Threads may share it.

    `model` is one of these:
    - a transformers model, with or without LoRA, and then `tokenizer`; or a pipeline
    - a name or a folder, which transformers loads if it can, and otherwise llama.cpp
    - a GGUF file, for llama.cpp, which the full package has
    - a function from a list of token paths to logits of shape [paths, V], and then a `Vocabulary`

    `engine` chooses for a name. `precision`, `threads`, `draft_model` and `kernels` are for
    llama.cpp, and `completer.model.kernels` then says which kernels are in use.

    `project` is a folder, less what git or `exclude` ignores, or a dict of names and texts.
    `inline` and `suggest` draw on it, and `completer.project` keeps it current.

    A prompt is str, bytes, token ids, chat messages, or what a tokenizer returns. Several prompts
    give a list of answers. Each question takes the settings below as keywords, and refuses those
    that it cannot honour.

    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any = None,
        *,
        context: int | None = None,
        cache_mb: int = 256,
        cache_tokens: int = 2048,
        engine: Literal["transformers", "llama"] | None = None,
        precision: Literal["q8_0", "q4_k_m", "q4_0", "f16", "f32"] | None = None,
        threads: int | None = None,
        draft_model: str | os.PathLike[str] | None = None,
        kernels: Literal["auto", "ggml"] | None = None,
        project: Source | None = None,
        exclude: Iterable[str] = (),
    ) -> None:
        if min(cache_mb, cache_tokens, *(n for n in (context, threads) if n is not None)) < 1:
            raise ValueError("context, cache_mb, cache_tokens and threads must be at least 1")
        if engine not in (None, "transformers", "llama"):
            raise ValueError(f"engine must be transformers or llama, got {engine!r}")
        named = isinstance(model, str | os.PathLike)
        native = {"precision": precision, "threads": threads, "draft_model": draft_model}
        native |= {"kernels": kernels}
        if (engine or (named and choose_engine(model, IS_FULL))) == "llama":
            if not named or tokenizer is not None:
                raise TypeError("llama.cpp takes a name or a path, and no tokenizer")
            tokens = None if cache_tokens == 2048 else (context or 8192) + cache_tokens
            sizes = {"context": context, "cache_bytes": cache_mb << 20, "cache_tokens": tokens}
            self._open_native(NativeModel(model, **sizes, **native))
        elif unused := [name for name, value in native.items() if value is not None]:
            raise ValueError(f'{unused[0]} needs engine="llama"')
        else:
            if named:
                model, tokenizer = load(model, tokenizer)
            elif hasattr(model, "preprocess"):
                model, tokenizer = model.model, tokenizer or model.tokenizer
            self._open_in_python(model, tokenizer, context, cache_mb, cache_tokens)
        self.project = Project(self._session, project, exclude)

    def _open_native(self, model: NativeModel) -> None:
        self.model: Any = model
        self.tokenizer: Any = model
        self.vocabulary: Vocabulary = model.vocabulary()
        self._session = Session(Engine(), self.vocabulary)
        self._session.open_native(model)

    def _open_in_python(
        self, model: Any, tokenizer: Any, context: int | None, cache_mb: int, cache_tokens: int
    ) -> None:
        if tokenizer is None:
            raise TypeError("a model needs its tokenizer, or a midword.Vocabulary")
        self.model, self.tokenizer = model, tokenizer
        engine, width, ends = make_engine(model, cache_tokens)
        if context is not None:
            engine.context = min(context, engine.context or context)
        own = isinstance(tokenizer, Vocabulary)
        self.vocabulary = tokenizer if own else from_tokenizer(tokenizer, width, ends)
        self._session = Session(engine, self.vocabulary)
        self._session.open_in_python(cache_mb << 20)

    def clear(self) -> None:
        """Empties the cache. Call it after changing the model's weights, type or device."""
        self._session.clear()

    @overload
    def complete(
        self, prompt: Prompt, *, num_return_sequences: None = None, **settings: Unpack[Options]
    ) -> results.Completion: ...
    @overload
    def complete(
        self, prompt: Prompt, *, num_return_sequences: int, **settings: Unpack[Options]
    ) -> list[results.Completion]: ...
    @overload
    def complete(
        self,
        prompt: Prompts,
        *,
        num_return_sequences: int | None = None,
        **settings: Unpack[Options],
    ) -> list[Any]: ...
    def complete(
        self, prompt: Any, *, num_return_sequences: int | None = None, **settings: Unpack[Options]
    ) -> Any:
        """Continues the prompt. With `num_return_sequences`, each prompt gets a list."""
        count = num_return_sequences
        if count is not None and count < 1:
            raise ValueError(f"num_return_sequences must be at least 1, got {count}")
        options = ({"do_sample": True} if (count or 1) > 1 else {}) | given(settings)
        with_logprobs = options.get("logprobs", -1) >= 0
        return self._ask(
            prompt, options, lambda result: results.read_completion(result, with_logprobs), count
        )

    @overload
    def stream(self, prompt: bytes, **settings: Unpack[Options]) -> Iterator[bytes]: ...  # type: ignore[overload-overlap]
    @overload
    def stream(self, prompt: Prompt, **settings: Unpack[Options]) -> Iterator[str]: ...
    @overload
    def stream(self, prompt: Prompts, **settings: Unpack[Options]) -> Iterator[tuple[int, Any]]: ...
    def stream(self, prompt: Any, **settings: Unpack[Options]) -> Iterator[Any]:
        """Yields text that is never taken back: bytes for bytes, and (index, text) for a batch."""
        return self._stream(prompt, given(settings))

    def astream(self, prompt: Prompt | Prompts, **settings: Unpack[Options]) -> AsyncIterator[Any]:
        """The same for `async for`. The model runs on a thread, so the event loop stays free."""
        return in_thread(self._stream(prompt, given(settings)))

    def inline(
        self,
        prompt: Text,
        suffix: Text = "",
        input_extra: Any = (),
        *,
        filename: str = "",
        names: Iterable[Text] = (),
        **settings: Unpack[Options],
    ) -> results.Inline:
        """Ghost text for the cursor between `prompt` and `suffix`, in view of other files."""
        after, snippets = as_bytes(suffix), read_snippets(input_extra)
        answer: results.Inline = self._ask(
            as_bytes(prompt),
            given(settings),
            results.read_inline,
            question=Question.INLINE,
            suffix=after,
            suffix_length=len(after),
            snippets=snippets,
            snippet_count=len(snippets),
            **self._place(filename, names),
        )
        return answer

    @overload
    def next(
        self,
        prompt: Prompt,
        *,
        tokens: Literal[True],
        path: Iterable[int] = (),
        **settings: Unpack[Options],
    ) -> results.NextToken: ...
    @overload
    def next(self, prompt: Prompt, **settings: Unpack[Options]) -> results.NextByte: ...
    @overload
    def next(
        self, prompt: Prompts, *, tokens: bool = False, **settings: Unpack[Options]
    ) -> list[Any]: ...
    def next(
        self,
        prompt: Any,
        *,
        tokens: bool = False,
        path: Iterable[int] = (),
        **settings: Unpack[Options],
    ) -> Any:
        """The distribution of the next byte; or of the token after the trunk and `path`."""
        options, steps = given(settings), token_array(path)
        if not tokens and not len(steps):
            return self._ask(prompt, options, results.read_next_byte, question=Question.NEXT_BYTE)
        return self._ask(
            prompt,
            options,
            lambda r: results.read_next_token(r, self.vocabulary.tokens, options.get("count", 5)),
            question=Question.NEXT_TOKEN,
            path=steps,
            path_length=len(steps),
        )

    @overload
    def suggest(
        self,
        prompt: Prompt,
        k: int = 5,
        *,
        filename: str = "",
        names: Iterable[Text] = (),
        **settings: Unpack[Options],
    ) -> results.Suggestions: ...
    @overload
    def suggest(
        self,
        prompt: Prompts,
        k: int = 5,
        *,
        filename: str = "",
        names: Iterable[Text] = (),
        **settings: Unpack[Options],
    ) -> list[Any]: ...
    def suggest(
        self,
        prompt: Any,
        k: int = 5,
        *,
        filename: str = "",
        names: Iterable[Text] = (),
        **settings: Unpack[Options],
    ) -> Any:
        """The k likeliest ways to finish the word."""
        options = {"count": k} | given(settings)
        return self._ask(
            prompt,
            options,
            results.read_suggestions,
            question=Question.SUGGEST,
            **self._place(filename, names),
        )

    @overload
    def choose(
        self,
        prompt: Prompt,
        texts: Iterable[Text] | None = None,
        /,
        k: int | None = None,
        **settings: Unpack[Options],
    ) -> results.Choices: ...
    @overload
    def choose(
        self,
        prompt: Prompts,
        texts: Iterable[Text] | None = None,
        /,
        k: int | None = None,
        **settings: Unpack[Options],
    ) -> list[Any]: ...
    def choose(
        self,
        prompt: Any,
        texts: Iterable[Text] | None = None,
        /,
        k: int | None = None,
        **settings: Unpack[Options],
    ) -> Any:
        """The probability of each text, over all its tokenizations; with `k`, only the best k."""
        options = given({"choices": texts, "count": k}) | given(settings)
        return self._ask(prompt, options, results.read_choices, question=Question.CHOOSE)

    @overload
    def score(self, prompt: Prompt, text: Text, **settings: Unpack[Options]) -> results.Score: ...
    @overload
    def score(
        self, prompt: Prompts, text: Text | Sequence[Text], **settings: Unpack[Options]
    ) -> Any: ...
    def score(self, prompt: Any, text: Any, **settings: Unpack[Options]) -> Any:
        """The log-probability that what follows starts with the text: ` pin` counts ` pink` too.

        To compare whole answers, use `choose`. A batch takes one text, or one for each prompt.
        """
        if not isinstance(text, str | bytes):
            (prompts, many), texts = split_batch(prompt), as_list(text)
            if not many or len(prompts) != len(texts):
                raise ValueError("a list of texts needs a list of as many prompts")
            return [self.score(*pair, **settings) for pair in zip(prompts, texts, strict=True)]
        data = as_bytes(text)
        return self._ask(
            prompt,
            given(settings),
            lambda result: results.read_score(result, len(data)),
            question=Question.SCORE,
            continuation=data,
            continuation_length=len(data),
        )

    def surprisal(
        self, text: Text, prompt: Prompt = "", **settings: Unpack[Options]
    ) -> results.Score:
        """The score of each word of the text, in `parts`; or with by="byte" of each byte."""
        options: Options = {"by": "word", "truncate": True}
        options.update(settings)
        answer: results.Score = self.score(prompt, text, **options)
        return answer

    @overload
    def explain(self, prompt: Prompt, **settings: Unpack[Options]) -> results.Explanation: ...
    @overload
    def explain(
        self, prompt: Prompts, **settings: Unpack[Options]
    ) -> list[results.Explanation]: ...
    def explain(self, prompt: Any, **settings: Unpack[Options]) -> Any:
        """The search as a tree, when printed. With `choices`, also exact beside masked chances."""
        return self._ask(
            prompt,
            given(settings),
            lambda result: results.read_explanation(result, self.vocabulary.tokens),
            question=Question.EXPLAIN,
        )

    def unconditional(
        self, n: int, length: int, *, mask_id: int | None = None, bos: bool = True, **settings: Any
    ) -> NDArray[np.int64]:
        """Draws [n, length] ids. Column 0 is BOS, or else 0; end tokens do not stop a sequence."""
        first = self.vocabulary.bos if bos else 0
        if first is None:
            raise ValueError("the vocabulary has no BOS; pass bos=False")
        mask = NO_TOKEN if mask_id is None else self._session.resolve(mask_id)
        options = self._seeded({"do_sample": True} | given(settings))
        self._session.follow_model()
        return self._session.sequences(
            (n, length), first, mask, Settings(options, self._session.resolve)
        )

    @with_own_keywords
    def generate(
        self,
        model: Any,
        input_ids: Any,
        logits_processor: Any,
        stopping_criteria: Any,
        generation_config: Any,
        logit_bias: Any = None,
        ban: Any = None,
        **model_kwargs: Any,
    ) -> Any:
        """Pass this as `custom_generate=completer.generate`, to `model.generate` or a pipeline.

        Our settings then go beside it, as keywords of that call.
        """
        from ._adapters import bare_model
        from ._generate import generate

        if model is not bare_model(self.model):
            raise ValueError("this Completer was made for another model")
        self._session.follow_model()
        inputs = model_kwargs | {"logit_bias": logit_bias, "ban": ban}
        processors = list(logits_processor)
        return generate(
            self._session, input_ids, processors, stopping_criteria, generation_config, inputs
        )

    def _place(self, filename: str, names: Iterable[Text]) -> dict[str, Any]:
        name, listed = os.fsencode(filename), read_names(names)
        place = {"project": self._session.project_handle, "filename": (name, len(name))}
        return place | {"names": listed, "name_count": len(listed)}

    def _seeded(self, options: dict[str, Any]) -> dict[str, Any]:
        if "seed" in options or not wants_sampling(options):
            return options
        return options | {"seed": fresh_seed(self._session.engine.uses_torch)}

    def _stream(self, prompt: Any, options: dict[str, Any]) -> Generator[Any, None, None]:
        def start(stack: contextlib.ExitStack, each: Any) -> Job:
            return self._start(stack, each, self._seeded(options), streams=True)

        self._session.follow_model()
        return open_stream(start, *split_batch(prompt))

    def _start(
        self, stack: contextlib.ExitStack, prompt: Any, options: dict[str, Any], **request: Any
    ) -> Job:
        options, edit = dict(options), None
        if processors := options.pop("logits_processor", None):
            from ._generate import processor_edit

            edit = processor_edit(as_list(processors), self._session.engine.device)
        if "max_time" in options:
            options["timeout_ms"] = 1000 * options.pop("max_time")
        job = stack.enter_context(Job(self._session, edit))
        variables = options.pop("chat_template_kwargs", {})
        parts = read_prompt(prompt, self.tokenizer, self.vocabulary, variables)
        job.start(parts, Settings(options, self._session.resolve), **request)
        return job

    def _ask(
        self,
        prompt: Any,
        settings: dict[str, Any],
        read: Callable[[Any], Any],
        count: int | None = None,
        **request: Any,
    ) -> Any:
        (prompts, many), answers = split_batch(prompt), []
        started: collections.deque[tuple[Job, contextlib.ExitStack]] = collections.deque()

        def finish_first() -> None:
            answers.append(read(started[0][0].wait()))
            started.popleft()[1].close()

        self._session.follow_model()
        with contextlib.ExitStack() as everything:
            for each in prompts:
                options = self._seeded(settings)
                for sample in range(count or 1):
                    own = everything.enter_context(contextlib.ExitStack())
                    started.append((self._start(own, each, options, sample=sample, **request), own))
                    if len(started) == WINDOW:
                        finish_first()
            while started:
                finish_first()
        if count:
            answers = [answers[at : at + count] for at in range(0, len(answers), count)]
        return answers if many else answers[0]


Completer.__doc__ = f"{Completer.__doc__}{Options.__doc__}"
