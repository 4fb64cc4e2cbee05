"""Types, accepts and checks the buffer in a real Neovim."""

import os

import flow
import pytest
from harness import SMOL, Server, eventually
from real_neovim import ghost_text, lua_in, neovim, readme_set_up

LLAMA_VIM = os.environ.get("LLAMA_VIM")
START = ["import json", "", "with open(path) as f:"]
LINE = "    data = json.load(f)"
# What is typed, and the ghost text that it gets. The first closes its bracket, as editors do.
CASES = [("    data = json.load()<Left>", "f"), ("    data = json.loa", "d(f)")]


def type_and_accept(editor, keys, ghost):
    typed = keys.replace("<Left>", "")
    editor.input("GA" + keys)
    eventually(lambda: editor.current.line == typed)
    # llama.vim draws the rest of the line again, after the suggestion.
    eventually(lambda: ghost_text(editor) in (ghost, ghost + ")" * (typed != keys)), 120)
    editor.input("<Tab>")
    eventually(lambda: editor.current.line != typed)
    assert editor.current.buffer[:] == [*START, LINE]


@pytest.mark.parametrize("keys, ghost", CASES)
def test_the_readmes_language_server_set_up(tmp_path, keys, ghost):
    with neovim(tmp_path, readme_set_up(), [*START, ""]) as editor:
        type_and_accept(editor, keys, ghost)


@pytest.mark.skipif(not LLAMA_VIM, reason="give its folder as LLAMA_VIM")
@pytest.mark.parametrize("keys, ghost", CASES)
def test_llama_vim(tmp_path, keys, ghost):
    with Server("-m", SMOL, "--editor") as server:
        setup = f"""vim.opt.runtimepath:append([[{LLAMA_VIM}]])
vim.g.llama_config = {{show_info = 0, endpoint_fim = '{server.url}/infill',
                      endpoint_inst = '{server.url}/v1/chat/completions'}}"""
        with neovim(tmp_path, setup, [*START, ""]) as editor:
            type_and_accept(editor, keys, ghost)


def test_ghost_text_and_then_the_next_edit(tmp_path):
    def line_is(number, text):
        eventually(lambda: editor.current.buffer[number] == text)

    setup = readme_set_up() + lua_in("docs/next-edit.md")
    with neovim(tmp_path, setup, [*flow.START[:-1], ""]) as editor:
        editor.input("GA" + flow.START[-1])
        eventually(lambda: ghost_text(editor) == "d(f)", 120)
        editor.input("<Tab><Esc>")
        for number in 2, 3:
            editor.input(f"{number + 1}G0wwcwload_account<Esc>")
            line_is(number, flow.END[number])
        eventually(lambda: "load_account" in ghost_text(editor, 4), 120)
        editor.input("<Tab>")
        eventually(lambda: editor.current.window.cursor[0] == 5)
        editor.input("<Tab>")
        line_is(4, flow.END[4])
        editor.command("write")
    assert (tmp_path / "main.py").read_text().splitlines() == flow.END


def test_a_key_typed_at_once_after_tab_comes_after_the_text(tmp_path):
    with neovim(tmp_path, readme_set_up(), [*START, ""]) as editor:
        editor.input("GA    data = json.loa")
        eventually(lambda: ghost_text(editor) == "d(f)", 120)
        editor.input("<Tab>#")
        eventually(lambda: "#" in editor.current.line and "(f)" in editor.current.line)
        assert editor.current.line == LINE + "#"


def test_a_block_in_a_crlf_file(tmp_path):
    body = ["    total = price * count", "    print(total)", "    return total"]
    lines = [line for name in "ab" for line in (f"def {name}(price, count):", *body, "")]
    # Otherwise later lines come only if there was time between the keys.
    setup = readme_set_up().replace("{ cmd =", "{ init_options = { block = true }, cmd =")
    with neovim(tmp_path, setup, [*lines, "def c(price, count):", ""], "\r\n") as editor:
        editor.input("GA    ")
        eventually(lambda: ghost_text(editor) == body[0].strip(), 120)
        editor.input("<Tab><Esc>")
        eventually(lambda: editor.current.buffer[-1] == body[-1])
        editor.command("write")
    assert (tmp_path / "main.py").read_bytes().endswith("\r\n".join([":", *body, ""]).encode())
