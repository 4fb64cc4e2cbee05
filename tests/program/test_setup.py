"""The Makefile's front door."""

import re
import shutil

import pytest
from harness import BUILD, ROOT, run


def need(folder, job, fakes, shell="sh"):
    """Runs the script on a system that has nothing but a shell's basics and these commands."""
    for name in "sh cat env uname id mkdir dirname mktemp tee tail rm".split():
        (folder / name).symlink_to(shutil.which(name))
    for name, script in fakes.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    env = {"PATH": folder, "MIDWORD_LOGS": folder}
    done = run(ROOT / "scripts/need.sh", job, program=shutil.which(shell), env=env, check=False)
    return done.returncode, done.stderr.decode().splitlines()


@pytest.mark.parametrize("status", [0, 1])
def test_missing_packages_are_named_before_they_are_installed(tmp_path, status):
    manager = f'echo "ran $*"; exit {status}'
    fakes = {"sudo": '"$@"', "apt-get": manager, "brew": manager}
    failed, (_, command, *rest) = need(tmp_path, "lint", fakes)
    assert "install" in command and "clang-format" in command and failed == status
    if status:
        assert "try again" in rest[-1]
    else:
        assert not rest and "ran install" in (tmp_path / "packages.log").read_text()


def test_a_system_without_apt_or_brew_is_told_what_it_lacks(tmp_path):
    failed, lines = need(tmp_path, "build", {}, "bash")
    assert failed and "    cmake" in lines and any("jansson" in line for line in lines)
    assert not re.search("apt|brew|-dev", "".join(lines))


def test_scripts_have_no_case_inside_a_substitution():
    """macOS's bash 3.2 takes the bracket of a pattern for the end of the substitution."""
    for script in [*ROOT.glob("scripts/*.sh"), *ROOT.glob("tests/**/*.sh")]:
        text = re.sub(r"(?m)^\s*#.*", "", script.read_text())
        assert not re.search(r"\$\((?:[^()]|\([^()]*\))*?\bcase\b", text), script


def test_a_static_link_on_macos_gets_apples_frameworks(tmp_path):
    apple = tmp_path / "apple.cmake"
    apple.write_text("set(APPLE ON)\nset(ACCELERATE_FRAMEWORK Accelerate CACHE STRING found)\n")
    options = [f"-DCMAKE_PROJECT_INCLUDE={apple}", f"-DMW_DEPS_DIR={ROOT}/.deps"]
    run("-S", ROOT, "-B", tmp_path, *options, program="cmake")
    flags = (tmp_path / "midword.pc").read_text()
    assert "-framework Accelerate" in flags and "-framework Metal" in flags and "-lc++" in flags


def is_ours(symbol):
    """A C++ class has its name's length before it, and ASan adds a twin for each global."""
    return re.match(r"(?i)(_?ZN(5jinja)?\d+|_odr_asan\.)?mw_", symbol)


def test_the_static_library_defines_only_our_names():
    listed = run("--defined-only", BUILD / "libmidword.a", program="nm").stdout.decode()
    names = re.findall(r"(?m) [TDBR] _?(\S+)$", listed)
    assert "mw_run" in names and [name for name in names if not is_ours(name)] == []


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
