"""Fits the weights in program/edits/chance.c, on the given repositories.

Which proposals are made depends on the weights, so build with the new ones and run it again.
"""

import argparse
import json
from typing import Any

import numpy as np
from common import MIDWORD, gguf, output
from numpy.typing import NDArray

MODEL_SIGNS, RIDGE = 2, 3.0


def chances(signs: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(1 / (1 + np.exp(-signs @ weights)))


def fit(signs: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    weights = np.zeros(signs.shape[1])
    for _ in range(20):
        chance = chances(signs, weights)
        curve = (signs.T * chance * (1 - chance)) @ signs + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curve, signs.T @ (right - chance) - RIDGE * weights)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int, default=400, help="of each")
    given = parser.parse_args()
    words = [MIDWORD, "eval", "-m", gguf(), "--list", "--cuts", given.commits, "--edits"]
    lines = [line for each in given.repositories for line in output(*words, each).splitlines()]
    rows = [row for row in map(json.loads, lines) if None not in row["signs"]]
    signs, right = (np.array([row[name] for row in rows], float) for name in ("signs", "right"))
    print(f"{len(rows)} proposals, of which {right.mean():.0%} are right")
    for own in signs[:, :-MODEL_SIGNS], signs:
        weights = fit(own, right)
        print("{" + ", ".join(f"{weight:.2f}" for weight in weights) + "},")
        for least in 0.5, 0.6, 0.7, 0.8:
            shown = right[chances(own, weights) >= least]
            print(f"    from a chance of {least}: {len(shown)}, {shown.mean():.0%} right")


if __name__ == "__main__":
    main()
