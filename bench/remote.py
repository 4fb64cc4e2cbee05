"""Round trips and requests to a vLLM at VLLM_URL, counted by a proxy that stands between."""

import http.server
import os
import threading
import urllib.error
import urllib.request
from statistics import mean, median
from typing import Any

from common import BUILD, CODE, loaded


class Proxy(http.server.ThreadingHTTPServer):
    """A request's round is one more than the latest round that had been answered before it."""

    request_queue_size = 256
    requests = answered = 0


class Forward(http.server.BaseHTTPRequestHandler):
    server: Proxy

    def do_POST(self) -> None:
        self.server.requests += 1
        own_round = self.server.answered + 1
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)) or None
        url, headers = os.environ["VLLM_URL"] + self.path, {"Content-Type": "application/json"}
        try:
            reply = urllib.request.urlopen(urllib.request.Request(url, body, headers))
        except urllib.error.HTTPError as refusal:
            reply = refusal
        data = reply.read()
        self.server.answered = max(self.server.answered, own_round)
        self.send_response(reply.status)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_: Any) -> None:
        pass


def vllm() -> None:
    if "VLLM_URL" not in os.environ:
        print("skipped: set VLLM_URL to a running vLLM")
        return
    proxy = Proxy(("127.0.0.1", 0), Forward)
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    code, prose = CODE.read_text(), (BUILD.parent / "LICENSE").read_text()
    prompts = [code[at : at + 120] for at in range(3000, 80000, 1531)]
    prompts += [prose[at : at + 120] for at in range(0, 900, 19)]
    with loaded(
        "--engine", "vllm", "--url", f"http://127.0.0.1:{proxy.server_port}", "--no-cache"
    ) as ask:
        for name, temperature in [("greedy", 0), ("sampled", 1)]:
            rounds, requests = [], []
            for seed, prompt in enumerate(prompts):
                proxy.requests = proxy.answered = 0
                ask({"prompt": prompt, "max_tokens": 1, "temperature": temperature, "seed": seed})
                rounds.append(proxy.answered)
                requests.append(proxy.requests)
            print(f"{name}, {len(prompts)} cuts: {mean(rounds):.2f} round trips (target 2.5)")
            print(f"requests: {mean(requests):.1f}, median {median(requests)}, top {max(requests)}")
