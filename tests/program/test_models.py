"""Importing checkpoints."""

import json
import os
import resource
from pathlib import Path

import bounds
import pytest
import tiny
from harness import SMOL, answer, failure, run
from imports import error_of, is_right, pull, small_disk


@pytest.mark.parametrize("precision, most", bounds.QUANTIZED.items())
def test_sharded_bf16_imports_at_each_precision(tmp_path, caches, precision, most):
    folder = tiny.write(tmp_path / "model", dtype="BF16", sharded=True)
    assert error_of(folder, "--precision", precision, env=caches) < most


def test_imports_are_keyed_by_source_precision_and_version(tmp_path, caches):
    folder = tiny.write(tmp_path / "model")
    first = pull(folder, env=caches)
    made = first.stat().st_mtime_ns
    assert first.parent == tmp_path / "midword" and first.name.endswith("-q8_0-v2.gguf")
    assert pull(folder, env=caches) == first and first.stat().st_mtime_ns == made
    assert pull(folder, "--precision", "f32", env=caches).stat().st_size > 2 * first.stat().st_size
    assert pull(tiny.write(folder, rms_norm_eps=1e-6), env=caches) != first


def test_files_saved_on_windows_import(tmp_path, caches):
    folder = tiny.write(tmp_path / "my model")
    for file in folder.glob("*.json"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert is_right(folder, "--precision", "f32", env=caches)


def test_what_cannot_be_imported_is_refused_with_a_way_out(tmp_path, caches):
    folder = tiny.write(tmp_path / "model", model_type="mamba")
    assert "'mamba'" in (message := failure("pull", folder, env=caches)) and "GGUF" in message
    tokenizer = tiny.tokenizer_json() | {"pre_tokenizer": {"type": "Metaspace"}}
    (tiny.write(folder) / "tokenizer.json").write_text(json.dumps(tokenizer))
    assert "tokenizer" in (message := failure("pull", folder, env=caches)) and "GGUF" in message
    (tiny.write(folder) / "model.safetensors").write_bytes(tiny.files()["model.safetensors"][:-9])
    assert "cut short" in failure("pull", folder, env=caches)
    assert not list(tmp_path.glob("midword/*.gguf"))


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


def test_a_full_disk_leaves_no_import(folder, tmp_path, caches):
    assert "cannot write" in failure("pull", folder, env=caches, preexec_fn=small_disk)
    assert not list(tmp_path.glob("midword/*.gguf"))


def test_an_output_layer_that_differs_is_kept_though_the_config_ties_it(tmp_path, caches):
    folder = tiny.write(tmp_path / "model", tie_word_embeddings=True)
    assert is_right(folder, "--precision", "f32", env=caches)


def test_numbers_that_only_python_writes_are_read(tmp_path, caches):
    folder = tiny.write(tmp_path / "model", limit=[0, float("inf")], unset=float("nan"))
    assert b"Infinity" in (folder / "config.json").read_bytes()
    assert is_right(folder, "--precision", "f32", env=caches)


def test_every_end_token_of_the_checkpoint_ends_the_text(tmp_path, caches):
    ends = [tiny.IDS[letter] for letter in (b"a", b"b", b"c", b"d")]
    folder = tiny.write(tmp_path / "model")
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": ends}))
    for id in ends:
        words = ["-m", folder, "--prompt-ids", "0", "--logit-bias", f"{id}=99"]
        assert answer("complete", *words, env=caches)["finish_cause"] == "end_token"


def test_a_cut_import_is_made_again(tmp_path, caches):
    folder = tiny.write(tmp_path / "model")
    made = pull(folder, "--precision", "f32", env=caches)
    made.write_bytes(made.read_bytes()[:-100])
    assert b"damaged" in run("pull", "--list", env=caches).stdout
    assert is_right(folder, "--precision", "f32", env=caches)


def test_the_list_shows_sizes_and_what_is_out_of_date_and_deletes_nothing(tmp_path, caches):
    folder = tiny.write(tmp_path / "model")
    first = pull(folder, env=caches)
    os.utime(folder / "config.json", (1, 1))
    second = pull(folder, env=caches)
    lines = run("pull", "--list", env=caches).stdout.decode().splitlines()
    assert {" ".join(line.split()) for line in lines} == {
        f"{path.stat().st_size / 1e6:.1f} MB {state} {folder} {path}"
        for path, state in [(first, "out of date"), (second, "current")]
    }


@pytest.mark.real
@pytest.mark.capped
def test_an_import_never_holds_the_whole_model(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

    pull(SMOL)
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    env = {"HF_HOME": os.environ.get("HF_HOME", f"{home}/huggingface"), "XDG_CACHE_HOME": tmp_path}
    assert pull(SMOL, env=env, preexec_fn=cap).stat().st_size > 130 << 20


def test_yarn_extends_the_context_of_an_import(tmp_path, caches):
    scaling = {"type": "yarn", "factor": 4.0, "original_max_position_embeddings": tiny.CONTEXT}
    words = ["complete", "-m", tiny.write(tmp_path / "model", rope_scaling=scaling), "a", "--ctx"]
    assert run(*words, 4 * tiny.CONTEXT, "--max-tokens", 2, env=caches).stdout
    message = failure(*words, 4 * tiny.CONTEXT + 1, env=caches, code=2)
    assert f"the model's {4 * tiny.CONTEXT} tokens" in message
