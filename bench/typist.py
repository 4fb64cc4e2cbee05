"""Ghost text on a text file of yours: llama-server under `eval --typing`'s typist, and places where
only a word's end, or only what is inside brackets, is missing."""

import argparse
import concurrent.futures
import contextlib
import functools
import http.client
import json
import random
import re
from pathlib import Path

from common import MIDWORD, Record, gguf, output
from servers import serving

PASSAGE_BYTES, CONTEXT_BYTES = 150, 600


def line_start(text: bytes, at: int) -> int:
    return text.rfind(b"\n", 0, max(at, 0)) + 1


def passage(text: bytes, number: int, count: int) -> tuple[int, int, int]:
    """Where its context starts, and where it begins and ends: as in program/eval/typing.c."""
    begin = line_start(text, int((number + 0.5) / count * len(text)))
    end = text.find(b"\n", begin + PASSAGE_BYTES) + 1 or len(text)
    return line_start(text, begin - CONTEXT_BYTES), begin, min(end, begin + 4 * PASSAGE_BYTES)


def rest_of_line(port: int, prompt: str, truth: str) -> str:
    """What llama-server suggests, as far as it takes to see whether that is right."""
    body = {"prompt": prompt, "temperature": 0, "stop": ["\n"], "n_predict": 64, "stream": True}
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/completion", json.dumps(body))
        text = ""
        for line in connection.getresponse():
            text += json.loads(line[6:])["content"] if line.startswith(b"data: ") else ""
            if not truth.startswith(text.rstrip()):
                break
        return text.rstrip()


def type_passage(port: int, text: bytes, place: tuple[int, int, int]) -> tuple[int, int, int]:
    first, begin, end = place
    whole = text[first : end + 999].decode(errors="ignore")
    at = start = len(text[first:begin].decode(errors="ignore"))
    keys = wrong = 0
    while at < len(text[first:end].decode(errors="ignore")):
        shown = rest_of_line(port, whole[:at], whole[at:])
        right = whole.startswith(shown, at)
        at, keys, wrong = at + (right and len(shown) or 1), keys + 1, wrong + (not right)
    return at - start, keys, wrong


def llama_server(text: bytes, count: int) -> None:
    places = [passage(text, number, count) for number in range(count)]
    with serving(False, 8) as port, concurrent.futures.ThreadPoolExecutor(8) as pool:
        tallies = pool.map(functools.partial(type_passage, port, text), places)
        characters, keys, wrong = map(sum, zip(*tallies, strict=True))
    print(
        f"llama-server, {characters} characters: {1 - keys / characters:.1%} of keys saved, ",
        end="",
    )
    print(f"{100 * wrong / characters:.1f} wrong in 100")


def suggestions(text: str, gaps: list[tuple[int, int]]) -> list[str]:
    """What `inline` shows where each of these parts of the text is missing."""
    lines: list[Record] = [
        {"prompt": text[max(a - CONTEXT_BYTES, 0) : a], "suffix": text[b : b + 300]}
        for a, b in gaps
    ]
    batch = "".join(json.dumps(line) + "\n" for line in lines)
    printed = output(MIDWORD, "inline", "-m", gguf(), "--batch", "-", input=batch)
    return [json.loads(line)["text"] for line in printed.splitlines()]


def word_ends(data: bytes, count: int) -> None:
    text, chance = data.decode(errors="ignore"), random.Random(1)
    words = chance.sample([m.span() for m in re.finditer(r"[A-Za-z_]\w{2,}", text)], count)
    gaps = [(chance.randrange(start + 1, end), end) for start, end in words]
    shown = suggestions(text, gaps)
    right = sum(each == text[a:b] for each, (a, b) in zip(shown, gaps, strict=True))
    print(f"{count} words' ends: {right} right (target 35%), {shown.count('')} silent")


def brackets(data: bytes, count: int) -> None:
    text, chance = data.decode(errors="ignore"), random.Random(1)
    insides = chance.sample([m.span(1) for m in re.finditer(r"\(([^()\n]{3,})\)", text)], count)
    gaps = [(chance.randrange(start, end), end) for start, end in insides]
    shown = suggestions(text, gaps)
    right = sum(
        bool(each) and text[a:b].startswith(each) for each, (a, b) in zip(shown, gaps, strict=True)
    )
    broken = sum(each.count("(") != each.count(")") for each in shown)
    print(f"{count} places in brackets: {right} right, {shown.count('')} silent, ", end="")
    print(f"{broken} unbalanced (target 0)")


def main() -> None:
    measures = {each.__name__: each for each in (llama_server, word_ends, brackets)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("file", type=Path)
    parser.add_argument("count", type=int, help="of passages, or of places")
    given = parser.parse_args()
    measures[given.measure](given.file.read_bytes(), given.count)


if __name__ == "__main__":
    main()
