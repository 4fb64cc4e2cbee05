"""The decoding loop that transformers' generate can be given as custom_generate."""

import contextlib
import copy
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
import transformers
from transformers.generation.utils import GenerateDecoderOnlyOutput

from ._logits import sample_logits
from ._prompts import Parts, unpadded
from ._rows import fresh_seed
from ._session import Edit, Job, Session
from ._settings import OURS, Settings, as_list, given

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
PORTABLE = {kind.__name__ for kind, _, _ in WARPERS} | {
    "MinLengthLogitsProcessor",
    "MinNewTokensLengthLogitsProcessor",
    "RepetitionPenaltyLogitsProcessor",
    "NoRepeatNGramLogitsProcessor",
    "SuppressTokensLogitsProcessor",
}
# A custom loop returns ids, and has nowhere to put these.
REPORTS = {"logprobs", "prompt_logprobs", "chat_template_kwargs"}


def callers_locals(*names: str) -> Mapping[str, Any] | None:
    """Those of the nearest caller that has these variables."""
    frame = inspect.currentframe()
    while frame and not {*names} <= {*frame.f_code.co_varnames}:
        frame = frame.f_back
    return frame.f_locals if frame else None


def streamer_of_generate() -> Any:
    """generate feeds its streamer the prompt, and has no way to hand it to a custom loop."""
    variables = callers_locals("custom_generate", "generation_mode_kwargs", "streamer")
    if variables is None:
        raise RuntimeError(
            f"midword cannot find the call of generate in transformers {transformers.__version__}, "
            "so it would lose any streamer; use Completer.stream, or transformers 5.17 to 5.27"
        )
    return variables["streamer"]


def came_as_text() -> bool:
    """Whether a pipeline has tokenized the user's text, which may end anywhere."""
    variables = callers_locals("prompt_text", "generate_kwargs", "model_inputs")
    text = variables and variables.get("prompt_text")
    return isinstance(text, str) or isinstance(text, list) and isinstance(text[0], str)


def refuse_unsupported(config: Any, inputs: Mapping[str, Any], as_jobs: bool) -> None:
    names = [name for name, value in inputs.items() if value is not None and name not in PREPARED]
    outputs = ["attentions", "hidden_states", *(["scores", "logits"] if as_jobs else [])]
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


def bias_processor(
    session: Session, logit_bias: Mapping[Any, float], device: Any
) -> Callable[..., Any]:
    Settings({"logit_bias": logit_bias}, session.resolve)  # checks it
    ids = torch.tensor(list(map(session.resolve, logit_bias)), device=device)
    biases = torch.tensor(list(map(float, logit_bias.values())), device=device)
    return lambda _, scores: scores.index_add(1, ids, biases.expand(len(scores), -1))


class Generation:
    def __init__(
        self, session: Session, ids: torch.Tensor, mask: Any, processors: list[Any], config: Any
    ) -> None:
        self.session, self.ids, self.config = session, ids, config
        kept = torch.ones_like(ids) if mask is None else mask
        self.prompts: list[list[int]] = ids.tolist()
        self.paths = unpadded({"input_ids": self.prompts, "attention_mask": kept})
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
            logits, some = rows.to(self.ids.device, torch.float32), len(self.live) < len(self.ids)
            if some:
                logits = logits.new_zeros(len(self.ids), rows.shape[1])
                logits[self.live] = rows.to(logits)
            self.logits += [logits.clone()] if self.config.output_logits else []
            scores = self.process(self.ids, logits.clone())
            self.scores += [scores] if self.config.output_scores else []
            yield sample_logits(
                (scores[self.live] if some else scores).cpu(), **self.settings
            ).tolist()

    def draw_as_jobs(self, own: dict[str, Any], stack: contextlib.ExitStack) -> Iterator[list[Any]]:
        """With our settings rows may rewind or look ahead, so each is a job of the core."""
        ends = [] if self.config.eos_token_id is None else as_list(self.config.eos_token_id)
        options = self.settings | {"seed": fresh_seed(True), "conditioning": "off"} | own
        options["end_tokens"] = ends + as_list(own.get("end_tokens", []))
        options.setdefault("max_tokens", self.config.max_length - self.ids.shape[1])
        options.setdefault("ignore_eos", not set(self.session.vocabulary.ends) <= set(ends))
        rows = [self.tokens_of(row, options, stack) for row in self.live]
        for row in rows:  # so that all share the passes
            next(row)
        while True:
            yield [next(rows[row], None) for row in self.live]

    def tokens_of(
        self, row: int, options: dict[str, Any], stack: contextlib.ExitStack
    ) -> Iterator[int | None]:
        """None once the job has started, and then its tokens."""
        spelled, path = self.session.vocabulary.tokens, self.paths[row]
        fixed, ends = len(path), {*map(self.session.resolve, options["end_tokens"])}
        while options["conditioning"] not in ("off", 0) and fixed and spelled[path[fixed - 1]]:
            fixed -= 1
        job = stack.enter_context(Job(self.session, self.editor(row)))
        text = b"".join(spelled[id] for id in path[fixed:])
        settings = Settings(options, self.session.resolve)
        job.start(Parts(path[:fixed], text), settings, streams=True, sample=row)
        yield None
        while job.steps or job.advance() or job.steps:
            if job.steps:
                token, typed, length = job.steps.popleft()
                # The prompt's ids come back as given, so a part of a token is spelled anew.
                whole = length == len(spelled[token]) or token in ends
                yield from [token] if whole else self.session.spell(spelled[token][typed:][:length])

    def editor(self, row: int) -> Edit | None:
        padding = self.prompts[row][: len(self.prompts[row]) - len(self.paths[row])]
        edit = processor_edit(self.process, self.ids.device, row, len(self.ids))
        return (lambda path, logits: edit(padding + path, logits)) if self.process else None

    def append(self, tokens: list[int | None]) -> torch.Tensor:
        """A row whose job has ended gets an end token. The column stays on the host."""
        end = as_list(self.config.eos_token_id or 0)[0]
        padding = end if self.config.pad_token_id is None else self.config.pad_token_id
        column = [padding] * len(self.ids)
        for row, token in zip(self.live, tokens, strict=True):
            column[row] = end if token is None else token
            self.paths[row].append(column[row])
        added = torch.tensor(column)
        self.ids = torch.cat([self.ids, added.to(self.ids.device)[:, None]], 1)
        return added

    def run(self, stopping_criteria: Any, streamer: Any, own: dict[str, Any]) -> Any:
        with contextlib.ExitStack() as stack:
            steps: Iterator[Any] = self.draw_as_jobs(own, stack) if own else self.draw_together()
            while self.live:
                tokens = next(steps)
                column = self.append(tokens)
                if streamer is not None:
                    streamer.put(column)
                done = stopping_criteria(self.ids, tuple(self.scores) or None).tolist()
                going = zip(self.live, tokens, strict=True)
                self.live = [row for row, token in going if token is not None and not done[row]]
        if not self.config.return_dict_in_generate:
            return self.ids
        scores, logits = tuple(self.scores) or None, tuple(self.logits) or None
        return GenerateDecoderOnlyOutput(sequences=self.ids, scores=scores, logits=logits)


def on_host(processor: Any) -> Any:
    moved = copy.copy(processor)
    tensors = {k: v.cpu() for k, v in vars(moved).items() if isinstance(v, torch.Tensor)}
    vars(moved).update(tensors)
    return moved


def processor_edit(processors: list[Any], device: Any, row: int = 0, batch: int = 1) -> Edit:
    """Processors may keep state for each row of a batch, so the row is repeated to fill one.

    The row is on the host by now. Processors that are known to work there spare it a round trip.
    """
    if all(type(each).__name__ in PORTABLE for each in processors):
        processors, device = list(map(on_host, processors)), "cpu"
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
    own = given({name: inputs.pop(name, None) for name in OURS if name not in REPORTS})
    own = {name: value for name, value in own.items() if name != "ban" or value}
    streamer = inputs.pop("streamer", None) or streamer_of_generate()
    if came_as_text():
        own.setdefault("conditioning", "exact")
    try:
        if own.keys() == {"logit_bias"}:  # which needs no job
            biases = own.pop("logit_bias")
            processors = (
                [bias_processor(session, biases, ids.device), *processors] if biases else processors
            )
        refuse_unsupported(config, inputs, bool(own))
        generation = Generation(session, ids, inputs.get("attention_mask"), processors, config)
        return generation.run(stopping_criteria, streamer, own)
    finally:  # also after a failure, or its reader would wait for ever
        if streamer is not None:
            streamer.end()
