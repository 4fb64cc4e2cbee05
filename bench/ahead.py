"""How long a typist waits for ghost text, with and without idle work, and beside llama-server."""

import math
import re
import time
import urllib.request
from statistics import mean
from typing import NamedTuple

from common import BUILD, MODEL, Record, passages, seconds
from servers import post, serving

CONTEXT, KEYS = 600, 50  # bytes before each passage, and keys in it


class Key(NamedTuple):
    wait: float
    reply: Record


def metric(port: int, name: str) -> float:
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as page:
        return float(re.findall(rf"(?m)^\w+:{name} (.*)", page.read().decode())[0])


def type_through(port: int, path: str, bodies: list[Record], pause: float = 0) -> list[Key]:
    """The first request of each passage reads it, and is no key."""
    keys = []
    for number, body in enumerate(bodies):
        start = time.perf_counter()
        reply = post(port, body, path)
        if number % (KEYS + 1):
            keys.append(Key(time.perf_counter() - start, reply))
        time.sleep(pause)
    return keys


def one_pass(port: int) -> float:
    body = {"prompt": passages(1, CONTEXT)[0], "ignore_eos": True, "draft": 0}
    post(port, body | {"n_predict": 1})
    return seconds(post, port, body | {"n_predict": 33}) / 32


def draw(curves: dict[str, list[Key]]) -> str:
    """The share of keys that are answered within each time, from 1 ms to 1 s."""
    colours = ["#0a7178", "#6cb4b9", "#c77b30", "#7a848b"]
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" width="770" height="290" '
        'font-family="sans-serif" font-size="14" fill="#222">',
        '<rect width="770" height="290" rx="8" fill="#fff"/>',
        '<text x="60" y="24" font-weight="bold">Keys answered within a time</text>',
    ]
    for x, label in zip(range(60, 541, 160), ["1 ms", "10 ms", "100 ms", "1 s"], strict=True):
        parts.append(f'<path d="M{x} 40v210" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="272" text-anchor="middle">{label}</text>')
    for share in (0, 50, 100):
        parts.append(f'<text x="52" y="{255 - 2.1 * share:.0f}" text-anchor="end">{share}%</text>')
    for index, (name, keys) in enumerate(curves.items()):
        times = sorted(min(max(1000 * key.wait, 1), 1000) for key in keys)
        places = {round(60 + 160 * math.log10(t)): i + 1 for i, t in enumerate(times)}
        steps = "".join(f"H{x}V{250 - 210 * count // len(keys)}" for x, count in places.items())
        style = f'fill="none" stroke="{colours[index]}" stroke-width="2.5"'
        parts.append(f'<path d="M60 250{steps}H540M552 {65 + 28 * index}h16" {style}/>')
        parts.append(f'<text x="574" y="{70 + 28 * index}">{name}</text>')
    return "\n".join([*parts, "</svg>\n"])


def wait(keys: list[Key]) -> float:
    return mean(key.wait for key in keys)


def waits() -> None:
    texts = passages(2, CONTEXT + KEYS)
    bodies: list[Record] = [{"prompt": t[: CONTEXT + n]} for t in texts for n in range(KEYS + 1)]
    with serving(True, 1) as port:
        pause = 10 * one_pass(port)
        paused = type_through(port, "/v1/inline", bodies, pause)
        idle_tokens = metric(port, "idle_tokens_total") / len(bodies)
        shown = [post(port, body | {"logprobs": 0}, "/v1/inline")["logprobs"] for body in bodies]
    hurried = {}
    for ahead in ("true", "false"):
        with serving(True, 1, "--set", f"ahead={ahead}") as port:
            hurried[ahead] = type_through(port, "/v1/inline", bodies)
    with serving(False, 1) as port:
        eight = type_through(port, "/completion", [body | {"n_predict": 8} for body in bodies])
        fitted = [b | {"n_predict": max(len(s), 1)} for b, s in zip(bodies, shown, strict=True)]
        as_many = type_through(port, "/completion", fitted)
    for name, keys in [(f"pause of {1000 * pause:.0f} ms", paused), ("no idle", hurried["false"])]:
        free = mean(key.reply["cost"]["passes"] == 0 for key in keys)
        print(f"{name}: {free:.1%} of {len(keys)} keys need no pass; {1000 * wait(keys):.1f} ms")
    print(f"(target 92%), for {idle_tokens:.2f} tokens of idle work a key (target 4)")
    print(f"no pause: {wait(hurried['true']) / wait(hurried['false']):.2f} times as long ", end="")
    print("as with idle work off (target 1.1)")
    for name, keys, target in [("8 tokens", eight, 20), ("as many as ours", as_many, 5)]:
        print(f"llama-server, {name}: {1000 * wait(keys):.0f} ms, ", end="")
        print(f"{wait(keys) / wait(paused):.1f} times as long (target {target})")
    curves = {"midword": paused, "midword, no idle work": hurried["false"]}
    curves |= {"llama-server, as many tokens": as_many, "llama-server, 8 tokens": eight}
    picture = BUILD / f"waits-{MODEL.split('/')[-1]}.svg"
    picture.write_text(draw(curves))
    print(f"the waits are drawn in {picture}")
