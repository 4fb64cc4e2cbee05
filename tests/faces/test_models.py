"""Importing checkpoints, and downloading from a stand-in for the Hub."""

import concurrent.futures
import hashlib
import json
import os
import resource
import subprocess
import threading
from pathlib import Path

import pytest
import tiny
from harness import MIDWORD, SMOL, StandIn, answer, distance, eventually, failure, run, shares

COMMIT = "c0ffee" * 6 + "0123"
EXACT = ["--tail-bytes", "all", "--bos", "on", "--threads", 1]


def error_of(name, *flags, env):
    reply = answer("next", "-m", name, *EXACT, *flags, "in th", env=env)
    return distance(shares(reply), tiny.next_bytes(b"in th"))


def pull(*words, **options):
    return Path(run("pull", *words, **options).stdout.decode().strip())


@pytest.mark.parametrize("precision, most", [("f32", 0.002), ("f16", 0.01), ("q8_0", 0.05)])
def test_sharded_bf16_imports_at_each_precision(tmp_path, caches, precision, most):
    folder = tiny.write(tmp_path / "model", dtype="BF16", sharded=True)
    assert error_of(folder, "--precision", precision, env=caches) < most


def test_imports_are_keyed_by_source_precision_and_version(tmp_path, caches):
    folder = tiny.write(tmp_path / "model")
    first = pull(folder, env=caches)
    made = first.stat().st_mtime_ns
    assert first.parent == tmp_path / "midword" and first.name.endswith("-q8_0-v1.gguf")
    assert pull(folder, env=caches) == first and first.stat().st_mtime_ns == made
    assert pull(folder, "--precision", "f32", env=caches).stat().st_size > 2 * first.stat().st_size
    assert pull(tiny.write(folder, rms_norm_eps=1e-6), env=caches) != first


def test_files_saved_on_windows_import(tmp_path, caches):
    folder = tiny.write(tmp_path / "my model")
    for file in folder.glob("*.json"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert error_of(folder, "--precision", "f32", env=caches) < 0.002


def test_what_cannot_be_imported_is_refused_with_a_way_out(tmp_path, caches):
    folder = tiny.write(tmp_path / "model", model_type="mamba")
    assert "'mamba'" in (message := failure("pull", folder, env=caches)) and "GGUF" in message
    tokenizer = tiny.tokenizer_json() | {"pre_tokenizer": {"type": "Metaspace"}}
    (tiny.write(folder) / "tokenizer.json").write_text(json.dumps(tokenizer))
    assert "tokenizer" in (message := failure("pull", folder, env=caches)) and "GGUF" in message
    (tiny.write(folder) / "model.safetensors").write_bytes(tiny.files()["model.safetensors"][:-9])
    assert "cut short" in failure("pull", folder, env=caches)
    assert not list(tmp_path.glob("midword/*.gguf"))


@pytest.mark.parametrize("template, cause", [(None, "no chat template"), ("{{x}}", "not know")])
def test_chat_needs_a_known_template(tmp_path, caches, template, cause):
    folder = tiny.write(tmp_path / "model", template=template)
    assert cause in failure("complete", "-m", folder, "--chat", "hi", env=caches)


def test_a_bad_model_file_is_named(tmp_path, gguf):
    whole, path = Path(gguf).read_bytes(), tmp_path / "model.gguf"
    assert "no such model" in failure("complete", "-m", path, "the")
    for data, cause in [
        (whole[:-100], "cut short"),
        (whole[:300], "cut short"),
        (b"", "empty"),
        (b"<html>", "not a GGUF"),
        (b"version https://git-lfs", "Git LFS"),
    ]:
        path.write_bytes(data)
        assert cause in failure("complete", "-m", path, "the")


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (70000, 70000))


def test_a_full_disk_leaves_no_import(folder, tmp_path, caches):
    assert "cannot write" in failure("pull", folder, env=caches, preexec_fn=small_disk)
    assert not list(tmp_path.glob("midword/*.gguf"))


class Hub(StandIn):
    """Serves large files from a second host, as the Hub does."""

    def __init__(self, files):
        super().__init__()
        self.files, self.requests, self.faults, self.token = files, [], [], None
        self.released = threading.Event()

    def respond(self, request):
        self.requests.append((request.command, request.path, request.headers))
        if request.path.startswith("/cdn/"):
            return self.send_large(request, self.files[request.path[5:]])
        if self.token and request.headers["Authorization"] != f"Bearer {self.token}":
            return request.reply(401, headers={"X-Error-Code": "GatedRepo"})
        if "/owner/repo/" not in request.path:
            return request.reply(404, headers={"X-Error-Code": "RepoNotFound"})
        if request.path.startswith("/api/"):
            return self.send_page(request)
        name = request.path.split("/", 5)[5]
        data, headers = self.files[name], {"X-Repo-Commit": COMMIT}
        if name.endswith(".json"):
            tag = hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
            return request.reply(200, data, headers | {"ETag": f'W/"{tag}"'})
        headers["X-Linked-Etag"] = f'"{hashlib.sha256(data).hexdigest()}"'
        headers["Location"] = f"http://localhost:{self.server_port}/cdn/{name}"
        request.reply(302, headers=headers | {"X-Linked-Size": len(data)})

    def send_page(self, request):
        entries = [{"type": "file", "path": name} for name in self.files]
        if "cursor" in request.path:
            return request.reply(200, entries[1:])
        link = f'<{self.url}{request.path}&cursor=1>; rel="next"'
        request.reply(200, entries[:1], {"Link": link})

    def send_large(self, request, data):
        fault = self.faults.pop(0) if self.faults else None
        start = int(request.headers.get("Range", "bytes=0-")[6:-1]) if fault != "no range" else 0
        if fault == "busy":
            return request.reply(429, headers={"Retry-After": 0})
        sent = data[start:][::-1] if fault == "damage" else data[start:]
        length = {"Content-Length": len(sent)}
        request.close_connection = fault in ("cut", "stall")
        request.reply(
            206 if start else 200, sent[:50000] if request.close_connection else sent, length
        )
        if fault == "stall":
            self.released.wait(30)

    def ranges(self):
        return [headers["Range"] for _, path, headers in self.requests if path.startswith("/cdn")]


@pytest.fixture
def hub(caches):
    with Hub(tiny.files()) as running:
        running.env = caches | {"HF_ENDPOINT": running.url}
        yield running


def test_a_download_fills_the_standard_cache_and_then_needs_no_network(hub, tmp_path):
    assert COMMIT[:16] in pull("owner/repo", env=hub.env).name
    home = tmp_path / "huggingface/hub/models--owner--repo"
    assert (home / "refs/main").read_text() == COMMIT
    for name, data in hub.files.items():
        link = home / "snapshots" / COMMIT / name
        assert link.read_bytes() == data and str(link.readlink()).startswith("../../blobs/")
    hub.requests.clear()
    assert error_of("owner/repo:f32", env=hub.env) < 0.002
    assert not hub.requests


@pytest.mark.parametrize(
    "faults, ranges",
    [
        (["busy", "cut"], [None, None, "bytes=50000-"]),
        (["cut", "no range"], [None, "bytes=50000-"]),
    ],
)
def test_a_broken_transfer_resumes(hub, faults, ranges):
    hub.faults = faults
    assert error_of("owner/repo:f32", env=hub.env) < 0.002
    assert hub.ranges() == ranges


def test_a_killed_download_passes_for_nothing_and_resumes(hub, tmp_path):
    hub.faults = ["stall"]
    env = {name: str(value) for name, value in hub.env.items()}
    with subprocess.Popen([MIDWORD, "pull", "owner/repo"], env=env) as process:
        eventually(lambda: 50000 in [f.stat().st_size for f in tmp_path.rglob("*.incomplete")])
        process.kill()
    hub.released.set()
    assert not list(tmp_path.rglob("model.safetensors"))
    assert error_of("owner/repo:f32", env=hub.env) < 0.002
    assert hub.ranges() == [None, "bytes=50000-"]


def test_damage_and_a_full_disk_are_not_kept(hub, tmp_path):
    hub.faults = ["damage"]
    assert "checksum" in failure("pull", "owner/repo", env=hub.env)
    assert "cannot write" in failure("pull", "owner/repo", env=hub.env, preexec_fn=small_disk)
    assert not list(tmp_path.rglob("model.safetensors"))
    assert error_of("owner/repo:f32", env=hub.env) < 0.002


def test_concurrent_pulls_download_once(hub):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        paths = set(pool.map(lambda _: pull("owner/repo:f32", env=hub.env), range(4)))
    assert len(hub.ranges()) == 1 and len(paths) == 1
    assert error_of(paths.pop(), env=hub.env) < 0.002


def test_the_token_goes_to_the_hub_alone(hub, tmp_path):
    hub.token = "secret"
    assert "HF_TOKEN" in failure("pull", "owner/repo", env=hub.env)
    assert "not found" in failure("pull", "owner/other", env=hub.env | {"HF_TOKEN": "secret"})
    (tmp_path / "huggingface").mkdir(exist_ok=True)
    (tmp_path / "huggingface/token").write_bytes(b"secret\r\n")
    pull("owner/repo", env=hub.env)
    assert [h["Authorization"] for _, path, h in hub.requests if path.startswith("/cdn")] == [None]


def test_a_gguf_repository_is_chosen_by_quant(hub, gguf):
    whole = Path(gguf).read_bytes()
    names = ["mmproj-Q4_K_M.gguf", "m-Q8_0.gguf", "m-Q4_K_M.gguf", "sub/m-IQ2.gguf"]
    hub.files = {name: whole + bytes(i) for i, name in enumerate(names)}
    assert pull("owner/repo", env=hub.env).name == "m-Q4_K_M.gguf"
    assert pull("owner/repo:q8_0", env=hub.env).name == "m-Q8_0.gguf"
    assert error_of("owner/repo:IQ2", env=hub.env) < 0.002
    assert "Q5" in failure("pull", "owner/repo:Q5", env=hub.env)


@pytest.mark.real
@pytest.mark.capped
def test_an_import_never_holds_the_whole_model(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

    pull(SMOL)
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    env = {"HF_HOME": os.environ.get("HF_HOME", f"{home}/huggingface"), "XDG_CACHE_HOME": tmp_path}
    assert pull(SMOL, env=env, preexec_fn=cap).stat().st_size > 130 << 20
