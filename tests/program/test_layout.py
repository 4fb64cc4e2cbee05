"""The folders stack: each uses only those before it, and no files use each other in a circle."""

import graphlib
import re

import pytest
from harness import BUILD, ROOT, run

FOLDERS = [
    *"base text grammar settings sample rows rules search questions session hub import".split(),
    *"engine/llama engine/vllm engine/xgrammar chat model".split(),
]
ORDER = [
    "include",
    *(f"src/{name}" for name in FOLDERS),
    "api",
    "scheduler",
    "server",
    "lsp",
    "cli",
]


def folder_of(path):
    (name,) = (name for name in ORDER if path.is_relative_to(ROOT / name))
    return name


def included_by(path):
    places = [path.parent, *(ROOT / name for name in ("src", "include", *ORDER[-5:]))]
    for name in re.findall(r'(?m)^#include "(.*)"', path.read_text()):
        yield from [place / name for place in places if (place / name).exists()][:1]


def test_a_folder_uses_only_those_before_it():
    sources = [p for top in ("src", *ORDER[-5:]) for p in (ROOT / top).rglob("*.[ch]*")]
    uses = [(path, used) for path in sources for used in included_by(path)]
    assert len(uses) > 200
    rank = {path: ORDER.index(folder_of(path)) for pair in uses for path in pair}
    assert [(path, used) for path, used in uses if rank[used] > rank[path]] == []


def symbols(path, *flags):
    return set(run("-gj", *flags, path, program="nm").stdout.decode().split())


@pytest.mark.parametrize("folder", ["cli", "lsp", "src/engine/vllm"])
def test_files_call_each_other_in_no_circle(folder):
    objects = {path.name: path for path in BUILD.glob(f"CMakeFiles/*.dir/{folder}/*.o")}
    assert len(objects) > 4
    wanted = {name: symbols(path, "-u") for name, path in objects.items()}
    homes = {symbol: name for name in objects for symbol in symbols(objects[name]) - wanted[name]}
    calls = {name: {homes[s] for s in wanted[name] if s in homes} for name in objects}
    assert any(calls.values())
    graphlib.TopologicalSorter(calls).prepare()


def test_every_setting_has_its_line_in_the_docs():
    table, docs = (
        (ROOT / name).read_text() for name in ("src/settings/table.inc", "docs/settings.md")
    )
    names = re.findall(r"(?m)^(?:NUMBER|OTHER)\((\w+),(?!.*MW_FUNCTION)", table)
    assert len(names) > 30 and [name for name in names if f"`{name}`" not in docs] == []
