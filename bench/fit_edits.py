"""Fits the weights in src/editor/edits/chance.c, on the given repositories.

Which proposals are declined depends on the weights, so build with the new ones and run it again.
"""

import argparse
import json
from typing import Any

import numpy as np
from common import MIDWORD, names_in, output
from numpy.typing import NDArray

COMMITS, RIDGE = 1500, 3
NAMES = names_in("src/editor/edits/chance.c")
# Someone who has just made a change twice expects it at a like place just below. Commits have few
# such cases, and their diffs hide the order of the work. So this one weight is held near values
# that show those: for a change within a line, and for lines that come or go.
HELD_NAME, HELD_WEIGHTS, HOLD = "MW_SIGN_EXPECTED", (2, 4.3), 1000


def chances(signs: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(1 / (1 + np.exp(-signs @ weights)))


def fit(signs: NDArray[Any], right: NDArray[Any], held_weight: float) -> NDArray[Any]:
    """Newton's method."""
    held = np.array([name == HELD_NAME for name in NAMES])
    centre, ridge = held_weight * held, np.where(held, HOLD, RIDGE)
    weights = np.zeros(len(NAMES))
    for _ in range(20):
        chance = chances(signs, weights)
        curve = (signs.T * chance * (1 - chance)) @ signs + np.diag(ridge)
        weights += np.linalg.solve(curve, signs.T @ (right - chance) - ridge * (weights - centre))
    return weights


def proposals(repositories: list[str]) -> tuple[NDArray[Any], NDArray[Any]]:
    words = [MIDWORD, "eval", "--list", "--cuts", COMMITS, "--edits"]
    rows = [json.loads(line) for each in repositories for line in output(*words, each).splitlines()]
    rows = [row for row in rows if "signs" in row]
    return np.array([r["signs"] for r in rows], float), np.array([r["right"] for r in rows], float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    signs, right = proposals(parser.parse_args().repositories)
    of_lines = signs[:, NAMES.index("MW_SIGN_IS_OF_LINES")] > 0
    columns = [
        fit(signs[rows], right[rows], held)
        for rows, held in zip((~of_lines, of_lines), HELD_WEIGHTS, strict=True)
    ]
    for name, in_line, lines in zip(NAMES, *columns, strict=True):
        print(f"[{name}] = {{{in_line:.2f}, {lines:.2f}}},")


if __name__ == "__main__":
    main()
