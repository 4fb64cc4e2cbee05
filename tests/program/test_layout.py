"""The folders stack: each uses only those before it, and no files use each other in a circle."""

import collections
import functools
import graphlib
import re

from harness import BUILD, ROOT, run

LIBRARY = """base text grammar schema settings sample rows project recognizers search rules
generate questions session hub folder import kernels engine/llama engine/vllm engine/xgrammar
json chat model scheduler editor""".split()
PROGRAM = [f"program/{name}" for name in "api server lsp command eval cli".split()]
ORDER = ["include", *(f"src/{name}" for name in LIBRARY), *PROGRAM]
SOURCES = [path for top in ("src", "program") for path in (ROOT / top).rglob("*.[ch]*")]


def folder_of(path):
    (name,) = (name for name in ORDER if path.is_relative_to(ROOT / name))
    return name


def included_by(path):
    places = [path.parent, *(ROOT / name for name in ("src", "include", *PROGRAM))]
    for name in re.findall(r'(?m)^#include "(.*)"', path.read_text()):
        yield from [place / name for place in places if (place / name).exists()][:1]


USES = [(path, used) for path in SOURCES for used in included_by(path)]


def test_a_folder_uses_only_those_before_it():
    assert len(USES) > 200
    rank = {path: ORDER.index(folder_of(path)) for pair in USES for path in pair}
    assert [(path, used) for path, used in USES if rank[used] > rank[path]] == []


def test_an_engine_knows_nothing_of_sessions_or_questions():
    pairs = {(folder_of(path), folder_of(used)) for path, used in USES}
    inside = {used for folder, used in pairs if folder.startswith("src/engine")}
    assert inside and not inside & {f"src/{name}" for name in LIBRARY[7:14]}


def symbols(path, *flags):
    return set(run("-gj", *flags, path, program="nm").stdout.decode().split())


def module_of(path):
    """A source and its header are one module."""
    return re.sub(r"\.(c|cpp|h)$", "", str((ROOT / path).resolve().relative_to(ROOT)))


@functools.cache
def calls_between_files():
    built = {str(path).partition(".dir/")[2][:-2]: path for path in BUILD.glob("CMakeFiles/**/*.o")}
    objects = {name: path for name, path in built.items() if (ROOT / name).is_file()}
    assert {folder_of(ROOT / name) for name in objects} >= set(ORDER[1:])
    wanted = {name: symbols(path, "-u") for name, path in objects.items()}
    homes = {symbol: name for name in objects for symbol in symbols(objects[name]) - wanted[name]}
    return [(name, homes[s], s) for name in objects for s in wanted[name] if s in homes]


def test_modules_use_each_other_in_no_circle():
    calls = [(caller, home) for caller, home, _ in calls_between_files()]
    assert len(calls) > 1000
    uses = collections.defaultdict(set)
    for user, used in [*USES, *calls]:
        uses[module_of(user)] |= {module_of(used)} - {module_of(user)}
    graphlib.TopologicalSorter(uses).prepare()


@functools.cache
def system_headers(path):
    """All that a file includes, itself or through ours."""
    own = set(re.findall(r"(?m)^#include <(.*)>", path.read_text()))
    return own.union(*map(system_headers, included_by(path)))


def test_the_editor_and_the_scheduler_know_no_json():
    inside = [path for path in SOURCES if folder_of(path) in ("src/editor", "src/scheduler")]
    assert len(inside) > 20 and "jansson.h" in system_headers(ROOT / "program/api/api.h")
    assert [path for path in inside if "jansson.h" in system_headers(path)] == []
    assert [path for path in inside if re.search(r"\bjson_\w+\(", path.read_text())] == []


def test_json_becomes_a_request_only_where_it_comes_in():
    """A stage of a tool call, the language server and `eval` make typed requests."""
    readers = {caller for caller, _, symbol in calls_between_files() if symbol == "api_read_call"}
    assert readers == {"program/cli/ask.c", "program/server/exchange.c"}
    rewrites = {caller for caller, _, symbol in calls_between_files() if symbol == "exchange_set"}
    assert rewrites and all(caller.startswith("program/server/") for caller in rewrites)


def test_every_setting_has_its_line_in_the_docs():
    table, docs = (
        (ROOT / name).read_text() for name in ("src/settings/table.inc", "docs/settings.md")
    )
    names = re.findall(r"(?m)^(?:NUMBER|OTHER)\((\w+),(?!.*MW_FUNCTION)", table)
    assert len(names) > 30 and [name for name in names if f"`{name}`" not in docs] == []
