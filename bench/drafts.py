"""Decoding with drafts, beside none and beside llama-server."""

import contextlib

from common import Record, passages, seconds
from servers import post, serving

TOKENS, CONTEXT = 64, 800


def loops(ids: list[int]) -> bool:
    """Whether eight tokens in a row come twice."""
    runs = [tuple(ids[at : at + 8]) for at in range(len(ids) - 7)]
    return len(set(runs)) < len(runs)


def report(name: str, ours: list[float], peers: dict[str, list[float]], among: list[bool]) -> None:
    def total(times: list[float]) -> float:
        return sum(t for t, counted in zip(times, among, strict=True) if counted)

    if any(among):
        ratios = ", ".join(f"{total(t) / total(ours):.2f} of {peer}" for peer, t in peers.items())
        print(f"{name}, {sum(among)} prompts: {ratios}", flush=True)


def report_kinds(ours: list[float], peers: dict[str, list[float]], looping: list[bool]) -> None:
    code = [3 * number < 2 * len(ours) for number in range(len(ours))]
    report("greedy code", ours, peers, code)
    report("greedy prose", ours, peers, [not each for each in code])
    report("greedy text that does not loop", ours, peers, [not each for each in looping])


def drafts() -> None:
    """Each server has read the prompt before it is timed. They take turns at each prompt."""
    plain: Record = {"ignore_eos": True, "conditioning": "off", "return_tokens": True}
    with contextlib.ExitStack() as stack:
        ports = {
            "ours": stack.enter_context(serving(True, 1)),
            "--draft 0": stack.enter_context(serving(True, 1, "--set", "draft=0")),
            "llama-server": stack.enter_context(serving(False, 1)),
            "its ngram-simple": stack.enter_context(
                serving(False, 1, "--spec-type", "ngram-simple")
            ),
            "its ngram-mod": stack.enter_context(serving(False, 1, "--spec-type", "ngram-mod")),
        }

        def run(name: str, body: Record) -> float:
            post(ports[name], plain | body | {"n_predict": 1})
            return seconds(post, ports[name], plain | body | {"n_predict": TOKENS + 1})

        bodies: list[Record] = [{"prompt": text} for text in passages(4, CONTEXT)]
        rounds = [{name: run(name, body) for name in ports} for body in bodies]
        times = {name: [each[name] for each in rounds] for name in ports}
        replies = [post(ports["ours"], plain | b | {"n_predict": TOKENS}) for b in bodies]
        print("speed; without loops, the target is 1.2 of llama-server's with its drafts")
        report_kinds(times.pop("ours"), times, [loops(reply["tokens"]) for reply in replies])
        sampled = [body | {"temperature": 0.8, "seed": 1} for body in bodies]
        pairs = [(run("ours", body), run("--draft 0", body)) for body in sampled]
        ours, off = map(list, zip(*pairs, strict=True))
        report("temperature 0.8", ours, {"--draft 0": off}, [True] * len(ours))
