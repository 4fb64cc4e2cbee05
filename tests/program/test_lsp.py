"""The language server. On the tiny model, the same text must give what `inline` gives."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from harness import batch, eventually
from hub_stand_in import Hub
from lsp_client import Editor, at, position, span
from vllm_stand_in import Vllm

# The tiny model is sure of nothing, and this makes it write words.
LOOSE = ["--min-confidence", 0, "--max-tokens", 6, "--logit-bias", " the=4"]
INLINE = "textDocument/inlineCompletion"


@pytest.fixture
def editor(model):
    with Editor(*model, *LOOSE) as running:
        yield running


def expected(model, prompt, **fields):
    (reply,) = batch("inline", [{"prompt": prompt} | fields], *model, *LOOSE)
    return [reply["text"]] if reply["text"] else []


@pytest.mark.threads
def test_it_gives_what_inline_gives(editor, model):
    assert {"inlineCompletionProvider", "completionProvider"} <= editor.capabilities.keys()
    editor.open("the end\r\nin the th\r\nof it")
    (item,) = editor.call(INLINE, at(1, 9))
    assert [item["insertText"]] == expected(model, "the end\r\nin the th", suffix="\r\nof it")
    assert item["range"] == span(1, 9, 9)
    alternatives = editor.ghost(1, 9, triggerKind=1)
    assert alternatives[0] == item["insertText"] and len(set(alternatives)) == 3


@pytest.mark.parametrize("encoding, unit", [("utf-16", 2), ("utf-8", 1)])
def test_random_edits_keep_it_in_step(model, encoding, unit):
    def place(text, offset):
        lines = re.split("\r\n|\n|\r", text[:offset])
        return position(
            len(lines) - 1, len(lines[-1].encode(encoding + "-le" * (unit - 1))) // unit
        )

    def offset(text):
        at = chance.randint(0, len(text))
        return at + (text[at - 1 : at + 1] == "\r\n")

    chance, text, asked, shown = random.Random(encoding), "the 🌵 café\r\n", [], []
    able = {"general": {"positionEncodings": ["utf-32", "utf-8", encoding]}}
    with Editor(*model, *LOOSE, capabilities=able) as editor:
        assert editor.capabilities["positionEncoding"] == encoding
        editor.open(text)
        for _ in range(40):
            start = offset(text)
            end = min(max(start, offset(text)), len(text)) if chance.random() < 0.2 else start
            new = chance.choice(["the ", "🌵", "é", "\n", "\r\n", "東", " in"])
            change = {"range": {"start": place(text, start), "end": place(text, end)}, "text": new}
            text = text[:start] + new + text[end:]
            editor.change(change if chance.random() < 0.9 else {"text": text})
            cursor = start + len(re.match("[^\r\n]*", text[start:])[0])
            cursor += text[cursor - 1 : cursor + 1] == "\r\n"
            asked.append({"prompt": text[:cursor], "suffix": text[cursor:]})
            shown.append("".join(editor.ghost(**place(text, cursor))))
    assert shown == [reply["text"] for reply in batch("inline", asked, *model, *LOOSE)]
    assert sum(map(bool, shown)) > 10


def test_a_suggestion_goes_on_from_the_entry_selected_in_a_menu(editor, model):
    editor.open("in the si")
    selected = {"range": span(0, 7, 9), "text": "sister"}
    (item,) = editor.call(INLINE, at(0, 9, selectedCompletionInfo=selected))
    assert item == {
        "range": selected["range"],
        "insertText": "sister" + expected(model, "in the sister")[0],
    }


def test_completion_lists_the_line_and_likely_words(editor, model):
    editor.open("🌵 in th")
    editor.settle()
    found = editor.call("textDocument/completion", at(0, 8))
    line, *words = found["items"]
    assert found["isIncomplete"] and line["label"] == "th" + expected(model, "🌵 in th")[0]
    assert words and all(re.fullmatch(r"th\w+", word["label"]) for word in words)
    assert all(
        i["textEdit"] == {"range": span(0, 6, 8), "newText": i["label"]} for i in found["items"]
    )


def test_a_ban_holds_in_the_menu(editor):
    def labels():
        return [item["label"] for item in editor.call("textDocument/completion", at(0, 5))["items"]]

    editor.open("in th")
    editor.settle()
    word = labels()[1]
    editor.configure(ban=[word], match="words")
    assert labels() and word not in labels()


def test_no_capability_is_an_empty_object(editor):
    assert "{}" not in json.dumps(editor.capabilities)


def test_it_ends_when_its_client_does(model):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        editor = Editor(*model, f"--clientProcessId={client.pid}")
        assert editor.settle()["state"] == "ready"
    assert editor.process.wait(60) == 1


def test_other_servers_settings_leave_ours_and_null_clears_one(model):
    with Editor(*model, *LOOSE, options={"min_confidence": 1}) as editor:
        editor.open("in the th")
        editor.notify("workspace/didChangeConfiguration", {"settings": {"pylsp": {"plugins": {}}}})
        assert editor.ghost(0, 9) == []
        editor.configure(min_confidence=None)
        assert editor.ghost(0, 9) == expected(model, "in the th") != []
        assert not [message for message in editor.seen if "window/show" in str(message)]


def test_asking_by_hand_gives_the_best_guess_however_unsure(model):
    with Editor(*model, "--logit-bias", " the=4", "--max-tokens", 6) as editor:
        editor.open("in the th")
        assert editor.ghost(0, 9) == []
        assert editor.ghost(0, 9, triggerKind=1)[:1] == expected(model, "in the th") != []


def test_a_block_in_a_crlf_file_is_sent_with_plain_line_ends(model):
    options = tiny.script("<<<<", "a\r\nb\r\n") | {
        "block": True,
        "max_tokens": 6,
        "min_confidence": 0,
    }
    with Editor(*model, options=options) as editor:
        editor.open("x\r\n1<<<<")
        assert editor.ghost(1, 5) == ["a\nb"]


def test_settings_come_from_the_client_and_wrong_ones_are_shown(model):
    with Editor(*model, *LOOSE, options={"min_confidence": 1}) as editor:
        editor.open("in the th")
        assert editor.ghost(0, 9) == []
        for settings, cause in [
            ({"min_confidence": 7}, "between 0 and 1"),
            ({"ignore_eos": True}, "ignore_eos"),
            ({"midword": {"max_tokens": 4, "min_confidnce": 0}}, "'min_confidence'"),
        ]:
            assert editor.ghost(0, 9) == []
            editor.notify("workspace/didChangeConfiguration", {"settings": settings})
            assert cause in editor.notice("window/showMessage")["message"]
        assert editor.ghost(0, 9) == expected(model, "in the th", max_tokens=4) != []


def test_only_a_cancelled_request_gets_an_error_and_an_outdated_one_nothing(editor):
    """Each pair goes in one write, so the first cannot have been answered before the second."""
    editor.open("in the th")
    outdate = {"textDocument": {"uri": "file:///a"}, "contentChanges": [{"text": "in the th"}]}
    for id, then in [
        ("cancelled", editor.frame("$/cancelRequest", {"id": "cancelled"})),
        ("outdated", editor.frame("textDocument/didChange", outdate)),
        ("replaced", editor.frame(INLINE, at(0, 9), id="newer")),
    ]:
        editor.write(editor.frame(INLINE, at(0, 6), id=id) + then)
    assert editor.response("cancelled")["error"]["code"] == -32800
    assert editor.response("outdated")["result"] == editor.response("replaced")["result"] == []
    assert editor.response("newer")["result"]


def test_thousands_of_edits_and_of_files_leave_it_working(editor, model):
    for number in range(1100):
        editor.open("the", f"file:///{number}")
    editor.open("in the th")
    twice = [{"range": span(0, 9, 9), "text": "e"}, {"range": span(0, 9, 10), "text": ""}]
    change = {"textDocument": {"uri": "file:///a"}, "contentChanges": twice}
    editor.write(editor.frame("textDocument/didChange", change) * 5000)
    editor.configure(project=False)
    assert editor.ghost(0, 9) == expected(model, "in the th") != []


@pytest.mark.threads
def test_it_answers_at_once_and_reports_the_download(caches):
    with Hub(tiny.files()) as hub:
        hub.faults = ["stall"]
        able, env = {"window": {"workDoneProgress": True}}, caches | {"HF_ENDPOINT": hub.url}
        with Editor(
            "-m", "owner/repo", "--threads", 1, *LOOSE, capabilities=able, env=env
        ) as editor:
            token = editor.notice("window/workDoneProgress/create")["token"]
            editor.open("in the th")
            editor.write(editor.frame(INLINE, at(0, 9), id="early"))
            assert editor.request("unknown", {})["error"]["code"] == -32601
            menu = editor.call("textDocument/completion", at(0, 9))
            assert menu == {"isIncomplete": True, "items": []}
            assert editor.status()["state"] == "loading"
            hub.released.set()
            assert editor.response("early")["result"]
            shown = [m["params"] for m in editor.seen if m.get("method") == "$/progress"]
    assert re.fullmatch("begin(report)+end", "".join(each["value"]["kind"] for each in shown))
    assert {each["token"] for each in shown} == {token}


def test_a_model_that_fails_to_load_is_shown_and_named_in_each_refusal(tmp_path):
    with Editor("-m", tmp_path / "none.gguf") as editor:
        assert "none.gguf" in editor.notice("window/showMessage")["message"]
        editor.open("the")
        assert "none.gguf" in editor.request(INLINE, at(0, 3))["error"]["message"]


def test_it_uses_vllm_and_starts_before_it_is_asked(folder, gguf, model):
    def was_read(text):
        return any(tiny.spell(r["prompt"]).startswith(text) for r in list(vllm.requests))

    with (
        Vllm(folder) as vllm,
        Editor("--engine", "vllm", "--url", vllm.url, "--vocab", gguf, *LOOSE) as editor,
    ):
        editor.open("the north is")
        eventually(lambda: was_read(b"the north"))
        editor.change({"range": span(0, 12, 12), "text": " near the th"})
        eventually(lambda: was_read(b"the north is near"))
        assert editor.ghost(0, 24, triggerKind=1) == expected(model, "the north is near the th")


@pytest.mark.parametrize(
    "data, code",
    [
        (b"Content-Length: 5\r\n\r\n{bad}", -32700),
        (b"Content-Length: 2\r\n\r\n[]", -32700),
        (b"Content-Length: 2\r\n\r\n{}", -32600),
        (b"Content-Length: 9\r\n\r\n" + b'{"id":[]}', -32600),
        (b"Content-Length: x\r\n\r\n{}", -32700),
        (b"Content-Length: 1\r\n\r\n{}", -32700),
        (b"\xff" * 100000, -32700),
    ],
    ids=range(7),
)
def test_a_malformed_message_gets_an_error_and_it_carries_on(editor, data, code):
    editor.open("in the th")
    editor.write(data)
    assert editor.response(None)["error"]["code"] == code
    assert editor.ghost(0, 9)


def test_a_place_past_the_end_is_the_end_and_a_malformed_one_an_error(editor):
    editor.open("in the th")
    assert editor.ghost(0, 10) == editor.ghost(1, 0) == editor.ghost(0, 9) != []
    assert editor.ghost(0, 0, uri="file:///b") == []
    for params in (at(-1, 0), at(0, "9"), {"position": position(0, 0)}, None, [1]):
        assert editor.request(INLINE, params)["error"]["code"] == -32602
    editor.change({"range": span(0, 5, 2), "text": ""})
    assert editor.ghost(0, 9) == []
    editor.change({"text": "in the th"})
    assert editor.ghost(0, 9)


def test_a_huge_file_gets_nothing_and_a_large_one_an_answer(editor):
    editor.open("the end\n" * (50 << 17), "file:///huge")
    assert editor.ghost(5, 3, uri="file:///huge") == []
    editor.open("the end\n" * 200000 + "in the th")
    assert editor.ghost(200000, 9)
    editor.open("the end " * 200000 + "in the th")
    assert editor.ghost(0, 8 * 200000 + 9)


def test_leaving_without_a_shutdown_is_a_failure(model):
    editor = Editor(*model)
    editor.process.stdin.close()
    assert editor.process.wait(60) == 1


def test_work_between_keys_changes_no_answer(model):
    texts = ["in the th", "in the the", "in the ther", "in the th"]
    with Editor(*model, *LOOSE) as editor:
        editor.open("")
        for text in texts:
            editor.change({"text": text})
            assert editor.ghost(0, len(text)) == expected(model, text)


def test_it_counts_what_was_shown_and_taken(editor):
    editor.open("in the th")
    (text,) = editor.ghost(0, 9)
    assert editor.ghost(0, 9) == [text]
    editor.change({"range": span(0, 9, 9), "text": text})
    counts = editor.status()
    assert [counts[name] for name in ("requests", "shown", "taken")] == [2, 1, 1]
    assert 0 < counts["median_wait_ms"] <= counts["p95_wait_ms"]


@pytest.mark.threads
def test_it_sleeps_when_nobody_types_and_wakes_at_a_key(model, gguf, tmp_path):
    def has_model():
        return gguf in Path(f"/proc/{editor.process.pid}/maps").read_text()

    (tmp_path / "other.py").write_text("zebra_count = 1\n")
    with Editor(*model, root=tmp_path, options={"sleep_seconds": 0}) as editor:
        editor.open("x = zebr")
        assert editor.settle()["files"] >= 1
        editor.configure(sleep_seconds=0.01)
        eventually(lambda: editor.status()["state"] == "asleep")
        assert editor.status()["files"] == 0 and not (sys.platform == "linux" and has_model())
        editor.configure(sleep_seconds=0)
        editor.change({"range": span(0, 8, 8), "text": "a"})
        editor.settle()
        assert editor.ghost(0, 9) == ["_count"]
