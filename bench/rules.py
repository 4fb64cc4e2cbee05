"""What rules on the text cost, and what exact choices give over masked ones."""

import json
import keyword
import random
import re
import time
from functools import partial
from statistics import mean

from common import CODE, ROUNDS, Record, ask, gguf, passages, seconds, take_turns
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
INSTRUCT = "HuggingFaceTB/SmolLM2-135M-Instruct"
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


QUESTIONS: list[tuple[Record, str, list[str]]] = [
    (
        {"type": "integer"},
        "How many {}?",
        """hours are in a day; days are in a week; months are in a year; legs has a spider; sides
        has a triangle; minutes are in an hour; states has the USA; planets are there; days are in a
        year; wheels has a car; eggs are in a dozen; years are in a century; fingers has a hand;
        letters has the alphabet; cents are in a dollar; continents are there; degrees has a circle;
        players has a football team; bits are in a byte; colours has a rainbow""".split(";"),
    ),
    (
        {"type": "number"},
        "What is {}?",
        """pi; half of 5; 7 times 6; the height of Everest; the boiling point of water; 10 divided
        by 4; the square root of 2; 12 plus 30; the speed of light; a mile in kilometres; 2 to the
        power of 10; the year of the first moon landing; 15% of 80; body temperature; 9 minus 11;
        the gravity of Earth; an inch in centimetres; one third; the age of the Earth; 100 times
        100""".split(";"),
    ),
    (
        {"type": "string"},
        "What is {}?",
        """the capital of France; the largest ocean; the colour of grass; a baby cat called; the
        opposite of hot; the longest river; the first month; the language of Brazil; the red planet;
        the tallest animal; the currency of Japan; frozen water; the capital of Italy; the fastest
        land animal; a young dog called; the symbol for gold; the largest desert; the last day of
        the week; the closest star; the hardest mineral; photosynthesis; a noun; a volcano; DNA; a
        prime number; an atom; a sonnet; inflation; a compiler; an eclipse""".split(";"),
    ),
    (
        {"type": "array", "items": {"type": "string"}},
        "Name three {}.",
        """fruits; colours; countries; planets; pets; metals; rivers; sports; languages; trees;
        birds; cities; drinks; tools; flowers; instruments; shapes; oceans; vegetables;
        insects""".split(";"),
    ),
    (
        {"type": "array", "items": {"type": "integer"}},
        "List {}.",
        """the first five primes; three even numbers; the numbers from 1 to 4; four squares; two odd
        numbers; the factors of 6; three years; the first Fibonacci numbers; multiples of 5 up to
        20; three large numbers""".split(";"),
    ),
]


def first_values() -> None:
    """A record's first value, with and without a further key. One that never ends counts as far as
    both have written it."""

    def value(question: str, fields: Record) -> Record:
        schema = {"type": "object", "properties": fields, "required": [*fields]}
        return {"messages": [{"role": "user", "content": question}], "json_schema": schema}

    for kind, form, subjects in QUESTIONS:
        questions = [form.format(" ".join(subject.split())) for subject in subjects]
        alone, followed = (
            ask("complete", [value(each, fields) for each in questions], "-m", INSTRUCT)
            for fields in ({"answer": kind}, {"answer": kind, "unit": {"type": "string"}})
        )
        same = sum(
            one["text"].removesuffix("}") == other["text"].partition(', "unit')[0].removesuffix(",")
            or one["text"] == other["text"]
            for one, other in zip(alone, followed, strict=True)
        )
        print(f"{json.dumps(kind)}: the same for {same} of {len(questions)} (target 95% in all)")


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


def beyond_loading(command: str, trivial: Record, lines: list[Record]) -> list[float]:
    """Each line's median time in a new process, less that of a trivial one."""
    runs = [partial(seconds, ask, command, [line], "-m", gguf()) for line in (trivial, *lines)]
    load, *times = take_turns(3 * ROUNDS, *runs)
    return [time - load for time in times]


def exact_rules() -> None:
    line: Record = {"prompt": "Her age is ", "regex": r"\d+ years", "n": 128, "seed": 1}
    lines = [line | {"exact_rules": on} for on in (False, True)]
    masked, exact = beyond_loading("complete", {"prompt": "a", "regex": "b"}, lines)
    print(f"128 samples: {exact:.1f} s, {exact / masked:.1f} times as long as by masking")


def surprisal() -> None:
    line: Record = {"prompt": "", "text": passages(1, 2000)[2]}
    lines = [line | {"by": by} for by in ("text", "word")]
    whole, by_word = beyond_loading("score", line | {"text": "a"}, lines)
    print(f"2,000 bytes by word: {by_word:.1f} s, {by_word / whole:.2f} times the plain score's")
