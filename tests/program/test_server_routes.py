"""What each route answers, on the tiny model."""

import json
import re

import bounds
import pytest
import tiny
from harness import ROOT, Server, answer, distance, failure, shares

IDS = [0, *tiny.tokenize("the theme")]
GREEDY = {"prompt": IDS, "temperature": 0}
HELLO = [{"role": "user", "content": "the"}]


def greedy_text(count):
    return tiny.spell(tiny.greedy(IDS, count)).decode()


def text_of(server, **body):
    return server.call("/v1/completions", body)["choices"][0]["text"]


def test_openai_completions_have_openais_shape_and_defaults(server):
    reply = server.call("/v1/completions", {**GREEDY, "model": "any", "n": None, "user": "u"})
    (choice,) = reply["choices"]
    assert (choice["text"], choice["finish_reason"]) == (greedy_text(16), "length")
    assert (reply["object"], choice["logprobs"]) == ("text_completion", None)
    assert list(reply["usage"].values())[:3] == [len(IDS), 16, len(IDS) + 16]
    assert text_of(server, prompt=IDS) != text_of(server, prompt=IDS)
    assert server.call("/v1/models")["data"][0]["id"] == reply["model"]


def test_text_is_conditioned_unless_the_request_says_otherwise(server, model):
    body = {"prompt": "the othe", "temperature": 0, "max_tokens": 64}
    assert text_of(server, **body) == answer("complete", *model, "the othe")["text"]
    plain = tiny.spell(tiny.greedy(tiny.tokenize("the othe"), 64)).decode()
    assert text_of(server, **body, conditioning="off") == plain != text_of(server, **body)


def test_a_stream_joins_to_the_unstreamed_reply(server):
    body = {"prompt": ["the th", "", "H"], "n": 2, "seed": 4, "logprobs": 1, "echo": True}
    body["logit_bias"] = {str(tiny.IDS["é".encode()[:1]]): 9, str(tiny.IDS[b"\xa9"]): 9}
    whole = server.call("/v1/completions", body)
    usage = {"stream_options": {"include_usage": True}}
    *events, last, done = server.events("/v1/completions", body | usage)
    del last["usage"]["prompt_tokens_details"], whole["usage"]["prompt_tokens_details"]
    assert (done, last["choices"], last["usage"]) == (None, [], whole["usage"])
    assert [choice["index"] for choice in whole["choices"]] == list(range(6))
    for choice in whole["choices"]:
        own = [c for event in events for c in event["choices"] if c["index"] == choice["index"]]
        assert "".join(c["text"] for c in own) == choice["text"]
        assert [c["finish_reason"] for c in own] == [None] * (len(own) - 1) + ["length"]
        for name in ("tokens", "text_offset"):
            assert sum((c["logprobs"][name] for c in own), []) == choice["logprobs"][name]


def test_echo_scores_the_prompt_under_the_raw_model(server):
    body = {**GREEDY, "echo": True, "logprobs": 1, "max_tokens": 1, "top_k": 1}
    lists = server.call("/v1/completions", body)["choices"][0]["logprobs"]
    path = IDS + tiny.greedy(IDS, 1)
    truth = [tiny.logprobs(path[:i])[path[i]] for i in range(1, len(path))]
    assert lists["token_logprobs"] == [None, *(pytest.approx(p, abs=bounds.LOGPROB) for p in truth)]
    assert lists["token_logprobs"][-1] == max(lists["top_logprobs"][-1].values())
    ending = server.call("/v1/completions", body | {"logit_bias": {"0": 100}})["choices"][0]
    assert len(ending["logprobs"]["tokens"]) == len(path)


def test_offsets_leave_out_what_was_typed(server):
    body = {"prompt": "the sist", "temperature": 0, "logprobs": 0}
    (choice,) = server.call("/v1/completions", body)["choices"]
    tokens, offsets = choice["logprobs"]["tokens"], choice["logprobs"]["text_offset"]
    assert "".join(tokens) == choice["text"]
    assert offsets == [len("".join(tokens[:i])) for i in range(16)]


def test_best_of_keeps_the_likeliest(server):
    body = {"prompt": IDS, "seed": 2, "logprobs": 0}
    drawn = server.call("/v1/completions", body | {"n": 6})["choices"]
    drawn.sort(key=lambda choice: -sum(choice["logprobs"]["token_logprobs"]))
    kept = server.call("/v1/completions", body | {"n": 2, "best_of": 6})["choices"]
    assert [choice["text"] for choice in kept] == [choice["text"] for choice in drawn[:2]]


def test_chat_continues_a_prefill_exactly(server, model):
    messages = [*HELLO, {"role": "assistant", "content": "in the "}]
    body = {"messages": messages, "temperature": 0, "max_completion_tokens": 64}
    expected = answer("complete", *model, "--chat", "--prefill", "in the ", "the")["text"]
    (choice,) = server.call("/v1/chat/completions", body)["choices"]
    assert choice["message"] == {"role": "assistant", "content": expected}
    *events, _ = server.events("/v1/chat/completions", body | {"echo": True})
    assert "".join(e["choices"][0]["delta"]["content"] for e in events) == "in the " + expected


def test_completion_has_llama_servers_shape(server):
    stop = greedy_text(9)[-3:]
    body = {**GREEDY, "stop": ["never", stop], "n_probs": 2, "unknown": 1, "grammar": ""}
    reply = server.call("/completion", body)
    assert reply["content"] == greedy_text(9).partition(stop)[0]
    assert (reply["stop"], reply["stop_type"], reply["stopping_word"]) == (True, "word", stop)
    first = reply["completion_probabilities"][0]
    assert first["logprob"] == pytest.approx(tiny.logprobs(IDS).max(), abs=bounds.LOGPROB)
    assert len(first["top_logprobs"]) == 2 and bytes(first["bytes"]) == tiny.PIECES[first["id"]]
    events = server.events("/completion", body)
    assert "".join(event["content"] for event in events) == reply["content"]
    assert [event["stop"] for event in events] == [False] * (len(events) - 1) + [True]


def test_completion_has_llama_servers_defaults(server, model):
    chain = ["-t", 0.8, "--top-k", 40, "--top-p", 0.95, "--min-p", 0.05, "--temperature-last"]
    expected = answer("complete", *model, *chain, "--seed", 7, "the th")["text"]
    replies = server.call("/completion", {"prompt": ["the th", IDS], "seed": 7, "n_predict": 64})
    assert replies[0]["content"] == expected and replies[1]["index"] == 1
    tabby = {"prompt": "the", "n_predict": 2, "seed": 2**64 - 5, "penalty_last_n": 0}
    assert server.call("/completion", tabby)["tokens_predicted"] == 2


def test_indent_and_time_limits_end_at_a_line(server):
    def forced(text, **limits):
        ids = [tiny.IDS[bytes([byte])] for byte in b"<<<<" + text.encode()]
        script = [[ids[i - 3 : i + 1], 50] for i in range(4, len(ids))]
        body = {"prompt": ids[:4], "temperature": 0, "n_predict": len(text)}
        reply = server.call("/completion", {**body, "sequence_bias": script, **limits})
        return reply["content"], reply["stop_type"]

    assert forced("a\n  b\n c") == ("a\n  b\n c", "limit")
    assert forced("a\n  b\n cd", n_indent=2) == ("a\n  b\n ", "limit")
    line = "".join(map(chr, range(63, 127)))
    assert forced(line + "\n12", t_max_predict_ms=1)[0] == line + "\n"


def test_tokenize_props_health_and_metrics(server):
    tokens = server.call("/tokenize", {"content": "the ñ", "with_pieces": True})["tokens"]
    assert [token["id"] for token in tokens] == tiny.tokenize("the ñ")
    assert [token["piece"] for token in tokens[-2:]] == [[195], [177]]
    assert server.call("/detokenize", {"tokens": IDS[1:]})["content"] == "the theme"
    assert server.call("/props")["default_generation_settings"]["n_ctx"] == tiny.CONTEXT
    assert server.call("/health") == {"status": "ok"}
    before = server.metric("tokens_predicted_total")
    text_of(server, **GREEDY)
    assert server.metric("tokens_predicted_total") == before + 16


def test_our_routes_answer_as_the_command_does(server, model):
    body = {"prompt": "in th", "tail_bytes": 9, "bos": "on", "tolerance": 0}
    assert (
        distance(shares(server.call("/v1/next", body)), tiny.next_bytes(b"in th"))
        < bounds.PROBABILITY
    )
    scored = server.call("/v1/score", {"prompt": "in th", "text": "e end"})["logprob"]
    assert scored == pytest.approx(
        answer("score", *model, "in th", "e end")["logprob"], abs=bounds.LOGPROB
    )
    for name, field in [("suggest", "suggestions"), ("explain", "tree")]:
        served, printed = server.call(f"/v1/{name}", {"prompt": "th"}), answer(name, *model, "th")
        assert [entry["text"] for entry in served[field]] == [e["text"] for e in printed[field]]


@pytest.mark.parametrize(
    "path, body, cause",
    [
        ("/v1/completions", {"top_p": 1.5}, "top_p must be between 0 and 1, got 1.5"),
        ("/v1/completions", {"temperature": 3}, "temperature"),
        ("/v1/completions", {"prompt": None}, "prompt"),
        ("/v1/completions", {"prompt": [tiny.SIZE]}, str(tiny.SIZE)),
        ("/v1/completions", {"max_tokens": 5000}, "max_tokens"),
        ("/v1/completions", {"n": 2, "best_of": 1}, "best_of"),
        ("/v1/completions", {"n": 129}, "128"),
        ("/v1/completions", {"prompt": ["a"] * 129}, "128"),
        ("/v1/completions", {"stop": ["a"] * 257}, "256"),
        ("/v1/completions", {"ban": ["a"] * 257}, "256"),
        ("/v1/completions", {"stream": True, "prompt": "a " * 9999}, "context"),
        ("/v1/chat/completions", {"messages": HELLO, "tools": [{}]}, "tools"),
        ("/v1/chat/completions", {"messages": [{"content": [{"type": "image_url"}]}]}, "image"),
        ("/completion", {"grammar": "root ::= a"}, "grammar"),
        ("/completion", {"mirostat": 2}, "mirostat"),
        ("/completion", {"repeat_last_n": -1}, "repeat_last_n"),
        ("/completion", {"top_k": "many"}, "top_k"),
        ("/infill", {"input_prefix": ""}, "input_suffix"),
        ("/detokenize", {"tokens": [-1]}, "-1"),
        ("/v1/next", {"budget": 0}, "budget"),
    ],
)
def test_a_bad_request_is_named(server, path, body, cause):
    assert cause in server.refusal(path, {"prompt": "the", **body})


def test_errors_have_each_protocols_shape(server):
    long = {"prompt": [5] * 3000}
    error = server.call("/completion", long, status=400)["error"]
    assert (error["code"], error["n_prompt_tokens"], error["n_ctx"]) == (400, 3000, tiny.CONTEXT)
    error = server.call("/v1/completions", {"prompt": "", "top_p": 2}, status=400)["error"]
    assert (error["type"], error["param"], error["code"]) == (
        "invalid_request_error",
        "top_p",
        None,
    )
    assert "4 MiB" in server.refusal("/completion", b" " * (5 << 20), status=413)
    assert "JSON" in server.refusal("/completion", b"{")
    assert server.raw("/nowhere").status == 404 and server.raw("/completion").status == 405


def test_the_openapi_file_describes_every_route(server):
    source = (ROOT / "program/server/routes.c").read_text()
    routes = set(re.findall(r'\{"(/[^"]*)", (?!".* not served)', source))
    assert set(re.findall(r"(?m)^  (/\S*):", server.raw("/openapi.yaml").data.decode())) == routes


def test_a_key_guards_all_but_health(model):
    with Server(*model, env={"MIDWORD_API_KEY": "secret"}) as server:
        for wrong in ({}, {"Authorization": "Bearer secre"}, {"Authorization": "Bearer secrets"}):
            assert "key" in server.refusal("/v1/models", headers=wrong, status=401)
        body = {"prompt": "private words"}
        server.call("/v1/next", body, {"Authorization": "Bearer secret"})
        assert server.raw("/health").status == 200
    assert "private" not in server.log() and "warning" not in server.log()


def test_listening_beyond_loopback_needs_a_key_or_the_flag(model):
    for host in "0.0.0.0", "::":
        assert "--no-api-key" in failure("serve", *model, "--host", host, code=2)
    assert "cannot go with" in failure("serve", *model, "--no-api-key", "--api-key", "k", code=2)
    with Server(*model, "--host", "0.0.0.0", "--no-api-key") as server:
        assert server.call("/v1/models")
    with Server(*model, "--host", "0.0.0.0", env={"MIDWORD_API_KEY": "k"}) as server:
        server.refusal("/v1/models", status=401)


def test_other_origins_and_hosts_need_leave(server, model):
    origin, host = {"Origin": "https://page.test"}, {"Host": "page.test:8012"}
    assert "--allow-origin" in server.refusal("/v1/next", {"prompt": ""}, origin, status=403)
    assert "--allow-host" in server.refusal("/props", headers=host, status=403)
    assert server.raw("/props", headers={"Origin": server.url}).status == 200
    with Server(*model, "--allow-origin", origin["Origin"], "--allow-host", "page.test") as lax:
        asked = lax.raw("/v1/next", headers=origin | host, method="OPTIONS")
        assert asked.getheader("Access-Control-Allow-Origin") == origin["Origin"]
        assert json.loads(lax.raw("/health", headers=origin | host).data) == {"status": "ok"}
