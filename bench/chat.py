"""Chat on llama.cpp's templates: our prompts beside llama-server's, and what parsing costs."""

import difflib
import functools
import itertools
import sys
import tempfile
import time
from pathlib import Path

from common import BUILD, LLAMA, MIDWORD, ROUNDS, Record, take_turns
from servers import post, running

sys.path.insert(0, str(BUILD.parent / "tests/support"))
import tool_calls  # noqa: E402

CALLS = [("weather", {"city": "Oslo"}), ("weather", {"city": "Lima"})]


def history() -> Record:
    calls = tool_calls.calls_message(CALLS, "Two cities.")
    results = [
        {"role": "tool", "tool_call_id": call["id"], "content": "31 C"}
        for call in calls["tool_calls"]
    ]
    first = [{"role": "system", "content": "Be brief."}, tool_calls.QUESTION]
    last = [{"role": "assistant", "content": "Yes."}, {"role": "user", "content": "And now?"}]
    city = {"type": "object", "properties": {"city": {"type": "string", "description": "Its name"}}}
    tools = [tool_calls.TOOLS[0], tool_calls.tool("weather", city | {"required": ["city"]})]
    one = calls | {"tool_calls": calls["tool_calls"][:1]}
    messages = [[*first, one, results[0]], [*first, calls, *results, *last]]
    return {f"history {i}": {"messages": m, "tools": tools} for i, m in enumerate(messages)}


def prompts(*command: object) -> dict[str, str]:
    with running(*command) as port:
        replies = {name: post(port, body, "/apply-template") for name, body in history().items()}
    return {name: reply.get("prompt", "refused") for name, reply in replies.items()}


def templates() -> None:
    same = 0
    for name in tool_calls.WITH_CALLS:
        with tempfile.TemporaryDirectory() as folder:
            model = tool_calls.model_for(name, Path(folder))[:2]
            ours, theirs = (
                prompts(MIDWORD, "serve", *model),
                prompts(LLAMA / "llama-server", *model),
            )
        same += ours == theirs
        if refused := [case for case in ours if ours[case] == theirs[case] == "refused"]:
            print(f"{name}: both refuse {', '.join(refused)}")
        for case in ours:
            changes = difflib.SequenceMatcher(None, theirs[case], ours[case], False).get_opcodes()
            for _, a, b, c, d in [each for each in changes if each[0] != "equal"][:3]:
                print(f"{name}, {case}: {theirs[case][a:b][:60]!r} is {ours[case][c:d][:60]!r}")
    print(f"{same} of {len(tool_calls.WITH_CALLS)} templates give llama-server's prompts")


def parsing() -> None:
    """A one-layer model writes so fast that the parser's share is as large as it can be."""

    def write(tokens: int, fields: Record) -> float:
        body = {"messages": [tool_calls.QUESTION], "max_tokens": tokens, "ignore_eos": True}
        body |= {"temperature": 1, "seed": 1, "ban": ["</think>"], "cache_salt": str(next(salts))}
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        start = time.perf_counter()
        events = server.raw(tool_calls.CHAT, body | fields).data
        assert f'"completion_tokens":{tokens},'.encode() in events
        return time.perf_counter() - start

    salts, parsed, raw = itertools.count(), Record(), {"reasoning_format": "none"}
    with (
        tempfile.TemporaryDirectory() as folder,
        tool_calls.Agent("Qwen3.5-4B", Path(folder), "--draft", 0) as server,
    ):
        runs = [functools.partial(write, n, how) for n in (800, 8000) for how in (parsed, raw)]
        short, short_raw, long, long_raw = take_turns(ROUNDS, *runs)
    print(
        f"parsing 800 tokens: {short - short_raw:.3f} s; 8,000: {long - long_raw:.3f} s, ", end=""
    )
    print(f"{(long - long_raw) / (short - short_raw):.1f} times as long (target 12)")
    print(f"writing them with that model: {short_raw:.3f} s; {long_raw:.3f} s")
