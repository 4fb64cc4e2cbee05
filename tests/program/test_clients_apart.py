"""Clients with different keys or salts share nothing that their cost could show."""

import pytest
import tiny
from harness import Server, batch, eventually
from vllm_stand_in import Vllm

ASKED = {"prompt": tiny.TEXT, "max_tokens": 40, "temperature": 0, "ignore_eos": True}


def keyed(key):
    return {"Authorization": f"Bearer {key}"}


def test_each_key_and_salt_pays_what_the_first_did(model, gguf):
    clients = [("a", None), ("b", None), ("a", "b"), ("b", "b"), ("a", "bb"), ("b", "")]
    with Server(*model, "--api-key", "a", "--api-key", "b", "--draft-model", gguf) as server:

        def cost(key, salt):
            return server.call("/v1/explain", ASKED | {"cache_salt": salt}, keyed(key))["cost"]

        *first, unsalted = (cost(*client) for client in clients)
        assert first == [first[0]] * len(first) and first[0]["tokens"] > 20
        assert unsalted["tokens"] == cost("a", "b")["tokens"] == 0
        server.refusal("/v1/explain", ASKED, keyed("ab"), status=401)
        server.refusal("/v1/explain", ASKED | {"cache_salt": 1}, keyed("a"))


def test_rows_engine_state_and_drafts_are_kept_apart(model):
    """Without cached rows, the engine's state and earlier answers are what is left to share."""
    lines = [ASKED | {"cache_salt": salt} for salt in "aba"]
    for flags in [], ["--no-cache-rows"]:
        first, other, again = batch("complete", lines, *model, *flags, "--parallel", 1)
        assert first["text"] == other["text"] == again["text"]
        assert first["cost"] == other["cost"] and again["cost"]["passes"] < first["cost"]["passes"]


def test_requests_in_one_pass_share_no_token(model):
    lines = [ASKED | {"cache_salt": salt, "max_tokens": 1} for salt in "abc"]
    (alone,) = batch("complete", lines[:1], *model)
    assert [reply["cost"] for reply in batch("complete", lines, *model)] == [alone["cost"]] * 3


@pytest.mark.threads
def test_idle_work_helps_only_its_own_client(model):
    with Server(*model) as server:

        def passes(text, salt):
            body = {"prompt": text, "cache_salt": salt, "min_confidence": 0, "max_tokens": 2}
            return server.call("/v1/inline", body)

        accepted = "the sister" + passes("the sister", "a")["text"]
        eventually(lambda: server.metric("idle_passes_total"))
        fresh = passes(accepted, "b")["cost"]
    (cold,) = batch("inline", [{"prompt": accepted, "min_confidence": 0, "max_tokens": 2}], *model)
    assert fresh == cold["cost"]


def test_vllm_gets_a_salt_for_each_client_and_no_key(folder, gguf):
    with Vllm(folder) as vllm:
        remote = ["--engine", "vllm", "--url", vllm.url, "--vocab", gguf]

        def salts(server, body, headers=None):
            start = len(vllm.requests)
            server.call("/v1/completions", {"prompt": "the sis"} | body, headers)
            return {request.get("cache_salt") for request in vllm.requests[start:]}

        with Server(*remote) as server:
            assert salts(server, {}) == {None} and salts(server, {"cache_salt": "é"}) == {"é"}
        with Server(*remote, "--api-key", "first", "--api-key", "second") as server:
            (one,), (two,) = (salts(server, {}, keyed(key)) for key in ("first", "second"))
            assert one and two and one != two and "first" not in one
