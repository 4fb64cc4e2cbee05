"""What the tests of our kernels share."""

import functools
import math
import random
import re
from statistics import mean

import tiny
from harness import batch, failure, run


@functools.cache
def sets():
    """Those that this CPU has, fastest first."""
    message = failure("complete", "--kernels", "mmx", "a", code=2)
    return re.search(r"one of auto, ggml, (.*); got 'mmx'", message)[1].split(", ")


def ours():
    """Flags for our kernels, even on a CPU that would not get them by itself."""
    return ["--kernels", "auto" if len(sets()) > 1 else "portable"]


def in_use(*flags, **options):
    log = run("complete", "-v", "--max-tokens", 1, *flags, "the", **options).stderr.decode()
    return re.search(r"midword: the kernels are (.*)", log)[1]


def rows(paths, *flags):
    """The log-probabilities of the likeliest tokens after each path."""
    lines = [{"prompt": path, "next_tokens": True, "count": 100} for path in paths]
    replies = batch("next", lines, *flags)
    return [{t["id"]: math.log(t["probability"]) for t in reply["tokens"]} for reply in replies]


def mean_error(found, truths):
    pairs = zip(found, truths, strict=True)
    return mean(abs(row[id] - truth[id]) for row, truth in pairs for id in row if id in truth)


def branching_paths():
    """Two documents, each cut at many places, and with other ends."""
    chance, paths = random.Random(1), []
    for document in (tiny.tokenize(tiny.TEXT * 2), tiny.tokenize(tiny.TEXT[::-1])):
        for _ in range(8):
            end = [chance.randrange(3, tiny.SIZE) for _ in range(chance.randrange(3))]
            paths.append([0, *document[: chance.randrange(len(document))], *end])
    return paths


def written(lines, *flags):
    """What is written, with each token's log-probability and its rivals'; and the cost."""
    replies = batch("complete", lines, *flags, "--logprobs", 3, "--max-tokens", 12, "--seed", 1)
    costs = {key: sum(reply["cost"][key] for reply in replies) for key in ("passes", "tokens")}
    return [(reply["text"], reply["logprobs"]) for reply in replies], costs
