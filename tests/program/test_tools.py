"""Tool calls, with real templates. A bias makes the tiny model want one thing or another."""

import json

import jsonschema
import pytest
from harness import Server
from tool_calls import CITY, QUESTION, TOOLS, steered, with_template

CHAT = "/v1/chat/completions"
OPENINGS = {
    "Qwen-Qwen2.5-7B-Instruct": '<tool_call>\n{"name": "',
    "meta-llama-Llama-3.1-8B-Instruct": '{"name": "',
    "mistralai-Mistral-Nemo-Instruct-2407": '[TOOL_CALLS][{"name": "',
}
BODY = {"messages": [QUESTION], "tools": TOOLS, "temperature": 0, "max_tokens": 90}


@pytest.fixture(scope="module", params=OPENINGS)
def agent(request, model):
    with Server(*model, *with_template(request.param)) as server:
        server.opening = OPENINGS[request.param]
        yield server


def call_of(choice):
    (call,) = choice["message"]["tool_calls"]
    assert choice["finish_reason"] == "tool_calls" and call["id"]
    return call["function"]["name"], json.loads(call["function"]["arguments"])


def test_required_chooses_the_tool_that_the_model_wants(agent):
    for wanted in "weather", "time":
        body = BODY | {"tool_choice": "required"} | steered(agent.opening + wanted + '"')
        name, arguments = call_of(agent.call(CHAT, body)["choices"][0])
        assert name == wanted
        jsonschema.validate(arguments, CITY if name == "weather" else {"const": {}})


def test_auto_gives_text_or_a_call_and_streams_both(agent):
    (plain,) = agent.call(CHAT, BODY | {"max_tokens": 5})["choices"]
    assert plain["message"]["content"] and "tool_calls" not in plain["message"]
    body = BODY | steered(agent.opening + 'weather"', first=True)
    name, arguments = call_of(agent.call(CHAT, body)["choices"][0])
    *chunks, _ = agent.events(CHAT, body)
    deltas = [chunk["choices"][0]["delta"] for chunk in chunks]
    parts = [call["function"] for delta in deltas for call in delta.get("tool_calls", [])]
    assert name == "".join(part.get("name", "") for part in parts) == "weather"
    assert json.loads("".join(part["arguments"] for part in parts)) == arguments
    assert chunks[-1]["choices"][0]["finish_reason"] == "tool_calls"
    assert not any(delta.get("content") for delta in deltas)


def test_a_call_and_its_result_are_rendered_by_the_template(agent):
    message = agent.call(CHAT, BODY | {"tool_choice": "required"})["choices"][0]["message"]

    def prompt_tokens(content):
        result = {
            "role": "tool",
            "tool_call_id": message["tool_calls"][0]["id"],
            "content": content,
        }
        reply = agent.call(CHAT, BODY | {"messages": [QUESTION, message, result], "max_tokens": 1})
        return reply["usage"]["prompt_tokens"]

    assert prompt_tokens("1" * 50) == prompt_tokens("1") + 49


@pytest.mark.parametrize("parameters", [{}, None])
def test_arguments_are_an_object(server, parameters):
    function = {"name": "f"} | ({} if parameters is None else {"parameters": parameters})
    tool = {"type": "function", "function": function}
    body = BODY | {"tools": [tool], "tool_choice": tool, "logit_bias": [["7", 30], ["}", 20]]}
    assert call_of(server.call(CHAT, body)["choices"][0]) == ("f", {})


def test_what_cannot_be_honoured_is_refused(server, agent):
    assert "writes no calls" in server.refusal(CHAT, BODY)
    assert "n must" in agent.refusal(CHAT, BODY | {"n": 2})
    assert "name of its own" in agent.refusal(CHAT, BODY | {"tools": TOOLS * 2})
    assert "tool_choice" in agent.refusal(CHAT, BODY | {"tool_choice": {"function": {"name": "x"}}})
