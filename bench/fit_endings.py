"""Fits the costs in src/questions/inline/gain.c, on the given repositories.

`eval --endings` lists where each suggestion could end, at every key. A typist then goes through
those lists under each set of costs, without the model. Costs only trade one figure for another, so
the set that is printed is the one that saves most keys within the given limits on the other two.
"""

import argparse
import itertools
import json
from typing import NamedTuple

from common import MIDWORD, Record, gguf, output

BLOCKS = 28  # from each repository


class Costs(NamedTuple):
    look: float
    wrong: float


class Figures(NamedTuple):
    saved: float
    wrong_in_100: float
    characters_a_tab: float


def best_end(ends: list[Record], costs: Costs) -> Record | None:
    """As mw_best_end has it."""
    places = [{"keys": 0, "chance": 1.0}, *ends]
    later, best = [0.0] * len(places), None
    for start in reversed(range(len(ends))):
        first, best = places[start], None
        for index in range(start + 1, len(places)):
            end = places[index]
            if start and end["is_in_later_line"]:
                break
            gain = end["chance"] * (end["keys"] - first["keys"] - 1)
            gain += later[index]
            gain -= first["chance"] * costs.look + (first["chance"] - end["chance"]) * costs.wrong
            if gain > later[start]:
                later[start], best = gain, end
    return best


def type_through(rows: list[Record], costs: Costs) -> Figures:
    characters = keys = wrong = tabs = taken = skipped = 0
    for row in rows:
        if skipped and not row["is_first"]:
            skipped -= 1
            continue
        end = best_end(row["ends"], costs)
        written = end["keys"] if end and end["right"] else 1
        characters, keys, skipped = characters + written, keys + 1, written - 1
        if end and end["right"]:
            tabs, taken = tabs + 1, taken + written
        elif end:
            wrong += 1
    return Figures(1 - keys / characters, 100 * wrong / characters, taken / max(tabs, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--most-wrong", type=float, default=5.7, help="in 100 characters")
    parser.add_argument("--least-per-tab", type=float, default=7.1, help="characters")
    given = parser.parse_args()
    words = [MIDWORD, "eval", "-m", gguf(), "--typing", "--endings", "--cuts", BLOCKS, "--commits"]
    texts = [output(*words, each) for each in given.repositories]
    rows = [json.loads(line) for text in texts for line in text.splitlines()]
    grid = itertools.product([n / 20 for n in range(6, 21)], [n / 4 for n in range(4, 17)])
    tried = [(type_through(rows, Costs(*each)), Costs(*each)) for each in grid]
    fitting = [
        (figures, costs)
        for figures, costs in tried
        if figures.wrong_in_100 <= given.most_wrong
        and figures.characters_a_tab >= given.least_per_tab
    ]
    print(*max(fitting, default=["No costs keep within those limits."]), sep="\n")


if __name__ == "__main__":
    main()
