"""The loop that plugs into transformers' generate."""

import collections
import threading

import bounds
import numpy as np
import pytest
import tiny
import torch
import transformers
from harness import fits

IDS = [0, *tiny.tokenize("the theme")]
BATCH = {
    "input_ids": torch.tensor([IDS, [0] * (len(IDS) - 2) + [7, 8]]),
    "attention_mask": torch.tensor([[1] * len(IDS), [0] * (len(IDS) - 2) + [1, 1]]),
    "max_new_tokens": 20,
    "pad_token_id": 1,
}


def ours(completer, **options):
    return completer.model.generate(**BATCH | options, custom_generate=completer.generate)


class StopFirstRow(transformers.StoppingCriteria):
    def __call__(self, input_ids, scores):
        return torch.tensor([input_ids.shape[1] > 9, False])


@pytest.mark.parametrize("ban", [None, ["never written"]])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"repetition_penalty": 1.5, "no_repeat_ngram_size": 2},
        {"eos_token_id": tiny.greedy(IDS, 3), "min_new_tokens": 1},
        {"stopping_criteria": [StopFirstRow()]},
        {"logits_processor": [lambda ids, scores: scores.roll(ids.shape[1], 1)]},
        {"do_sample": True, "top_k": 1, "temperature": 0.5},
    ],
)
def test_output_equals_generates(small, options, ban):
    assert (
        ours(small, **options, ban=ban).tolist() == small.model.generate(**BATCH | options).tolist()
    )


def test_processors_see_the_whole_batch_and_scores_come_back(small):
    options = {"return_dict_in_generate": True, "output_scores": True, "max_new_tokens": 3}
    options["prefix_allowed_tokens_fn"] = lambda row, ids: [10 + row, 20 + row]
    found, expected = ours(small, **options), small.model.generate(**BATCH | options)
    assert found.sequences.tolist() == expected.sequences.tolist()
    torch.testing.assert_close(found.scores, expected.scores, atol=bounds.LOGPROB, rtol=0)


def test_bias_and_ban(small):
    whole = tiny.spell(ours(small)[0, len(IDS) :])
    banned = ours(small, ban=[whole[3:7].decode()])[0]
    assert banned[: len(IDS)].tolist() == IDS and whole[3:7] not in tiny.spell(banned[len(IDS) :])
    assert ours(small, logit_bias={" the": 99})[1, -1] == tiny.IDS[b" the"]
    with pytest.raises(ValueError, match="-1"):
        ours(small, logit_bias={-1: 1})
    with pytest.raises(ValueError, match="num_beams"):
        ours(small, num_beams=2)


@pytest.mark.parametrize("ban", [None, ["never written"]])
def test_draws_follow_the_generation_config(small, ban):
    options = {"input_ids": torch.tensor([IDS]), "attention_mask": None, "max_new_tokens": 1}
    options |= {"do_sample": True, "temperature": 1.5, "top_k": 9, "num_return_sequences": 600}
    torch.manual_seed(1)
    drawn = ours(small, **options, ban=ban)[:, -1].tolist()
    best = np.argsort(-tiny.logprobs(IDS))[:9]
    shares = np.exp(tiny.log_softmax(tiny.logprobs(IDS)[best] / 1.5))
    assert set(drawn) == set(best) and fits(
        collections.Counter(drawn), dict(zip(best, shares, strict=True))
    )
    torch.manual_seed(1)
    assert ours(small, **options, ban=ban)[:, -1].tolist() == drawn


def test_a_failure_comes_out_unchanged_and_ends_the_stream(small):
    streamer = transformers.TextIteratorStreamer(small.tokenizer, skip_prompt=True, timeout=9)
    with pytest.raises(ZeroDivisionError):
        ours(
            small,
            input_ids=torch.tensor([IDS]),
            attention_mask=None,
            streamer=streamer,
            logits_processor=[lambda *_: 1 / 0],
        )
    assert "".join(streamer) == ""
    assert ours(small).tolist() == small.model.generate(**BATCH).tolist()


def test_a_chat_servers_loop(instruct):
    model, tokenizer, outputs = instruct.model, instruct.tokenizer, []
    messages = [{"role": "user", "content": "What is the capital of France?"}]
    inputs = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_tensors="pt"
    )
    streamer = transformers.TextIteratorStreamer(
        tokenizer, skip_prompt=True, skip_special_tokens=True, timeout=120
    )
    options = {"do_sample": True, "temperature": 0.4, "top_p": 0.5, "top_k": None}
    options |= {"logit_bias": {" Paris": -100}, "max_new_tokens": 500, "streamer": streamer}

    def generate():
        outputs.extend(model.generate(**inputs, **options, custom_generate=instruct.generate))

    torch.manual_seed(1)
    thread = threading.Thread(target=generate)
    thread.start()
    chunks = list(streamer)
    thread.join()
    new = outputs[0][inputs["input_ids"].shape[1] :]
    assert "".join(chunks) == tokenizer.decode(new, skip_special_tokens=True)
    assert "France" in "".join(chunks) and len(chunks) > 3
    assert tokenizer.encode(" Paris")[0] not in new
    explained = instruct.explain(messages)
    assert explained.trunk == inputs["input_ids"][0].tolist()
