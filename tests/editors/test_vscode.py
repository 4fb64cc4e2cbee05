"""The extension in a real VS Code. PICTURE names a file for the README's picture."""

import json
import os
import re
import shutil

from flow import END, START
from harness import BUILD, SMOL, answer, eventually
from packages import VSIX, built
from real_vscode import GHOST, Keys, vscode, window_on
from repositories import commit, write

# Whether a typed name opens the suggestion list depends on timing, and that list takes an Escape.
NO_LIST = {"editor.quickSuggestions": {"other": "off"}}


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


def test_the_platforms_package_needs_no_program_and_no_setting(tmp_path, caches, monkeypatch):
    assert not shutil.which("midword")
    for name, value in caches.items():
        monkeypatch.setenv(name, str(value))
    vsix = built(VSIX)
    with window_on(tmp_path, file := main_file(tmp_path), vsix, {}) as window:
        eventually(lambda: re.search(r"model.safetensors, \d+%", window.text(".statusbar")), 120)
        eventually(lambda: "loading" not in window.text(".statusbar"), 600)
        window.go_to(8, 20)
        window.type(Keys.BACKSPACE, "a")
        window.wait_for(GHOST, "d(f)")
        window.type(Keys.TAB)
        saved(window, file, "json.load(f)")


def test_the_setting_comes_before_the_program_in_the_package(tmp_path):
    vsix = built(VSIX)
    with window_on(tmp_path, main_file(tmp_path), vsix, {"midword.program": "mine"}) as window:
        window.wait_for_error('"mine" was not found')


def test_the_plain_package_takes_the_program_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    with vscode(tmp_path, main_file(tmp_path), {"midword.program": ""}) as window:
        window.go_to(8, 20)
        suggests(window, "d(f)")


def test_words_alternatives_escape_and_off(tmp_path):
    with vscode(tmp_path, main_file(tmp_path), NO_LIST) as window:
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
        window.click(".notifications-center .monaco-button", "Set the Program")
        window.wait_for(".settings-editor", "The midword program")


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
    settings = {"midword.exclude": ["*.ipynb"], "editor.wordBasedSuggestions": "off"}
    with vscode(tmp_path, file, settings) as window:
        window.pick("work.ipynb", "work.ipynb")
        window.wait_for(".notebook-editor", "quokka_ledger")
        window.browser.find_elements("css selector", ".notebook-editor .view-lines")[-1].click()
        window.type("x = quokka_l")
        suggests(window, "edger")


CART = """export class Cart {
  quoteWithTariff(region: string): number {
    return region.length;
  }
}
"""
SHOP = """import { Cart } from "./cart";

const cart = new Cart();
const price = cart

class Point {
  constructor(x: number, y: number, z: number, w: number) {
    this.x = x
  }
}

export function sumItems(a: number) {
  return a;
}

sumItems(1);
sumItems(2);
"""
TILL = 'import * as shop from "./shop";\n\nshop.sumItems(3);\n'


def saved(window, file, text):
    window.command("File: Save All Files")
    eventually(lambda: text in file.read_text())


def test_a_programmers_day_in_typescript(tmp_path):
    """With the default settings, so the suggestion list opens by itself."""
    root = write(tmp_path / "work", {"cart.ts": CART, "shop.ts": SHOP, "till.ts": TILL})
    alone = answer(
        "inline", "-m", SMOL, "--min-confidence", 0, SHOP[: SHOP.index("cart\n")] + "cart.q"
    )
    assert alone["text"] and not alone["text"].startswith("uoteWithTariff")
    with vscode(tmp_path, shop := root / "shop.ts") as window:
        eventually(lambda: "loading" not in window.text(".statusbar"), 120)
        window.go_to(4, 19)
        window.type(".")
        window.wait_for(".suggest-widget.visible", "quoteWithTariff")  # so the service has started
        window.type(Keys.ESCAPE, Keys.BACKSPACE)
        window.wait_for(".statusbar", "Ln 4, Col 19")
        window.type(".")
        window.wait_for(".suggest-widget.visible", "quoteWithTariff")
        window.type("q")
        window.wait_for(".statusbar", "Ln 4, Col 21")
        window.type(Keys.ESCAPE)
        window.wait_for(GHOST, "uoteWithTariff")
        window.type(Keys.TAB)
        saved(window, shop, "cart.quoteWithTariff")

        window.go_to(8, 15)
        window.type(";", Keys.ENTER)
        window.wait_for(GHOST, "this.w = w")
        window.type(Keys.TAB)
        saved(window, shop, "    this.y = y;\n    this.z = z;\n    this.w = w;\n")

        window.go_to(15, 20)
        window.type("All")
        for place in "line 19", "line 20", "till.ts":
            eventually(lambda place=place: f"Tab: go to {place}" in window.decorations(), 120)
            window.type(Keys.TAB)
            eventually(lambda: "Tab: take it" in window.decorations())
            window.type(Keys.TAB)
        saved(window, root / "till.ts", "shop.sumAllItems(3)")
        eventually(lambda: shop.read_text().count("sumAllItems") == 3)

        window.choose("Choose a model")
        window.wait_for(".quick-input-list", "3.4 GB to download")
        window.type(Keys.ESCAPE)
        window.choose("Pause")
        window.wait_for(".statusbar", "midword: paused")
        window.choose("Resume")
        window.choose("Turn off for typescript")
        window.wait_for(".statusbar", "midword: off")
        window.choose("Show the log")
        window.wait_for(".part.panel", "Output")


def test_one_key_takes_the_lists_entry_and_the_ghost_text_after_it(tmp_path):
    lines = "".join(f"const {name} = Math.hypot({name}X, {name}Y);\n" for name in "abc")
    file = write(tmp_path / "work", {"a.ts": lines + "const d = Math"}) / "a.ts"
    with vscode(tmp_path, file) as window:
        window.go_to(4, 15)
        window.type(".hy")
        window.wait_for(".suggest-widget.visible .focused", "hypot")
        window.wait_for(GHOST, "(dX, dY)")
        window.type(Keys.TAB)
        saved(window, file, "const d = Math.hypot(dX, dY)")


def test_tab_goes_to_the_edit_past_a_list_that_offers_what_is_typed(tmp_path):
    with vscode(tmp_path, main_file(tmp_path)) as window:
        rename(window, 3)
        window.go_to(4, 9)
        window.type(Keys.DELETE * len("fetch_user"), "lo")
        window.control(Keys.SPACE)
        window.wait_for(".suggest-widget.visible", "load_account")
        window.type("ad_account")
        eventually(lambda: "Tab: go to line 5" in window.decorations(), 120)
        window.type(Keys.TAB)
        window.wait_for(".statusbar", "Ln 5")


def test_tab_indents_once_the_cursor_has_moved_on(tmp_path):
    with vscode(tmp_path, file := main_file(tmp_path), {"midword.confidence": 1}) as window:
        rename(window, 3)
        rename(window, 4)
        eventually(lambda: "Tab: go to line 5" in window.decorations(), 120)
        window.go_to(1, 1)
        eventually(lambda: "Alt+Enter: go to line 5" in window.decorations())
        window.type(Keys.TAB, Keys.TAB)
        saved(window, file, "        import json")
        assert "admin = fetch_user" in file.read_text()


def test_escape_that_ends_further_cursors_declines_nothing(tmp_path):
    with vscode(tmp_path, main_file(tmp_path), NO_LIST | {"midword.confidence": 1}) as window:
        rename(window, 3)
        rename(window, 4)
        eventually(lambda: "go to line 5" in window.decorations(), 120)
        window.command("Add Cursor Above")
        window.wait_for(".statusbar", "2 selections")
        window.type(Keys.ESCAPE)
        window.wait_for(".statusbar", "Ln 4")
        assert "go to line 5" in window.decorations()


def test_the_status_item_says_why_a_file_is_left_out(tmp_path):
    file = main_file(tmp_path, {".env": "A=1\n", "notes.txt": "a\n"})
    with vscode(tmp_path, file, {"midword.exclude": ["*.txt"]}) as window:
        for name, state, cause in (
            (".env", "no suggestions", "a file of secrets"),
            ("notes.txt", "file left out", "it is excluded"),
        ):
            window.pick(name, name)
            window.wait_for(".statusbar", f"midword: {state}")
            item = window.browser.find_element("css selector", "[id='midword.midword.midword']")
            assert cause in item.get_attribute("aria-label")
