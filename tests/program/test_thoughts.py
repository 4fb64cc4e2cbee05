"""A model's thought goes to `reasoning_content`, and a rule holds only the answer after it."""

import json

import jsonschema
import pytest
from harness import answer, run
from tool_calls import CHAT, CITY, QUESTION, TOOLS, Agent, calls_in, model_for

BODY = {"messages": [QUESTION], "max_tokens": 200}
# How each writes a thought and then an answer, after its prompt.
REPLIES = {
    "Qwen-Qwen3-0.6B": "<think>\n{}</think>\n\n{}",
    "Qwen3.5-4B": "{}\n</think>\n\n{}",
    "deepseek-ai-DeepSeek-R1-Distill-Llama-8B": "{}</think>\n\n{}",
    "google-gemma-4-31B-it": "<|channel>thought\n{}<channel|>{}",
    "mistralai-Ministral-3-14B-Reasoning-2512": "[THINK]{}[/THINK]{}",
    "openai-gpt-oss-120b": "<|channel|>analysis<|message|>{}<|end|><|start|>assistant"
    "<|channel|>final<|message|>{}",
}
THOUGHT = "Is a <｜b｜> </b> é?"


@pytest.fixture(scope="module", params=REPLIES)
def thinker(request, tmp_path_factory):
    with Agent(request.param, tmp_path_factory.mktemp("thinker")) as server:
        yield server


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    with Agent("Qwen-Qwen3-0.6B", tmp_path_factory.mktemp("qwen")) as server:
        yield server


def reply(server, body, content):
    return server.message(server.scripted(body, REPLIES[server.name].format(THOUGHT, content)))


def test_the_thought_is_apart_and_can_be_sent_back(thinker):
    message = reply(thinker, BODY, "Yes < 3")
    assert (message["reasoning_content"], message["content"]) == (THOUGHT, "Yes < 3")
    assert message.pop("reason") == "stop"
    thinker.call(CHAT, BODY | {"messages": [QUESTION, message, QUESTION], "max_tokens": 1})


def test_a_rule_holds_the_answer_and_not_the_thought(thinker):
    message = reply(thinker, BODY | {"json_schema": CITY}, "It is")
    assert (message["reasoning_content"], message["reason"]) == (THOUGHT, "stop")
    jsonschema.validate(json.loads(message["content"]), CITY)
    assert reply(thinker, BODY | {"choices": ["yes", "no"]}, "no")["content"] == "no"
    cut = reply(thinker, BODY | {"regex": "a+", "max_tokens": 3}, "a")
    assert (cut["content"], cut["reason"]) == ("", "length")


def test_a_prefill_is_content(thinker):
    body = BODY | {"messages": [QUESTION, {"role": "assistant", "content": "Ye"}]}
    message = thinker.message(body | {"max_tokens": 6, "seed": 1})
    assert message["content"] and "reasoning_content" not in message


def test_text_that_strays_from_the_form_is_content(tmp_path):
    with Agent("openai-gpt-oss-120b", tmp_path) as server:
        assert server.message(server.scripted(BODY, "Yes, < é"))["content"] == "Yes, < é"


@pytest.mark.parametrize("tools", [{}, {"tools": TOOLS}])
def test_the_format_none_leaves_the_thought_in_the_content(qwen, tools):
    message = reply(qwen, BODY | tools | {"reasoning_format": "none"}, "Yes")
    if tools:
        assert message["content"] == REPLIES[qwen.name].format(THOUGHT, "Yes")
    else:  # as in a completion, where control tokens write nothing
        assert message["content"] == f"\n{THOUGHT}\n\nYes"
    assert "reasoning_content" not in message
    assert "reasoning_format" in qwen.refusal(CHAT, BODY | {"reasoning_format": "x"})


def test_a_marker_inside_a_thought_opens_no_call(qwen):
    thought = 'No need for a <tool_call>\n{"name": "time" here'
    body = qwen.scripted(BODY | {"tools": TOOLS}, REPLIES[qwen.name].format(thought, "Yes"))
    message = qwen.message(body)
    assert (message["reasoning_content"], message["content"]) == (thought, "Yes")
    assert not calls_in(message)


def test_a_call_that_is_required_follows_the_thought(thinker):
    body = BODY | {"tools": TOOLS[1:], "tool_choice": "required", "parallel_tool_calls": False}
    message = reply(thinker, body, "No call")
    assert (message["reasoning_content"], message["content"]) == (THOUGHT, None)
    ((name, arguments),) = calls_in(message)
    assert name == "weather" and arguments["city"] in ("Oslo", "Lima")


def test_a_prefill_may_begin_the_thought_and_end_inside_a_word(qwen):
    body = BODY | {"messages": [QUESTION, {"role": "assistant", "content": "<think>\nthe thes"}]}
    steered = {"phrase_bias": {"thesis": 30}, "max_tokens": 1, "temperature": 0}
    message = qwen.message(body | steered)
    assert message["reasoning_content"].startswith("i") and not message["content"]


def test_the_server_takes_defaults_for_the_templates_variables(tmp_path):
    flags = ["--chat-template-kwargs", '{"enable_thinking": false}']
    with Agent("Qwen3.5-4B", tmp_path, *flags) as server:
        assert server.prompt(BODY).endswith("</think>\n\n")
        on = {"chat_template_kwargs": {"enable_thinking": True}}
        assert server.prompt(BODY | on).endswith("<think>\n")
        assert server.message(server.scripted(BODY, "Yes"))["content"] == "Yes"
        assert "notes" not in server.call("/v1/next", {"prompt": "the"})


def test_the_command_prints_the_thought_aside(qwen, tmp_path):
    body = qwen.scripted(BODY, REPLIES[qwen.name].format("Hm", "Yes"))
    biases = [f"{','.join(map(str, ids))}={bias}" for ids, bias in body["sequence_bias"]]
    words = ["complete", *model_for(qwen.name, tmp_path), "--chat", QUESTION["content"]]
    words += [word for each in biases for word in ("--sequence-bias", each)]
    done = run(*words)
    assert (done.stdout, done.stderr) == (b"Yes", b"Hm\n")
    whole = answer(*words)
    assert (whole["reasoning_content"], whole["text"]) == ("Hm", "Yes")
