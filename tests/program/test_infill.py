"""Fill in the middle: the layout on real vocabularies, and the editor plug-ins' requests."""

import pytest
import tiny
from harness import Server, answer
from plugins import EDITOR, TIMINGS, VIM, VSCODE, fim_model

LAYOUTS = {
    "qwen2": "<|repo_name|>myproject\n<|file_sep|>a.py\nx = 1\n<|file_sep|>filename\n"
    "<|fim_prefix|>import os\n{}<|fim_suffix|>(x)\n<|fim_middle|>{}",
    "starcoder": "\n\n--- snippet ---\n\nx = 1\n"
    "<fim_prefix>import os\n{}<fim_suffix>(x)\n<fim_middle>{}",
}


@pytest.fixture(scope="module", params=LAYOUTS)
def coder(request, tmp_path_factory):
    flags = fim_model(tmp_path_factory.mktemp("fim"), request.param)
    with Server(*flags) as server:
        server.flags, server.layout = flags, LAYOUTS[request.param]
        yield server


def test_the_typed_line_follows_the_middle_marker(coder):
    body = VIM | {"response_fields": ["prompt", "search"]}
    reply = coder.call("/infill", body)
    assert reply["prompt"] == coder.layout.format("", "n = items.cou")
    assert reply["search"]["tail_bytes"] >= 3
    with Server(*coder.flags, "--fim-placement", "prefix") as theirs:
        assert theirs.call("/infill", body)["prompt"] == coder.layout.format("n = items.cou", "")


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
    ends = token("<|file_sep|>" if "file_sep" in coder.layout else "<file_sep>")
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
