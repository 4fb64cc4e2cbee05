"""Answers as the Hugging Face Hub does, and fails on demand."""

import hashlib
import threading
import time

from harness import StandIn

COMMIT = "c0ffee" * 6 + "0123"


class Hub(StandIn):
    """Serves large files from a second host, as the Hub does."""

    def __init__(self, files):
        super().__init__()
        self.files, self.requests, self.faults, self.token = files, [], [], None
        self.expired, self.times = None, []
        self.released = threading.Event()

    def respond(self, request):
        self.requests.append((request.command, request.path, request.headers))
        if request.path.startswith("/cdn/"):
            return self.send_large(request, self.files[request.path[5:]])
        if request.headers["Authorization"] == f"Bearer {self.expired}":
            return request.reply(401, headers={"X-Error-Message": "Invalid credentials"})
        if self.token and request.headers["Authorization"] != f"Bearer {self.token}":
            return request.reply(401, headers={"X-Error-Code": "GatedRepo"})
        if "/owner/repo/" not in request.path:
            return request.reply(404, headers={"X-Error-Code": "RepoNotFound"})
        if request.path.startswith("/api/"):
            return self.send_page(request)
        name = request.path.split("/", 5)[5]
        data, headers = self.files[name], {"X-Repo-Commit": COMMIT}
        if name.endswith(".json"):
            tag = hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
            return request.reply(200, data, headers | {"ETag": f'W/"{tag}"'})
        headers["X-Linked-Etag"] = f'"{hashlib.sha256(data).hexdigest()}"'
        headers["Location"] = f"http://localhost:{self.server_port}/cdn/{name}"
        request.reply(302, headers=headers | {"X-Linked-Size": len(data)})

    def send_page(self, request):
        entries = [{"type": "file", "path": name} for name in self.files]
        if "cursor" in request.path:
            return request.reply(200, entries[1:])
        link = f'<{self.url}{request.path}&cursor=1>; rel="next"'
        request.reply(200, entries[:1], {"Link": link})

    def send_large(self, request, data):
        fault = self.faults.pop(0) if self.faults else None
        start = int(request.headers.get("Range", "bytes=0-")[6:-1]) if fault != "no range" else 0
        self.times.append(time.monotonic())
        if fault == "limited":
            return request.reply(429, headers={"RateLimit": '"api";r=0;t=2'})
        if fault == "busy":
            return request.reply(429, headers={"Retry-After": 0})
        sent = data[start:][::-1] if fault == "damage" else data[start:]
        length = {"Content-Length": len(sent)}
        request.close_connection = fault in ("cut", "stall")
        request.reply(
            206 if start else 200, sent[:50000] if request.close_connection else sent, length
        )
        if fault == "stall":
            self.released.wait(30)

    def ranges(self):
        return [headers["Range"] for _, path, headers in self.requests if path.startswith("/cdn")]
