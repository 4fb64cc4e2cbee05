"""What a person at the language server waits for, and what it holds while they are away."""

import collections
import re
import shutil
import sysconfig
import tempfile
import time
from pathlib import Path
from statistics import mean, median

from ahead import one_pass
from common import CODE, seconds
from servers import serving

from editor import Editor, editing

NAME, KEYS = CODE.name, 100


def pass_seconds() -> float:
    with serving(True, 1) as port:
        return one_pass(port)


def library() -> tempfile.TemporaryDirectory[str]:
    """A project: the top level of Python's own library."""
    folder = tempfile.TemporaryDirectory()
    for path in Path(sysconfig.get_paths()["stdlib"]).glob("*.py"):
        shutil.copy(path, folder.name)
    return folder


def places(text: str, count: int) -> list[int]:
    """Ends of lines, far from one another."""
    return [text.index("\n", len(text) * (n + 1) // (count + 1)) for n in range(count)]


def jump() -> None:
    one = pass_seconds()
    with library() as folder, editing(Path(folder)) as editor:
        for name in "optparse.py", "getopt.py", NAME:
            editor.open(name, (editor.root / name).read_text())
        editor.ghost(NAME, 0)
        editor.settle()
        cursors = places(editor.texts[NAME], 7)
        wait = median(seconds(editor.ghost, NAME, cursor) for cursor in cursors)
    print(f"after a jump: {wait:.2f} s, or {wait / one:.0f} one-token passes")


def retype(editor: Editor, pause: float) -> list[tuple[float, bool]]:
    """Three passages are typed again. Gives each key's wait, and whether it needed no pass."""
    keys = []
    for start in places(editor.texts[NAME], 3):
        end = editor.texts[NAME].index("\n", start + KEYS)
        passage = editor.texts[NAME][start:end]
        editor.replace(NAME, start, end, "")
        editor.ghost(NAME, start)
        editor.settle()
        for cursor, key in enumerate(passage, start):
            free, began = editor.status()["without_pass"], time.perf_counter()
            editor.replace(NAME, cursor, cursor, key)
            editor.ghost(NAME, cursor + 1)
            keys.append((time.perf_counter() - began, editor.status()["without_pass"] > free))
            time.sleep(pause)
    return keys


def project_waits() -> None:
    pause, waits = 10 * pass_seconds(), []
    with library() as folder:
        for has_project in False, True:
            with editing(Path(folder), project=has_project) as editor:
                editor.open(NAME, CODE.read_text())
                keys = retype(editor, pause)
            waits.append(median(wait for wait, is_free in keys if is_free))
    print(f"{mean(is_free for _, is_free in keys):.1%} of {len(keys)} keys need no pass", end=" ")
    print(f"(target 95%), and take {1000 * waits[1]:.1f} ms:", end=" ")
    print(f"{waits[1] / waits[0]:.2f} times as long as without a project (target 1.5)")


def rename(editor: Editor, name: str) -> int:
    """On the first line that has it. Gives that line's end."""
    line = re.search(rf"(?m)^.*\b{name}\b.*", editor.texts[NAME])
    assert line
    new = re.sub(rf"\b{name}\b", f"own_{name}", line[0])
    editor.replace(NAME, line.start(), line.end(), new)
    return line.start() + len(new)


def proposals() -> None:
    text = "".join(CODE.read_text().splitlines(keepends=True)[:2000])
    uses = collections.Counter(re.findall(r"\b[a-z]+_[a-z_]+\b", text))
    names, times = [name for name, _ in uses.most_common(30)[15:]], []
    with tempfile.TemporaryDirectory() as folder, editing(Path(folder)) as editor:
        for name in names:
            editor.open(NAME, text)
            for _ in range(2):
                cursor = rename(editor, name)
            editor.settle()
            start, place = time.perf_counter(), editor.place(NAME, cursor)
            if editor.call("textDocument/copilotInlineEdit", place)["edits"]:
                times.append(time.perf_counter() - start)
    taken = median(times)
    print(f"{len(times)} proposals take {1000 * taken:.1f} ms in the median,", end=" ")
    print(f"or as long as {taken / pass_seconds():.1f} one-token passes")


def asleep() -> None:
    def ticks() -> int:
        return sum(map(int, Path(f"/proc/{editor.process.pid}/stat").read_text().split()[13:15]))

    with library() as folder, editing(Path(folder)) as editor:
        editor.open(NAME, CODE.read_text())
        editor.ghost(NAME, 30000)
        editor.settle()
        awake = editor.private_megabytes()
        editor.send("workspace/didChangeConfiguration", {"settings": {"sleep_seconds": 1}})
        while editor.status()["state"] != "asleep":
            time.sleep(0.5)
        before = ticks()
        time.sleep(5)
        print(f"{editor.private_megabytes():.0f} MB (target 40), from {awake:.0f};", end=" ")
        print(f"{ticks() - before} ticks of the CPU in 5 s")
