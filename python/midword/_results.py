"""Answers, copied out of the core's results. docs/command.md says what the fields mean."""

import builtins
import dataclasses
import html
import math
import reprlib
from collections.abc import Sequence
from ctypes import string_at
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

NOTES = ["unspellable", "normalized", "truncated", "approximate", "windowed", "raw_model"]
NOTES += ["cut", "gave_up", "handed", "unknown_format", "secret_file", "snippet_dropped"]
NOTES += ["no_project", "all_ignored"]
CAUSES = ["", "end_token", "stop_string", "length", "min_confidence", "timeout", "caller"]
CAUSES += ["line_end", "suffix", "indent", "repeat", "rule", "first_line"]

SHORT = reprlib.Repr()
SHORT.maxstring = SHORT.maxother = 80
SHORT.maxlist = 5


@dataclass(frozen=True)
class Cost:
    passes: int
    rows: int
    tokens: int


@dataclass(frozen=True)
class Search:
    """What it took to get past the prompt's end."""

    tail_bytes: int
    unexplored: float
    passes: int
    rows: int
    approximate: bool


@dataclass(frozen=True, repr=False)
class Answer:
    """`unexplored` bounds the share that the search left out, and `notes` name what went amiss."""

    unexplored: float = field(repr=False)
    cost: Cost = field(repr=False)
    notes: list[str] = field(repr=False)
    search: Search | None = field(default=None, repr=False, kw_only=True)

    def __repr__(self) -> str:
        shown = (each.name for each in dataclasses.fields(self) if each.repr)
        values = ", ".join(f"{name}={short(getattr(self, name))}" for name in shown)
        return f"{type(self).__name__}({values})"


def short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else SHORT.repr(value)


@dataclass(frozen=True)
class Step:
    """`bytes` leaves out what was typed, and `top` maps ids to log-probabilities."""

    id: int
    bytes: builtins.bytes
    offset: int
    logprob: float
    top: dict[int, float]

    @property
    def text(self) -> str:
        return self.bytes.decode(errors="replace")


@dataclass(frozen=True, repr=False)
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
    rules: str | None = field(default=None, repr=False, kw_only=True)  # "exact" or "masked"

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Alternative:
    text: str
    confidence: float


@dataclass(frozen=True, repr=False)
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


@dataclass(frozen=True, eq=False, repr=False)
class NextByte(Answer):
    """The probability of each of the 256 bytes, and of a token without bytes."""

    bytes: NDArray[np.float64]
    end: float

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NextByte) and np.array_equal(self.bytes, other.bytes)

    def __repr__(self) -> str:
        best = (f"{bytes([b])!r}: {self.bytes[b]:.3f}" for b in np.argsort(-self.bytes)[:3])
        return f"NextByte({', '.join(best)}, ...)"


@dataclass(frozen=True)
class Token:
    id: int
    text: str
    bytes: builtins.bytes = field(repr=False)
    probability: float


@dataclass(frozen=True, repr=False)
class NextToken(Answer):
    """The token after the trunk and the path: the likeliest, and the probability of every id."""

    tokens: list[Token]
    probabilities: NDArray[np.float64] = field(repr=False, compare=False)
    trunk: list[int] = field(repr=False)
    tail: bytes = field(repr=False)


@dataclass(frozen=True)
class Suggestion:
    """The true probability lies between `probability` and `upper`."""

    text: str
    bytes: builtins.bytes = field(repr=False)
    probability: float
    upper: float


@dataclass(frozen=True, repr=False)
class Suggestions(Answer):
    suggestions: list[Suggestion]
    proven: bool


@dataclass(frozen=True)
class Choice:
    """`logprob` is before the scaling to a sum of 1. Only `explain` gives the `masked` chance."""

    text: str
    bytes: builtins.bytes = field(repr=False)
    probability: float
    upper: float = field(repr=False)
    logprob: float = field(repr=False)
    masked: float | None = field(repr=False)


@dataclass(frozen=True, repr=False)
class Choices(Answer):
    """In the order given; or with `k` the best first, and then `probability` is a lower bound."""

    choices: list[Choice]
    proven: bool = field(repr=False)

    @property
    def best(self) -> Choice:
        return max(self.choices, key=lambda choice: choice.probability)


@dataclass(frozen=True)
class Part:
    """A word or a byte of a scored text. `offset` is in bytes, and `surprisal` in nats."""

    text: str
    bytes: builtins.bytes = field(repr=False)
    offset: int = field(repr=False)
    logprob: float

    @property
    def surprisal(self) -> float:
        return -self.logprob


@dataclass(frozen=True, repr=False)
class Score(Answer):
    """In nats. The log-probabilities of any `parts` sum to it."""

    logprob: float
    bits_per_byte: float
    bytes: int = field(default=0, repr=False, kw_only=True)
    parts: list[Part] = field(default_factory=list, repr=False, kw_only=True)

    def _repr_html_(self) -> str | None:
        spans = (
            f'<span title="{part.surprisal:.2f} nats" style="background:rgba(230,80,30,'
            f'{min(max(part.surprisal, 0) / 15, 0.8):.2f})">{html.escape(part.text)}</span>'
            for part in self.parts
        )
        return f'<p style="white-space:pre-wrap">{"".join(spans)}</p>' if self.parts else None


@dataclass(frozen=True)
class Branch:
    kind: str
    parent: int | None
    id: int | None
    bytes: builtins.bytes
    typed_bytes: int
    weight: float
    share: float


@dataclass(frozen=True, repr=False)
class Explanation(Answer):
    trunk: list[int]
    tail: bytes
    tree: list[Branch] = field(repr=False)
    trunk_end: list[str] = field(default_factory=list, repr=False, kw_only=True)
    choices: list[Choice] = field(default_factory=list, repr=False, kw_only=True)

    def __str__(self) -> str:
        lines = [f"trunk of {len(self.trunk)} tokens, tail {self.tail!r}", *self._under(0)]
        for each in self.choices:
            lines.append(f"{each.text!r}: exact {each.probability:.3%}, masked {each.masked:.3%}")
        return "\n".join(lines)

    def _under(self, parent: int) -> list[str]:
        lines = []
        for index, branch in sorted(enumerate(self.tree), key=lambda entry: -entry[1].share):
            if branch.parent == parent and branch.kind != "unopened":
                lines += [f"{branch.bytes!r} {branch.share:.2%}", *self._under(index)]
        return [f"  {line}" for line in lines]


def common(result: Any) -> dict[str, Any]:
    notes = [name for bit, name in enumerate(NOTES) if result.notes >> bit & 1]
    cost, first = result.cost, result.first_byte
    return {
        "unexplored": result.unexplored,
        "cost": Cost(cost.passes, cost.rows, cost.tokens),
        "notes": notes,
        "search": Search(
            result.tail_length, result.unexplored, first.passes, first.rows, "approximate" in notes
        ),
    }


def listed(result: Any) -> list[tuple[str, bytes, Any]]:
    entries = result.suggestions[: result.suggestion_count]
    texts = [string_at(entry.text, entry.length) for entry in entries]
    return [(t.decode(errors="replace"), t, e) for t, e in zip(texts, entries, strict=True)]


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
    is_cut = cause in ("length", "timeout") or result.notes >> NOTES.index("cut") & 1
    return Completion(
        **common(result),
        text=text.decode(errors="replace"),
        bytes=text,
        tokens=[step.choice.token for step in steps],
        finish_reason="length" if is_cut else "stop",
        finish_cause=cause,
        seed=result.seed,
        logprobs=[read_step(step, text) for step in shown] if with_logprobs else None,
        prompt_logprobs=[s.choice.logprob for s in result.prompt_steps[: result.prompt_step_count]],
        rules=[None, "exact", "masked"][result.ruling],
    )


def read_inline(result: Any) -> Inline:
    text = string_at(result.text, result.text_length)
    return Inline(
        **common(result),
        text=text.decode(errors="replace"),
        bytes=text,
        confidence=result.confidence,
        finish_cause=CAUSES[result.finish],
        alternatives=[Alternative(own, entry.probability) for own, _, entry in listed(result)],
        logprobs=[read_step(step, text) for step in result.steps[: result.step_count]],
    )


def read_next_byte(result: Any) -> NextByte:
    shares = result.probabilities
    return NextByte(**common(result), bytes=np.array(shares[:256]), end=shares[256])


def split_of(result: Any) -> dict[str, Any]:
    tail = string_at(result.tail, result.tail_length)
    return {"trunk": result.prompt[: result.trunk_length], "tail": tail}


def read_next_token(result: Any, tokens: Sequence[bytes], count: int) -> NextToken:
    shares = np.ctypeslib.as_array(result.probabilities, (result.probability_count,)).copy()
    best = [id for id in np.argsort(-shares, kind="stable")[:count].tolist() if shares[id]]
    found = [
        Token(i, tokens[i].decode(errors="replace"), tokens[i], shares[i].item()) for i in best
    ]
    return NextToken(**common(result), tokens=found, probabilities=shares, **split_of(result))


def read_suggestions(result: Any) -> Suggestions:
    found = [Suggestion(text, data, e.probability, e.upper) for text, data, e in listed(result)]
    return Suggestions(**common(result), suggestions=found, proven=result.proven)


def list_choices(result: Any) -> list[Choice]:
    masked = result.masked
    return [
        Choice(
            text, data, e.probability, e.upper, result.logprobs[i], masked[i] if masked else None
        )
        for i, (text, data, e) in enumerate(listed(result))
    ]


def read_choices(result: Any) -> Choices:
    return Choices(**common(result), choices=list_choices(result), proven=result.proven)


def read_score(result: Any, length: int) -> Score:
    parts, offset = [], 0
    for index, (text, data, _) in enumerate(listed(result)):
        parts.append(Part(text, data, offset, result.logprobs[index]))
        offset += len(data)
    bits = -result.logprob / math.log(2) / max(length, 1)
    return Score(
        **common(result), logprob=result.logprob, bits_per_byte=bits, bytes=length, parts=parts
    )


def read_explanation(result: Any, tokens: Sequence[bytes]) -> Explanation:
    tree = [Branch("trunk", None, None, b"", 0, 1, 1)]
    for b in result.branches[1 : result.branch_count]:
        kind = "cover" if b.cover else "node" if b.opened else "unopened"
        weight = math.exp(b.logprob)
        tree.append(Branch(kind, b.parent, b.token, tokens[b.token], b.typed, weight, b.share))
    split = split_of(result)
    end = [tokens[id].decode(errors="replace") for id in split["trunk"][-6:]]
    return Explanation(
        **common(result), **split, tree=tree, trunk_end=end, choices=list_choices(result)
    )
