"""The driver under load."""

import contextlib
import signal
import socket

import pytest
import tiny
from harness import Server, eventually, read_events
from soak import soak

pytestmark = pytest.mark.threads
ENDLESS = {"prompt": "the", "ignore_eos": True, "n_cmpl": 64, "temperature": 1}


def test_live_requests_share_passes(server):
    before = server.metric("n_decode_total")
    sent = [server.send("/completion", {"prompt": f"{i}", "n_predict": 300}) for i in range(8)]
    assert [connection.getresponse().status for connection in sent] == [200] * 8
    assert server.metric("n_decode_total") - before < 8 * 300 / 2


def test_a_long_prompt_is_read_between_other_requests_tokens(server):
    body = {"prompt": [[7] * 2000, [8] * 300], "max_tokens": 4, "temperature": 0}
    order = [event["choices"][0]["index"] for event in server.events("/v1/completions", body)[:-1]]
    assert order == sorted(order, reverse=True)


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_frees_its_work(server, stream):
    left, predicted = map(server.metric, ["requests_abandoned_total", "tokens_predicted_total"])
    connection = server.send("/completion", ENDLESS | {"stream": stream})
    eventually(lambda: server.metric("requests_processing"))
    connection.close()
    eventually(lambda: server.metric("requests_processing") == 0)
    assert server.metric("requests_abandoned_total") == left + 1
    assert server.metric("tokens_predicted_total") - predicted < 16 * tiny.CONTEXT


def test_a_full_queue_answers_503(model):
    with Server(*model, "--queue", 64) as server:
        connection = server.send("/completion", ENDLESS)
        eventually(lambda: server.metric("requests_processing"))
        refused = server.raw("/v1/next", {"prompt": "the"})
        assert (refused.status, refused.getheader("Retry-After")) == (503, "1")
        connection.close()
        eventually(lambda: server.raw("/v1/next", {"prompt": "the"}).status == 200)


def test_sigterm_cuts_open_streams_cleanly(model):
    """One sample runs at a time, so that no machine ends all 2,048 in the grace that they get."""
    with Server(*model, "--parallel", 1, "--queue", 2048) as server:
        body = {"prompt": ["the"] * 16, "n": 128, "max_tokens": 2000, "ignore_eos": True}
        response = server.send("/v1/completions", body | {"stream": True}).getresponse()
        server.process.send_signal(signal.SIGTERM)
        *events, last = read_events(response.read())
        server.process.wait(60)
    ends = [e["choices"][0] for e in events if e["choices"][0]["finish_reason"]]
    assert last is None and [end["finish_reason"] for end in ends] == ["length"] * 2048
    assert sum(end["finish_cause"] == "shutdown" for end in ends) > 1024


def test_idle_connections_are_closed(model):
    unfinished = b"POST /completion HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"
    with Server(*model, "--idle-timeout", 1) as server:
        for start in (b"", unfinished):
            with socket.create_connection(("127.0.0.1", server.port), 20) as connection:
                connection.sendall(start)
                assert connection.recv(1) == b""


@pytest.mark.capped
def test_connections_past_the_limit_are_turned_away(model):
    def is_served(connection):
        with contextlib.suppress(ConnectionError):
            connection.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
            return connection.recv(999).startswith(b"HTTP/1.1 200")
        return False

    with Server(*model) as server, contextlib.ExitStack() as held:
        address = ("127.0.0.1", server.port)
        served = [
            is_served(held.enter_context(socket.create_connection(address, 20))) for _ in range(513)
        ]
    assert served == [True] * 512 + [False]


def test_a_mixed_crowd_harms_no_good_request(model):
    with Server(*model, "--cache-mb", 1) as server:
        counts = soak(server, 4)
    assert min(counts[kind] for kind in ("good", "malformed", "oversized", "abandoned")) > 0
