"""Fill in the middle: the layout on real vocabularies, and the editor plug-ins' requests."""

import ggufs
import pytest
import tiny
from harness import Server, answer, batch
from plugins import EDITOR, TIMINGS, VIM, VSCODE, fim_model

LAYOUTS = {
    "qwen2": "<|repo_name|>myproject\n<|file_sep|>a.py\nx = 1\n<|file_sep|>filename\n"
    "<|fim_prefix|>import os\n{}<|fim_suffix|>(x)\n<|fim_middle|>{}",
    "starcoder": "<repo_name>myproject<file_sep>a.py\nx = 1\n<file_sep>"
    "<fim_prefix>filename\nimport os\n{}<fim_suffix>(x)\n<fim_middle>{}",
}
# llama-server does not know StarCoder2's markers for a repository.
AS_SERVED = LAYOUTS | {
    "starcoder": "\n\n--- snippet ---\n\nx = 1\n"
    "<fim_prefix>import os\n{}<fim_suffix>(x)\n<fim_middle>{}"
}


@pytest.fixture(scope="module", params=LAYOUTS)
def coder(request, tmp_path_factory):
    flags = fim_model(tmp_path_factory.mktemp("fim"), request.param)
    with Server(*flags) as server:
        server.flags, server.layout = flags, LAYOUTS[request.param]
        server.as_served = AS_SERVED[request.param]
        yield server


def test_the_typed_line_follows_the_middle_marker(coder):
    body = VIM | {"response_fields": ["prompt", "search"]}
    reply = coder.call("/infill", body)
    assert reply["prompt"] == coder.layout.format("", "n = items.cou")
    assert reply["search"]["tail_bytes"] >= 3
    with Server(*coder.flags, "--fim-placement", "prefix") as theirs:
        assert theirs.call("/infill", body)["prompt"] == coder.as_served.format("n = items.cou", "")


def test_a_key_does_not_read_the_suffix_again(coder):
    def computed(placement):
        body = EDITOR | {"input_suffix": tiny.TEXT * 4, "fim_placement": placement, "n_predict": 1}
        replies = [coder.call("/infill", body | {"prompt": p}) for p in ("n = it", "n = ite")]
        return replies[1]["timings"]["prompt_n"]

    assert computed("middle") < 20 and computed("prefix") > 150


def test_typed_text_constrains_the_middle_and_separators_end_it(coder):
    def token(text):
        (id,) = coder.call("/tokenize", {"content": text})["tokens"]
        return id

    body = {"prompt": "n = items.cou", "suffix": "(x)\n", "temperature": 0, "max_tokens": 4}
    ends = token("<|file_sep|>" if "|file_sep" in coder.layout else "<file_sep>")
    count = token("count")
    script = {"sequence_bias": [[[count], 100], [[count, ends], 200]]}
    (choice,) = coder.call("/v1/completions", body | script)["choices"]
    assert (choice["text"], choice["finish_reason"]) == ("nt", "stop")
    flags = ["--suffix", "(x)\n", "--logit-bias", "count=100", "--max-tokens", 1]
    assert answer("complete", *coder.flags, *flags, "n = items.cou")["text"] == "nt"


def test_sentencepiece_gets_one_bos_and_no_space_before_the_suffix(tmp_path):
    with Server(*fim_model(tmp_path, "llama-spm")) as server:
        body = {"input_prefix": "a\n", "prompt": "total = sum(", "input_suffix": ")\n"}
        prompt = server.call("/infill", body | {"n_predict": 1})["prompt"]
    assert prompt == "<s><PRE> a\n<SUF>)\n<MID>total = sum("


def test_bos_comes_before_the_snippets(tmp_path):
    with Server(*fim_model(tmp_path, "llama-spm")) as server:
        ours, theirs = (
            server.call("/infill", VIM | {"response_fields": [], "fim_placement": each})["prompt"]
            for each in ("middle", "prefix")
        )
    assert ours.index("<s>") < ours.index("x = 1") and theirs.index("x = 1") < theirs.index("<s>")


def test_placement_off_leaves_the_markers_out(coder):
    body = VIM | {"response_fields": [], "fim_placement": "off"}
    assert coder.call("/infill", body)["prompt"] == "import os\nn = items.cou"
    with Server(*coder.flags, "--editor", "--fim-placement", "off") as plain:
        prompt = plain.call("/infill", VIM | {"response_fields": []})["prompt"]
    assert prompt == "x = 1\n\nimport os\nn = items.cou"


def test_codestral_keeps_its_suffix(tmp_path):
    keys = ggufs.add_markers(ggufs.own_tokenizer(), ["[PREFIX]", "[SUFFIX]"])
    marked = "[SUFFIX](x)\n[PREFIX]n = items.cou"
    with Server("-m", ggufs.write(tmp_path / "m.gguf", tokenizer=keys), "--editor") as server:
        assert server.call("/completion", {"prompt": marked})["prompt"].endswith(marked)


def test_code_llamas_end_of_the_middle_ends_the_text(tmp_path):
    keys = ggufs.add_markers(ggufs.own_tokenizer(), ["▁<PRE>", "▁<SUF>", "▁<MID>", "▁<EOT>"])
    flags = ["-m", ggufs.write(tmp_path / "m.gguf", tokenizer=keys), "--suffix", ")"]
    line = {"prompt": "f(\n", "conditioning": "off", "logit_bias": [[tiny.SIZE + 3, 99]]}
    (reply,) = batch("complete", [line], *flags)
    assert (reply["text"], reply["finish_cause"]) == ("", "end_token")


def test_llama_vims_requests(coder):
    data = coder.raw("/infill", VIM).data
    assert data.startswith(b'{"content":"') and b"\n" not in data
    assert list(coder.call("/infill", VIM)) == VIM["response_fields"]
    blank = {"input_prefix": "", "input_suffix": "", "prompt": "", "n_predict": 0, "samplers": []}
    warm_up = VIM | blank | {"temperature": 0, "t_max_predict_ms": 1, "response_fields": [""]}
    assert coder.call("/infill", warm_up) == {}


def test_llama_vscodes_requests(coder):
    replies = coder.call("/infill", VSCODE | {"lora": [], "t_max_predict_ms": 500})
    assert [reply["index"] for reply in replies] == [0, 1, 2]
    reply = coder.call("/infill", VSCODE | {"n_cmpl": 1})
    assert reply["generation_settings"]["n_ctx"] == 4096 and reply["tokens_cached"] > 10
    assert {f"timings/{name}" for name in reply["timings"]} >= set(TIMINGS)


def test_the_infill_sampler_ends_when_no_token_is_likely(server):
    body = EDITOR | {"prompt": "the\n", "n_predict": 3}
    assert server.call("/infill", body | {"top_k": 200})["content"] == ""
    assert server.call("/infill", body | {"logit_bias": [["Q", 50]]})["content"] == "QQQ"


def test_without_markers_the_prefix_is_completed_and_that_is_said_once(model):
    expected = answer("complete", *model, "import os\nn = items.cou")["text"]
    with Server(*model) as server:
        for _ in range(2):
            reply = server.call("/infill", EDITOR | {"top_k": 1, "n_predict": 64})
            assert reply["content"] == expected and "prefix alone" in reply["notes"][0]
    assert server.log().count("prefix alone") == 1
