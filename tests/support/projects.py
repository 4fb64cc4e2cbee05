"""The tiny model knows no names, so any that it suggests is the project's."""

from lsp_client import end_of

NAME, TYPED, REST = "zebra_count = 1\n", "x = zebr", "a_count"


def ghost(editor, uri, text=TYPED, **context):
    editor.open(text, uri)
    editor.settle()
    return "".join(editor.ghost(*end_of(text), uri=uri, **context))


def look_again(editor):
    editor.notify("workspace/didChangeWatchedFiles", {"changes": []})
