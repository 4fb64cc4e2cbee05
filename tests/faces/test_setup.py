"""The Makefile's front door."""

import shutil

import pytest
from harness import ROOT, run


@pytest.mark.parametrize("apt_works", [True, False])
def test_missing_packages_are_named_before_they_are_installed(tmp_path, apt_works):
    for name in ("sh", "cat", "env", "uname", "id"):
        (tmp_path / name).symlink_to(shutil.which(name))
    fakes = {"sudo": '"$@"', **dict.fromkeys(["apt-get", "brew"], 'echo "ran $*"')}
    for name, script in fakes.items() if apt_works else []:
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    done = run("lint", program=ROOT / "scripts/need.sh", env={"PATH": tmp_path}, check=False)
    _, command, *rest = done.stderr.decode().splitlines()
    assert "install" in command and "clang-format" in command
    assert done.returncode == (not apt_works)
    assert ("clang-format" if apt_works else "try again") in rest[-1]


@pytest.mark.real
def test_make_run_passes_arguments_and_prints_only_the_result(gguf):
    done = run("-s", "-C", ROOT, "run", f"ARGS=complete -m '{gguf}' 'in th'", program="make")
    assert done.stdout == run("complete", "-m", gguf, "in th").stdout
