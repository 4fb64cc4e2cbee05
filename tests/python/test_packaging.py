"""The package as users install it, and the examples as they copy them."""

import re
import shlex
import sys
import sysconfig
import venv

import pytest
import tiny
from harness import ROOT, SMOL, run
from imports import pull
from repositories import write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_in(page):
    return "\n".join(re.findall(r"(?s)```python\n(.*?)```", page.read_text()))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_environment_installs_it_with_numpy_alone(tmp_path, source):
    venv.create(tmp_path / "env", with_pip=True)
    python = {"program": tmp_path / "env/bin/python", "cwd": tmp_path}
    target = f"git+file://{ROOT}"
    if source == "wheel":
        run("-m", "pip", "wheel", "--no-deps", ROOT, **python)
        (target,) = tmp_path.glob("*.whl")
    run("-m", "pip", "install", target, **python)
    installed = run("-m", "pip", "freeze", **python).stdout.decode()
    assert re.findall(r"(?m)^\w+", installed) == ["midword", "numpy"]
    assert not (tmp_path / "env/bin/midword").exists()  # it would hide an installed program
    assert (
        run("-c", "import midword; print(midword.sample_logits([0.0, 99]))", **python).stdout
        == b"1\n"
    )
    code = """import midword
vocabulary = midword.Vocabulary([b"", b"a"], lambda text: [1] * len(text), bos=0)
midword.Completer(lambda paths: [[0.0, 0]] * len(paths), vocabulary).complete("a", regex="a+")"""
    assert b"midword[grammar]" in run("-c", code, check=False, **python).stderr
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    assert (site / "midword/py.typed").exists()
    # PyTorch is borrowed, to spare a download of gigabytes; the package is still the new one.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    example = python_in(ROOT / "README.md")
    printed = run("-c", example + "print(midword.__file__)", **python).stdout.decode()
    assert printed.startswith(f"day, Thursday\n{site}")


def test_the_full_wheel_runs_a_gguf_file_with_numpy_alone(tmp_path, gguf):
    wide = pull(tiny.write(tmp_path / "wide", head_dim=64), env={"XDG_CACHE_HOME": tmp_path})
    venv.create(tmp_path / "env", with_pip=True)
    python = {"program": tmp_path / "env/bin/python", "cwd": tmp_path, "timeout": 1800}
    env = {"MIDWORD_FULL": 1, "CMAKE_ARGS": f"-DMW_DEPS_DIR={ROOT / '.deps'}"}
    run("-m", "pip", "wheel", "--no-deps", ROOT, env=env, **python)
    run("-m", "pip", "install", *tmp_path.glob("*.whl"), **python)
    assert re.findall(r"(?m)^\w+", run("-m", "pip", "freeze", **python).stdout.decode()) == [
        "midword",
        "numpy",
    ]
    code = f"""import midword
c = midword.Completer({gguf!r})
print(c.complete([0, 9], max_tokens=4).tokens, c.complete("the th", regex="e end").text)"""
    assert run("-c", code, **python).stdout.decode() == f"{tiny.greedy([0, 9], 4)} e end\n"
    words = ["complete", "-m", gguf, "--max-tokens", 4, "the th"]
    assert run(*words, program=tmp_path / "env/bin/midword").stdout == run(*words).stdout
    folder = write(tmp_path / "zoo", {"a.py": "zebra_count\n", "b.log": "zebra_crossing\n"})
    code = f"""import midword
c = midword.Completer({gguf!r}, project={str(folder)!r}, exclude=["*.log"])
print(c.inline("zebr").text)"""
    assert run("-c", code, **python).stdout == b"a_count\n"
    code = f"""import midword
for kernels in None, "ggml":
    print(midword.Completer({str(wide)!r}, kernels=kernels).model.kernels)"""
    log = run("complete", "-v", "-m", wide, "a").stderr.decode()
    default, off = run("-c", code, **python).stdout.decode().splitlines()
    assert f"the kernels are {default}\n" in log and off == "ggml"


@pytest.mark.parametrize("page", [p for p in PAGES if python_in(p)], ids=lambda page: page.name)
def test_a_pages_python_examples_run(page, tmp_path):
    code = python_in(page)
    printed = run("-c", code, program=sys.executable, cwd=tmp_path).stdout.decode()
    for expected in re.findall(r"print\(.*\)  # (.*)", code):
        assert expected in printed


def test_the_readmes_long_example_streams():
    text = (ROOT / "README.md").read_text().replace("\\\n", "")
    words = shlex.split(re.search(r"build/midword (complete .*--top-p 0.5.*)", text)[1])
    assert "500" in words and len(run(*words, "-m", SMOL).stdout) > 500
