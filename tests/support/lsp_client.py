"""Speaks to `midword lsp` as an editor does, and fails on any output that is not the protocol."""

import itertools
import json
import os
import queue
import re
import subprocess
import threading
import time

from harness import MIDWORD


class Editor:
    def __init__(
        self, *words, capabilities=None, options=None, env=None, root=None, program=MIDWORD
    ):
        self.process = subprocess.Popen(
            [program, "lsp", *map(str, words)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        )
        self.ids, self.incoming, self.seen = itertools.count(1), queue.Queue(), []
        threading.Thread(target=self.read, daemon=True).start()
        hello = {"capabilities": capabilities or {}, "initializationOptions": options}
        hello |= {"rootUri": root.as_uri()} if root else {}
        self.capabilities = self.call("initialize", hello)["capabilities"]
        self.notify("initialized", {})

    def read(self):
        while line := self.process.stdout.readline():
            length = re.fullmatch(rb"Content-Length: (\d+)\r\n", line)
            if not length or self.process.stdout.readline() != b"\r\n":
                break
            self.incoming.put(json.loads(self.process.stdout.read(int(length[1]))))
        self.incoming.put(line)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    @staticmethod
    def frame(method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | more).encode()
        return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)

    def notify(self, method, params):
        self.write(self.frame(method, params))

    def until(self, matches):
        """The first message that matches, whether it has come already or is yet to."""
        while not (found := [message for message in self.seen if matches(message)]):
            self.seen.append(self.incoming.get(timeout=300))
            assert isinstance(self.seen[-1], dict), self.seen[-1]
        self.seen.remove(found[0])
        return found[0]

    def response(self, id):
        return self.until(lambda message: "method" not in message and message["id"] == id)

    def notice(self, method):
        return self.until(lambda message: message.get("method") == method)["params"]

    def request(self, method, params):
        self.write(self.frame(method, params, id=(id := next(self.ids))))
        return self.response(id)

    def call(self, method, params):
        response = self.request(method, params)
        assert "result" in response, response
        return response["result"]

    def open(self, text, uri="file:///a", **more):
        self.notify("textDocument/didOpen", {"textDocument": {"uri": uri, "text": text} | more})

    def change(self, *changes, uri="file:///a", **more):
        document = {"uri": uri} | more
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def close(self, uri="file:///a"):
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    def configure(self, **settings):
        self.notify("workspace/didChangeConfiguration", {"settings": {"midword": settings}})

    def status(self):
        return self.call("workspace/executeCommand", {"command": "midword.status"})

    def settle(self):
        """Waits until the model is loaded, the project has been read, and nothing is left to do."""
        for tries in range(1, 200):
            if (status := self.status())["indexed"] and not status["busy"]:
                return status
            time.sleep(tries**2 / 2000)  # ever longer, since any message interrupts idle work
        raise AssertionError("it never settled")

    def ghost(self, line, character, **more):
        items = self.call("textDocument/inlineCompletion", at(line, character, **more))
        return [item["insertText"] for item in items]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure:
                assert self.call("shutdown", None) is None
                self.notify("exit", None)
                assert self.process.wait(60) == 0
        finally:
            self.process.kill()


def position(line, character):
    return {"line": line, "character": character}


def span(line, start, end):
    return {"start": position(line, start), "end": position(line, end)}


def end_of(text):
    """The line and the UTF-16 column."""
    return text.count("\n"), len(text.rpartition("\n")[2].encode("utf-16-le")) // 2


def at(line, character, uri="file:///a", **context):
    place = {"textDocument": {"uri": uri}, "position": position(line, character)}
    return place | {"context": {"triggerKind": 2} | context}
