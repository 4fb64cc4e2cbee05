"""What the latest release offered still works, and imports of every version still open."""

import json
import re
import shutil
import sys

import pytest
from harness import BUILD, ROOT, batch, failure, python_with_package, run

sys.path.append(str(ROOT / "tests/release"))
import surface  # noqa: E402

pytestmark = pytest.mark.linked
INCLUDE = ROOT / "include"
GROWING = {"mw_query", "mw_chunk", "mw_result"}  # handed out one at a time, by pointer
RELEASE = ROOT / "tests/release/latest"
IMPORTS = sorted(ROOT.glob("tests/release/imports/v*"))
MODEL = IMPORTS[-1] / "import.gguf"


def compiled(tmp_path, source, *flags, name="program.c"):
    (tmp_path / name).write_text(source)
    compiler = "cc" if name.endswith(".c") else "c++"
    run(tmp_path / name, "-o", tmp_path / "program", *flags, program=compiler)
    return tmp_path / "program"


def declarations(folder):
    text = "".join((folder / "midword" / name).read_text() for name in ("core.h", "midword.h"))
    return re.sub(r"(?s)/\*.*?\*/", "", text)


def structs(folder):
    found = {}
    for name, body in re.findall(r"typedef struct (\w+) \{([^}]*)\}", declarations(folder)):
        members = re.sub(r"\(\*(\w+)\)\([^)]*\)|\[\d+\]", r" \1", body)
        found[name] = re.findall(r"(\w+) *[,;]", members)
    return found


def layout(tmp_path, headers):
    """The release's fields and constants, as these headers have them."""
    values = re.findall(r"(MW_\w+) = ", declarations(RELEASE)) + ["MW_NO_TOKEN"]
    for name, members in structs(RELEASE).items():
        values += [f"offsetof({name}, {m})" for m in members]
        values += [f"sizeof((({name} *)0)->{m})" for m in members]
        if members[0] != "size" and name not in GROWING:
            values.append(f"sizeof({name})")
    lines = "".join(f'printf("{value} %ld\\n", (long){value});' for value in values)
    source = f"#include <stdio.h>\n#include <midword/midword.h>\nint main(void) {{ {lines} }}"
    return run(program=compiled(tmp_path, source, "-I", headers)).stdout.decode().splitlines()


def test_its_program_runs_on_todays_shared_library(tmp_path):
    flags = ["-I", RELEASE, "-L", BUILD, f"-Wl,-rpath,{BUILD}", "-lmidword"]
    program = compiled(tmp_path, (RELEASE / "program.c").read_text(), *flags)
    printed = run(MODEL, program=program).stdout.decode()
    assert printed == (RELEASE / "program.txt").read_text()


def test_its_structs_and_constants_keep_their_layout(tmp_path):
    then = layout(tmp_path, RELEASE)
    assert len(then) > 300 and layout(tmp_path, INCLUDE) == then


def test_its_functions_keep_their_types(tmp_path):
    again = re.findall(r"MW_API [^;#]*\);", declarations(RELEASE))
    assert len(again) > 50
    source = "\n".join(["#include <midword/midword.h>", *again, "int main(void) {}"])
    compiled(tmp_path, source, "-I", INCLUDE)


def test_no_later_field_could_lie_in_the_padding_of_a_callers_struct(tmp_path):
    sized = {name: members[-1] for name, members in structs(INCLUDE).items() if "size" in members}
    assert len(sized) >= 7
    checks = [
        f'_Static_assert(offsetof({n}, {m}) + sizeof((({n} *)0)->{m}) == sizeof({n}), "{n}");'
        for n, m in sized.items()
    ]
    source = "\n".join(["#include <midword/midword.h>", *checks, "int main(void) {}"])
    compiled(tmp_path, source, "-I", INCLUDE)


def test_its_symbols_flags_routes_fields_and_signatures_are_still_there():
    then = set((RELEASE / "surface.txt").read_text().splitlines())
    assert len(then) > 1000 and sorted(then - surface.facts(MODEL)) == []


@pytest.mark.parametrize("stored", IMPORTS, ids=lambda folder: folder.name)
def test_a_stored_import_opens_and_gives_the_same_tokens(stored):
    lines = [json.loads(line) for line in (stored / "tokens.jsonl").read_text().splitlines()]
    prompts = [{"prompt": line["prompt"], "max_tokens": 4} for line in lines]
    replies = batch("complete", prompts, "-m", stored / "import.gguf")
    assert len(lines) > 5 and [r["tokens"] for r in replies] == [line["tokens"] for line in lines]


def test_an_import_that_names_no_owner_is_taken_only_for_its_own_commit(tmp_path, caches):
    commits, env = {"own": "a" * 40, "other": "b" * 40}, caches | {"HF_HUB_OFFLINE": 1}
    (tmp_path / "midword").mkdir()
    stored = shutil.copy(
        IMPORTS[0] / "import.gguf", tmp_path / f"midword/m-{'a' * 16}-q8_0-v1.gguf"
    )
    for owner, commit in commits.items():
        (refs := tmp_path / f"huggingface/hub/models--{owner}--m/refs").mkdir(parents=True)
        (refs / "main").write_text(commit)
    assert run("pull", "own/m", env=env).stdout.decode() == f"{stored}\n"
    assert "HF_HUB_OFFLINE" in failure("pull", "other/m", env=env)
    assert "HF_HUB_OFFLINE" in failure("pull", "unknown/m", env=env)


def test_the_ctypes_mirror_matches_the_headers(tmp_path):
    source = python_with_package((ROOT / "tests/release/mirror.py").read_text())
    assert source.count("static_assert") > 150
    compiled(tmp_path, source, "-std=c++17", "-I", INCLUDE, name="mirror.cpp")
