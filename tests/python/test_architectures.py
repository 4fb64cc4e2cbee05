"""Tiny random checkpoints and small tokenizers that transformers writes, imported and compared."""

import argparse
import io
import json
import unicodedata
from pathlib import Path

import bounds
import pytest
import sentencepiece
import torch
import transformers as t
from harness import ROOT, Server, answer, failure
from vllm_stand_in import Vllm

CODE = Path(argparse.__file__).read_text()
CHINESE = "今天天气很好，我们一起去公园散步。语言模型按词元读取文本，而人们按字输入。\n"
ACCENTS = "Çà et là, un café naïve à Zürich. Tiếng Việt, 한국어. "
TEXTS = [
    CODE[30000:36000],
    (ROOT / "LICENSE").read_text(),
    CHINESE + "没见过的鱻字 🙂👍🏽",
    "1 22 333 4444 3.14159 2026-12-25 ٣٤",
    unicodedata.normalize("NFD", ACCENTS) + "a\u0323\u0307 q\u0307\u0323 \u212b",
    " leading,  double\ttab\r\n\n\n   it's I'LL ",
    "  two ▁marks▁",
]
CORPUS = [*CODE[:30000].splitlines(keepends=True), *[CHINESE, ACCENTS, TEXTS[1]] * 5]


def qwen_tokenizer(_):
    return t.Qwen2Tokenizer().train_new_from_iterator(CORPUS, 1000)


def sentencepiece_tokenizer(folder, kind=t.LlamaTokenizer, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS),
        model_writer=model,
        model_type="bpe",
        vocab_size=1000,
        byte_fallback=True,
        split_digits=True,
        allow_whitespace_only_pieces=True,
        remove_extra_whitespaces=False,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    (folder / "source").mkdir()
    (folder / "source/tokenizer.model").write_bytes(model.getvalue())
    return kind.from_pretrained(folder / "source", add_bos_token=True, **options)


def llama_2_file(folder):
    """As older transformers wrote it, which is how most checkpoints on the Hub still are."""
    whole = json.loads(sentencepiece_tokenizer(folder).backend_tokenizer.to_str())
    steps = [
        {"type": "Prepend", "prepend": "▁"},
        {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
    ]
    whole |= {"normalizer": {"type": "Sequence", "normalizers": steps}, "pre_tokenizer": None}
    (folder / "source/old.json").write_text(json.dumps(whole))
    names = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    return t.PreTrainedTokenizerFast(tokenizer_file=str(folder / "source/old.json"), **names)


def llama_3_pattern_with_merges(folder):
    """A word is in the vocabulary, yet no merge makes it."""
    whole = json.loads(qwen_tokenizer(folder).backend_tokenizer.to_str())
    split = whole["pre_tokenizer"]["pretokenizers"][0]["pattern"]
    split["Regex"] = split["Regex"].replace(r"|\p{N}|", r"|\p{N}{1,3}|")
    whole["normalizer"] = None
    whole["model"]["vocab"]["Ġdouble"] = len(whole["model"]["vocab"])
    (folder / "old.json").write_text(json.dumps(whole))
    path = str(folder / "old.json")
    return t.PreTrainedTokenizerFast(tokenizer_file=path, eos_token="<|endoftext|>")


CHECKPOINTS = {
    "qwen2": (t.Qwen2Config, qwen_tokenizer, {"tie_word_embeddings": True}),
    "qwen3": (t.Qwen3Config, qwen_tokenizer, {"head_dim": 32}),
    "mistral": (t.MistralConfig, sentencepiece_tokenizer, {}),
    "llama-2": (t.LlamaConfig, llama_2_file, {}),
    "legacy": (t.LlamaConfig, lambda folder: sentencepiece_tokenizer(folder, legacy=True), {}),
    "code-llama": (t.LlamaConfig, lambda f: sentencepiece_tokenizer(f, t.CodeLlamaTokenizer), {}),
    "merges": (t.LlamaConfig, llama_3_pattern_with_merges, {}),
}


@pytest.fixture(scope="module", params=CHECKPOINTS)
def checkpoint(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    config, make_tokenizer, own = CHECKPOINTS[request.param]
    tokenizer = make_tokenizer(folder)
    torch.manual_seed(0)
    model = t.AutoModelForCausalLM.from_config(
        config(
            vocab_size=len(tokenizer) + 7,  # real rows are padded too
            hidden_size=64,
            intermediate_size=96,
            num_hidden_layers=2,
            num_attention_heads=4,
            num_key_value_heads=2,
            max_position_embeddings=512,
            bos_token_id=tokenizer.bos_token_id,
            eos_token_id=tokenizer.eos_token_id,
            **own,
        )
    )
    for name, weight in model.named_parameters():  # biases and norms too, which start neutral
        weight.data.normal_("norm" in name, 0.15)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder, model.eval(), tokenizer


def test_ids_are_the_tokenizers(checkpoint, caches):
    folder, _, tokenizer = checkpoint
    with Server("-m", folder, env={k: str(v) for k, v in caches.items()}) as server:
        for text in TEXTS:
            ours = server.call("/tokenize", {"content": text, "add_special": True})["tokens"]
            assert ours == tokenizer.backend_tokenizer.encode(text).ids, text[:40]


def test_log_probabilities_are_the_models(checkpoint, caches):
    folder, model, tokenizer = checkpoint
    ids = tokenizer.backend_tokenizer.encode("".join(text[:60] for text in TEXTS)).ids
    words = ["--prompt-ids", ",".join(map(str, ids)), "--prompt-logprobs", "--max-tokens", 0]
    reply = answer("complete", "-m", folder, "--precision", "f32", *words, env=caches)
    rows = model(torch.tensor([ids])).logits[0].log_softmax(-1)
    theirs = rows[range(len(ids) - 1), ids[1:]].tolist()
    ours = [step["logprob"] for step in reply["prompt_logprobs"]]
    assert ours == pytest.approx(theirs, abs=bounds.LOGPROB)


def test_its_vocabulary_is_found_in_front_of_vllm(checkpoint, caches):
    """The stand-in has another model, so the check of the vocabulary is as far as this can go."""
    folder, _, tokenizer = checkpoint
    with Vllm(folder) as vllm:
        vllm.tokenize = lambda text: (
            tokenizer.backend_tokenizer.encode(text, None, False, False).ids
        )
        vllm.faults = [418]
        assert "HTTP 418" in failure("next", "--engine", "vllm", "--url", vllm.url, "a", env=caches)
