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
# A diff shows the order of the lines, and not that in which someone worked. So it has few of the plain
# cases, where a change was just made twice and the third place is near. These start from a belief.
PRIOR = {"MW_SIGN_EXPECTED_FIT": 3, "MW_SIGN_LINKED_AGAIN": 2}


def chances(signs: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(1 / (1 + np.exp(-signs @ weights)))


def fit(signs: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """Newton's method."""
    prior = np.array([PRIOR.get(name, 0) for name in NAMES], float)
    weights = prior.copy()
    for _ in range(20):
        chance = chances(signs, weights)
        curve = (signs.T * chance * (1 - chance)) @ signs + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curve, signs.T @ (right - chance) - RIDGE * (weights - prior))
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
    columns = [fit(signs[rows], right[rows]) for rows in (~of_lines, of_lines)]
    for name, in_line, lines in zip(NAMES, *columns, strict=True):
        print(f"[{name}] = {{{in_line:.2f}, {lines:.2f}}},")


if __name__ == "__main__":
    main()
