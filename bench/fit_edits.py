"""Fits the weights in program/edits/chance.c, on the given repositories.

Which proposals are made depends on the weights, so build with the new ones and run it again.
"""

import argparse
import json
from typing import Any

import numpy as np
from common import MIDWORD, gguf, output
from numpy.typing import NDArray

MODEL_SIGNS = 2


def chances(signs: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(1 / (1 + np.exp(-signs @ weights)))


def fit(signs: NDArray[Any], right: NDArray[Any], prior: NDArray[Any], ridge: Any) -> NDArray[Any]:
    weights = prior.copy()
    for _ in range(20):
        chance = chances(signs, weights)
        curve = (signs.T * chance * (1 - chance)) @ signs + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curve, signs.T @ (right - chance) - ridge * (weights - prior))
    print("{" + ", ".join(f"{weight:.2f}" for weight in weights) + "},")
    for least in 0.5, 0.6, 0.7, 0.8:
        shown = right[chances(signs, weights) >= least]
        print(
            f"    from a chance of {least}: {len(shown)} of {len(right)}, {shown.mean():.0%} right"
        )
    return weights


def proposals(repositories: list[str], *flags: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    words = [MIDWORD, "eval", "--list", *flags, "--edits"]
    lines = [line for each in repositories for line in output(*words, each).splitlines()]
    rows = [row for row in map(json.loads, lines) if None not in row["signs"]]
    return np.array([r["signs"] for r in rows], float), np.array([r["right"] for r in rows], float)


def main() -> None:
    """The model is slow, so it scores fewer commits, and other weights stay near the first fit."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    repositories = parser.parse_args().repositories
    signs, right = proposals(repositories, "--cuts", 1500)
    first = fit(signs[:, :-MODEL_SIGNS], right, np.zeros(signs.shape[1] - MODEL_SIGNS), 3)
    ridge = np.array([1, *[100] * (len(first) - 1), *[1] * MODEL_SIGNS])
    signs, right = proposals(repositories, "--cuts", 200, "-m", gguf())
    fit(signs, right, np.append(first, [0] * MODEL_SIGNS), ridge)


if __name__ == "__main__":
    main()
