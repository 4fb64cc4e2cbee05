"""The packages that need nothing but glibc: the archive, the platform's .vsix and the wheel."""

import json
import os
import re
import shutil
import ssl
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from harness import ROOT, SMOL, Server, StandIn, failure, run
from imports import pull
from packages import ARCHIVE, VSIX, WHEEL, built, unpack
from repositories import commit, write

WEEK = "Monday, Tuesday, Wednes"
OLD_GLIBC = ROOT / ".deps/bundle/toolchain/x86_64-conda-linux-gnu/sysroot/lib64"
DEBIANS, FEDORAS = "etc/ssl/certs/ca-certificates.crt", "etc/pki/tls/certs/ca-bundle.crt"
NO_HINTS = dict.fromkeys(["CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR", "HF_HOME"], "")
ENTER = """#!/bin/sh
exec unshare --map-root-user --mount sh -c '
    mount --rbind /dev "$0/dev" && mount --rbind /proc "$0/proc" &&
    exec unshare --root="$0" "$@"' '{root}' '{program}' "$@"
"""


def printed(program, *words, **options):
    return run(*words, program=program, **options).stdout.decode()


def copy_into(root, source, name):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, root / name)


def bare_root(folder):
    """A system that is glibc 2.28 and the archive, with no shell and no other library. Returns it,
    and a script that runs the program there."""
    root = folder / "root"
    shutil.copytree(OLD_GLIBC, root / "lib64")
    for name in "dev", "proc", "tmp":
        (root / name).mkdir()
    for name in "etc/hosts", "etc/resolv.conf":
        copy_into(root, f"/{name}", name)
    (program,) = unpack(ARCHIVE, root / "any where").glob("*/bin/midword")
    write(folder, {"enter": ENTER.format(root=root, program=f"/{program.relative_to(root)}")})
    (folder / "enter").chmod(0o755)
    return root, folder / "enter"


def check_a_days_work(program, root, home):
    """The program sees `root` as its /, and has never run in `home`."""
    env = NO_HINTS | {"XDG_CACHE_HOME": f"{home}/cache", "HF_HUB_CACHE": ""}
    assert printed(program, "complete", "-m", SMOL, WEEK, env=env).startswith("day, Thursday")
    assert list(Path(f"{root}{home}").glob("cache/huggingface/hub/*/snapshots/*/*.safetensors"))

    day = {"type": "object", "properties": {"day": {"enum": ["Monday", "Friday"]}}}
    day |= {"required": ["day"], "additionalProperties": False}
    with Server("-m", SMOL, program=program, env=env) as server:
        reply = server.call("/completion", {"prompt": "The day as JSON: ", "json_schema": day})
    assert json.loads(reply["content"]) in ({"day": "Monday"}, {"day": "Friday"})

    # Only git's index tells that the first file belongs to the project.
    project = commit(Path(f"{root}{home}/project"), {"zoo.py": "quokka_ledger = 1\n"})
    write(project, {".gitignore": "*.py\n", "ignored.py": "quokka_lesson = 1\n" * 9})
    words = ["inline", "-m", SMOL, "--project", f"{home}/project", "x = quokka_le"]
    assert printed(program, *words, env=env).startswith("dger")


def test_the_archive_works_in_a_bare_root(tmp_path):
    root, program = bare_root(tmp_path)
    copy_into(root, f"/{DEBIANS}", DEBIANS)
    check_a_days_work(program, root, "/home")


class EmptyHub(StandIn):
    """Over TLS, with a certificate that no system knows."""

    def __init__(self, folder):
        super().__init__()
        self.certificate, key = folder / "certificate.pem", folder / "key.pem"
        words = (
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1"
        )
        run(*words.split(), "-keyout", key, "-out", self.certificate, program="openssl")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = self.url.replace("http", "https")

    def respond(self, request):
        request.reply(404)


@pytest.mark.parametrize("place", [DEBIANS, FEDORAS])
def test_the_archive_trusts_what_the_system_trusts_and_no_more(tmp_path, place):
    root, program = bare_root(tmp_path)
    with EmptyHub(tmp_path) as hub:
        env = NO_HINTS | {"XDG_CACHE_HOME": "/cache", "HF_ENDPOINT": hub.url}
        assert "ca-certificates" in failure("pull", "owner/repo", program=program, env=env)
        copy_into(root, f"/{DEBIANS}", place)
        assert "certificate" in failure("pull", "owner/repo", program=program, env=env)
        copy_into(root, hub.certificate, place)
        assert "HTTP 404" in failure("pull", "owner/repo", program=program, env=env)


@pytest.mark.parametrize("cpu, kernels", [("Nehalem", "ggml"), ("Haswell", "avx2")])
def test_the_archive_chooses_its_kernels_at_run_time(tmp_path, cpu, kernels):
    (program,) = unpack(ARCHIVE, tmp_path).glob("*/bin/midword")
    words = ["complete", "-v", "-m", pull(SMOL), "--max-tokens", 2, WEEK]
    done = run("-cpu", cpu, program, *words, program="qemu-x86_64")
    assert done.stdout.startswith(b"day,") and f"the kernels are {kernels}" in done.stderr.decode()


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("an environment")  # a script's first line cannot hold a space
    venv.create(folder, with_pip=True)
    run("install", built(WHEEL), program=folder / "bin/pip")
    return folder


def test_the_wheels_command_works_in_a_fresh_environment(environment, tmp_path):
    check_a_days_work(environment / "bin/midword", "", tmp_path)


def test_the_wheels_library_lives_beside_pythons_own(environment, tmp_path):
    """These modules bring the system's OpenSSL, zlib and C++ runtime, and PyTorch makes such
    libraries global."""
    code = f"""import ctypes, hashlib, ssl, zlib, numpy
ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
import midword
print(midword.Completer({SMOL!r}).complete({WEEK!r}, max_new_tokens=3).text)
completer = midword.Completer({str(pull(SMOL))!r})
print(completer.complete({WEEK!r}, regex="day, [A-Z][a-z]+").text)
try:
    midword.Completer("damaged.gguf")
except RuntimeError:
    print("refused")"""
    (tmp_path / "damaged.gguf").write_bytes(pull(SMOL).read_bytes().replace(b"blk.3.", b"blk.x."))
    env = NO_HINTS | {"XDG_CACHE_HOME": tmp_path}
    lines = printed(environment / "bin/python", "-c", code, env=env, cwd=tmp_path).splitlines()
    assert lines == ["day, Thursday", "day, Thursday", "refused"]


def test_pipx_and_uvx_give_the_command(tmp_path):
    tools, version = Path(sys.executable).parent, run("--version").stdout.decode()
    env = {f"PIPX_{name}": tmp_path / name for name in ("HOME", "BIN_DIR", "MAN_DIR")}
    run("install", built(WHEEL), program=tools / "pipx", env=env)
    assert printed(tmp_path / "BIN_DIR/midword", "--version") == version
    words = ["--system-certs", "--no-cache", "--from", built(WHEEL), "midword", "--version"]
    assert printed(tools / "uvx", *words) == version


def test_auditwheel_agrees_with_the_wheels_tag():
    report = " ".join(printed(sys.executable, "-m", "auditwheel", "show", built(WHEEL)).split())
    oldest = re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)', report)
    assert oldest and int(oldest[1]) <= 28, report


@pytest.fixture(scope="module", params=[ARCHIVE, VSIX, WHEEL])
def files(request, tmp_path_factory):
    folder = unpack(request.param, tmp_path_factory.mktemp("unpacked"))
    return [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]


def test_no_shipped_file_needs_more_than_glibc_2_28(files):
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    headers = printed("objdump", "-p", *binaries)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28
    present = {*re.findall(r"SONAME +(\S+)", headers), *os.listdir(OLD_GLIBC)}
    assert len(binaries) > 30 and set(re.findall(r"NEEDED +(\S+)", headers)) <= present


def test_no_shipped_library_looks_where_it_was_built(files):
    toolchain = bytes(ROOT / ".deps/bundle/toolchain")
    loaded = [path for path in files if path.suffix != ".a"]
    assert [path.name for path in loaded if toolchain in path.read_bytes()] == []


def test_each_holds_the_licences_of_what_it_carries(files):
    (folder,) = (path.parent for path in files if path.name == "LIBRARIES")
    listed = re.findall(r"(?m)^(\S+) \S+: .*; source at http", (folder / "LIBRARIES").read_text())
    for package in listed:  # a mere pointer to a licence is shorter
        files_of_it = [path for path in (folder / package).rglob("*") if path.is_file()]
        assert max(path.stat().st_size for path in files_of_it) > 500, package
    packages = dict.fromkeys(["ssl", "crypto"], "openssl") | {"hogweed": "nettle", "z": "zlib"}
    packages |= dict.fromkeys(["com_err", "k5crypto", "krb5support", "gssapi_krb5"], "krb5")
    carried = re.findall(r"lib(\S+?)(?:-8)?-midword\.so", " ".join(path.name for path in files))
    assert {packages.get(name, name) for name in carried} == {n.removeprefix("lib") for n in listed}
    assert "LESSER GENERAL" in (folder / "libmicrohttpd/COPYING").read_text()
    for name in "llama.cpp", "llamafile", "yarn", "nlohmann-json", "xgrammar", "dlpack", "picojson":
        assert "Copyright" in (folder / f"LICENSE.{name}").read_text()


def test_the_vsix_names_its_platform_and_is_small():
    with zipfile.ZipFile(built(VSIX)) as opened:
        assert b'TargetPlatform="linux-x64"' in opened.read("extension.vsixmanifest")
    assert built(VSIX).stat().st_size < 50e6
