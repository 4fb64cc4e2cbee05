"""Models as people have them on disk or copy them from a browser, and removing one."""

import struct

import ggufs
import pytest
import tiny
from harness import answer, failure, run
from hub_stand_in import Hub
from imports import pull


def text_from(name):
    return answer("complete", "-m", name, "--threads", 1, "the")["text"]


@pytest.fixture
def whole(tmp_path):
    return ggufs.write(tmp_path / "whole.gguf")


@pytest.fixture
def parts(tmp_path):
    (tmp_path / "parts").mkdir()
    return ggufs.write_in_parts(tmp_path / "parts/tiny", 4)


def test_a_folder_of_gguf_files_gives_the_usual_one(tmp_path, whole):
    (tmp_path / "all").mkdir()
    ggufs.write(tmp_path / "all/tiny-Q4_K_M.gguf")
    for other in "a-Q2_K.gguf", "mmproj-Q4_K_M.gguf":
        (tmp_path / "all" / other).write_bytes(b"no model")
    assert text_from(tmp_path / "all") == text_from(whole)


def test_any_part_or_their_folder_names_a_split_model(parts, whole):
    assert text_from(parts[1]) == text_from(parts[0].parent) == text_from(whole)


@pytest.mark.parametrize("missing", [0, 2])
def test_a_missing_part_is_named(parts, missing):
    parts[missing].unlink()
    for name in parts[1], parts[1].parent:
        assert parts[missing].name in failure("complete", "-m", name, "the")


def test_an_adapter_is_called_one(tmp_path):
    keys = {"general.architecture": ggufs.encode("llama"), "general.type": ggufs.encode("adapter")}
    tensors = {"blk.0.attn_q.weight.lora_a": ((2, 4), 0, 32)}
    (tmp_path / "a.gguf").write_bytes(ggufs.header(keys, tensors) + struct.pack("8f", *range(8)))
    (tmp_path / "peft").mkdir()
    for name in "adapter_config.json", "adapter_model.safetensors":
        (tmp_path / "peft" / name).write_text("{}")
    for name in "a.gguf", "peft":
        assert "LoRA adapter" in failure("complete", "-m", tmp_path / name, "the")


def test_the_hubs_addresses_name_their_model(caches, whole):
    with Hub({"tiny-Q4_K_M.gguf": whole.read_bytes(), "b-Q8_0.gguf": whole.read_bytes()}) as hub:
        env = caches | {"HF_ENDPOINT": hub.url}
        usual = pull("owner/repo", env=env)
        page = "https://huggingface.co/owner/repo"
        for name in "hf.co/owner/repo", "hf.co/owner/repo:Q4_K_M", f"{page}/", f"{page}/tree/main":
            assert pull(name, env=env) == usual
        assert pull(f"{page}/resolve/main/b-Q8_0.gguf?download=true", env=env).name == "b-Q8_0.gguf"
        assert "main branch" in failure("pull", f"{page}/tree/other", env=env, code=2)


def listed(env):
    return run("pull", "--list", env=env).stdout.decode()


def test_a_model_is_removed_by_the_name_in_the_list(caches, tmp_path):
    folder = tiny.write(tmp_path / "model")
    with Hub(tiny.files()) as hub:
        env = caches | {"HF_ENDPOINT": hub.url}
        own, small, large = (pull(n, env=env) for n in (folder, "owner/repo", "owner/repo:f32"))
    assert all(f"  {n}  " in listed(env) for n in (folder, "owner/repo:q8_0", "owner/repo:f32"))
    assert "no model is stored" in failure("remove", "owner/rep", env=env)
    assert run("remove", "owner/repo:f32", env=env).stdout.decode() == f"removed {large}\n"
    assert small.exists() and not large.exists()
    run("remove", "owner/repo", env=env)
    assert own.exists() and not list(tmp_path.glob("huggingface/hub/models*"))
    run("remove", folder, env=env)
    assert listed(env) == "" and (folder / "model.safetensors").exists()


def test_a_downloaded_gguf_file_is_listed_and_removed(caches, whole):
    with Hub({"tiny-Q4_K_M.gguf": whole.read_bytes()}) as hub:
        path = pull("owner/repo", env=caches | {"HF_ENDPOINT": hub.url})
    assert listed(caches).split()[2:] == ["downloaded", "owner/repo", str(path)]
    run("remove", "owner/repo", env=caches)
    assert listed(caches) == "" and not path.exists()
