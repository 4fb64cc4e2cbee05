"""Other servers' request fields are honoured or refused by name, and ours are never misspelled."""

import re

import fields
import pytest
import tiny
from harness import ROOT, batch
from tool_calls import TOOLS

IDS = [0, *tiny.tokenize("the theme")]
HELLO = [{"role": "user", "content": "the"}]
ROUTES = {
    "/v1/completions": {"prompt": IDS},
    "/v1/chat/completions": {"messages": HELLO},
    "/completion": {"prompt": IDS},
    "/infill": {"input_prefix": "the the", "input_suffix": ""},
}


@pytest.fixture(params=ROUTES)
def ask(request, server):
    """Gives the text and the cause of its end, or with `status` the refusal."""

    def ask(status=200, **body):
        body = {"temperature": 0, "max_tokens": 12} | ROUTES[request.param] | body
        reply = server.call(request.param, body, status=status)
        if status != 200:
            return reply["error"]["message"]
        choice = reply["choices"][0] if "choices" in reply else reply
        text = choice.get("message", choice).get("content", choice.get("text"))
        return text, choice["finish_cause"]

    return ask


def test_every_field_of_llama_server_is_accounted_for():
    source = (ROOT / ".deps/llama.cpp/tools/server/server-schema.cpp").read_text()
    names = set(re.findall(r'(?:field_\w+(?:<\w+>)?|add_alias)\("(\w+)"', source))
    assert len(names) > 50 and names <= fields.KNOWN


def test_what_is_not_honoured_is_refused_unless_neutral(ask):
    for name, (asking, _) in fields.REFUSED.items():
        assert name in ask(400, **{name: asking})
    assert ask(**{name: neutral for name, (_, neutral) in fields.REFUSED.items()}) == ask()


def test_fields_that_cannot_change_the_answer_are_accepted(ask):
    harmless = dict.fromkeys(fields.HARMLESS, 1) | {"model": "any", "parallel_tool_calls": True}
    assert ask(**harmless) == ask()


def test_each_servers_names_for_our_settings_work_on_every_route(ask):
    text, cause = ask()
    assert cause == "length"
    first = ask(max_tokens=1)[0]
    assert ask(n_predict=0) == ask(n_predict=1) == (first, "length")
    assert ask(max_tokens=None, n_predict=None, max_completion_tokens=1) == (first, "length")
    assert ask(stop_token_ids=[tiny.IDS[b"a"]], logit_bias={tiny.IDS[b"a"]: 99})[1] == "end_token"
    assert ask(stop=["", text[5:8]]) == (text[: text.find(text[5:8])], "stop_string")
    assert ask(repeat_penalty=0.3) == ask(repetition_penalty=0.3, penalize_prompt=True) != ask()
    assert ask(temperature=1, top_k=1, seed=-1) == ask()


def test_tools_that_may_not_be_called_are_accepted(ask):
    assert ask(tools=TOOLS, tool_choice="none") == ask()


@pytest.mark.parametrize("path", ["/completion", "/v1/completions"])
def test_logprobs_lists_as_many_as_asked(server, path):
    reply = server.call(path, {"prompt": IDS, "temperature": 0, "max_tokens": 1, "logprobs": 10})
    if path == "/completion":
        assert len(reply["completion_probabilities"][0]["top_logprobs"]) == 10
    else:
        assert len(reply["choices"][0]["logprobs"]["top_logprobs"][0]) == 10


def test_a_prompt_may_mix_ids_and_strings(server):
    def content(prompt):
        body = {"prompt": prompt, "temperature": 0, "n_predict": 9, "conditioning": "off"}
        return server.call("/completion", body)["content"]

    assert content([0, "the", *tiny.tokenize(" theme"), " of"]) == content(
        IDS + tiny.tokenize(" of")
    )


def test_stops_match_control_names_where_the_prompt_reads_them(server):
    def ending(**more):
        body = {"prompt": "the", "stop": ["<|im_start|>"], "logit_bias": {"1": 99}, "max_tokens": 3}
        return server.call("/v1/completions", body | more)["choices"][0]["finish_cause"]

    assert ending(conditioning="off") == "stop_string"
    assert ending(conditioning="off", parse_special=False) == "length"


def test_samplers_run_in_the_order_given_or_are_refused(server):
    def content(**more):
        body = {"prompt": IDS, "seed": 1, "n_predict": 40, "temperature": 3, "top_p": 0.5}
        return server.call("/completion", body | {"top_k": 0, "min_p": 0} | more)["content"]

    first, last = (content(temperature_last=order) for order in (False, True))
    assert content(samplers=["temperature", "top_p"]) == first != last
    assert content(samplers=["top_p", "temperature"]) == last
    body = {"prompt": IDS, "typical_p": 0.5, "samplers": ["temperature", "typ_p", "top_p"]}
    assert "samplers" in server.refusal("/completion", body)


def test_a_question_refuses_or_notes_what_it_does_not_honour(server):
    assert "regex" in server.refusal("/v1/suggest", {"prompt": "th", "regex": "e"})
    (note,) = server.call("/v1/next", {"prompt": "th", "repetition_penalty": 2})["notes"]
    assert "not applied" in note
    assert "notes" not in server.call("/v1/score", {"prompt": "a", "text": "b", "temperature": 2})


def test_unknown_fields_are_named_with_the_nearest_known(server, model):
    (note,) = server.call("/v1/score", {"prompt": "the", "continuation": " end"})["notes"]
    assert "'continuation'" in note and "'text'" in note
    (reply,) = batch("complete", [{"prompt": "a", "temprature": 1, "max_new_tokens": 2}], *model)
    assert [re.findall(r"'(\w+)'", note) for note in reply["notes"]] == [
        ["temprature", "temperature"],
        ["max_new_tokens", "max_tokens"],
    ]


def test_routes_that_clients_probe_are_answered(server):
    assert server.call("/v1/health") == server.call("/health")
    (listed,) = server.call("/models")["data"]
    assert server.call(f"/v1/models/{listed['id']}") == listed
    body = {"messages": HELLO, "temperature": 0, "max_tokens": 4}
    short, long = (server.call(f"{v}/chat/completions", body)["choices"] for v in ("", "/v1"))
    assert short[0]["message"] == long[0]["message"]
    prompt = server.call("/apply-template", body)["prompt"]
    assert prompt == "<|im_start|>user\nthe<|im_end|>\n<|im_start|>assistant\n"
