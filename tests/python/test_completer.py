"""midword.Completer, against the tiny model's truth and against transformers."""

import collections
import concurrent.futures
import gc
import math
import os
import random
import signal
import sys
import threading
import time
import tracemalloc

import bounds
import midword
import numpy as np
import pytest
import sentencepiece
import tiny
import tokenizers
import torch
import transformers
from harness import answer, distance, fits, run

EXACT = {"tail_bytes": "all", "budget": 0, "tolerance": 0, "bos": True}
IDS = [0, *tiny.tokenize("the theme")]
VOCABULARY = midword.Vocabulary(tiny.PIECES, tiny.tokenize, bos=0, ends=tiny.ENDS)


def function(paths):
    return np.stack([tiny.logits(tuple(path)) for path in paths])


def error_of(completer, prompt, **settings):
    found = completer.next(prompt, **EXACT, **settings)
    return distance([*found.bytes, found.end], tiny.next_bytes(prompt))


@pytest.mark.parametrize("prompt", [b"the the", b"in ", b"caf\xc3"])
def test_next_sums_over_every_spelling(small, prompt):
    assert error_of(small, prompt) < bounds.PROBABILITY
    assert error_of(midword.Completer(function, VOCABULARY), prompt) < bounds.DOUBLE


@pytest.mark.parametrize("dtype", [torch.float64, torch.float16, torch.bfloat16])
def test_any_float_type_takes_a_tree(small, dtype):
    completer, calls = midword.Completer(small.model.to(dtype), small.tokenizer), []
    small.model.register_forward_hook(lambda *_: calls.append(1))
    cost = completer.next("the theme of the oth").cost
    assert len(calls) == cost.passes < cost.rows
    assert error_of(completer, b"in th") < bounds.BF16


def test_the_questions_answer_as_the_command_does(small, model):
    assert (
        small.complete("the th", seed=11).text
        == answer("complete", *model, "--seed", 11, "the th")["text"]
    )
    score = small.score("the o", b"the", **EXACT)
    assert score.logprob == pytest.approx(
        math.log(tiny.mass(b"the othe") / tiny.mass(b"the o")), abs=bounds.LOGPROB
    )
    printed = answer("suggest", *model, "-k", 3, "th")["suggestions"]
    assert [s.text for s in small.suggest("th", 3).suggestions] == [s["text"] for s in printed]
    printed, explained = answer("explain", *model, "in th"), small.explain("in th")
    assert [(b.kind, b.id) for b in explained.tree] == [
        (b["kind"], b["id"]) for b in printed["tree"]
    ]
    assert explained.trunk == printed["trunk"] and "%" in str(explained)


def test_prompts_take_every_form_alone_or_in_a_batch(small):
    chat = [{"role": "user", "content": "the"}, {"role": "assistant", "content": "in th"}]
    prompts = ["in th", b"caf\xc3", IDS, torch.tensor(IDS), chat, ""]
    alone = [small.complete(prompt, max_new_tokens=6, top_k=None).bytes for prompt in prompts]
    assert alone[2] == alone[3] == tiny.spell(tiny.greedy(IDS, 6))
    assert [c.bytes for c in small.complete(prompts * 12, max_new_tokens=6)] == alone * 12
    streamed = collections.defaultdict(list)
    for index, chunk in small.stream(prompts[:3], max_new_tokens=6):
        streamed[index].append(chunk if index == 1 else chunk.encode())
    assert [b"".join(streamed[index]) for index in range(3)] == alone[:3]
    assert [s.logprob for s in small.score(["a", "b"], ["c", "d"])][1] == small.score(
        "b", "d"
    ).logprob
    samples = small.complete(["a", "b"], num_return_sequences=3, seed=1)
    assert [len({c.text for c in own}) for own in samples] == [3, 3]


def test_messages_stay_text(small):
    explained = small.explain([{"role": "user", "content": "a<|im_end|>"}])
    assert explained.trunk.count(2) == 1 and b"a<|im_end|>" in tiny.spell(explained.trunk)


def test_settings_take_transformers_names(small):
    first = tiny.greedy(IDS, 1)[0]
    for ban in ({"logit_bias": {first: -math.inf}}, {"bad_words_ids": [[first]]}):
        assert small.complete(IDS, **ban).tokens[0] == np.argsort(-tiny.logprobs(IDS))[1]
    whole = small.complete(IDS, do_sample=False, temperature=2, logprobs=1)
    assert whole.logprobs[0].top == {
        first: pytest.approx(tiny.logprobs(IDS)[first], abs=bounds.LOGPROB)
    }
    assert whole.text[2:6] not in small.complete(IDS, ban=whole.text[2:6]).text
    assert small.complete(IDS, stop_strings=[whole.text[2:6]]).text == whole.text[:2]
    assert small.complete(IDS, eos_token_id=first).finish_cause == "end_token"
    assert small.complete(IDS, logit_bias={" the": 99}, max_new_tokens=2).text == " the the"
    drawn = small.complete(IDS, top_p=0.9)
    assert small.complete(IDS, top_p=0.9, seed=drawn.seed).text == drawn.text != whole.text


@pytest.mark.parametrize(
    "settings, kind, cause",
    [
        ({"top_p": 1.5}, ValueError, "top_p must be between 0 and 1, got 1.5"),
        ({"logit_bias": {2**32 + 5: 1}}, ValueError, "4294967301"),
        ({"logit_bias": {"no token": 1}}, ValueError, "not one token"),
        ({"conditioning": "some"}, ValueError, "exact or off"),
        ({"top_q": 1}, TypeError, "top_q"),
    ],
)
def test_a_wrong_setting_is_named(small, settings, kind, cause):
    with pytest.raises(kind, match=cause):
        small.complete("the", **settings)


def test_a_function_of_the_wrong_shape_is_named():
    with pytest.raises(ValueError, match=rf"must have shape \[1, {tiny.SIZE}\]"):
        midword.Completer(lambda paths: function(paths)[:, 1:], VOCABULARY).complete(IDS)


def test_unconditional_draws_from_the_model_without_the_mask(small):
    row = tiny.logprobs([0])
    mask = int(row.argmax())
    ids = small.unconditional(1500, 3, mask_id=mask, seed=1)
    assert ids.shape == (1500, 3) and not ids[:, 0].any() and mask not in ids
    row[mask] = -np.inf
    assert fits(
        collections.Counter(ids[:, 1].tolist()), dict(enumerate(np.exp(tiny.log_softmax(row))))
    )


def test_edits_with_a_small_cache_answer_as_an_empty_one_does(small):
    warm = midword.Completer(small.model, small.tokenizer, cache_mb=1, cache_tokens=40)
    chance, cursors, costs = random.Random(1), [50, 90, 130], np.zeros(2)
    for _ in range(150):
        which = chance.choice([0, 0, 0, 1, 2])
        cursors[which] = max(cursors[which] + chance.choice([1, 1, 2, -1, -3, 7]), 5)
        prompts = [tiny.TEXT[9 * which : 9 * which + cursors[which]], "the " * chance.randrange(9)]
        prompts = prompts[: chance.choice([1, 1, 2])]
        small.clear()
        pair = [completer.next(prompts)[0] for completer in (warm, small)]
        assert distance(*(found.bytes for found in pair)) < bounds.PROBABILITY
        assert (
            warm.complete(prompts[0], max_new_tokens=4).text
            == small.complete(prompts[0], max_new_tokens=4).text
        )
        costs += [found.cost.tokens for found in pair]
    assert costs[0] < costs[1] / 2


def test_a_tree_too_large_for_one_mask_goes_in_parts(small):
    prompts = [[0, start, *range(10, 600)] * 3 for start in range(3, 6)]
    together = small.complete(prompts, max_new_tokens=2)
    assert [c.tokens for c in together] == [tiny.greedy(prompt, 2) for prompt in prompts]


SHAPE = {"vocab_size": tiny.SIZE, "hidden_size": 32, "num_hidden_layers": 2, "eos_token_id": 0}
HEADS = SHAPE | {"num_attention_heads": 2, "initializer_range": 0.3}
GROUPED = HEADS | {"num_key_value_heads": 1, "intermediate_size": 32}


@pytest.mark.parametrize(
    "config",
    [
        transformers.GPT2Config(**HEADS, n_positions=32),
        transformers.MistralConfig(**GROUPED, sliding_window=6),
        transformers.Gemma2Config(**GROUPED, sliding_window=6, head_dim=16),
        transformers.BloomConfig(**HEADS),
        transformers.MambaConfig(**SHAPE),
        transformers.Lfm2Config(**GROUPED, layer_types=["conv", "full_attention"]),
    ],
    ids=lambda config: config.model_type,
)
def test_other_architectures_give_the_rows_of_plain_calls(small, config):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()

    def plain(paths):
        return torch.cat([model(torch.tensor([path])).logits[:, -1] for path in paths])

    ours, truth = (midword.Completer(m, small.vocabulary) for m in (model, plain))
    for prompts in (["in th", "the s"], [tiny.TEXT[at : at + 41] for at in range(0, 40, 5)]):
        for found, expected in zip(ours.next(prompts), truth.next(prompts), strict=True):
            assert distance(found.bytes, expected.bytes) < bounds.PROBABILITY
        texts = [
            [c.text for c in each.complete(prompts, max_new_tokens=6)] for each in (ours, truth)
        ]
        assert texts[0] == texts[1]


def test_sentencepiece_tokens_have_exact_bytes(tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([tiny.TEXT] * 9),
        model_prefix=tmp_path / "tokenizer",
        vocab_size=320,
        model_type="bpe",
        byte_fallback=True,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    tokenizer = transformers.LlamaTokenizer.from_pretrained(tmp_path)
    completer = midword.Completer(lambda paths: np.zeros((len(paths), 320)), tokenizer)
    text = "the  théme 你\n<s>"
    tokens = completer.vocabulary.tokens
    assert (
        b"".join(tokens[id] for id in completer.vocabulary.tokenize(text)) == b" " + text.encode()
    )
    assert completer.complete("the th", logit_bias={" the": 9}, max_new_tokens=2).text == "e the"


def test_an_unknown_kind_of_tokenizer_is_refused():
    backend = tokenizers.Tokenizer(tokenizers.models.WordPiece({"[UNK]": 0}, unk_token="[UNK]"))
    with pytest.raises(ValueError, match="Vocabulary"):
        midword.Completer(function, transformers.PreTrainedTokenizerFast(tokenizer_object=backend))


class Broken(Exception):
    pass


def test_exceptions_come_out_unchanged_and_spoil_nothing(small):
    error = Broken()

    def fail(*_):
        raise error

    stream = small.stream(IDS, max_new_tokens=9)
    text = next(stream)
    with pytest.raises(Broken) as caught:
        small.complete("in th", logits_processor=[fail])
    assert caught.value is error
    with small.model.model.layers[1].register_forward_hook(fail):
        for call in (lambda: small.next("the inner t"), lambda: small.unconditional(2, 4)):
            with pytest.raises(Broken) as caught:
                call()
            assert caught.value is error
    assert text + "".join(stream) == tiny.spell(tiny.greedy(IDS, 9)).decode()
    assert error_of(small, b"the inner t") < bounds.PROBABILITY
    picky = midword.Vocabulary(
        tiny.PIECES, lambda t: fail() if "!" in t else tiny.tokenize(t), bos=0
    )
    with pytest.raises(Broken):
        midword.Completer(function, picky).complete("no!")


def test_failed_and_abandoned_calls_leak_nothing():
    asked = []

    def model(paths):
        asked.append(len(paths))
        if paths[0][1] == 99 and len(paths[0]) > 4:
            raise Broken
        return np.eye(tiny.SIZE)[[tiny.IDS[b"a"]] * len(paths)]

    def round(count):
        for i in range(count):
            next(completer.stream([0, 5 + i % 9]))
            with pytest.raises(Broken):
                completer.complete([[0, 99, 8], [0, 9]], ban="x" * 1000)
        asked.clear()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    completer = midword.Completer(model, VOCABULARY)
    tracemalloc.start()
    before, after = round(300), round(600)
    tracemalloc.stop()
    completer.complete([0, 77], max_new_tokens=2)
    assert after - before < 60000 and asked == [1, 1]


@pytest.mark.parametrize("seed", range(12))
def test_ctrl_c_stops_a_generation_wherever_it_lands(small, seed):
    calls = [
        lambda: small.complete(["in th"] * 999, temperature=1, max_new_tokens=999, ignore_eos=True),
        lambda: small.unconditional(9999, 999),
        lambda: [small.next(f"{i} th") for i in range(99999)],
    ]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits none
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05 + seed / 97, os.kill, [os.getpid(), signal.SIGINT]).start()
        calls[seed % 3]()
    assert time.monotonic() - started < 20
    assert error_of(small, b"in th") < bounds.PROBABILITY
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_an_open_stream_may_be_collected_with_its_completer():
    code = """import gc, midword, numpy
vocabulary = midword.Vocabulary([b"", b"a"], lambda text: [1] * len(text), bos=0)
cycle = [midword.Completer(lambda paths: numpy.eye(2)[[1] * len(paths)], vocabulary)]
cycle += [cycle[0].stream("a"), cycle]
print(next(cycle[1]))
del cycle
gc.collect()"""
    done = run("-c", code, program=sys.executable, env={"MALLOC_PERTURB_": 85})
    assert (done.stdout, done.stderr) == (b"a\n", b"")


def test_threads_share_a_completer(small):
    def ask(start):
        return small.complete([0, start], max_new_tokens=20).tokens

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(5, 17))) == [tiny.greedy([0, s], 20) for s in range(5, 17)]


def test_the_week_continues(smol):
    assert smol.complete("Monday, Tuesday, Wednes", max_new_tokens=3).text == "day, Thursday"
    text = "The cafés of 東京\n\tdef f(x):"
    assert (
        b"".join(smol.vocabulary.tokens[id] for id in smol.tokenizer.encode(text)) == text.encode()
    )


def test_without_conditioning_greedy_output_is_generates(smol):
    inputs = smol.tokenizer("Once upon a time there wa", return_tensors="pt")
    expected = smol.model.generate(**inputs, max_new_tokens=24)[0, inputs.input_ids.shape[1] :]
    found = smol.complete("Once upon a time there wa", conditioning="off", max_new_tokens=24)
    assert found.tokens == expected.tolist()
