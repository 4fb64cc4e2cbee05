"""Ghost text that writes code: several lines, names that exist, and no fragments."""

import time

import pytest
from harness import SMOL, Server, answer, answers, batch, failure, run
from lsp_client import Editor, at, end_of
from plugins import ZED
from repositories import commit, write
from vllm_stand_in import Vllm

INLINE = "textDocument/inlineCompletion"
INIT = "def __init__(self, x, y, z, color, label):\n    self.x = x\n    "
BODY = "self.y = y\n    self.z = z\n    self.color = color\n    self.label = label"
FIBONACCI = 'def fibonacci(n):\n    """Return the nth Fibonacci number."""\n    '
MODULES = {
    "webkit/util.py": "import shutil\n\n\ndef shift_path_info(environ):\n    shown = 1\n",
    "webkit/conditional.py": '"""Conditional gets."""\nclass ConditionalMiddleware:\n    pass\n',
    "other/util.py": "def shout():\n    pass\n",
    "src/geometry/index.ts": "export function quadrantOf(x) {\n  const quick = 1\n}\n",
    "src/lexer.rs": "pub(crate) struct Zipcode {\n    zone: u8,\n}\n",
}


def inline(*lines, flags=(), model=SMOL):
    return [each["text"] for each in batch("inline", lines, "-m", model, *flags)]


# ---- Where it ends ----


@pytest.mark.real
def test_it_goes_on_over_the_lines_that_it_is_sure_of():
    unsure = "def __init__(self, x):\n    "
    shown = inline({"prompt": INIT}, {"prompt": INIT, "block": False}, {"prompt": unsure})
    assert shown[:2] == [BODY, "self.y = y"] and "\n" not in shown[2]
    assert inline({"prompt": INIT.replace("\n", "\r\n")})[0].count("\r\n") > 0


@pytest.mark.real
def test_a_lines_start_is_a_whole_phrase_or_nothing():
    starts = [FIBONACCI, "def total(items):\n    result = 0\n    ", "class A:\n    x = 1\n\n    "]
    for floor in 0.5, 0.05:
        for text in inline(*({"prompt": p, "min_confidence": floor} for p in starts)):
            assert len(text) >= 8 or not text


@pytest.mark.real
def test_the_first_line_does_not_wait_for_the_later_ones():
    with Server("-m", SMOL) as server:
        first = server.call("/v1/inline", {"prompt": INIT})
        alone = server.call("/v1/inline", {"prompt": INIT, "block": False, "cache_salt": "a"})
        assert first["text"] == alone["text"] == "self.y = y"
        assert (first["finish_cause"], alone["finish_cause"]) == ("first_line", "line_end")
        assert first["cost"]["passes"] == alone["cost"]["passes"]
        assert server.call("/v1/inline", {"prompt": INIT, "ahead": False})["text"] == BODY
    with Editor("-m", SMOL) as editor:
        editor.open("")
        editor.settle()
        change = {"textDocument": {"uri": "file:///a"}, "contentChanges": [{"text": INIT}]}
        asked = editor.frame(INLINE, at(*end_of(INIT)), id="cold")
        editor.write(editor.frame("textDocument/didChange", change) + asked)
        assert [item["insertText"] for item in editor.response("cold")["result"]] == ["self.y = y"]
        editor.settle()
        assert editor.ghost(*end_of(INIT)) == [BODY]
        editor.open(text := "class A:\n    " + INIT.replace("\n", "\n    "), "file:///b")
        (item,) = editor.call(INLINE, at(*end_of(text), "file:///b") | {"waitForLines": True})
        assert item["insertText"].endswith("self.label = label")


@pytest.mark.real
def test_invoked_by_hand_it_writes_the_block_as_the_file_is_indented():
    tabs = "def one():\n\treturn 1\n\n\ndef two():\n\treturn 2\n\n\n"
    with Editor("-m", SMOL) as editor:
        editor.open(tabs + "# read a JSON file\ndef")
        first, *body = editor.ghost(9, 3, triggerKind=1)[0].split("\n")
        assert first.endswith(":") and len(body) > 1
        assert all(line.startswith("\t") for line in body if line)
        for text in tabs + "def three():\n", tabs + "def three():\n\t":
            editor.open(text)
            shown = editor.ghost(*end_of(text), triggerKind=1)
            assert shown and not [each for each in shown if each[0] == " " or "\n " in each]


@pytest.mark.real
@pytest.mark.parametrize(
    "other, is_shown",
    [
        ("def test_matches():\n    assert 1\n\n\n", False),
        ("class A:\n    def test_matches(self):\n        assert 1\n\n\n", True),
        ("def test_matches():\n    assert 1\n\n\n@overload\n", True),
    ],
)
def test_no_name_is_defined_twice_in_one_scope(other, is_shown):
    line = {"names": ["test_matches"], "filename": "a.py", "min_confidence": 0}
    above = line | {"prompt": other + "def test_m"}
    below = line | {"prompt": "def test_m", "suffix": "\n\n\n" + other}
    shown = [text.startswith("atches") for text in inline(above, below)]
    assert shown == [is_shown, other.startswith("class")]


# ---- Names that exist ----


def test_listed_names_are_raised_on_every_face(model):
    line = {"prompt": "x = zoo.q", "names": ["quagga_count", "zebra"]}
    assert answer("inline", *model, line["prompt"])["text"] == ""
    assert (
        answer("inline", *model, line["prompt"], "--name", "quagga_count")["text"] == "uagga_count"
    )
    assert batch("inline", [line | {"repeats": False}], *model)[0]["text"] == "uagga_count"
    with Server(*model) as server:
        assert server.call("/v1/inline", line)["text"] == "uagga_count"
        words = server.call("/v1/suggest", line)["suggestions"]
        assert words[0]["text"] == "uagga_count" and len(words) > 1  # none is forbidden
        assert words[0]["probability"] == pytest.approx(0.95, abs=0.01)
        assert server.raw("/v1/inline", line | {"names": [1]}).status == 400
        assert "65536 names" in server.refusal("/v1/inline", line | {"names": ["a"] * 70000})
    with Editor(*model) as editor:
        editor.open("x = zoo.")
        (item,) = editor.call(INLINE, at(0, 8) | {"names": ["quagga_count"]})
        assert item["insertText"] == "quagga_count"
        assert editor.request(INLINE, at(0, 8) | {"names": "a"})["error"]["code"] == -32602


@pytest.mark.parametrize(
    "filename, before, after, wanted",
    [
        ("app.py", "from webkit.util import sh", "", "ift_path_info"),
        ("app.py", "from webkit.conditional import Cond", "", "itionalMiddleware"),
        ("app.py", "from webkit.util import (\n    a,\n    s", "\n)", "hift_path_info"),
        ("other/app.py", "from .util import sh", "", "out"),
        ("app.py", "from os.util import sh", "", ""),
        ("src/a.ts", "import { q", " } from './geometry'", "uadrantOf"),
        ("src/a.rs", "use crate::lexer::Z", "", "ipcode"),
    ],
)
def test_an_imports_module_gives_its_own_names(model, tmp_path, filename, before, after, wanted):
    line = {"prompt": before, "suffix": after, "filename": filename}
    (shown,) = batch("inline", [line], *model, "--project", write(tmp_path, MODULES))
    assert shown["text"] == wanted


# ---- Editors and eval ----


def test_the_server_says_why_a_file_is_left_out(model, tmp_path):
    root = commit(tmp_path / "work", {".gitignore": "*.log\n"})
    causes = {
        (root / "a.py").as_uri(): (None, None),
        (root / "a.log").as_uri(): (None, "git ignores"),
        (root / ".env").as_uri(): ("secrets", "secrets"),
        (tmp_path / "a.py").as_uri(): (None, "outside"),
        "untitled:1": (None, "not been saved"),
    }
    with Editor(*model, root=root) as editor:
        editor.settle()
        for uri, wanted in causes.items():
            editor.open("x = 1\n", uri)
            said = editor.call("midword/describeDocument", {"textDocument": {"uri": uri}})
            for cause, words in zip((said["noSuggestions"], said["leftOut"]), wanted, strict=True):
                assert words in cause if words else cause is None


@pytest.mark.real
def test_zed_gets_ghost_text():
    before = "import json\n\nwith open(path) as f:\n    data = json.loa"
    prompt = f"<|fim_prefix|>{before}<|fim_suffix|>\n<|fim_middle|>"
    with Server("-m", SMOL, "--editor") as server:
        reply = server.call("/v1/completions", ZED | {"prompt": prompt})
    (choice,) = reply["choices"]
    assert reply["id"] and choice["text"] == "d(f)" and choice["finish_reason"] == "stop"


class SlowVllm(Vllm):
    def respond(self, request):
        time.sleep(1.2 if request.path == "/v1/completions" else 0)
        super().respond(request)


def test_a_typist_who_keeps_time_gets_no_late_suggestion(folder, gguf, tmp_path):
    """The engine takes over a second for each answer, and a key comes after a fifth of one."""
    file = write(tmp_path, {"a.txt": "the end of the\n  " * 2}) / "a.txt"
    words = ["eval", "--typing", "--keep-time", "--cuts", 1, "--min-confidence", 0, file]
    with SlowVllm(folder) as vllm:
        remote = ["--engine", "vllm", "--url", vllm.url, "--vocab", gguf]
        (late,) = answers(*words, *remote)
    assert late["keys"] == late["characters"] > 10 and late["wrong"] == 0
    assert b"Characters a Tab" in run(*words, "-m", gguf).stdout
    assert "--typing" in failure("eval", "--keep-time", file, code=2)
