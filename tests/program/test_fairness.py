"""One request harms no other. These count passes and tokens; bench/fairness.py measures time."""

import json
import select
import socket

import pytest
import tiny
from harness import Server, answers, batch, eventually, failure
from vllm_stand_in import Vllm

ONE_TOKEN = {"prompt": "in the en", "n_predict": 1}


def is_answered(connection):
    return bool(select.select([connection.sock], [], [], 0)[0])


@pytest.mark.threads
def test_many_samples_leave_a_place_for_a_short_request(model):
    with Server(*model, "--parallel", 8) as server:
        body = {"prompt": "the", "n": 128, "max_tokens": 2000, "ignore_eos": True, "stream": True}
        crowd = server.send("/v1/completions", body)
        eventually(lambda: server.metric("n_decode_total") > 20)
        server.call("/completion", ONE_TOKEN)
        assert server.metric("tokens_predicted_total") < 64 * 2000  # most of the crowd goes on
        crowd.close()


def test_a_request_that_needs_no_pass_waits_for_none(gguf):
    """The engine here is a server that never answers, so that the pass under way never ends."""
    with Vllm("") as vllm, Server("--engine", "vllm", "--url", vllm.url, "--vocab", gguf) as server:
        cached = server.call("/v1/next", {"prompt": "the en"})
        vllm.faults, asked = ["stall"], len(vllm.requests)
        stalled = server.send("/v1/next", {"prompt": "the sis"})
        eventually(lambda: len(vllm.requests) > asked)
        assert server.call("/v1/next", {"prompt": "the en"})["bytes"] == cached["bytes"]
        assert not is_answered(stalled)
        stalled.close()


HEAVY = {
    "prompts": {"prompt": [f"{i} " + tiny.TEXT * 1100 for i in range(16)], "truncate": True},
    "strings": {"prompt": "the", "n": 31}
    | {name: [f"{name}{i}".ljust(1024, "x") for i in range(256)] for name in ("stop", "ban")},
}


@pytest.mark.threads
@pytest.mark.parametrize("kind", HEAVY)
def test_heavy_set_up_obeys_its_time_out_and_its_client(server, kind):
    body = HEAVY[kind] | {"max_tokens": 2000, "ignore_eos": True}
    reply = server.call("/v1/completions", body | {"timeout_ms": 0.001})
    assert {choice["finish_cause"] for choice in reply["choices"]} == {"timeout"}
    left = server.metric("requests_abandoned_total")
    connection = server.send("/v1/completions", body)
    eventually(lambda: server.metric("requests_processing"))
    connection.close()
    eventually(lambda: server.metric("requests_abandoned_total") > left)


def test_a_huge_score_obeys_its_time_out(server):
    body = {"prompt": "", "text": tiny.TEXT * 4500, "timeout_ms": 1}
    assert server.raw("/v1/score", body).status in (408, 504)


@pytest.mark.capped
def test_samples_share_one_set_up(model):
    with Server(*model) as server:
        server.call("/v1/completions", HEAVY["strings"] | {"n": 1, "max_tokens": 1})
        one = server.peak_memory()
        server.call("/v1/completions", HEAVY["strings"] | {"max_tokens": 1})
        assert server.peak_memory() < one + (100 << 20)  # a copy for each would take 450 MiB


def test_samples_that_outgrow_the_cache_take_turns(model):
    words = ["-n", 32, "--max-tokens", 200, "--ignore-eos", "--ctx", 256, "--seed", 1, "the"]
    drawn = answers("complete", *model, *words)
    assert [len(reply["tokens"]) for reply in drawn] == [200] * 32
    assert sum(reply["cost"]["tokens"] for reply in drawn) < 1.2 * 32 * 200


def test_tries_that_time_out_keep_their_work(model):
    """The time-outs grow slowly, so on any machine many fall inside the prompt's one pass."""
    prompt = [70 + i % 9 for i in range(500)]
    tries = [{"prompt": prompt, "timeout_ms": 0.01 * 1.05**i} for i in range(300)]
    replies = batch("complete", tries, *model, "--parallel", 1, "--max-tokens", 1)
    success = next(reply for reply in replies if reply["tokens"])
    assert replies[0]["finish_cause"] == "timeout" and success["cost"]["tokens"] < len(prompt)


def test_a_client_that_stops_sending_gets_the_answer_or_no_success(server):
    body = json.dumps({"prompt": "the", "max_tokens": 300, "ignore_eos": True}).encode()
    head = b"POST /v1/completions HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(body)
    with socket.create_connection(("127.0.0.1", server.port), 60) as connection:
        connection.sendall(head + body)
        connection.shutdown(socket.SHUT_WR)
        reply = connection.makefile("rb").read()
    assert not reply.startswith(b"HTTP/1.1 200") or b'"completion_tokens":300' in reply


def test_a_reply_that_would_be_too_large_is_refused_before_any_pass(server):
    passes = server.metric("n_decode_total")
    body = {"prompt": "the", "n": 128, "n_predict": 800, "n_probs": 100, "ignore_eos": True}
    assert "log" in server.refusal("/completion", body)
    assert server.metric("n_decode_total") == passes


@pytest.mark.capped
def test_a_large_reply_takes_memory_near_its_size(model):
    body = {"prompt": "the", "n": 16, "n_predict": 200, "n_probs": 100, "ignore_eos": True}
    with Server(*model, "--cache-mb", 1) as server:
        server.call("/completion", body | {"n_probs": 0})
        before = server.peak_memory()
        size = len(server.raw("/completion", body).data)
        assert size > 15 << 20 and server.peak_memory() - before < 6 * size  # as a tree, 15 times


def test_headers_that_trickle_do_not_outlast_the_idle_time_out(model):
    with Server(*model, "--idle-timeout", 1) as server:
        connection = socket.create_connection(("127.0.0.1", server.port), 20)
        connection.sendall(b"GET /health HTTP/1.1\r\nX: ")
        for _ in range(100):
            if select.select([connection], [], [], 0.3)[0]:
                break
            connection.sendall(b"x")
        else:
            pytest.fail("the connection stayed open for 30 seconds")
        connection.close()


def test_hopeless_input_is_refused_without_reading_it_all(model):
    russian = "Привет, мир. ".encode("cp1251") * 80000
    assert "context holds" in failure("complete", *model, input=russian)
    assert "line" in failure("complete", *model, "--batch", "/dev/zero", code=1)


def test_a_stream_has_its_headers_at_once_and_then_keep_alives(gguf):
    """The engine never answers, as if the prompt were very long."""
    remote = ["--engine", "vllm", "--vocab", gguf, "--idle-timeout", 2]
    with Vllm("") as vllm, Server(*remote, "--url", vllm.url) as server:
        vllm.faults = ["stall"] * 9
        connection = server.send("/v1/completions", {"prompt": "the sis", "stream": True})
        response = connection.getresponse()
        assert response.status == 200 and response.read(6) == b":\n\n:\n\n"
        connection.close()


@pytest.mark.threads
def test_a_rule_that_is_slow_to_set_up_obeys_its_time_out_and_holds_up_nobody(server):
    """XGrammar needs seconds for it. An answer that waited for that would say so by its text."""
    lists = {f"k{n}": {"type": "array", "maxItems": n + 1} for n in range(600)}
    body = {"prompt": "the", "json_schema": {"type": "object", "properties": lists}}
    slow = server.send("/completion", body | {"n_predict": 2})
    late = server.call("/completion", body | {"timeout_ms": 20})
    assert (late["finish_cause"], late["content"]) == ("timeout", "")
    server.call("/completion", ONE_TOKEN)
    assert slow.getresponse().status == 200
