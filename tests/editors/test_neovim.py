"""Types, accepts and checks the buffer in a real Neovim."""

import os

import pytest
from harness import SMOL, Server, eventually
from real_neovim import ghost_text, neovim, readme_set_up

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
