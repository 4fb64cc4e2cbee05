"""The decoding loop that transformers' generate can be given as custom_generate."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
import transformers
from transformers.generation.utils import GenerateDecoderOnlyOutput

from ._logits import sample_logits
from ._prompts import Parts
from ._rows import fresh_seed
from ._session import Edit, Job, Session
from ._settings import Settings, as_list

# In the order in which both transformers and the core apply them: class, attribute, our name.
WARPERS = [
    (transformers.TemperatureLogitsWarper, "temperature", "temperature"),
    (transformers.TopKLogitsWarper, "top_k", "top_k"),
    (transformers.TopPLogitsWarper, "top_p", "top_p"),
    (transformers.MinPLogitsWarper, "min_p", "min_p"),
    (transformers.TypicalLogitsWarper, "mass", "typical_p"),
    (transformers.EpsilonLogitsWarper, "epsilon", "epsilon_cutoff"),
    (transformers.EtaLogitsWarper, "epsilon", "eta_cutoff"),
]
# What generate prepares for its own loop, and ours has no use for.
PREPARED = {"attention_mask", "position_ids", "cache_position", "logits_to_keep", "use_cache"}
PREPARED |= {"cache", "past_key_values", "cache_params", "token_type_ids", "synced_gpus"}


def argument_of_generate(name: str) -> Any:
    """generate feeds its streamer the prompt, but does not hand it to a custom loop."""
    frame = inspect.currentframe()
    while frame and not {"custom_generate", "generation_mode_kwargs"} <= {
        *frame.f_code.co_varnames
    }:
        frame = frame.f_back
    return frame.f_locals.get(name) if frame else None


def refuse_unsupported(config: Any, inputs: Mapping[str, Any], bans: bool) -> None:
    names = [name for name, value in inputs.items() if value is not None and name not in PREPARED]
    outputs = ["attentions", "hidden_states", *(["scores", "logits"] if bans else [])]
    names += [f"output_{name}" for name in outputs if getattr(config, f"output_{name}")]
    names += ["num_beams"] if (config.num_beams or 1) > 1 else []
    if names:
        raise ValueError(f"midword's generate cannot honour {', '.join(names)}")


def take_warpers(processors: list[Any]) -> dict[str, Any]:
    """Removes the last processors that the core can stand in for, and returns their settings."""
    settings = {}
    for kind, attribute, name in reversed(WARPERS):
        last = processors[-1] if processors else None
        plain = getattr(last, "min_tokens_to_keep", 1) == 1
        if type(last) is kind and plain and getattr(last, "filter_value", -torch.inf) == -torch.inf:
            settings[name] = float(getattr(processors.pop(), attribute))
    return settings


def bias_processor(session: Session, logit_bias: Mapping[Any, float]) -> Callable[..., Any]:
    Settings({"logit_bias": logit_bias}, session.resolve)  # checks it
    biases = torch.zeros(len(session.vocabulary.tokens))
    for token, bias in logit_bias.items():
        biases[session.resolve(token)] += bias
    return lambda input_ids, scores: scores + biases.to(scores.device)


class Generation:
    def __init__(
        self, session: Session, ids: torch.Tensor, mask: Any, processors: list[Any], config: Any
    ) -> None:
        self.session, self.ids, self.config = session, ids, config
        kept = torch.ones_like(ids) if mask is None else mask
        self.paths = [row[keep.bool()].tolist() for row, keep in zip(ids, kept, strict=True)]
        self.live = list(range(len(ids)))
        self.settings: dict[str, Any] = {"do_sample": bool(config.do_sample)}
        if config.do_sample and not config.output_scores:
            self.settings |= take_warpers(processors)
        self.process = transformers.LogitsProcessorList(processors)
        self.scores: list[torch.Tensor] = []
        self.logits: list[torch.Tensor] = []

    def draw_together(self) -> Iterator[list[int]]:
        """Each step's token for each live row. Processors see the whole batch, as in generate."""
        while True:
            rows = self.session.run_model([self.paths[i] for i in self.live])
            logits = torch.zeros(len(self.ids), rows.shape[1], device=self.ids.device)
            logits[self.live] = rows.to(logits)
            self.logits += [logits.clone()] if self.config.output_logits else []
            scores = self.process(self.ids, logits)
            self.scores += [scores] if self.config.output_scores else []
            yield sample_logits(scores[self.live], **self.settings).tolist()

    def draw_with_bans(self, ban: Any, stack: contextlib.ExitStack) -> Iterator[list[int]]:
        """Rows rewind by themselves, so each is a job of the core."""
        ends = [] if self.config.eos_token_id is None else as_list(self.config.eos_token_id)
        options = self.settings | {"ban": ban, "end_tokens": ends, "seed": fresh_seed(True)}
        options["max_tokens"] = self.config.max_length - self.ids.shape[1]
        options["ignore_eos"] = not set(self.session.vocabulary.ends) <= set(ends)
        jobs = [stack.enter_context(Job(self.session, self.editor(row))) for row in self.live]
        for row, job in enumerate(jobs):
            job.start(Parts(self.paths[row], b""), Settings(options), streams=True, sample=row)
        while True:
            for job in (jobs[row] for row in self.live):
                while not job.tokens and job.advance():
                    pass
                if not job.tokens:
                    raise ValueError("the context is full before max_length")
            yield [jobs[row].tokens.popleft() for row in self.live]

    def editor(self, row: int) -> Edit | None:
        prompt, length = self.ids[row].tolist(), len(self.paths[row])
        edit = processor_edit(self.process, self.ids.device, row, len(self.ids))
        return (lambda path, logits: edit(prompt + path[length:], logits)) if self.process else None

    def append(self, tokens: list[int]) -> torch.Tensor:
        padding = self.config.pad_token_id
        if padding is None:
            padding = as_list(self.config.eos_token_id or 0)[0]
        column = self.ids.new_full((len(self.ids),), padding)
        for row, token in zip(self.live, tokens, strict=True):
            self.paths[row].append(token)
            column[row] = token
        self.ids = torch.cat([self.ids, column[:, None]], 1)
        return column

    def run(self, stopping_criteria: Any, streamer: Any, ban: Any) -> Any:
        with contextlib.ExitStack() as stack:
            steps = self.draw_with_bans(ban, stack) if ban else self.draw_together()
            while self.live:
                column = self.append(next(steps))
                if streamer is not None:
                    streamer.put(column.cpu())
                done = stopping_criteria(self.ids, tuple(self.scores) or None).tolist()
                self.live = [row for row in self.live if not done[row]]
        if not self.config.return_dict_in_generate:
            return self.ids
        scores, logits = tuple(self.scores) or None, tuple(self.logits) or None
        return GenerateDecoderOnlyOutput(sequences=self.ids, scores=scores, logits=logits)


def processor_edit(processors: list[Any], device: Any, row: int = 0, batch: int = 1) -> Edit:
    """Processors may keep state for each row of a batch, so the row is repeated to fill one."""
    process = transformers.LogitsProcessorList(processors)

    def edit(history: list[int], logits: Any) -> None:
        ids = torch.tensor(history, device=device).expand(batch, -1)
        scores = torch.from_numpy(logits).to(device).repeat(batch, 1)
        logits[:] = process(ids, scores)[row].float().cpu().numpy()

    return edit


def generate(
    session: Session,
    ids: torch.Tensor,
    processors: list[Any],
    stopping_criteria: Any,
    config: Any,
    inputs: dict[str, Any],
) -> Any:
    logit_bias, ban = inputs.pop("logit_bias"), inputs.pop("ban")
    streamer = inputs.pop("streamer", None) or argument_of_generate("streamer")
    try:
        refuse_unsupported(config, inputs, bool(ban))
        processors = ([bias_processor(session, logit_bias)] if logit_bias else []) + processors
        generation = Generation(session, ids, inputs.get("attention_mask"), processors, config)
        return generation.run(stopping_criteria, streamer, ban)
    finally:  # also after a failure, or its reader would wait for ever
        if streamer is not None:
            streamer.end()
