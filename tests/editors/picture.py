"""Prints docs/neovim.svg: Neovim's screen, cell by cell, while it shows ghost text."""

import html
import itertools
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))

from harness import eventually  # noqa: E402
from real_neovim import ghost_text, neovim, readme_set_up  # noqa: E402

LINES = ["import json", "", "def load_settings(settings_path):", ""]
ROWS, COLUMNS, WIDTH, HEIGHT = 7, 64, 9.6, 22

with (
    tempfile.TemporaryDirectory() as folder,
    neovim(Path(folder), readme_set_up(), LINES) as editor,
):
    editor.command(f"set termguicolors number noruler lines={ROWS} columns={COLUMNS}")
    editor.command("set statusline=%t")
    editor.request("nvim__inspect_cell", 1, 0, 0)  # the first call switches the colours on
    editor.input("GA    with open(sett) as f:" + "<Left>" * 7)
    eventually(lambda: ghost_text(editor).startswith("ings"), 120)
    editor.command("redraw!")
    cells = [
        [editor.request("nvim__inspect_cell", 1, y, x) for x in range(COLUMNS)] for y in range(ROWS)
    ]
    cursor = editor.funcs.wincol() - 1, editor.funcs.winline() - 1
    normal = editor.api.get_hl(0, {"name": "Normal"})

size = f'width="{COLUMNS * WIDTH:.0f}" height="{ROWS * HEIGHT}"'
print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="16">')
print(f'<rect {size} fill="#{normal["bg"]:06x}"/>')
for y, row in enumerate(cells):
    x = 0
    for look, run in itertools.groupby(row, lambda cell: cell[1]):
        text = "".join(cell[0] for cell in run)
        left, width = f'x="{x * WIDTH:.1f}"', f"{len(text) * WIDTH:.1f}"
        if "background" in look:
            fill = f'fill="#{look["background"]:06x}"'
            print(f'<rect {left} y="{y * HEIGHT}" width="{width}" height="{HEIGHT}" {fill}/>')
        if text.strip():
            fill = f'fill="#{look.get("foreground", normal["fg"]):06x}"'
            place = f'{left} y="{y * HEIGHT + 16}" textLength="{width}"'
            print(f'<text {place} {fill} xml:space="preserve">{html.escape(text)}</text>')
        x += len(text)
place = f'x="{cursor[0] * WIDTH:.1f}" y="{cursor[1] * HEIGHT}"'
print(f'<rect {place} width="2" height="{HEIGHT}" fill="#{normal["fg"]:06x}"/>\n</svg>')
