"""Ghost text in real projects: on their commits, on their names, and the cost of the index."""

import ast
import collections
import contextlib
import functools
import http.client
import json
import os
import random
import re
import shutil
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from commits import Block, blocks, scratch_clone
from common import BUILD, MIDWORD, Record, ask, gguf, given_paths, output
from servers import post, serving
from typist import rest_of_line

from editor import Editor, editing

BLOCKS = int(os.environ.get("BENCH_BLOCKS", 28))  # from each repository
NAMES, TYPED, SHORT_WINDOW, WINDOW = 200, 4, 192, 1536
SECONDS_A_KEY = 0.2
Tally = collections.Counter[str]


def repositories() -> list[str]:
    return given_paths("some git repositories")


# ---- Commits ----


KEY = re.compile(r"\r?\n[ \t]*|.", re.DOTALL)  # the editor indents


def type_block(block: Block, suggest: Callable[[str], str]) -> Tally:
    """The typist takes a suggestion only if all of it is right."""
    tally, at = Tally(), 0
    while at < len(block.text):
        shown = suggest(block.text[:at])
        is_taken = bool(shown) and (block.text + block.rest).startswith(shown, at)
        written = shown if is_taken else KEY.findall(block.text[at:])[0]
        characters = len(KEY.findall(written))
        tally.update(characters=characters, keys=1, wrong=int(bool(shown) and not is_taken))
        tally.update(tabs=int(is_taken), taken=characters * is_taken)
        at += len(written)
    return tally


def write_earlier_hunks(editor: Editor, block: Block) -> None:
    """A file's later text is still the old, so places are counted from its end."""
    old: dict[str, bytes] = {}
    for name, begin, end, new in [*block.hunks, (block.filename, 0, 0, b"")]:
        if name not in old:
            path = editor.root / name
            old[name] = path.read_bytes() if path.exists() else b""
            editor.open(name, old[name].decode(errors="replace"))
        left = [len(old[name][at:].decode(errors="replace")) for at in (begin, end)]
        if new or end:
            begin, end = (len(editor.texts[name]) - each for each in left)
            editor.replace(name, begin, end, new.decode(errors="replace"))
    text = editor.texts[block.filename]
    end = len(text) - len(block.after) + 1
    same = len(os.path.commonprefix([text[:end], block.before]))
    editor.replace(block.filename, same, end, block.before[same:] + "\n")
    assert editor.texts[block.filename] == block.before + block.after


def through_lsp(folder: Path, block: Block) -> Tally:
    """The typist pauses wherever the server has something to read, so no answer is by timing."""
    cursor = len(block.before)

    def suggest(typed: str) -> str:
        nonlocal cursor
        editor.replace(block.filename, cursor, cursor, typed[cursor - len(block.before) :])
        cursor = len(block.before) + len(typed)
        shown = editor.ghost(block.filename, cursor)
        return editor.ghost(block.filename, cursor) if editor.settle() else shown

    with editing(folder, ahead=False) as editor:
        write_earlier_hunks(editor, block)
        return type_block(block, suggest)


def window_of(port: int, block: Block) -> str:
    ids = post(port, {"content": block.before[-16 * WINDOW :]}, "/tokenize")["tokens"]
    return str(post(port, {"tokens": ids[-WINDOW:]}, "/detokenize")["content"])


def through_llama_server(port: int, _: Path, block: Block) -> Tally:
    before, truth = window_of(port, block), block.text + block.rest
    return type_block(block, lambda typed: rest_of_line(port, before + typed, truth[len(typed) :]))


def through_llama_server_in_time(port: int, _: Path, block: Block) -> Tally:
    """It may read the window before the clock starts. A late request is dropped."""
    before = window_of(port, block)
    post(port, {"prompt": before, "n_predict": 1})

    def suggest(typed: str) -> str:
        body = {"prompt": before + typed, "temperature": 0, "stop": ["\n"], "n_predict": 64}
        next_key, text = time.perf_counter() + SECONDS_A_KEY, ""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("POST", "/completion", json.dumps(body | {"stream": True}))
            for line in connection.getresponse():
                if time.perf_counter() > next_key:
                    return ""
                text += json.loads(line[6:])["content"] if line.startswith(b"data: ") else ""
        return text.rstrip()

    return type_block(block, suggest)


def report(name: str, typist: Callable[[Path, Block], Tally]) -> None:
    def line(tally: Tally) -> str:
        count = tally["characters"]
        saved, wrong = 1 - tally["keys"] / count, 100 * tally["wrong"] / count
        per_tab = tally["taken"] / max(tally["tabs"], 1)
        return f"{count} characters, {saved:.1%} saved, {wrong:.2f} wrong, {per_tab:.2f} a Tab"

    total = Tally()
    for repository in repositories():
        with scratch_clone(repository) as folder:
            own = sum((typist(folder, block) for block in blocks(folder, BLOCKS)), Tally())
        print(f"    {Path(repository).name}: {line(own)}", flush=True)
        total += own
    print(f"{name}: {line(total)}", flush=True)


def commits() -> None:
    report("midword", through_lsp)


def commits_llama_server() -> None:
    repositories()
    with serving(False, 1) as port:
        report("llama-server", functools.partial(through_llama_server, port))


def commits_llama_server_in_time() -> None:
    repositories()
    with serving(False, 1) as port:
        report("llama-server", functools.partial(through_llama_server_in_time, port))


# ---- Next edits ----


def parses(source: str) -> bool:
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True


def edit_syntax() -> None:
    """Of the proposals that were shown in Python files that parsed."""
    tally = Tally()
    for repository in repositories():
        for line in output(MIDWORD, "eval", "--list", "--edits", repository).splitlines():
            row = json.loads(line)
            if row.get("shown_in", "").endswith(".py") and parses(
                row["before"] + row["replaced"] + row["after"]
            ):
                tally.update(
                    shown=1, broken=int(not parses(row["before"] + row["with"] + row["after"]))
                )
    print(f"{tally['broken']} of {tally['shown']} proposals break the syntax (target 1%)")


# ---- Names ----


def first_uses(repository: str) -> Iterator[Record]:
    """In code, of names that another file holds, and whose first letters are theirs alone."""
    paths = output("git", "-C", repository, "ls-files").splitlines()
    texts = {p: (Path(repository) / p) for p in paths if (Path(repository) / p).is_file()}
    sources = {name: path.read_bytes().decode(errors="replace") for name, path in texts.items()}
    word = re.compile(r"\b[A-Za-z_]\w{3,}")
    holders = collections.Counter(n for text in sources.values() for n in set(word.findall(text)))
    alike = collections.Counter(name[:TYPED] for name in holders)
    for filename, text in sources.items():
        seen = set()
        for use in word.finditer(text if re.search(r"\.(py|ts|rs|go|c|h)$", filename) else ""):
            name, line = use[0], text[text.rfind("\n", 0, use.start()) + 1 : use.start()]
            is_code = not re.search(r"""#|//|["'`]|^\s*/?\*|\w+ \w+ \w+ $""", line)
            is_known = holders[name] > 1 and alike[name[:TYPED]] == 1 and len(name) > TYPED
            if is_code and is_known and name not in seen:
                prompt = text[: use.start() + TYPED]
                yield {"prompt": prompt, "filename": filename, "id": name[TYPED:]}
            seen.add(name)


def names() -> None:
    """With the short window of a first suggestion, and no text below the cursor."""
    uses = [(each, use) for each in repositories() for use in first_uses(each)]
    chosen = random.Random(1).sample(uses, NAMES)
    right = 0
    for repository in repositories():
        lines = [use for each, use in chosen if each == repository]
        flags = ["-m", gguf(), "--project", repository, "--window", SHORT_WINDOW]
        rests = [line.pop("id") for line in lines]
        for rest, shown in zip(rests, ask("inline", lines, *flags), strict=True):
            right += bool(re.match(rf"{rest}\b", shown["text"]))
    print(f"{right} of {NAMES} names are completed after {TYPED} letters (target 70%)")


# ---- The index ----


def copy_sources(folder: Path, lines: int) -> list[Path]:
    """From the Python packages that the benchmarks install."""
    packages, copies = Path(sysconfig.get_paths()["purelib"]), []
    for path in [*sorted(packages.glob("torch/**/*.py")), *sorted(packages.glob("scipy/**/*.py"))]:
        if lines > 0 and path.stat().st_size < 1 << 20:
            copies.append(folder / path.relative_to(packages))
            copies[-1].parent.mkdir(parents=True, exist_ok=True)
            lines -= Path(shutil.copy(path, copies[-1])).read_bytes().count(b"\n")
    assert lines <= 0
    return copies


def index(folder: Path) -> tuple[float, float]:
    """The seconds from when the model is ready, and the language server's private memory."""
    with editing(folder) as editor:
        while editor.status()["state"] != "ready":
            time.sleep(0.01)
        start = time.perf_counter()
        while not editor.status()["indexed"]:
            time.sleep(0.05)
        return time.perf_counter() - start, editor.private_megabytes()


def indexing() -> None:
    for lines in 100_000, 1_000_000:
        with tempfile.TemporaryDirectory() as name:
            _, bare = index(Path(name))
            files = copy_sources(Path(name), lines)
            taken, memory = index(Path(name))
            tokenizing = float(output(BUILD / "bench/bench_tokenize", gguf(), *files))
        print(f"{lines} lines: {taken:.1f} s, {taken / tokenizing:.2f} times the time to", end=" ")
        print(f"tokenize (target 1.5); {memory - bare:.0f} MB (target 200)")
