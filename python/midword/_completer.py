"""Questions about a prompt that may end anywhere."""

import collections
import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _results as results
from ._engine import Engine, FunctionEngine
from ._library import NO_TOKEN, Question
from ._prompts import Prompt, is_batch, read_prompt, read_snippets
from ._rows import fresh_seed
from ._session import Job, Session
from ._settings import Settings, as_bytes, as_list, given, wants_sampling
from ._vocabulary import Vocabulary, from_tokenizer

Text = str | bytes
WINDOW = 64  # jobs of a batch that exist at once


class Completer:
    """A model, its tokenizer, and a cache that lasts between calls. Threads may share it.

    `model` is a transformers model, the name or folder of one, or a function from a list of token
    paths to logits of shape [paths, V]. `tokenizer` is a transformers tokenizer or a `Vocabulary`.

    A prompt is str, bytes, token ids or a list of chat messages; a list of prompts gives a list of
    answers. Settings are those of docs/settings.md, under transformers' names too.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any = None,
        *,
        context: int | None = None,
        cache_mb: int = 256,
        cache_tokens: int = 2048,
    ) -> None:
        if min(cache_mb, cache_tokens, 1 if context is None else context) < 1:
            raise ValueError("context, cache_mb and cache_tokens must be at least 1")
        if isinstance(model, str | os.PathLike):
            model, tokenizer = load(model, tokenizer)
        if tokenizer is None:
            raise TypeError("a model needs its tokenizer, or a midword.Vocabulary")
        self.model, self.tokenizer = model, tokenizer
        engine, width, ends = make_engine(model, cache_tokens)
        if context is not None:
            engine.context = min(context, engine.context or context)
        own = isinstance(tokenizer, Vocabulary)
        self.vocabulary: Vocabulary = tokenizer if own else from_tokenizer(tokenizer, width, ends)
        self._session = Session(engine, self.vocabulary, cache_mb << 20)

    def clear(self) -> None:
        """Empties the cache. Call it after changing the model's weights, type or device."""
        self._session.clear()

    @overload
    def complete(self, prompt: Prompt, *, num_return_sequences: int, **settings: Any) -> Any: ...
    @overload
    def complete(self, prompt: Prompt, **settings: Any) -> results.Completion: ...
    @overload
    def complete(self, prompt: list[Any], **settings: Any) -> list[Any]: ...
    def complete(self, prompt: Any, **settings: Any) -> Any:
        """Continues the prompt. With `num_return_sequences`, each prompt gets a list."""
        count = settings.pop("num_return_sequences", None)
        if count is not None and count < 1:
            raise ValueError(f"num_return_sequences must be at least 1, got {count}")
        options = ({"do_sample": True} if (count or 1) > 1 else {}) | given(settings)
        with_logprobs = options.get("logprobs", -1) >= 0
        return self._ask(
            prompt, options, lambda result: results.read_completion(result, with_logprobs), count
        )

    @overload
    def stream(self, prompt: bytes, **settings: Any) -> Iterator[bytes]: ...
    @overload
    def stream(self, prompt: Prompt, **settings: Any) -> Iterator[str]: ...
    @overload
    def stream(self, prompt: list[Any], **settings: Any) -> Iterator[tuple[int, Any]]: ...
    def stream(self, prompt: Any, **settings: Any) -> Iterator[Any]:
        """Yields text that is never taken back: bytes for bytes, and (index, text) for a batch."""
        prompts = as_list(prompt) if is_batch(prompt) else [prompt]
        with contextlib.ExitStack() as stack:
            live = {
                index: self._start(stack, each, self._seeded(given(settings)), streams=True)
                for index, each in enumerate(prompts)
            }
            while live:
                for index, job in list(live.items()):
                    if not job.chunks and not job.advance() and not job.chunks:
                        del live[index]
                    while job.chunks:
                        data = job.chunks.popleft()
                        raw = isinstance(prompts[index], bytes)
                        chunk = data if raw else data.decode(errors="replace")
                        if chunk:
                            yield chunk if prompts[index] is prompt else (index, chunk)

    def inline(
        self, prompt: Text, suffix: Text = "", input_extra: Any = (), **settings: Any
    ) -> results.Inline:
        """Ghost text for the cursor between `prompt` and `suffix`, in view of other files."""
        after, snippets = as_bytes(suffix), read_snippets(input_extra)
        answer: results.Inline = self._ask(
            as_bytes(prompt),
            settings,
            results.read_inline,
            question=Question.INLINE,
            suffix=after,
            suffix_length=len(after),
            snippets=snippets,
            snippet_count=len(snippets),
        )
        return answer

    @overload
    def next(self, prompt: Prompt, **settings: Any) -> results.NextByte: ...
    @overload
    def next(self, prompt: list[Any], **settings: Any) -> list[results.NextByte]: ...
    def next(self, prompt: Any, **settings: Any) -> Any:
        """The distribution of the next byte."""
        return self._ask(prompt, settings, results.read_next_byte, question=Question.NEXT_BYTE)

    @overload
    def suggest(self, prompt: Prompt, k: int = 5, **settings: Any) -> results.Suggestions: ...
    @overload
    def suggest(self, prompt: list[Any], k: int = 5, **settings: Any) -> list[Any]: ...
    def suggest(self, prompt: Any, k: int = 5, **settings: Any) -> Any:
        """The k likeliest ways to finish the word."""
        options = {"count": k} | settings
        return self._ask(prompt, options, results.read_suggestions, question=Question.SUGGEST)

    @overload
    def score(self, prompt: Prompt, text: Text, **settings: Any) -> results.Score: ...
    @overload
    def score(self, prompt: list[Any], text: Text | Sequence[Text], **settings: Any) -> Any: ...
    def score(self, prompt: Any, text: Any, **settings: Any) -> Any:
        """The log-probability that the text follows. A batch takes one text, or one for each."""
        if not isinstance(text, str | bytes):
            if not is_batch(prompt) or len(prompt) != len(text):
                raise ValueError("a list of texts needs a list of as many prompts")
            return [self.score(*pair, **settings) for pair in zip(prompt, text, strict=True)]
        data = as_bytes(text)
        return self._ask(
            prompt,
            settings,
            lambda result: results.read_score(result, len(data)),
            question=Question.SCORE,
            continuation=data,
            continuation_length=len(data),
        )

    @overload
    def explain(self, prompt: Prompt, **settings: Any) -> results.Explanation: ...
    @overload
    def explain(self, prompt: list[Any], **settings: Any) -> list[results.Explanation]: ...
    def explain(self, prompt: Any, **settings: Any) -> Any:
        """The trunk, the opened nodes and the best covers. Print it for a tree."""
        return self._ask(
            prompt,
            settings,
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
        return self._session.sequences(
            (n, length), first, mask, Settings(options, self._session.resolve)
        )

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
        """Pass this as `model.generate(..., custom_generate=completer.generate)`."""
        from ._generate import generate

        if model is not getattr(self.model, "_orig_mod", self.model):
            raise ValueError("this Completer was made for another model")
        inputs = model_kwargs | {"logit_bias": logit_bias, "ban": ban}
        processors = list(logits_processor)
        return generate(
            self._session, input_ids, processors, stopping_criteria, generation_config, inputs
        )

    def _seeded(self, options: dict[str, Any]) -> dict[str, Any]:
        if "seed" in options or not wants_sampling(options):
            return options
        return options | {"seed": fresh_seed(self._session.engine.uses_torch)}

    def _start(
        self, stack: contextlib.ExitStack, prompt: Any, options: dict[str, Any], **request: Any
    ) -> Job:
        options, edit = dict(options), None
        if processors := options.pop("logits_processor", None):
            from ._generate import processor_edit

            edit = processor_edit(as_list(processors), getattr(self.model, "device", "cpu"))
        if "max_time" in options:
            options["timeout_ms"] = 1000 * options.pop("max_time")
        job = stack.enter_context(Job(self._session, edit))
        parts = read_prompt(prompt, self.tokenizer, self.vocabulary)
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
        many, answers = is_batch(prompt), []
        started: collections.deque[tuple[Job, contextlib.ExitStack]] = collections.deque()

        def finish_first() -> None:
            answers.append(read(started[0][0].wait()))
            started.popleft()[1].close()

        with contextlib.ExitStack() as everything:
            for each in as_list(prompt) if many else [prompt]:
                options = self._seeded(given(settings))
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


def load(name: Any, tokenizer: Any) -> tuple[Any, Any]:
    try:
        import torch
        import transformers
    except ImportError as error:
        raise ImportError("loading a model by name needs torch and transformers") from error
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    if tokenizer is not None:
        return model, tokenizer
    # Its class knows the special tokens, but may lose steps of the file that the model knew.
    by_class = transformers.AutoTokenizer.from_pretrained(name)
    with contextlib.suppress(OSError):
        if transformers.utils.cached_file(name, "tokenizer.json"):
            as_written = transformers.PreTrainedTokenizerFast.from_pretrained
            return model, as_written(name, **by_class.special_tokens_map)
    return model, by_class


def make_engine(model: Any, cache_tokens: int) -> tuple[Engine, int | None, list[int]]:
    """The engine, and what the model says of the width of its rows and its end tokens."""
    if not hasattr(model, "get_output_embeddings"):
        if not callable(model):
            raise TypeError("model must be a transformers model, the name of one, or a function")
        return FunctionEngine(model), None, []
    from ._torch_engine import TorchEngine

    engine = TorchEngine(model, cache_tokens)
    ends = getattr(getattr(model, "generation_config", None), "eos_token_id", None)
    return engine, engine.width, [] if ends is None else as_list(ends)
