"""A whole round with real clients: a tool call, its result, and the final answer.

The tiny model has Qwen's template, and a bias makes it want the weather when the client asks first.
"""

import asyncio
import json
from typing import Literal

import openai
import pytest
from harness import Server
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from tool_calls import QUESTION, TOOLS, steered, with_template

CALL = steered('<tool_call>\n{"name": "weather"', first=True)


@pytest.fixture(scope="module")
def url(model):
    flags = [*with_template("Qwen-Qwen2.5-7B-Instruct"), "--set", "max_tokens=80"]
    with Server(*model, *flags) as server:
        yield f"{server.url}/v1"


@pytest.mark.parametrize("streams", [False, True])
def test_openai(url, streams):
    def reply(**more):
        request = {"model": "", "messages": messages, "tools": tools, **more}
        if not streams:
            return client.chat.completions.create(**request).choices[0]
        with client.chat.completions.stream(**request) as stream:
            for _ in stream:
                pass
            return stream.current_completion_snapshot.choices[0]

    messages, tools = [QUESTION], TOOLS
    with openai.OpenAI(base_url=url, api_key="-") as client:
        first = reply(extra_body=CALL)
        (call,) = first.message.tool_calls
        assert (first.finish_reason, call.function.name) == ("tool_calls", "weather")
        assert json.loads(call.function.arguments)["city"] in ("Oslo", "Lima")
        messages += [first.message, {"role": "tool", "tool_call_id": call.id, "content": "31 C"}]
        last = reply(seed=1)
    assert last.message.content and not last.message.tool_calls


@pytest.mark.parametrize("streams", [False, True])
def test_pydantic_ai(url, streams):
    def weather(city: Literal["Oslo", "Lima"]) -> str:
        """Now"""
        asked.append(city)
        return "31 C"

    def settings(context):
        return {"extra_body": {"seed": 1} if asked else CALL}

    async def answer():
        if not streams:
            return (await agent.run("Is it warm?", model_settings=settings)).output
        async with agent.run_stream("Is it warm?", model_settings=settings) as result:
            return await result.get_output()

    asked, provider = [], OpenAIProvider(base_url=url, api_key="-")
    agent = Agent(OpenAIChatModel("tiny", provider=provider), tools=[weather])
    assert asyncio.run(answer()) and len(asked) == 1
