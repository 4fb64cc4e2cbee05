"""What rules on the text cost, and what exact choices give over masked ones."""

import json
import keyword
import random
import re
import time
from statistics import mean

from common import CODE, Record, ask, gguf, passages, seconds, take_turns
from servers import post, serving

FIELDS: Record = {
    "name": {"type": "string", "maxLength": 16},
    "age": {"type": "integer", "minimum": 0, "maximum": 120},
    "city": {"type": "string", "maxLength": 16},
    "is_active": {"type": "boolean"},
    "plan": {"enum": ["free", "team", "enterprise"]},
    "seat_count": {"type": "integer", "minimum": 1, "maximum": 500},
    "favourite_colour": {"enum": ["red", "green", "blue"]},
    "email_verified": {"type": "boolean"},
}
RECORD = {"type": "object", "properties": FIELDS, "required": [*FIELDS]}
CUTS, CANDIDATES = 30, 200
# After an answer llama-server's threads spin on, and would take a core from the next in turn.
SPIN_SECONDS = 0.5


def schemas() -> None:
    body = {"json_schema": RECORD | {"additionalProperties": False}, "n_predict": 200}
    with serving(True, 1) as ours, serving(False, 1) as theirs:
        numbers = iter(range(1000))

        def record(port: int, settings: Record) -> float:
            asked = (
                body | settings | {"prompt": f"Customer {next(numbers)}, as JSON on one line:\n"}
            )
            time.sleep(SPIN_SECONDS)
            return seconds(lambda: json.loads(post(port, asked)["content"]))

        def text(rule: Record) -> float:
            """The model copies a long string. Its prompt is read beforehand, and nothing drafts."""
            story = " ".join(re.findall(r"\w+", passages(1, 600)[2]))
            prompt = f'{next(numbers)}\n"{story}"\n"{story}"\n' + ("" if rule else '"')
            asked = {"prompt": prompt, "draft": 0} | rule
            post(ours, asked | {"n_predict": 1})
            start = time.perf_counter()
            assert post(ours, asked | {"n_predict": 48})["tokens_predicted"] == 48
            return time.perf_counter() - start

        # The records are alike, so that drafts from earlier answers flatter us.
        alone, drafted, peer = take_turns(
            9,
            lambda: record(ours, {"draft": 0}),
            lambda: record(ours, {}),
            lambda: record(theirs, {}),
        )
        print(f"a record of eight fields: {alone:.2f} s, {peer / alone:.2f} times as fast", end=" ")
        print(f"(target 3); with drafts from earlier records, {peer / drafted:.2f}")
        string = {"json_schema": {"type": "string"}}
        ruled, free = take_turns(5, lambda: text(string), lambda: text({}))
        print(f"text inside a string: {free / ruled:.2f} of the speed without a rule")


def in_turn(command: str, lines: list[Record], *flags: str) -> list[Record]:
    return ask(command, lines, "-m", gguf(), "--parallel", 1, *flags)


def identifiers() -> None:
    """The cursor stands before a name in real code. The others come from the same file."""
    source, chance = CODE.read_text(), random.Random(1)
    uses = [
        found
        for found in re.finditer(r"(?<=[(.=] |\w[(.])[a-z_]\w{2,}", source)
        if found.start() > 1000 and not keyword.iskeyword(found[0])
    ]
    names, cuts = sorted({found[0] for found in uses}), chance.sample(uses, CUTS)
    lines: list[Record] = []
    for cut in cuts:
        others = chance.sample([name for name in names if name != cut[0]], CANDIDATES - 1)
        lines.append({"prompt": source[: cut.start()][-400:], "choices": sorted([cut[0], *others])})
    best = in_turn("choose", lines, "-k", "1", "--no-cache")
    print(f"the best of {CANDIDATES}: {mean(each['cost']['passes'] for each in best):.2f} passes")
    # As a recognizer over more texts than a list holds, the same names are masked token by token.
    endless = [line | {"regex": f"({'|'.join(line['choices'])})\\W+"} for line in lines]
    masked = in_turn("complete", [line | {"choices": [], "max_tokens": 12} for line in endless])
    exact = [each["choices"][0]["text"] for each in best]
    drawn = [re.split(r"\W", each["text"])[0] for each in masked]
    for method, found in (("exact", exact), ("masked", drawn)):
        right = sum(name == cut[0] for name, cut in zip(found, cuts, strict=True))
        print(f"{method}: the true name in {right} of {CUTS}")


def exact_rules() -> None:
    line: Record = {"prompt": "Her age is ", "regex": r"\d+ years", "n": 128, "seed": 1}
    load = seconds(ask, "complete", [{"prompt": "a", "regex": "b"}], "-m", gguf())
    masked, exact = (
        seconds(ask, "complete", [line | {"exact_rules": on}], "-m", gguf()) - load
        for on in (False, True)
    )
    print(f"128 samples: {exact:.1f} s, {exact / masked:.1f} times as long as by masking")


def surprisal() -> None:
    line: Record = {"prompt": "", "text": passages(1, 2000)[2]}
    load = seconds(in_turn, "score", [line | {"text": "a"}])
    whole, by_word = (
        seconds(in_turn, "score", [line | {"by": by}]) - load for by in ("text", "word")
    )
    print(f"2,000 bytes by word: {by_word:.1f} s, {by_word / whole:.2f} times the plain score's")
