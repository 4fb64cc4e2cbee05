"""Answers, copied out of the core's results. docs/command.md says what the fields mean."""

import builtins
import math
from collections.abc import Sequence
from ctypes import string_at
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

NOTES = ["unspellable", "normalized", "truncated", "approximate", "windowed", "raw_model"]
CAUSES = ["", "end_token", "stop_string", "length", "min_confidence", "timeout", "caller"]
CAUSES += ["line_end", "suffix", "indent", "repeat"]


@dataclass(frozen=True)
class Cost:
    passes: int
    rows: int
    tokens: int


@dataclass(frozen=True)
class Answer:
    unexplored: float = field(repr=False)
    cost: Cost = field(repr=False)
    notes: list[str] = field(repr=False)


@dataclass(frozen=True)
class Step:
    """`bytes` leaves out what was typed, and `top` maps ids to log-probabilities."""

    id: int
    bytes: builtins.bytes
    offset: int
    logprob: float
    top: dict[int, float]


@dataclass(frozen=True)
class Completion(Answer):
    """New text only. Where that is not UTF-8, `bytes` is exact and `text` has U+FFFD."""

    text: str
    bytes: builtins.bytes = field(repr=False)
    tokens: list[int] = field(repr=False)
    finish_reason: str
    finish_cause: str = field(repr=False)
    seed: int = field(repr=False)
    logprobs: list[Step] | None = field(repr=False)
    prompt_logprobs: list[float] = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Alternative:
    text: str
    confidence: float


@dataclass(frozen=True)
class Inline(Answer):
    """Ghost text, which may be empty. It is at least as likely as `confidence` says."""

    text: str
    bytes: builtins.bytes = field(repr=False)
    confidence: float
    finish_cause: str
    alternatives: list[Alternative] = field(repr=False)
    logprobs: list[Step] = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)
class NextByte(Answer):
    """The probability of each of the 256 bytes, and of a token without bytes."""

    bytes: NDArray[np.float64]
    end: float


@dataclass(frozen=True)
class Suggestion:
    """The true probability lies between `probability` and `upper`."""

    text: str
    bytes: builtins.bytes = field(repr=False)
    probability: float
    upper: float


@dataclass(frozen=True)
class Suggestions(Answer):
    suggestions: list[Suggestion]
    proven: bool


@dataclass(frozen=True)
class Score(Answer):
    logprob: float
    bits_per_byte: float


@dataclass(frozen=True)
class Branch:
    kind: str
    parent: int | None
    id: int | None
    bytes: builtins.bytes
    typed_bytes: int
    weight: float
    share: float


@dataclass(frozen=True)
class Explanation(Answer):
    trunk: list[int]
    tail: bytes
    tree: list[Branch]

    def __str__(self) -> str:
        return "\n".join(
            [f"trunk of {len(self.trunk)} tokens, tail {self.tail!r}", *self._under(0)]
        )

    def _under(self, parent: int) -> list[str]:
        lines = []
        for index, branch in sorted(enumerate(self.tree), key=lambda entry: -entry[1].share):
            if branch.parent == parent and branch.kind != "unopened":
                lines += [f"{branch.bytes!r} {branch.share:.2%}", *self._under(index)]
        return [f"  {line}" for line in lines]


def common(result: Any) -> tuple[float, Cost, list[str]]:
    notes = [name for bit, name in enumerate(NOTES) if result.notes >> bit & 1]
    return result.unexplored, Cost(result.cost.passes, result.cost.rows, result.cost.tokens), notes


def read_step(step: Any, text: bytes) -> Step:
    top = {choice.token: choice.logprob for choice in step.top[: step.top_count]}
    own = text[step.offset : step.offset + step.length]
    return Step(step.choice.token, own, step.offset, step.choice.logprob, top)


def read_completion(result: Any, with_logprobs: bool) -> Completion:
    text, cause = string_at(result.text, result.text_length), CAUSES[result.finish]
    steps = result.steps[: result.step_count]
    if cause == "end_token" and steps and not steps[-1].length:
        steps.pop()
    shown = list(steps)
    while cause == "stop_string" and shown and shown[-1].offset >= len(text):
        shown.pop()  # all its bytes were the stop's
    return Completion(
        *common(result),
        text=text.decode(errors="replace"),
        bytes=text,
        tokens=[step.choice.token for step in steps],
        finish_reason="length" if cause in ("length", "timeout") else "stop",
        finish_cause=cause,
        seed=result.seed,
        logprobs=[read_step(step, text) for step in shown] if with_logprobs else None,
        prompt_logprobs=[s.choice.logprob for s in result.prompt_steps[: result.prompt_step_count]],
    )


def read_inline(result: Any) -> Inline:
    text = string_at(result.text, result.text_length)
    return Inline(
        *common(result),
        text=text.decode(errors="replace"),
        bytes=text,
        confidence=result.confidence,
        finish_cause=CAUSES[result.finish],
        alternatives=[
            Alternative(each.text, each.probability)
            for each in read_suggestions(result).suggestions
        ],
        logprobs=[read_step(step, text) for step in result.steps[: result.step_count]],
    )


def read_next_byte(result: Any) -> NextByte:
    return NextByte(
        *common(result), np.array(result.probabilities[:256]), result.probabilities[256]
    )


def read_suggestions(result: Any) -> Suggestions:
    found = []
    for entry in result.suggestions[: result.suggestion_count]:
        text = string_at(entry.text, entry.length)
        found.append(
            Suggestion(text.decode(errors="replace"), text, entry.probability, entry.upper)
        )
    return Suggestions(*common(result), found, result.proven)


def read_score(result: Any, length: int) -> Score:
    return Score(*common(result), result.logprob, -result.logprob / math.log(2) / max(length, 1))


def read_explanation(result: Any, tokens: Sequence[bytes]) -> Explanation:
    tree = [Branch("trunk", None, None, b"", 0, 1, 1)]
    for b in result.branches[1 : result.branch_count]:
        kind = "cover" if b.cover else "node" if b.opened else "unopened"
        weight = math.exp(b.logprob)
        tree.append(Branch(kind, b.parent, b.token, tokens[b.token], b.typed, weight, b.share))
    tail = string_at(result.tail, result.tail_length)
    return Explanation(*common(result), result.prompt[: result.trunk_length], tail, tree)
