"""Installs outside the checkout in each way, and builds against what was installed."""

import re
import shutil

import pytest
from harness import MIDWORD, ROOT, SMOL, run
from packages import ARCHIVE, DEB, built, unpack

WEEK = ["Monday, Tuesday, Wednes"]
DEPS = f"-DMW_DEPS_DIR={ROOT}/.deps"
CONSUMER = """cmake_minimum_required(VERSION 3.18)
project(consumer C CXX)
{find}
add_executable(program {source})
target_link_libraries(program {libraries})
"""


def tool(name, *words, **options):
    return run(*words, program=name, timeout=3000, **options).stdout.decode()


def build(source, *options):
    tool("cmake", "-S", source, "-B", source / "build", *options)
    tool("cmake", "--build", source / "build", "-j", 2)
    return source / "build"


def consume(folder, find, example, libraries, *options):
    folder.mkdir(exist_ok=True)
    text = CONSUMER.format(find=find, source=ROOT / "examples" / example, libraries=libraries)
    (folder / "CMakeLists.txt").write_text(text)
    return build(folder, *options) / "program"


def clone(folder):
    tool("git", "clone", f"file://{ROOT}", folder)
    return folder


def from_archive(folder):
    return next(unpack(ARCHIVE, folder).iterdir())


def from_deb(folder):
    package = built(DEB)
    assert "libjansson" in tool("dpkg-deb", "--field", package, "Depends")
    tool("dpkg-deb", "--extract", package, folder)
    return folder / "usr"


def from_clone(folder):
    source = clone(folder / "source")
    tool("cmake", "--install", build(source, DEPS), "--prefix", folder / "prefix")
    shutil.rmtree(source)
    return folder / "prefix"


@pytest.fixture(scope="module", params=[from_archive, from_deb, from_clone])
def prefix(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("installed")).rename(
        tmp_path_factory.mktemp("moved") / "prefix"
    )


def test_the_program_completes_a_prompt(prefix):
    program = prefix / "bin/midword"
    assert tool(program, "complete", "-m", SMOL, *WEEK, cwd="/").startswith("day, Thursday")
    assert str(ROOT) not in tool("ldd", program)
    logs = [
        run("complete", "-v", "-m", SMOL, "a", program=each).stderr for each in (program, MIDWORD)
    ]
    assert len({re.search(rb"the kernels are .*", log)[0] for log in logs}) == 1
    assert "top-p" in (prefix / "share/man/man1/midword.1").read_text()
    script = f". {prefix}/share/bash-completion/completions/midword; complete -p midword"
    assert "midword" in tool("bash", "-c", script)
    assert (prefix / "share/zsh/site-functions/_midword").exists()


def test_only_our_symbols_are_exported(prefix):
    for library in ("libmidword.so", "libmidword_core.so"):
        names = re.findall(
            r"(?m) [A-Z] (\S+)$", tool("nm", "-D", "--defined-only", prefix / "lib" / library)
        )
        assert "mw_run" in names and all(name.startswith("mw_") for name in names)
    names = re.findall(r"(?m) [TDBR] (\S+)$", tool("nm", prefix / "lib/libmidword.a"))
    assert all(re.match(r"(?i)(_ZN(5jinja)?\d+)?mw_", name) for name in names)


@pytest.mark.parametrize("static", [False, True])
def test_a_program_links_through_pkg_config(prefix, tmp_path, static):
    env = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    flags = tool(
        "pkg-config", "--cflags", "--libs", *["--static"] * static, "midword", env=env
    ).split()
    flags = ["-l:libmidword.a" if static and flag == "-lmidword" else flag for flag in flags]
    paths = f"-Wl,-rpath,{prefix}/lib:{prefix}/lib/midword"
    tool("cc", ROOT / "examples/complete.c", *flags, paths, "-o", tmp_path / "program")
    assert tool(tmp_path / "program", SMOL).startswith("day, Thursday")


@pytest.mark.parametrize("component, target", [("", "midword"), ("static", "midword_static")])
def test_a_program_links_through_find_package(prefix, tmp_path, component, target):
    find = f"find_package(midword REQUIRED {component})"
    program = consume(
        tmp_path, find, "complete.c", f"midword::{target}", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    assert tool(program, SMOL).startswith("day, Thursday")


def test_the_headers_compile_as_cpp(prefix):
    flags = ["-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", "-x", "c++"]
    assert not tool(
        "c++", *flags, f"-I{prefix}/include", "-", input=b"#include <midword/midword.h>"
    )


def test_the_debian_package_chooses_its_kernels_at_run_time(tmp_path):
    assert len(list(from_deb(tmp_path).glob("lib/midword/libggml-cpu-*"))) > 3


def test_the_core_alone_needs_only_a_c_compiler(tmp_path):
    missing = ["-DCMAKE_CXX_COMPILER=/none", "-DPKG_CONFIG_EXECUTABLE=/none"]
    binaries = build(clone(tmp_path / "source"), "-DMW_ENGINE=OFF", *missing)
    tool("cmake", "--install", binaries, "--prefix", tmp_path / "prefix")
    find = ["find_package(midword REQUIRED)", "own_engine.c", "midword::core m"]
    assert "t 0.909" in tool(
        consume(tmp_path / "user", *find, f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    )


def test_a_host_takes_the_library_on_its_own_llama(tmp_path, gguf):
    find = f"""set(BUILD_SHARED_LIBS OFF)
add_subdirectory({ROOT}/.deps/llama.cpp llama EXCLUDE_FROM_ALL)
add_subdirectory({ROOT} midword EXCLUDE_FROM_ALL)"""
    program = consume(
        tmp_path,
        find,
        "complete.c",
        "midword::midword_static",
        "-DCMAKE_DISABLE_FIND_PACKAGE_CURL=ON",
    )
    assert (
        tool(program, gguf, "in th")
        == run("complete", "-m", gguf, "--max-tokens", 16, "in th").stdout.decode()
    )
    assert not re.search("curl|microhttpd", tool("ldd", program))


def test_an_installed_llama_is_used_as_it_is(tmp_path, gguf):
    cache = (ROOT / "build/CMakeCache.txt").read_text()
    installed = re.search(r"llama_DIR:\w+=(.*)/lib/cmake", cache)[1]
    binaries = build(clone(tmp_path / "source"), f"-DCMAKE_PREFIX_PATH={installed}")
    assert not list(binaries.glob("deps/llama*"))
    assert tool(binaries / "midword", "complete", "-m", gguf, "in th")


def test_gpu_options_reach_the_pinned_llama(tmp_path):
    (tmp_path / "llama.cpp").symlink_to(ROOT / ".deps/llama.cpp")
    options = ["-DGGML_CUDA=ON", "-DCMAKE_CUDA_ARCHITECTURES=none", f"-DMW_DEPS_DIR={tmp_path}"]
    run("-S", ROOT, "-B", tmp_path / "build", *options, program="cmake", check=False)
    (cache,) = tmp_path.glob("llama-*/build/CMakeCache.txt")
    assert "GGML_CUDA:BOOL=ON" in cache.read_text()
