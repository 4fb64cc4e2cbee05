"""Downloading, from a stand-in for the Hub."""

import concurrent.futures
import shutil
import subprocess
from pathlib import Path

import pytest
import tiny
from harness import MIDWORD, eventually, failure, run
from hub_stand_in import COMMIT, Hub
from imports import is_right, pull, small_disk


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
    assert is_right("owner/repo:f32", env=hub.env)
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
    assert is_right("owner/repo:f32", env=hub.env)
    assert hub.ranges() == ranges


def test_a_killed_download_passes_for_nothing_and_resumes(hub, tmp_path):
    hub.faults = ["stall"]
    env = {name: str(value) for name, value in hub.env.items()}
    with subprocess.Popen([MIDWORD, "pull", "owner/repo"], env=env) as process:
        eventually(lambda: 50000 in [f.stat().st_size for f in tmp_path.rglob("*.incomplete")])
        process.kill()
    hub.released.set()
    assert not list(tmp_path.rglob("model.safetensors"))
    assert is_right("owner/repo:f32", env=hub.env)
    assert hub.ranges() == [None, "bytes=50000-"]


def test_damage_and_a_full_disk_are_not_kept(hub, tmp_path):
    hub.faults = ["damage"]
    assert "checksum" in failure("pull", "owner/repo", env=hub.env)
    assert "cannot write" in failure("pull", "owner/repo", env=hub.env, preexec_fn=small_disk)
    assert not list(tmp_path.rglob("model.safetensors"))
    assert is_right("owner/repo:f32", env=hub.env)


def test_concurrent_pulls_download_once(hub):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        paths = set(pool.map(lambda _: pull("owner/repo:f32", env=hub.env), range(4)))
    assert len(hub.ranges()) == 1 and len(paths) == 1
    assert is_right(paths.pop(), env=hub.env)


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
    assert is_right("owner/repo:IQ2", env=hub.env)
    assert "Q5" in failure("pull", "owner/repo:Q5", env=hub.env)


@pytest.mark.parametrize(
    "names, chosen",
    [
        *(
            ([f"{kind}-m-Q8_0.gguf", "m-Q8_0.gguf"], 1)
            for kind in ("dflash", "mtp", "eagle3", "dspark")
        ),
        (["m-draft-Q4_K_M.gguf"], 0),
    ],
)
def test_the_model_is_chosen_and_not_its_helper(hub, gguf, names, chosen):
    hub.files = dict.fromkeys(names, Path(gguf).read_bytes())
    assert pull("owner/repo", env=hub.env).name == names[chosen]


def test_a_cached_quant_does_not_become_the_default_unless_offline(hub, gguf):
    whole = Path(gguf).read_bytes()
    hub.files = {"m-Q2_K.gguf": whole, "m-Q4_K_M.gguf": whole + b"0"}
    pull("owner/repo:Q2_K", env=hub.env)
    assert pull("owner/repo", env=hub.env | {"HF_HUB_OFFLINE": 1}).name == "m-Q2_K.gguf"
    assert pull("owner/repo", env=hub.env).name == "m-Q4_K_M.gguf"


def test_a_rate_limit_is_waited_out(hub):
    hub.faults = ["limited"]
    assert is_right("owner/repo:f32", env=hub.env)
    assert hub.times[1] - hub.times[0] >= 2


def test_a_download_that_makes_progress_goes_on(hub):
    hub.faults = ["cut"] * 6
    assert is_right("owner/repo:f32", env=hub.env) and len(hub.ranges()) == 7


def test_an_expired_token_is_named(hub):
    hub.expired = "old"
    message = failure("pull", "owner/repo", env=hub.env | {"HF_TOKEN": "old"})
    assert "token in HF_TOKEN" in message and "expired" in message


def test_variables_mean_what_they_do_to_huggingface_hub(hub, tmp_path):
    assert "HF_HUB_OFFLINE" in failure("pull", "owner/repo", env=hub.env | {"HF_HUB_OFFLINE": "ON"})
    assert not hub.requests
    hub.token = "secret"
    (tmp_path / "key").write_text("secret\n")
    env = {"HOME": tmp_path, "HF_HOME": "~/hf", "HF_TOKEN_PATH": "$HOME/key"}
    pull("owner/repo", env=hub.env | env, cwd=tmp_path)
    assert (tmp_path / "hf/hub/models--owner--repo").is_dir() and not (tmp_path / "~").exists()


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("damage", ["cut", "zeroed", "missing"])
def test_a_damaged_blob_is_fetched_again(hub, tmp_path, name, damage):
    pull("owner/repo", env=hub.env)
    blob = next(tmp_path.rglob(name)).resolve()
    data = blob.read_bytes()
    blob.unlink()
    if damage != "missing":
        blob.write_bytes(data[:-4000] + (bytes(4000) if damage == "zeroed" else b""))
    assert is_right("owner/repo:f32", env=hub.env) and blob.read_bytes() == data


def test_an_import_opens_by_name_offline_with_its_source_gone(hub, tmp_path):
    made = pull("owner/repo:f32", env=hub.env)
    older = made.rename(str(made).replace("-v2.gguf", "-v1.gguf"))
    shutil.rmtree(tmp_path / "huggingface")
    assert pull("owner/repo:f32", env=hub.env | {"HF_HUB_OFFLINE": 1}) == older
    assert pull("owner/repo:f32", env=hub.env) == made
    assert b"out of date" in run("pull", "--list", env=hub.env).stdout and older.exists()
