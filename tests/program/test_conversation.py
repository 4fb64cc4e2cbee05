"""`complete --chat`: a conversation at a terminal, and one answer anywhere else."""

import json
import os
import pty
import subprocess

from harness import MIDWORD, batch, run


def converse(lines, *words):
    ours, theirs = pty.openpty()
    os.write(ours, "".join(f"{line}\n" for line in lines).encode() + b"\x04")
    command = [MIDWORD, "complete", "--chat", *map(str, words)]
    done = subprocess.run(command, stdin=theirs, capture_output=True, timeout=300)
    os.close(ours), os.close(theirs)
    assert done.returncode == 0, done.stderr
    return done


def test_each_answer_sees_the_turns_before_it(model):
    flags = [*model, "--max-tokens", 6, "--regex", "[a-z]+"]
    done = converse(["the", "", "in a"], *flags, "--system", "hi", "--json")
    first, second = (json.loads(line)["text"] for line in done.stdout.splitlines())
    turns = [("system", "hi"), ("user", "the"), ("assistant", first), ("user", "in a")]
    messages = [{"role": role, "content": content} for role, content in turns]
    lines = batch("complete", [{"messages": messages[:2]}, {"messages": messages}], *flags)
    assert [first, second] == [line["text"] for line in lines]
    assert done.stderr.count(b"> ") >= 3


def test_an_answer_runs_until_the_context_is_full_and_says_so(model):
    done = converse(["the"], *model, "--ctx", 256, "--ignore-eos")
    assert b"the context is full" in done.stderr and len(done.stdout) > 200


def test_a_message_that_is_too_long_does_not_end_it(model):
    done = converse(["1" * 600, "the"], *model, "--ctx", 256, "--max-tokens", 3, "--json")
    assert b"context" in done.stderr and json.loads(done.stdout)["text"]


def test_one_answer_that_is_cut_says_so(model):
    assert b"cut at 64 tokens" in run("complete", *model, "--chat", "the", "--ignore-eos").stderr
    assert run("complete", *model, "--chat", "the", "--regex", "a").stderr == b""
