"""Answers as vLLM's /v1/completions does, from the tiny model, and fails on demand."""

import json
import re
import threading
import time

import numpy as np
import tiny
from harness import StandIn


class Vllm(StandIn):
    def __init__(self, root, regex="renormalizes", names=True, rows=False, key=None):
        super().__init__()
        self.root, self.regex, self.names, self.rows, self.key = str(root), regex, names, rows, key
        self.requests, self.ports, self.faults, self.stream_faults = [], set(), [], []
        self.tokenize, self.pause, self.speculates = tiny.tokenize, 0, False
        self.hung_up = threading.Event()

    def respond(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"] or 0)) or "{}")
        if self.key and request.headers["Authorization"] != f"Bearer {self.key}":
            return request.reply(401, {"error": "Unauthorized"})
        if request.path == "/v1/models":
            model = {"id": "served", "root": self.root, "max_model_len": tiny.CONTEXT}
            return request.reply(200, {"data": [model]})
        if request.path == "/tokenize":
            return request.reply(200, {"tokens": self.tokenize(body["prompt"])})
        self.requests.append(body | {"time": time.monotonic()})
        self.ports.add(request.client_address[1])
        if self.faults and (fault := self.faults.pop(0)):
            if fault == "stall":
                return time.sleep(5)
            return request.reply(fault, {"error": {"message": "on fire"}}, {"Retry-After": 1})
        named = body.get("logprob_token_ids", [])
        if body["logprobs"] == -1 and not self.rows or len(named) > 128:
            return request.reply(400, {"error": {"message": "too many logprobs"}})
        if self.speculates and (body.get("logit_bias") or body.get("min_p")):
            message = "min_p and logit_bias are not supported with speculative decoding"
            return request.reply(400, {"error": {"message": message}})
        if body.get("stream"):
            return self.stream(request, body)
        chance = np.random.default_rng(body.get("seed"))
        request.reply(200, {"choices": [self.step(body, body["prompt"], chance)]})

    def step(self, body, path, chance):
        raw = tiny.logits(tuple(path))
        row = raw.copy()
        if "regex" in body.get("structured_outputs", {}) and self.regex:
            prefix = bytes.fromhex(
                "".join(re.findall(r"\\x(..)", body["structured_outputs"]["regex"]))
            )
            names = [name.encode() for name in tiny.CONTROLS] + tiny.PIECES[len(tiny.CONTROLS) :]
            row[[not (n.startswith(prefix) or prefix.startswith(n)) for n in names]] = -np.inf
        shown = tiny.log_softmax(row if self.regex == "renormalizes" else raw)
        for id, bias in body.get("logit_bias", {}).items():
            row[int(id)] += bias
        written = path[len(body["prompt"]) :]
        for id in set(written):
            row[id] -= body["presence_penalty"] + body["frequency_penalty"] * written.count(id)
        token = int((row + body["temperature"] * chance.gumbel(size=len(row))).argmax())
        top = np.argsort(-shown)[: None if body["logprobs"] == -1 else body["logprobs"] or 0]
        ids = [token, *top, *(body.get("logprob_token_ids", []) if self.names else [])]
        values = {f"token_id:{id}": max(shown[id], -9999) for id in ids}
        return {"token_ids": [token], "logprobs": {"top_logprobs": [values]}}

    def stream(self, request, body):
        fault = self.stream_faults.pop(0) if self.stream_faults else None
        request.send_response(200)
        request.send_header("Transfer-Encoding", "chunked")
        request.end_headers()

        def send(event):
            data = f"data: {event}\n\n".encode()
            request.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

        path, chance = list(body["prompt"]), np.random.default_rng(body["seed"])
        for count in range(1, body["max_tokens"] + 1):
            if fault and count == 3:
                request.close_connection = True
                return send('{"error":{"message":"on fire"}}' if fault == "error" else '{"cho')
            choice = self.step(body, path, chance)
            path += choice["token_ids"]
            last = count == body["max_tokens"] or path[-1] in body["stop_token_ids"]
            try:
                send(
                    json.dumps({"choices": [choice | {"finish_reason": "stop" if last else None}]})
                )
            except ConnectionError:
                return self.hung_up.set()
            if last:
                break
            time.sleep(self.pause)
        send("[DONE]")
        request.wfile.write(b"0\r\n\r\n")
