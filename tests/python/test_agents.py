"""Real clients and tool calls. The tiny model has a real template, and a bias scripts its reply."""

import asyncio
import json
import os

import openai
import pydantic_ai
import pytest
from harness import Server
from langchain.agents import create_agent
from langchain_core.exceptions import ContextOverflowError
from langchain_openai import ChatOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from tool_calls import QUESTION, TOOLS, WITH_CALLS, Agent, calls_message, reply_with

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or the import would download that
import litellm

CITIES = ["Oslo", "Paris"]


def create(client, streams, **request):
    if not streams:
        return client.chat.completions.create(model="", **request).choices[0]
    with client.chat.completions.stream(model="", **request) as stream:
        for _ in stream:
            pass
        return stream.current_completion_snapshot.choices[0]


@pytest.mark.parametrize("name", WITH_CALLS)
def test_openai_reads_the_calls_of_every_template(name, tmp_path):
    with Agent(name, tmp_path) as server:
        body, calls = reply_with(server)
        request = {"messages": body.pop("messages"), "tools": body.pop("tools")}
        with openai.OpenAI(base_url=f"{server.url}/v1", api_key="-") as client:
            for streams in False, True:
                choice = create(client, streams, **request, extra_body=body)
                read = [call.function for call in choice.message.tool_calls]
                assert [(each.name, json.loads(each.arguments)) for each in read] == calls
                assert choice.finish_reason == "tool_calls"


# ---- A whole round: two calls, their results, and the answer ----


@pytest.fixture(scope="module", params=["Qwen-Qwen2.5-7B-Instruct", "Qwen3.5-4B"])
def url(request, tmp_path_factory):
    """The script is the server's default, so the clients send only what they always do."""
    folder, body = tmp_path_factory.mktemp("agent"), {"messages": [QUESTION], "tools": TOOLS}
    message = calls_message([("weather", {"city": city}) for city in CITIES], "Hm.")
    results = [
        {"role": "tool", "tool_call_id": call["id"], "content": "31 C"}
        for call in message["tool_calls"]
    ]
    with Agent(request.param, folder) as server:
        asking = server.scripted(body, server.as_the_template_writes(body, message), lead=24)
        answer = "Hm.</think>Yes" if "3.5" in request.param else "Yes"
        body["messages"] = [QUESTION, message, *results]
        answering = server.scripted(body, answer, lead=24)
    script = json.dumps(asking["sequence_bias"] + answering["sequence_bias"])
    with Agent(request.param, folder, "--set", f"sequence_bias={script}") as server:
        yield f"{server.url}/v1"


@pytest.fixture
def weather():
    def weather(city: str) -> str:
        """Now"""
        weather.asked.append(city)
        return "31 C"

    weather.asked = []
    return weather


@pytest.mark.parametrize("streams", [False, True])
def test_pydantic_ai(url, weather, streams):
    async def answer():
        if not streams:
            return (await agent.run(QUESTION["content"])).output
        async with agent.run_stream(QUESTION["content"]) as result:
            return await result.get_output()

    provider = OpenAIProvider(base_url=url, api_key="-")
    agent = pydantic_ai.Agent(OpenAIChatModel("tiny", provider=provider), tools=[weather])
    assert (asyncio.run(answer()), sorted(weather.asked)) == ("Yes", CITIES)


@pytest.mark.parametrize("streams", [False, True])
def test_langchain(url, weather, streams):
    agent = create_agent(ChatOpenAI(base_url=url, api_key="-", streaming=streams), [weather])
    *_, last = agent.invoke({"messages": [QUESTION]})["messages"]
    assert (last.content, sorted(weather.asked)) == ("Yes", CITIES)


@pytest.mark.parametrize("streams", [False, True])
def test_litellm(url, streams):
    def reply():
        made = litellm.completion(
            "openai/tiny", messages, tools=[tool], stream=streams, api_base=url, api_key="-"
        )
        return (litellm.stream_chunk_builder(list(made)) if streams else made).choices[0].message

    parameters = {"type": "object", "properties": {"city": {"type": "string"}}}
    tool = {"type": "function", "function": {"name": "weather", "parameters": parameters}}
    messages = [QUESTION]
    messages.append(first := reply())
    assert [json.loads(call.function.arguments)["city"] for call in first.tool_calls] == CITIES
    messages += [
        {"role": "tool", "tool_call_id": c.id, "content": "31 C"} for c in first.tool_calls
    ]
    assert reply().content == "Yes"


def test_clients_know_a_full_context_for_what_it_is(model):
    messages = [{"role": "user", "content": "1" * 600}]
    with Server(*model, "--ctx", 256) as server:
        with pytest.raises(litellm.ContextWindowExceededError):
            litellm.completion("openai/tiny", messages, api_base=f"{server.url}/v1", api_key="-")
        with pytest.raises(ContextOverflowError):
            ChatOpenAI(base_url=f"{server.url}/v1", api_key="-").invoke(messages)
