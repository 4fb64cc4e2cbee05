"""The project, on each face. The tiny model knows no names, so any is the project's."""

import json
import re
from pathlib import Path

import ggufs
import pytest
import tiny
from harness import SMOL, Server, answer, answers, batch, eventually, failure, run
from lsp_client import Editor, at, end_of, span
from projects import NAME, REST, TYPED, ghost, look_again
from repositories import commit, git, write
from vllm_stand_in import Vllm

# ---- Faces ----


def test_every_face_completes_a_name_from_a_closed_file(model, tmp_path):
    write(tmp_path, {"lib/zoo.py": "\ufeff" + NAME.replace("\n", "\r\n")})
    project = [*model, "--project", tmp_path]
    reply = answer("inline", *project, TYPED)
    assert reply["text"] == REST and 0.5 < reply["confidence"] < 1
    assert "a_count" in run("suggest", *project, TYPED).stdout.decode().splitlines()[0]
    assert answer("inline", *model, TYPED)["text"] == ""
    assert answer("inline", *project, "--no-repeats", TYPED)["text"] == ""
    with Editor(*model, root=tmp_path) as editor:
        assert ghost(editor, (tmp_path / "main.py").as_uri()) == REST
        editor.configure(project=False)
        assert ghost(editor, (tmp_path / "main.py").as_uri()) == ""
    with Server(*project) as server:
        assert server.call("/v1/inline", {"prompt": TYPED})["text"] == REST
        assert server.call("/v1/inline", {"prompt": TYPED, "filename": "lib/zoo.py"})["text"] == ""
        plain = {"prompt": TYPED, "temperature": 0, "n_predict": 8}
        served = server.call("/completion", plain)["content"]
    assert served == answer("complete", *model, "--max-tokens", 8, TYPED)["text"]


def test_names_and_the_model_share_one_distribution(model, tmp_path):
    write(tmp_path, {"zoo.py": "zebra_count = zebra_crossing\n"})
    (reply,) = batch("suggest", [{"prompt": TYPED, "count": 20}], *model, "--project", tmp_path)
    chances = {word["text"]: word["probability"] for word in reply["suggestions"]}
    names = chances["a_count"] + chances.get("a_crossing", 0)
    assert 0.7 < names < sum(chances.values()) <= 1


def test_text_below_the_cursor_counts(model):
    assert answer("inline", *model, TYPED, "--suffix", "\n\n" + NAME)["text"] == REST


@pytest.mark.parametrize(
    "name, cause", [("missing", "missing"), ("file", "not a folder"), (".", "home folder")]
)
def test_what_is_no_project_is_refused(model, tmp_path, name, cause):
    words = ["inline", *model, "--project", write(tmp_path, {"file": ""}) / name, "a"]
    code = 2 if name == "file" else 1
    assert cause in failure(*words, env={"HOME": tmp_path}, code=code)


def test_vllm_says_that_it_leaves_the_project_out(folder, gguf, tmp_path):
    with Vllm(folder) as vllm:
        flags = ["--engine", "vllm", "--url", vllm.url, "--vocab", gguf, "--project", tmp_path]
        assert "project" in answer("inline", *flags, TYPED)["notes"][0]


# ---- Keeping up ----


@pytest.mark.threads
def test_it_follows_edits_saves_removals_and_branches(model, tmp_path):
    main, zoo = (tmp_path / "main.py").as_uri(), (tmp_path / "zoo.py").as_uri()
    git(commit(tmp_path, {"zoo.py": "zebra_old\n"}), "branch", "old")
    commit(tmp_path, {"zoo.py": NAME})
    able = {"window": {"workDoneProgress": True}}
    with Editor(*model, root=tmp_path, capabilities=able) as editor:
        assert ghost(editor, main) == REST
        assert "the project has been read" in json.dumps(editor.seen)
        editor.open(NAME, zoo)
        editor.change({"range": span(0, 6, 11), "text": "edited"}, uri=zoo)
        assert ghost(editor, main) == "a_edited"
        editor.close(zoo)
        assert ghost(editor, main) == REST
        for act, wanted in [
            (lambda: git(tmp_path, "checkout", "-q", "old"), "a_old"),
            (lambda: (tmp_path / "zoo.py").unlink(), ""),
            (lambda: write(tmp_path, {"new/zoo.py": NAME}), REST),
            (lambda: write(tmp_path, {".gitignore": "new\n"}), ""),
        ]:
            act()
            editor.notify("textDocument/didSave", {"textDocument": {"uri": main}})
            assert ghost(editor, main) == wanted


def test_past_the_limit_the_nearest_files_stay_and_it_is_said_once(model, tmp_path):
    for number in range(61000):
        (tmp_path / str(number)).touch()
    far = dict.fromkeys([f"{letter}/zoo.py" for letter in "abyz"], NAME.replace("count", "cross"))
    write(tmp_path, far | {"m/zoo.py": NAME})
    with Editor(*model, root=tmp_path, options={"project": False}) as editor:
        editor.open(TYPED, main := (tmp_path / "m/main.py").as_uri())
        editor.configure(project=True)
        for _ in range(2):
            look_again(editor)
            assert editor.settle()["files"] == 50000
        assert editor.ghost(*end_of(TYPED), uri=main) == [REST]
        assert json.dumps(editor.seen).count("at most 50000 files") == 1


@pytest.mark.threads
def test_many_files_leave_while_notices_and_settings_keep_coming(model, tmp_path):
    write(tmp_path, {f"many/{number}": "word\n" for number in range(20000)} | {"zoo.py": NAME})
    with Editor(*model, root=tmp_path) as editor:
        assert editor.settle()["files"] == 20001
        write(tmp_path, {".gitignore": "many/\n"})
        eventually(lambda: look_again(editor) or editor.status()["files"] == 2, 300)
        (tmp_path / ".gitignore").unlink()
        for number in range(50):
            look_again(editor)
            editor.configure(exclude=[f"nothing{number}"])
        editor.configure(exclude=["many/"])
        assert ghost(editor, (tmp_path / "main.py").as_uri()) == REST
        editor.configure(exclude=[])


@pytest.mark.capped
def test_memory_follows_the_names_that_the_project_holds_now(model, tmp_path):
    def name(*numbers):
        letters = str.maketrans("0123456789", "aeioubdklm")
        return "_".join(map(str, numbers)).translate(letters) + "_is_one_name_of_the_project"

    def rewrite(turns):
        for turn in turns:
            texts = ["\n".join(name(turn, file, n) for n in range(200)) for file in range(50)]
            write(tmp_path, {f"{file}.py": text for file, text in enumerate(texts)})
            look_again(editor)
            editor.settle()
        status = Path(f"/proc/{editor.process.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) << 10

    with Editor(*model, root=write(tmp_path, {"zoo.py": NAME})) as editor:
        early = rewrite(range(10))
        assert rewrite(range(10, 70)) < early + (12 << 20)  # all the names would take 30 MiB
        assert ghost(editor, (tmp_path / "main.py").as_uri()) == REST
        last = name(69, 7, 199).removesuffix("project")
        assert ghost(editor, (tmp_path / "main.py").as_uri(), last) == "project"


@pytest.mark.real
def test_a_rule_that_looks_ahead_gives_the_same_answer_cold_and_warm():
    line = {"prompt": "qux_frob_zed = 1\nimport os\nimport", "phrase_bias": {"qux_frob_zed": 9}}
    cold, warm = batch("inline", [line] * 2, "-m", SMOL, "--parallel", 1, "--min-confidence", 0)
    assert cold["text"] and (cold["text"], cold["confidence"]) == (warm["text"], warm["confidence"])


@pytest.mark.real
@pytest.mark.parametrize("line", ['password = "', '__email__ = "', 'password = "<PASS'])
def test_no_placeholder_is_suggested_unless_the_file_has_it(line):
    lines = [{"prompt": line}, {"prompt": f'a = "<PASSWORD>" + "<EMAIL>"\n{line}'}]
    for command, flags in ("inline", ["--min-confidence", 0]), ("suggest", []):
        alone, shown = batch(command, lines, "-m", SMOL, *flags)
        assert not re.search('(WORD|EMAIL)[">]', json.dumps(alone))
        assert re.search('(WORD|EMAIL)[">]', json.dumps(shown))


def test_a_cell_sees_the_cells_before_it(model):
    cells = [f"vscode-notebook-cell:/work.ipynb#{number}" for number in range(3)]
    with Editor(*model) as editor:
        editor.open(NAME + "\n" * 3000, cells[0])
        editor.open("quagga_count\n", cells[2])
        assert ghost(editor, cells[1]) == ""
        editor.notify("midword/didOrderCells", {"cells": cells})
        assert editor.ghost(*end_of(TYPED), uri=cells[1]) == [REST]
        editor.notify("midword/didOrderCells", {"cells": cells[::-1]})
        assert editor.ghost(*end_of(TYPED), uri=cells[1]) == []


def test_what_was_just_written_leads_the_prompt_and_stays_while_one_types(folder, gguf, tmp_path):
    written, main, other = "the sister sent letters\n", tmp_path / "a", tmp_path / "b"
    with (
        Vllm(folder) as vllm,
        Editor("--engine", "vllm", "--url", vllm.url, "--vocab", gguf, root=tmp_path) as editor,
    ):
        editor.open("only opened\n", other.as_uri())
        editor.change({"range": span(0, 0, 0), "text": written}, uri=other.as_uri())
        ghost(editor, main.as_uri(), text := "a sister ")
        for key in "of\nthe hills":
            editor.change({"text": (text := text + key)}, uri=main.as_uri())
            editor.ghost(*end_of(text), uri=main.as_uri())
        prompts = [tiny.spell(request["prompt"]).decode() for request in vllm.requests]
    own = [prompt for prompt in prompts if "a sister" in prompt]
    assert len(own) > 8 and all(prompt.startswith(written + "\na sister") for prompt in own)


def test_a_jump_reads_a_short_window_first_and_a_return_nothing(tmp_path):
    def tokens_to_answer(uri, line):
        before = editor.settle()["tokens"]
        asked = editor.frame("textDocument/inlineCompletion", at(line, 3, uri), id="jump")
        editor.write(asked)
        editor.response("jump")
        return editor.settle()["tokens"] - before

    texts = {
        f"file:///{n}": "".join(f"{n * i} in the north\n" for i in range(2000)) for n in (3, 7)
    }
    with Editor("-m", ggufs.write(tmp_path / "m.gguf"), "--threads", 1) as editor:
        for uri, text in texts.items():
            editor.open(text, uri)
        places = [(uri, line) for uri in texts for line in (700, 1500)]
        assert min(tokens_to_answer(*place) for place in places) > 800
        assert max(tokens_to_answer(*place) for place in places) < 20


# ---- Real commits ----

BLOCK = "def total(items):\n    return sum(zebra_count * item.price for item in items)\n"


@pytest.mark.real
def test_the_typist_gets_what_the_language_server_gives(tmp_path):
    above = "".join(f"def part_{n}(items):\n    return items[{n}].price\n\n\n" for n in range(30))
    commit(tmp_path, {"zoo.py": NAME, "a.py": above})
    commit(tmp_path, {"a.py": above + BLOCK})
    rows = answers("eval", "--typing", "-m", SMOL, "--commits", tmp_path, "--cuts", 1)
    uri, typed, keys, wrong = (tmp_path / "a.py").as_uri(), "", 0, 0
    with Editor("-m", SMOL, root=tmp_path, options={"ahead": False}) as editor:
        editor.open(above + "\n", uri)
        editor.ghost(*end_of(above), uri=uri)
        editor.settle()
        while len(typed) < len(BLOCK) - 1:
            editor.change({"text": above + typed + "\n"}, uri=uri)
            shown = "".join(editor.ghost(*end_of(above + typed), uri=uri))
            is_right = BLOCK[:-1].startswith(typed + shown)
            typed += shown if shown and is_right else re.match(r"\n *|.", BLOCK[len(typed) :])[0]
            keys, wrong = keys + 1, wrong + (not is_right)
    (row,) = (row for row in rows if row.get("min_confidence") == 0.5)
    assert (row["keys"], row["wrong"]) == (keys, wrong) and keys < len(BLOCK) - 10


def test_the_typist_sees_the_parent_commit_and_never_the_answer(model, tmp_path):
    def saved(name, *commits):
        for files in commits:
            commit(tmp_path / name, files)
        rows = answers("eval", "--typing", *model, "--commits", tmp_path / name, "--cuts", 1)
        assert rows[0]["characters"] == len(BLOCK.replace("    ", "")) - 1  # the editor indents
        return rows[0]["keys_saved"]

    alone = saved("alone", {"zoo.py": "\n"}, {"a.py": BLOCK})
    known = saved("known", {"zoo.py": NAME}, {"a.py": BLOCK})
    later = saved("later", {"zoo.py": "\n"}, {"a.py": BLOCK, "zoo.py": NAME})
    assert alone == later < known
    assert "repository" in failure("eval", "--typing", *model, "--commits", tmp_path)
