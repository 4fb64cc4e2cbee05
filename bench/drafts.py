"""Decoding with drafts, beside none, llama-server and transformers; and what a draft model would
give."""

import contextlib
import functools
import json
import math
import re
from collections.abc import Callable
from statistics import mean
from typing import Any

from common import BUILD, MIDWORD, MODEL, Record, gguf, output, passages, seconds
from servers import post, serving

TOKENS, CONTEXT = 64, 800
LARGE, SMALL = "HuggingFaceTB/SmolLM2-1.7B", "HuggingFaceTB/SmolLM2-135M"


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
        print("speed; the targets are 1.3 of llama-server's on code, 1 of its drafts', and 0.97")
        report_kinds(times.pop("ours"), times, [loops(reply["tokens"]) for reply in replies])
        sampled = [body | {"temperature": 0.8, "seed": 1} for body in bodies]
        pairs = [(run("ours", body), run("--draft 0", body)) for body in sampled]
        ours, off = map(list, zip(*pairs, strict=True))
        report("temperature 0.8", ours, {"--draft 0": off}, [True] * len(ours))


def python_drafts() -> None:
    import midword

    completer = midword.Completer(MODEL)
    counts: dict[str, Any] = {"max_new_tokens": TOKENS, "min_new_tokens": TOKENS}
    peers: dict[str, list[float]] = {"draft=0": [], "generate": [], "its prompt lookup": []}
    ours, looping = [], []
    for text in passages(3, CONTEXT):
        inputs = completer.tokenizer(text, return_tensors="pt")
        ids: list[int] = inputs["input_ids"][0].tolist()
        complete: Callable[..., Any] = functools.partial(completer.complete, ids, **counts)
        generate = functools.partial(completer.model.generate, **inputs, **counts, pad_token_id=0)
        completer.clear()
        peers["draft=0"].append(seconds(functools.partial(complete, draft=0)))
        completer.clear()
        ours.append(seconds(complete))
        looping.append(loops(list(complete().tokens)))
        peers["generate"].append(seconds(generate))
        lookup = functools.partial(generate, prompt_lookup_num_tokens=10)
        peers["its prompt lookup"].append(seconds(lookup))
    print("speed, with the prompt; the target is 1.5 of generate's on code")
    report_kinds(ours, peers, looping)


def ask(model: str, lines: list[Record]) -> list[Record]:
    batch = "".join(json.dumps(line) + "\n" for line in lines)
    words = ["complete", "-m", gguf(model), "--batch", "-", "--parallel", 1]
    return [json.loads(line) for line in output(MIDWORD, *words, input=batch).splitlines()]


def pass_cost(model: str) -> Callable[[float], float]:
    """Milliseconds for a pass of so many rows along a path, by a line through two sizes."""
    line = output(BUILD / "bench/bench_passes", gguf(model), 100).splitlines()[1]
    one, four = map(float, re.findall(r"takes (\S+) ms.* 4: ([\d.]+)", line)[0])
    return lambda rows: one * (1 + (four - 1) * (rows - 1) / 3)


def simulate(steps: list[Record], least: float) -> tuple[int, int, int]:
    """The large model's passes and rows, and the small one's passes. The small one drafts while
    its own confidence is at least `least`; after a miss, it is taken to stop at once, which
    flatters it."""
    passes = rows = small = at = 0
    while at < len(steps):
        chance, right = 1.0, True
        passes, rows = passes + 1, rows + 1
        while right and at < len(steps) - 1:
            small += 1
            chance *= math.exp(steps[at]["top"][0]["logprob"])
            if chance < least:
                break
            rows += 1
            right = steps[at]["top"][0]["id"] == steps[at]["id"]
            at += right
        at += 1
    return passes, rows, small


def draft_model() -> None:
    """An estimate: the large model's greedy text is read by the small one."""
    texts, large, small = passages(2, CONTEXT // 2), pass_cost(LARGE), pass_cost(SMALL)
    line: Record = {"max_tokens": TOKENS, "ignore_eos": True, "conditioning": "off"}
    written = ask(LARGE, [line | {"prompt": text} for text in texts])
    reading = {"max_tokens": 0, "prompt_logprobs": True, "logprobs": 1}
    lines = [reading | {"prompt": [t, *w["tokens"]]} for t, w in zip(texts, written, strict=True)]
    steps = [answer["prompt_logprobs"][-TOKENS:] for answer in ask(SMALL, lines)]
    plain = len(texts) * TOKENS * large(1)
    from_text = sum(
        w["cost"]["passes"] * large(w["cost"]["rows"] / w["cost"]["passes"]) for w in written
    )
    agreement = mean(step["top"][0]["id"] == step["id"] for each in steps for step in each)
    print(f"a pass takes {large(1):.0f} ms, and {large(4):.0f} with four rows; ", end="")
    print(f"the small model's {small(1):.0f}, and it agrees on {agreement:.0%} of tokens")
    print(f"drafts from the text: {plain / from_text:.2f} times as fast as none")
    for least in (0.1, 0.2, 0.3, 0.5):
        passes, rows, drafted = map(sum, zip(*(simulate(s, least) for s in steps), strict=True))
        cost = passes * large(rows / passes) + drafted * small(1)
        print(f"from the small model, down to a chance of {least}: {plain / cost:.2f}")
