"""Fits the weights in src/project/weights.h by likelihood, on the given repositories."""

import argparse
import json
import subprocess
from typing import Any, NamedTuple

import numpy as np
from commits import blocks, scratch_clone
from common import BUILD, gguf, names_in
from numpy.typing import NDArray

Array = NDArray[Any]
WEIGHTS = "src/project/weights.h"
FEATURES, RIDGE = 2 * len(names_in(WEIGHTS)), 2.0


class Token(NamedTuple):
    logprobs: Array  # of its followers
    features: Array
    truth: int


def gather(repository: str, count: int) -> list[Token]:
    def floats(count: int) -> Array:
        assert child.stdout
        return np.frombuffer(child.stdout.read(4 * count), np.float32).astype(float)

    tokens = []
    with scratch_clone(repository) as folder:
        words = [str(BUILD / "bench/bench_repeat_features"), gguf(), str(folder)]
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            assert child.stdin
            for block in blocks(folder, count):
                line = {"filename": block.filename, "block": block.text}
                line |= {"before": block.before[-50000:], "after": block.after[:50000]}
                child.stdin.write(json.dumps(line).encode())
                child.stdin.flush()
                while not np.isnan(followers := floats(1)[0]):
                    truth = int(floats(1)[0])
                    rows = floats(int(followers) * (FEATURES + 1)).reshape(-1, FEATURES + 1)
                    tokens.append(Token(rows[:, 0], rows[:, 1:], truth))
    return tokens


def gain(tokens: list[Token], weights: Array) -> tuple[float, Array, Array]:
    """In nats over the model alone, with its gradient and its curvature."""
    total, slope, curve = 0.0, np.zeros(FEATURES), np.zeros((FEATURES, FEATURES))
    for logprobs, features, truth in tokens:
        bias = features @ weights
        odds = np.exp(logprobs + bias)
        whole = max(1 - np.exp(logprobs).sum(), 1e-6) + odds.sum()
        mean = odds @ features / whole
        total += (bias[truth] if truth >= 0 else 0) - np.log(whole)
        slope += (features[truth] if truth >= 0 else 0) - mean
        curve += (features.T * odds) @ features / whole - np.outer(mean, mean)
    return total, slope, curve


def fit(tokens: list[Token]) -> Array:
    """Newton's method, in short steps."""
    weights = np.zeros(FEATURES)
    for _ in range(12):
        _, slope, curve = gain(tokens, weights)
        step = np.linalg.solve(curve + RIDGE * np.eye(FEATURES), slope - RIDGE * weights)
        weights += step / max(1, 3 * abs(step).max())
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--blocks", type=int, default=40, help="from each")
    given = parser.parse_args()
    projects = {name: gather(name, given.blocks) for name in given.repositories}
    for name, own in projects.items():
        others = [token for each in projects.values() if each is not own for token in each]
        nats = gain(own, fit(others))[0] / len(own)
        print(f"{name}, fitted on the others: {nats:.3f} nats gained on each of {len(own)} tokens")
    weights = fit([token for each in projects.values() for token in each]).reshape(2, -1)
    for name, (in_file, elsewhere) in zip(names_in(WEIGHTS), weights.T, strict=True):
        print(f"[{name}] = {{{in_file:.2f}, {elsewhere:.2f}}},")


if __name__ == "__main__":
    main()
