"""The vLLM engine, against a stand-in."""

import base64
import collections

import bounds
import pytest
import tiny
from harness import Server, answer, answers, batch, distance, failure, fits, shares
from vllm_stand_in import Vllm

PROMPTS = [b"in the ", b"the th", b"caf\xc3", b"the end\n", b" "]
LINES = [{"prompt_base64": base64.b64encode(prompt).decode()} for prompt in PROMPTS]
PROBES = 4


@pytest.fixture
def vllm(folder, gguf):
    with Vllm(folder) as running:
        running.flags = ["--engine", "vllm", "--url", running.url, "--vocab", gguf]
        yield running


@pytest.mark.parametrize(
    "kind", [{}, {"regex": "masks only"}, {"regex": None}, {"names": False, "rows": True}]
)
def test_every_route_agrees_with_the_local_engine(vllm, model, kind):
    vars(vllm).update(kind)
    local, remote = (batch("next", LINES, *flags) for flags in (model, vllm.flags))
    for ours, theirs in zip(local, remote, strict=True):
        assert (
            distance(shares(ours), shares(theirs))
            < theirs["search"]["unexplored"] + bounds.TWO_SEARCHES
        )
    local, remote = (batch("complete", LINES, "--max-tokens", 9, *f) for f in (model, vllm.flags))
    assert [reply["tokens"] for reply in remote] == [reply["tokens"] for reply in local]


def test_draws_after_a_space_are_exact_and_narrow(vllm):
    flags = ["-n", 600, "--seed", 1, "--max-tokens", 1, "--bos", "on"]
    drawn = answers("complete", *vllm.flags, *flags, " ")
    counts = collections.Counter(ord(a["text"][0]) if a["text"] else 256 for a in drawn)
    assert fits(counts, dict(enumerate(tiny.next_bytes(b" "))))
    asked = vllm.requests[PROBES:]
    assert len(asked) < 3 * 600 and len(vllm.ports) < 130
    assert max(len(request.get("logprob_token_ids", [])) for request in asked) < 10


def test_settings_carry_over_or_are_refused_by_name(vllm, model):
    flags = ["--presence-penalty", -1, "--frequency-penalty", 0.3, "--logit-bias", " the=2"]
    local, remote = (
        answer("complete", *f, *flags, "--logprobs", 2, "in th") for f in (model, vllm.flags)
    )
    assert remote["tokens"] == local["tokens"]
    assert remote["logprobs"][5]["logprob"] == pytest.approx(
        local["logprobs"][5]["logprob"], abs=bounds.LOGPROB
    )
    for flag, value in [("ban", "a"), ("typical-p", 0.5), ("repetition-penalty", 2)]:
        message = failure("complete", *vllm.flags, f"--{flag}", value, "the")
        assert f"cannot honour {flag.replace('-', '_')}" in message


def test_a_server_without_an_exact_route_is_refused_with_the_flag(vllm):
    vllm.names = False
    message = failure("next", *vllm.flags, "the")
    assert "--max-logprobs -1" in message and "0.32.0" in message


@pytest.mark.parametrize("regex, route", [("renormalizes", "short route"), (None, "slow route")])
def test_the_route_is_logged(vllm, regex, route):
    vllm.regex = regex
    with Server(*vllm.flags) as front:
        assert route in front.log()


def test_a_server_that_speculates_answers_a_default_request_exactly(vllm, model):
    vllm.speculates = True
    local, remote = (batch("next", LINES, *flags) for flags in (model, vllm.flags))
    for ours, theirs in zip(local, remote, strict=True):
        allowed = theirs["search"]["unexplored"] + bounds.TWO_SEARCHES
        assert distance(shares(ours), shares(theirs)) < allowed
    with Server(*vllm.flags) as front:
        reply = front.call("/completion", {"prompt": "in the ", "n_predict": 3})
        assert reply["tokens_predicted"] == 3 and "min_p" in reply["notes"][0]
        assert "speculative" in front.refusal("/completion", {"prompt": "a", "min_p": 0.1})


def test_an_editors_request_is_answered_without_the_infill_stage(vllm):
    body = {"input_prefix": "in the ", "input_suffix": "", "n_predict": 3, "top_p": 0.9}
    with Server(*vllm.flags) as front:
        reply = front.call("/infill", body | {"samplers": ["top_k", "top_p", "infill"]})
    assert reply["content"] and any("infill was left out" in note for note in reply["notes"])


def test_the_vocabulary_comes_from_the_served_model_and_is_checked(vllm, model, caches):
    remote = answer("complete", *vllm.flags[:4], "in th", env=caches)
    assert remote["tokens"] == answer("complete", *model, "in th")["tokens"]
    vllm.root = "/no/such/folder"
    assert "--vocab" in failure("next", *vllm.flags[:4], "the", env=caches)
    vllm.tokenize = lambda text: [*tiny.tokenize(text)[:-1], 7]
    assert "does not tokenize" in failure("next", *vllm.flags, "the")


def test_the_key_is_passed(vllm):
    vllm.key = "secret"
    assert "VLLM_API_KEY" in failure("next", *vllm.flags, "the")
    assert answer("next", *vllm.flags, "the", env={"VLLM_API_KEY": "secret"})["bytes"]


@pytest.mark.parametrize("status", [429, 500])
def test_a_busy_server_is_asked_again_after_its_pause(vllm, model, status):
    vllm.faults = [None] * PROBES + [status]
    words = ["--max-tokens", 4, "--prompt-ids", "0,9"]
    assert (
        answer("complete", *vllm.flags, *words)["text"]
        == answer("complete", *model, *words)["text"]
    )
    refused, again = vllm.requests[PROBES : PROBES + 2]
    assert again.pop("time") - refused.pop("time") >= 1 and again == refused


@pytest.mark.parametrize(
    "faults, cause",
    [([500] * 4, "HTTP 500: on fire"), ([400], "HTTP 400"), (["stall"], "timed out")],
)
def test_lasting_faults_are_named_and_retried_only_when_safe(vllm, faults, cause):
    vllm.faults = [None] * PROBES + faults
    assert cause in failure("complete", *vllm.flags, "--engine-timeout", 2, "--prompt-ids", "0,9")
    assert len(vllm.requests) == PROBES + len(faults)


def test_a_cut_stream_goes_on_where_it_broke(vllm):
    vllm.stream_faults = ["cut", "cut"]
    words = [*vllm.flags, "--max-tokens", 9, "--prompt-ids", "0,9"]
    assert answer("complete", *words)["tokens"] == tiny.greedy([0, 9], 9)
    vllm.stream_faults = ["error"]
    assert "on fire" in failure("complete", *words, "--json")


@pytest.mark.threads
def test_serve_fronts_it_and_cancels_upstream(vllm, server):
    body = {"prompt": "in the ", "temperature": 0, "n_predict": 8}
    with Server(*vllm.flags) as front:
        assert (
            front.call("/completion", body)["tokens"] == server.call("/completion", body)["tokens"]
        )
        assert front.call("/completion", {"prompt": "the", "n_predict": 2})["tokens_predicted"] == 2
        vllm.faults = [404]
        assert "on fire" in front.refusal("/completion", {"prompt": [9]}, status=502)
        vllm.pause = 0.05
        connection = front.send("/completion", {"prompt": [9], "temperature": 0, "stream": True})
        with connection.getresponse() as response:  # its headers come before vLLM is asked
            assert any(line.startswith(b"data:") for line in response)
        connection.close()
        assert vllm.hung_up.wait(10)
