"""What happens around a running program: its container's limits, and its model's file."""

import os
import shutil
import signal
from pathlib import Path

import ggufs
import pytest
from harness import MIDWORD, Server, eventually, run
from lsp_client import Editor, at
from repositories import write

ASK = "textDocument/inlineCompletion"


def contained(folder, files):
    """A program that is midword, in a tree of control groups with these files."""
    if run("-rm", "true", program="unshare", check=False).returncode:
        pytest.skip("this machine allows no namespaces")
    write(folder / "groups", {"unlimited": ""} | files)
    mount = f'mount --bind {folder}/groups /sys/fs/cgroup && exec "$0" "$@"'
    script = f"#!/bin/sh\nexec unshare -rm sh -c '{mount}' {MIDWORD} \"$@\"\n"
    (program := write(folder, {"midword": script}) / "midword").chmod(0o755)
    return program


@pytest.mark.capped
@pytest.mark.skipif(not shutil.which("unshare"), reason="control groups are Linux's")
def test_threads_and_packing_follow_the_container(tmp_path):
    """tests/engine/test_threads.c has the layouts of both versions."""
    gguf = ggufs.write(tmp_path / "m.gguf", width=64, quantized=True)
    limits = {"cpu.max": "150000 100000\n", "memory.max": f"{gguf.stat().st_size // 2}\n"}
    found = []
    for name, files in ("free", {}), ("limited", limits):
        with Server("-m", gguf, "-v", program=contained(tmp_path / name, files)) as server:
            said = server.log().partition("the kernels are")[2].partition("\n")[0]
            threads = len(list(Path(f"/proc/{server.process.pid}/task").iterdir()))
            found.append(("products" in said, threads))
    (packs, free_threads), (limited_packs, limited_threads) = found
    assert packs and not limited_packs
    assert limited_threads < free_threads or len(os.sched_getaffinity(0)) == 1


@pytest.mark.parametrize("damage", ["cut", "overwritten"])
def test_a_file_that_changes_under_the_model_is_named(gguf, tmp_path, damage):
    copy, body = shutil.copy(gguf, tmp_path / "m.gguf"), {"prompt": "the", "n_predict": 2}
    with Server("-m", copy) as server:
        server.call("/completion", body)
        with open(copy, "r+b") as file:
            file.truncate(100) if damage == "cut" else file.write(bytes(os.path.getsize(copy)))
        for prompt in "the", "a sister":
            assert str(copy) in server.refusal("/completion", body | {"prompt": prompt}, status=500)


def test_a_file_that_is_replaced_or_deleted_goes_on_serving(gguf, tmp_path):
    with Server("-m", copy := shutil.copy(gguf, tmp_path / "m.gguf")) as server:
        (write(tmp_path, {"new": "other"}) / "new").replace(copy)
        assert server.call("/completion", {"prompt": "the", "n_predict": 2})["tokens_predicted"]


def test_a_bus_error_in_the_middle_of_a_pass_names_the_file(model, gguf):
    server = Server(*model)
    server.process.send_signal(signal.SIGBUS)
    assert server.process.wait(60) == 1 and f"{gguf} was cut short" in server.log()


def test_a_later_key_loads_a_model_that_was_missing(gguf, tmp_path):
    with Editor("-m", path := tmp_path / "m.gguf") as editor:
        editor.open("the")
        for _ in range(3):
            assert "m.gguf" in editor.request(ASK, at(0, 3))["error"]["message"]
        shutil.copy(gguf, path)
        eventually(lambda: "result" in editor.request(ASK, at(0, 3)))
        assert str(editor.seen).count("window/showMessage") == 1
