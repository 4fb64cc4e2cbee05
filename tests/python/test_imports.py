"""Imported models, against transformers."""

import argparse
from pathlib import Path

import bounds
import midword
import pytest
import tiny
import torch
import transformers
from harness import GPT2, ROOT, SMOL, Server, answer, batch

TEXTS = [
    Path(argparse.__file__).read_text()[:30000],
    (ROOT / "LICENSE").read_text(),
    "Çà et là, 東京の 12345.678 猫 🙂👍🏽\r\n\t  it's  I'LL <|endoftext|> \n\n\n   x",
    "(See above.)\n\n4. item\n   1",
]


def check_logprobs(model, ids, flags, bound, **options):
    words = ["--prompt-ids", ",".join(map(str, ids)), "--prompt-logprobs", "--logprobs", 5]
    steps = answer("complete", *flags, "--precision", "f32", *words, "--max-tokens", 0, **options)
    rows = model(torch.tensor([ids])).logits[0].log_softmax(-1)[:-1]
    for step, row in zip(steps["prompt_logprobs"], rows, strict=True):
        for choice in step["top"]:
            assert choice["logprob"] == pytest.approx(row[choice["id"]].item(), abs=bound)


@pytest.mark.parametrize("name", [SMOL, GPT2])
def test_real_models_tokenize_and_predict_as_in_transformers(name):
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(name)
    vocabulary = midword.Completer(name).vocabulary
    assert vocabulary.tokens[vocabulary.bos] == b""
    assert vocabulary.tokenize(TEXTS[-1]) == tokenizer.encode(TEXTS[-1])
    with Server("-m", name) as server:
        for text in TEXTS:
            assert server.call("/tokenize", {"content": text})["tokens"] == tokenizer.encode(text)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    ids = tokenizer.encode(TEXTS[1][:300] + TEXTS[0][3000:3300])
    check_logprobs(
        model, ids, ["-m", name], bounds.GELU_LOGIT if name == GPT2 else bounds.REAL_LOGPROB
    )


@pytest.mark.parametrize(
    "scaling",
    [
        {"rope_type": "linear", "factor": 4.0},
        {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 512},
        {"rope_type": "llama3", "factor": 8.0, "original_max_position_embeddings": 64}
        | {"low_freq_factor": 1.0, "high_freq_factor": 4.0},
    ],
    ids=lambda scaling: scaling["rope_type"],
)
def test_scaled_positions_import(tmp_path, caches, scaling):
    folder = tiny.write(tmp_path / "model", rope_scaling=scaling)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    check_logprobs(
        model, tiny.tokenize(tiny.TEXT * 2), ["-m", folder], bounds.REAL_LOGPROB, env=caches
    )


def test_greedy_text_is_transformers_with_and_without_edits(smol):
    ids = smol.tokenizer.encode("The old man walked to the")
    edits = [
        {},
        {"sequence_bias": [[[260], -4.0], [[28, 284], 3.0]], "suppress_tokens": [30]},
        {"repetition_penalty": 1.3, "no_repeat_ngram_size": 2},
    ]
    lines = [{"prompt": ids, "max_tokens": 32, **edit} for edit in edits]
    for edit, reply in zip(
        edits, batch("complete", lines, "-m", SMOL, "--precision", "f32"), strict=True
    ):
        expected = smol.model.generate(torch.tensor([ids]), max_new_tokens=32, **edit)
        assert reply["tokens"] == expected[0, len(ids) :].tolist()
