"""sample_logits, filter_logits and ARSampler, against transformers and plain PyTorch."""

import collections
import random
import sys
import threading
from types import SimpleNamespace

import bounds
import numpy as np
import pytest
import torch
import transformers as t
from harness import fits, run
from midword import ARSampler, filter_logits, sample_logits

# In transformers' order: our name, its processor, and a random value.
PROCESSORS = [
    (
        "sequence_bias",
        t.SequenceBiasLogitsProcessor,
        lambda r: {(3,): 2.5, (1, 2): r.uniform(-4, 4)},
    ),
    ("repetition_penalty", t.RepetitionPenaltyLogitsProcessor, lambda r: r.uniform(0.5, 2)),
    ("no_repeat_ngram_size", t.NoRepeatNGramLogitsProcessor, lambda r: r.randint(1, 3)),
    ("suppress_tokens", t.SuppressTokensLogitsProcessor, lambda r: r.sample(range(20), 3)),
    ("temperature", t.TemperatureLogitsWarper, lambda r: r.uniform(0.2, 2)),
    ("top_k", t.TopKLogitsWarper, lambda r: r.choice([1, 5, 40, 700])),
    ("top_p", t.TopPLogitsWarper, lambda r: r.uniform(0.05, 0.99)),
    ("min_p", t.MinPLogitsWarper, lambda r: r.uniform(0, 0.3)),
    ("typical_p", t.TypicalLogitsWarper, lambda r: r.uniform(0.1, 0.99)),
    ("epsilon_cutoff", t.EpsilonLogitsWarper, lambda r: r.uniform(1e-4, 0.02)),
    ("eta_cutoff", t.EtaLogitsWarper, lambda r: r.uniform(1e-4, 0.02)),
]
THRESHOLDS = {name for name, _, _ in PROCESSORS[6:]}


def reference(logits, history, settings, nudge=0):
    scores = logits.double()
    for name, kind, _ in PROCESSORS:
        if name in settings:
            value = settings[name] * (1 + nudge) if name in THRESHOLDS else settings[name]
            scores = kind(value)(history, scores)
    return scores.log_softmax(-1)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_kept_sets_and_probabilities_are_transformers(dtype):
    torch.manual_seed(0)
    for seed in range(400):
        chance = random.Random(seed)
        settings = {name: make(chance) for name, _, make in PROCESSORS if chance.random() < 0.35}
        logits = torch.randn(2, chance.choice([20, 333, 5000]), dtype=dtype) * chance.uniform(
            0.3, 5
        )
        history = torch.randint(5, (2, 12))
        found = filter_logits(logits, input_ids=history, **settings).double().exp()
        # A token at a threshold may fall either way.
        choices = [reference(logits, history, settings, n).exp() for n in (0, 1e-5, -1e-5)]
        assert any(
            torch.equal(found > 0, c > 0) and torch.allclose(found, c, rtol=bounds.LOGPROB)
            for c in choices
        ), (seed, settings)


@pytest.mark.parametrize("name, kind, make", PROCESSORS[4:])
def test_draws_follow_each_cut_off(name, kind, make):
    logits = torch.randn(1, 300, generator=torch.Generator().manual_seed(1)) * 2
    settings = {name: 40 if name == "top_k" else make(random.Random(2))}
    drawn = sample_logits(logits.expand(20000, -1), seed=1, **settings).tolist()
    shares = reference(logits, None, settings)[0].exp()
    assert shares[drawn].all() and fits(
        collections.Counter(drawn), dict(enumerate(shares.tolist()))
    )


def test_each_row_is_filtered_by_itself_and_keeps_its_kind():
    rows = np.log(np.array([np.roll([0.5, 0.3, 0.2], shift) for shift in range(8)], "f4"))
    kept = np.isfinite(filter_logits(rows, top_p=0.6))
    assert kept.tolist() == [np.roll([True, True, False], shift).tolist() for shift in range(8)]
    assert filter_logits(rows[:1], top_p=0.6).shape == (1, 3)
    assert sample_logits(rows[1], top_k=1) == 1 and filter_logits(rows[0]).dtype == np.float32
    for dtype in (torch.float16, torch.bfloat16, torch.float64):
        columns = torch.tensor(rows.T.copy(), dtype=dtype, requires_grad=True).T
        assert sample_logits(columns, temperature=0).tolist() == [0, 1, 2, 0, 1, 2, 0, 1]
        assert filter_logits(columns).dtype == dtype
    assert sample_logits(rows[:, ::-1], temperature=0)[0] == 2
    assert filter_logits(torch.zeros(1).expand(4)).exp().tolist() == [0.25] * 4


def test_other_threads_run_while_c_works():
    rows, ticks, interval = (
        np.random.default_rng(0).normal(size=1 << 22),
        [],
        sys.getswitchinterval(),
    )
    sys.setswitchinterval(100)  # so that the GIL changes hands only when it is released
    try:
        threading.Timer(0.02, ticks.append, [1]).start()
        for _ in range(9):
            sample_logits(rows, typical_p=0.9)
        assert ticks
    finally:
        sys.setswitchinterval(interval)


GROWTH = """
import re, numpy as np, midword
peak = lambda: int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1])
small, rows = np.ones(9, "{0}"), np.ones((2, 1 << 22), "{0}")
midword.sample_logits(small, temperature=1)
before = peak()
midword.sample_logits(rows, temperature=1)
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
def test_rows_are_not_copied():
    """Half precision has to be converted, which shows what one copy costs, in Python or in C."""
    single, half = (
        int(run("-c", GROWTH.format(kind), program=sys.executable).stdout) for kind in ("f4", "f2")
    )
    assert single < half / 4


@pytest.mark.parametrize(
    "logits, settings, cause",
    [
        (torch.zeros(1, 2, 3), {}, r"shape \[V\] or \[B, V\], got \[1, 2, 3\]"),
        (np.zeros(0), {}, "shape"),
        (np.zeros(3, int), {}, "int64"),
        (np.zeros(3), {"logit_bias": {3: 1}}, "id 3"),
        (np.zeros(3), {"input_ids": [-1]}, "-1"),
        (np.zeros(3), {"noise": np.zeros(4)}, "noise"),
        (np.array([[0, 1], [np.nan, -np.inf]]), {}, "row 1: .*usable"),
    ],
)
def test_bad_input_is_a_value_error(logits, settings, cause):
    with pytest.raises(ValueError, match=cause):
        sample_logits(logits, **settings)


def research_model(dtype):
    torch.manual_seed(0)
    table = torch.nn.Embedding(50, 50, dtype=dtype)

    def backbone(ids, sigma):
        assert sigma is None and not torch.is_grad_enabled()
        return table(ids).cumsum(1).sin() * 3

    tokenizer = SimpleNamespace(bos_token_id=7)
    return SimpleNamespace(
        backbone=backbone,
        tokenizer=tokenizer,
        num_tokens=30,
        vocab_size=50,
        mask_id=49,
        device="cpu",
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("inject_bos", [True, False])
def test_ar_sampler_equals_a_plain_loop(dtype, inject_bos):
    model = research_model(dtype)
    noise = -torch.empty(16, 29, 50, dtype=dtype).exponential_().log()
    expected = torch.full((16, 1), 7 if inject_bos else 0)
    with torch.no_grad():
        for step in range(29):
            logits = model.backbone(expected, None)[:, -1]
            logits[:, model.mask_id] = -torch.inf
            chosen = (logits.log_softmax(-1) + noise[:, step]).argmax(-1, keepdim=True)
            expected = torch.cat([expected, chosen], 1)
    sampler = ARSampler(
        SimpleNamespace(sampling=SimpleNamespace(use_float64=dtype == torch.float64))
    )
    options = {"num_samples": 16, "num_steps": 3, "eps": 1e-5, "inject_bos": inject_bos}
    found = sampler.generate(model, **options, noise=noise)
    assert found.dtype == torch.long and torch.equal(found, expected)
    draws = [(torch.manual_seed(seed), sampler.generate(model, **options))[1] for seed in (1, 1, 2)]
    assert torch.equal(*draws[:2]) and not torch.equal(*draws[1:]) and 49 not in draws[0]


def test_ar_sampler_takes_sampler_settings():
    model = research_model(torch.float32)
    config = SimpleNamespace(sampling=SimpleNamespace(use_float64=False))
    greedy = ARSampler(config).generate(model, num_samples=4, noise=torch.zeros(4, 29, 50))
    assert ARSampler(config, top_k=1).generate(model, num_samples=4).equal(greedy)
    assert ARSampler(config).generate(model, num_samples=4, top_k=1).equal(greedy)
    with pytest.raises(ValueError, match="top_p"):
        ARSampler(config, top_p=50)
