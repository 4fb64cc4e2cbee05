"""Work between keys, and drafts: what they save, and that they change no answer."""

import pytest
import tiny
from harness import GPT2, SMOL, Server, answer, eventually, run
from vllm_stand_in import Vllm

KEY = {"prompt": "in the th", "min_confidence": 0, "max_tokens": 3}


def settle(server):
    eventually(lambda: server.metric("awake") == 0)


def accept_and_ask(server):
    first = server.call("/v1/inline", KEY)
    settle(server)
    return first["text"], server.call("/v1/inline", KEY | {"prompt": KEY["prompt"] + first["text"]})


@pytest.mark.threads
def test_idle_work_answers_the_next_key_ends_by_itself_and_has_a_switch(model):
    with Server(*model) as eager, Server(*model, "--set", "ahead=off") as lazy:
        (shown, ready), (same, computed) = accept_and_ask(eager), accept_and_ask(lazy)
        assert shown and (shown, ready["text"]) == (same, computed["text"])
        assert ready["cost"]["passes"] == 0 < computed["cost"]["passes"]
        assert eager.metric("idle_helped_total") > 0 == lazy.metric("idle_passes_total")
        settle(eager)
        spent = eager.metric("idle_tokens_total")
        assert 0 < spent < 200
        eager.call("/v1/inline", KEY)  # all that follows this key has been computed already
        settle(eager)
        assert eager.metric("idle_tokens_total") == spent
        eager.call("/v1/inline", KEY | {"prompt": "the other in"})
        settle(eager)
        assert eager.metric("idle_tokens_total") > spent


def test_idle_work_finishes_a_prompt_whose_request_timed_out(model):
    body = {"prompt": tiny.TEXT * 20, "max_tokens": 1}
    with Server(*model) as server:
        assert server.call("/v1/inline", body | {"timeout_ms": 0.001})["finish_cause"] == "timeout"
        settle(server)
        assert server.call("/v1/inline", body)["cost"]["tokens"] < 50
        assert server.metric("idle_tokens_total") > 200


def test_there_is_no_idle_work_in_front_of_vllm(folder, gguf):
    with Vllm(folder) as vllm, Server("--engine", "vllm", "--url", vllm.url, "--vocab", gguf) as s:
        s.call("/v1/inline", KEY)
        settle(s)
        assert s.metric("idle_passes_total") == 0


@pytest.mark.real
@pytest.mark.parametrize("drafter", [SMOL, GPT2], ids=["same tokenizer", "another"])
def test_a_draft_model_saves_passes_and_changes_no_text(drafter):
    ask = ["complete", "-m", SMOL, "--precision", "f32", "--max-tokens", 9, "Monday, Tuesday, Wedn"]
    plain, drafted = answer(*ask), answer(*ask, "--draft-model", drafter)
    assert drafted["text"] == plain["text"]
    assert drafted["cost"]["passes"] < plain["cost"]["passes"] - 1


@pytest.mark.real
def test_drafts_save_passes_and_a_seed_replays():
    prompt = "".join(f"    self.{name} = {name}\n" for name in ("width", "height") * 3) + "    se"
    ask = ["complete", "-m", SMOL, "--seed", 7, "--temperature", 0.5, "--max-tokens", 24, prompt]
    first = answer(*ask)
    assert first["cost"]["passes"] < len(first["tokens"])
    assert run(*ask).stdout.decode().rstrip("\n").endswith(first["text"].rstrip("\n"))
