"""The Makefile's front door."""

import shutil

import pytest
from harness import ROOT, run


@pytest.mark.parametrize("apt_works", [True, False])
def test_missing_packages_are_named_before_they_are_installed(tmp_path, apt_works):
    for name in "sh cat env uname id mkdir dirname mktemp tee tail rm".split():
        (tmp_path / name).symlink_to(shutil.which(name))
    fakes = {"sudo": '"$@"', **dict.fromkeys(["apt-get", "brew"], 'echo "ran $*"')}
    for name, script in fakes.items() if apt_works else []:
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": tmp_path, "MIDWORD_LOGS": tmp_path}
    done = run("lint", program=ROOT / "scripts/need.sh", env=env, check=False)
    _, command, *rest = done.stderr.decode().splitlines()
    assert "install" in command and "clang-format" in command
    assert done.returncode == (not apt_works)
    if apt_works:
        assert not rest and "ran install" in (tmp_path / "packages.log").read_text()
    else:
        assert "try again" in rest[-1]


@pytest.mark.parametrize("status", [0, 3])
def test_a_step_shows_progress_and_its_log_only_on_failure(tmp_path, status):
    noisy = f'for i in $(seq 100); do printf "[%3d%%] step\\nwarning $i\\n" $i; done; exit {status}'
    words = [tmp_path / "log", "Building", "sh", "-c", noisy]
    done = run(*words, program=ROOT / "scripts/logged.sh", check=False)
    progress, *rest = done.stderr.decode().splitlines()
    assert progress.split() == ["Building", *(f"{n}%" for n in range(10, 101, 10))]
    assert done.returncode == status and "warning 7\n" in (tmp_path / "log").read_text()
    assert rest[-2:] == (
        ["warning 100", f"That failed. The whole log is {tmp_path}/log"] if status else []
    )


@pytest.mark.real
def test_make_run_passes_arguments_and_prints_only_the_result(gguf):
    done = run("-s", "-C", ROOT, "run", f"ARGS=complete -m '{gguf}' 'in th'", program="make")
    assert done.stdout == run("complete", "-m", gguf, "in th").stdout
