"""A real Neovim, driven from outside."""

import contextlib
import re

import pynvim
from harness import MIDWORD, ROOT, SMOL, eventually, run


def lua_in(page):
    (code,) = re.findall(r"(?s)```lua\n(.*?)```", (ROOT / page).read_text())
    return code


def readme_set_up():
    setup = lua_in("README.md")
    assert "'midword', 'lsp'" in setup
    return setup.replace("'midword', 'lsp'", f"'{MIDWORD}', 'lsp', '-m', '{SMOL}'")


@contextlib.contextmanager
def neovim(folder, setup, lines, line_end="\n"):
    run("pull", SMOL)
    (folder / "init.lua").write_text(setup)
    (folder / "main.py").write_bytes("".join(line + line_end for line in lines).encode())
    words = [ROOT / ".deps/neovim/bin/nvim", "-u", folder / "init.lua", "-i", "NONE", "-n"]
    words += ["--embed", "--headless", folder / "main.py"]
    editor = pynvim.attach("child", argv=list(map(str, words)))
    try:
        editor.command("set noautoindent indentexpr=")
        if "vim.lsp" in setup:  # it asks only when the cursor moves, once the server has answered
            eventually(lambda: editor.api.get_autocmds({"event": "CursorMovedI", "buffer": 0}))
        yield editor
    finally:
        with contextlib.suppress(EOFError):
            editor.quit()


def ghost_text(editor, line=None):
    span = (0, -1) if line is None else ([line, 0], [line, -1])
    marks = editor.api.buf_get_extmarks(0, -1, *span, {"details": True, "type": "virt_text"})
    return "".join(text for *_, details in marks for text, *_ in details["virt_text"])
