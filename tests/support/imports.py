"""What the tests of importing and of downloading share."""

import resource
from pathlib import Path

import bounds
import tiny
from harness import answer, distance, run, shares


def error_of(name, *flags, env):
    """How far the model is from the tiny one's truth."""
    words = ["-m", name, "--tail-bytes", "all", "--bos", "on", "--threads", 1, *flags, "in th"]
    return distance(shares(answer("next", *words, env=env)), tiny.next_bytes(b"in th"))


def is_right(name, *flags, env):
    return error_of(name, *flags, env=env) < bounds.TWO_SEARCHES


def pull(*words, **options):
    return Path(run("pull", *words, **options).stdout.decode().strip())


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (70000, 70000))
