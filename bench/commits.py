"""Blocks that real commits added, each in the project as it then was."""

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from common import MIDWORD, Record, output


class Block(NamedTuple):
    filename: str
    before: str
    text: str
    after: str  # the old text below it
    rest: str  # of its hunk
    hunks: list[tuple[str, int, int, bytes]]  # those before it: a file, old offsets, new text


@contextlib.contextmanager
def scratch_clone(repository: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        output("git", "clone", "-q", "--shared", repository, folder)
        yield Path(folder).resolve()


def check_out(folder: Path, row: Record) -> Block:
    def committed(name: str) -> bytes:
        words = ["git", "-C", str(folder), "show", f"{row['commit']}:{name}"]
        return subprocess.run(words, capture_output=True).stdout

    output("git", "-C", folder, "checkout", "-qf", row["parent"])
    new, path = committed(row["file"]), folder / row["file"]
    old = path.read_bytes() if path.exists() else b""
    parts = new[: row["begin"]], new[row["begin"] : row["end"]], b"\n" + old[row["below"] :]
    before, text, after, rest = (
        p.decode(errors="replace") for p in (*parts, new[row["end"] : row["hunk_end"]])
    )
    hunks = [(name, a, b, committed(name)[c:d]) for name, a, b, c, d in row["earlier"]]
    return Block(row["file"], before, text, after, rest, hunks)


def blocks(folder: Path, count: int) -> Iterator[Block]:
    """The ones that `eval --typing --commits` takes. The clone moves to each one's parent."""
    listed = output(MIDWORD, "eval", "--typing", "--commits", folder, "--cuts", count, "--list")
    return (check_out(folder, json.loads(line)) for line in listed.splitlines())
