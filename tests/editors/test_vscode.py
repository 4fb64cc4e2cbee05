"""The extension in a real VS Code. PICTURE names a file for the README's picture."""

import json
import os

from flow import END, START
from harness import eventually
from real_vscode import GHOST, Keys, vscode
from repositories import commit, write


def main_file(tmp_path, more=None):
    return write(tmp_path / "work", {"main.py": "\n".join(START)} | (more or {})) / "main.py"


def rename(window, line):
    window.go_to(line, 9)
    window.type(Keys.DELETE * len("fetch_user"), "load_account")
    window.wait_for(".statusbar", f"Ln {line}, Col 21")


def suggests(window, text):
    """The first key may come before the project has been read."""
    eventually(lambda: "loading" not in window.text(".statusbar"), 120)
    window.type("x", Keys.BACKSPACE)
    window.wait_for(GHOST, text)


def test_ghost_text_and_then_the_next_edit(tmp_path):
    with vscode(tmp_path, file := main_file(tmp_path)) as window:
        window.go_to(8, 20)
        window.type(Keys.BACKSPACE, "a")
        window.wait_for(GHOST, "d(f)")
        window.type(Keys.TAB)
        rename(window, 3)
        rename(window, 4)
        eventually(lambda: "Tab: go to line 5" in window.decorations(), 120)
        if picture := os.environ.get("PICTURE"):
            window.browser.find_element("css selector", ".part.editor").screenshot(picture)
        window.type(Keys.TAB)
        eventually(lambda: "Tab: take it" in window.decorations())
        window.type(Keys.TAB)
        eventually(lambda: "Tab" not in window.decorations())
        window.control("s")
        eventually(lambda: file.read_text().split("\n") == END)
        window.command("midword: Show Usage")
        window.wait_for(".notifications-toasts", "1 taken. Next edits:")


def test_words_alternatives_escape_and_off(tmp_path):
    with vscode(tmp_path, main_file(tmp_path)) as window:
        window.go_to(8, 20)
        window.command("midword: Show Alternatives")
        window.wait_for(GHOST, "d(f)")
        window.control(Keys.RIGHT)
        window.wait_for(".statusbar", "Ln 8, Col 21")
        window.type(Keys.ESCAPE)
        rename(window, 3)
        rename(window, 4)
        eventually(lambda: "Tab" in window.decorations(), 120)
        window.type(Keys.ESCAPE)
        eventually(lambda: "Tab" not in window.decorations())
        window.command("midword: Turn Off or On")
        window.wait_for(".statusbar", "midword: off")


def test_an_untrusted_workspace_cannot_choose_the_program(tmp_path):
    theirs = {".vscode/settings.json": json.dumps({"midword.program": "/bin/false"})}
    file, ours = main_file(tmp_path, theirs), {"midword.program": "no-such-program"}
    with vscode(tmp_path, file, ours, is_trusted=False) as window:
        window.wait_for_error('"no-such-program" was not found. Install')


def test_a_server_that_dies_is_restarted_a_few_times_and_by_hand(tmp_path):
    def starts():
        return len((tmp_path / "starts").read_text())

    script = f"#!/bin/sh\necho >> {tmp_path}/starts\necho out of luck >&2\nexit 3\n"
    (program := write(tmp_path, {"dies": script}) / "dies").chmod(0o755)
    with vscode(tmp_path, main_file(tmp_path), {"midword.program": str(program)}) as window:
        window.wait_for_error("keeps stopping: out of luck")
        assert starts() == 4
        window.command("midword: Restart")
        eventually(lambda: starts() == 8)


def test_a_language_that_is_off_is_left_out_of_the_project(tmp_path):
    others = {"zoo.rb": "quokka_ledger_rb = 1\n", "zoo.js": "quokka_ledger_js = 1\n"}
    with vscode(tmp_path, main_file(tmp_path, others), {"midword.offFor": ["ruby"]}) as window:
        window.go_to(1, 1)
        window.type(Keys.ENTER, Keys.UP, "x = quokka_le")
        suggests(window, "dger_js")
        window.type("dger_r")
        window.command("midword: Show Alternatives")
        assert not eventually(lambda: window.text(GHOST), 120).startswith("b")


def test_the_commit_box_gets_ghost_text(tmp_path):
    file = main_file(tmp_path, {"zoo.py": "quokka_ledger = 1\n"})
    commit(file.parent, {})
    with vscode(tmp_path, file) as window:
        window.command("Source Control: Focus on Changes View")
        eventually(lambda: window.browser.find_elements("css selector", ".scm-editor"), 120)[
            0
        ].click()
        window.type("Rename quokka_l")
        suggests(window, "edger")


def test_a_cell_sees_the_cells_before_it(tmp_path):
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [code | {"source": [text]} for text in ("quokka_ledger = 1", "")]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2})
    file = main_file(tmp_path, {"work.ipynb": notebook})
    with vscode(tmp_path, file, {"midword.exclude": ["*.ipynb"]}) as window:
        window.pick("work.ipynb", "work.ipynb")
        window.wait_for(".notebook-editor", "quokka_ledger")
        window.browser.find_elements("css selector", ".notebook-editor .view-lines")[-1].click()
        window.type("x = quokka_l")
        suggests(window, "edger")
