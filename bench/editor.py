"""Types at `midword lsp`, as an editor does."""

import contextlib
import itertools
import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import MIDWORD, Record, gguf


def position(text: str) -> Record:
    """Of the text's end."""
    column = len(text.rpartition("\n")[2].encode("utf-16-le")) // 2
    return {"line": text.count("\n"), "character": column}


class Editor:
    def __init__(self, process: subprocess.Popen[bytes], root: Path) -> None:
        self.process, self.root, self.ids = process, root, itertools.count(1)
        self.texts: dict[str, str] = {}

    def send(self, method: str, params: Any, **more: Any) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | more).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def call(self, method: str, params: Any) -> Any:
        assert self.process.stdout
        self.send(method, params, id=(own := next(self.ids)))
        while True:
            length = int(self.process.stdout.readline().split()[1])
            message = json.loads(self.process.stdout.read(length + 2))
            if message.get("id") == own and "method" not in message:
                assert "result" in message, message
                return message["result"]

    def document(self, name: str) -> Record:
        return {"uri": (self.root / name).as_uri()}

    def open(self, name: str, text: str) -> None:
        self.texts[name] = text
        self.send("textDocument/didOpen", {"textDocument": self.document(name) | {"text": text}})

    def replace(self, name: str, begin: int, end: int, new: str) -> None:
        assert begin <= end  # or the server would give the file up
        text = self.texts[name]
        self.texts[name] = text[:begin] + new + text[end:]
        span = {"start": position(text[:begin]), "end": position(text[:end])}
        changes = [{"range": span, "text": new}]
        params = {"textDocument": self.document(name), "contentChanges": changes}
        self.send("textDocument/didChange", params)

    def place(self, name: str, cursor: int) -> Record:
        place = position(self.texts[name][:cursor])
        return {"textDocument": self.document(name), "position": place}

    def ghost(self, name: str, cursor: int) -> str:
        asked = self.place(name, cursor) | {"context": {"triggerKind": 2}}
        items = self.call("textDocument/inlineCompletion", asked)
        return str(items[0]["insertText"]) if items else ""

    def status(self) -> Any:
        return self.call("workspace/executeCommand", {"command": "midword.status"})

    def settle(self) -> bool:
        """Waits until the project is read and nothing is left to do. Says whether it had to."""
        pause = 0.0
        while (status := self.status())["busy"] or not status["indexed"]:
            time.sleep(pause := min(2 * pause + 0.02, 2))  # any message interrupts idle work
        return pause > 0

    def private_megabytes(self) -> float:
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 977


@contextlib.contextmanager
def editing(root: Path, *flags: Any, **settings: Any) -> Iterator[Editor]:
    words = list(map(str, [MIDWORD, "lsp", "-m", gguf(), *flags]))
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        editor = Editor(process, root)
        hello = {"capabilities": {}, "rootUri": root.as_uri(), "initializationOptions": settings}
        try:
            editor.call("initialize", hello)
            editor.send("initialized", {})
            yield editor
        finally:
            process.kill()
