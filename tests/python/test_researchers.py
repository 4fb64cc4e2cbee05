"""Models, prompts and questions as people bring them to Python."""

import asyncio
import collections
import copy
import datetime
import enum
import json
import math
import pydoc
import re
import runpy
import sys

import midword
import numpy as np
import peft
import pydantic
import pytest
import tiny
import torch
import transformers
from harness import GPT2, ROOT, answer, fits, run

IDS = [0, *tiny.tokenize("the theme")]
INPUTS = {"input_ids": torch.tensor([IDS]), "max_new_tokens": 12, "pad_token_id": 1}


def test_prompts_are_read_as_they_were_meant(small):
    def ask(prompt, **more):
        return small.complete(prompt, max_tokens=3, **more)

    assert [r.text for r in ask(p for p in ["a", "th"])] == [ask("a").text, ask("th").text]
    assert ask(iter(IDS)).tokens == ask(IDS).tokens == tiny.greedy(IDS, 3)
    assert ask([]) == []
    encoded = small.tokenizer("the theme")
    assert ask(encoded).tokens == ask(encoded["input_ids"]).tokens
    message = {"role": "user", "content": "the end"}
    parts = {"role": "user", "content": [{"type": "text", "text": "the end"}]}
    assert ask(message).tokens == ask([message]).tokens == ask([parts]).tokens
    assert ask("a", logprobs=False).logprobs is None and ask("a", logprobs=True).logprobs
    with pytest.raises(TypeError):
        ask({"words": "a"})


def test_template_arguments_reach_the_template(small):
    small.tokenizer.chat_template = "{{ messages[0].content }} {{ word }}\n"
    message = {"role": "user", "content": "the"}
    found = [small.next([message], chat_template_kwargs={"word": w}) for w in ("end", "end", "sea")]
    assert np.allclose(found[0].bytes, found[1].bytes) and found[0] != found[2]


def adapted(small, config):
    torch.manual_seed(1)
    return peft.get_peft_model(copy.deepcopy(small.model), config).eval()


def test_lora_has_a_cache_that_follows_the_adapter(small):
    config = peft.LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False, lora_alpha=32)
    model = adapted(small, config)
    completer = midword.Completer(model, small.tokenizer)
    expected = model.generate(**INPUTS)
    found = completer.complete(IDS, max_tokens=12, draft=0)
    assert found.tokens == expected[0, len(IDS) :].tolist() != tiny.greedy(IDS, 12)
    assert found.cost.tokens == len(IDS) + 11
    assert model.generate(**INPUTS, custom_generate=completer.generate).equal(expected)
    with model.disable_adapter():
        assert completer.complete(IDS, max_tokens=12).tokens == tiny.greedy(IDS, 12)
    assert completer.complete(IDS, max_tokens=12).tokens == found.tokens


def test_prompt_tuning_is_refused(small):
    model = adapted(small, peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=3))
    with pytest.raises(ValueError, match="PROMPT_TUNING"):
        midword.Completer(model, small.tokenizer)


def test_longrope_is_refused_past_its_original_context(small):
    rope = {"rope_type": "longrope", "original_max_position_embeddings": 16, "rope_theta": 1e4}
    rope |= {"short_factor": [1.0] * 8, "long_factor": [4.0] * 8, "factor": 128.0}
    config = transformers.LlamaConfig(**small.model.config.to_dict() | {"rope_parameters": rope})
    completer = midword.Completer(transformers.LlamaForCausalLM(config), small.tokenizer)
    assert len(completer.complete([5] * 8, max_tokens=3, ignore_eos=True).tokens) == 3
    with pytest.raises(ValueError, match="context"):
        completer.complete([5] * 20)


def test_offloaded_first_weights(small, folder, tmp_path):
    places = {"model.embed_tokens": "disk", "model.layers": "cpu", "model.norm": "cpu"}
    places |= {"model.rotary_emb": "cpu", "lm_head": "cpu"}
    load = transformers.AutoModelForCausalLM.from_pretrained
    model = load(folder, device_map=places, offload_folder=tmp_path)
    found = midword.Completer(model, small.tokenizer).complete(IDS, max_tokens=8)
    assert found.tokens == tiny.greedy(IDS, 8)


def test_ctrl_c_in_one_call_spares_an_open_stream(small):
    expected = small.complete(IDS, max_tokens=20).text
    small.clear()
    stream = small.stream(IDS, max_tokens=20)
    first = next(stream)

    def interrupt(*_):
        raise KeyboardInterrupt

    with small.model.register_forward_pre_hook(interrupt), pytest.raises(KeyboardInterrupt):
        small.complete("another prompt")
    assert first + "".join(stream) == expected


def test_it_feels_like_python(small, model):
    assert small.next([0]) != small.next([0, 1]) and small.next([0]) == small.next([0])
    with pytest.raises(ValueError, match="top_p"):
        small.stream("a", top_p=50)
    with pytest.raises(TypeError, match="temperature"):
        small.complete("a", temprature=1)
    assert "dry_multiplier" in pydoc.render_doc(midword.Completer)
    assert small.next(IDS, tokens=True).tokens[0].id == tiny.greedy(IDS, 1)[0]
    completion = small.complete("the th", max_tokens=200)
    assert len(repr(completion)) < 200
    assert {*answer("complete", *model, "the th")} - {*vars(completion)} == {"index", "sample"}

    async def gather():
        return [chunk async for chunk in small.astream("the th", max_tokens=200)]

    assert "".join(asyncio.run(gather())) == completion.text


def test_settings_are_typed_from_the_one_table(tmp_path):
    written = run(ROOT / "scripts/python_options.py", program=sys.executable).stdout.decode()
    assert written == (ROOT / "python/midword/_options.py").read_text()
    calls = ["top_p=0.5", "top_p='high'", "topp=0.5"]
    lines = ["import midword", *(f"midword.Completer('m').complete('a', {c}).text" for c in calls)]
    (tmp_path / "use.py").write_text("\n".join(lines))
    words = ["-m", "mypy", "--config-file=", "--no-site-packages", "--ignore-missing-imports"]
    options = {"program": sys.executable, "cwd": tmp_path, "env": {"MYPYPATH": ROOT / "python"}}
    found = run(*words, "--follow-imports=silent", "use.py", check=False, **options).stdout.decode()
    assert {line.split(":")[1] for line in found.splitlines() if ": error" in line} == {"3", "4"}


def test_a_pipeline_is_conditioned_on_text(smol):
    pipe = transformers.pipeline("text-generation", model=smol.model, tokenizer=smol.tokenizer)
    options = {"custom_generate": smol.generate, "max_new_tokens": 3, "do_sample": False}
    (found,) = pipe("Monday, Tuesday, Wednes", **options)
    assert found["generated_text"].startswith("Monday, Tuesday, Wednesday, Thursday")
    assert midword.Completer(pipe).complete("Monday, Tuesday, Wednes", max_tokens=1).text == "day"


def test_drafts_save_passes_and_change_no_token(smol):
    prompt = "    self.width = width\n    self.height = height\n" * 3
    plain = smol.complete(prompt, max_tokens=16, draft=0)
    smol.clear()
    drafted = smol.complete(prompt, max_tokens=16)
    assert drafted.tokens == plain.tokens and drafted.cost.passes < 12


class Colour(enum.Enum):
    RED = "red"
    GREEN = "green"


class Part(pydantic.BaseModel):
    colour: Colour
    size: int = pydantic.Field(ge=1, le=12)


class Order(pydantic.BaseModel):
    parts: list[Part] = pydantic.Field(min_length=1, max_length=2)
    day: datetime.date
    note: str | None = pydantic.Field(max_length=5)
    code: bool | Colour
    share: float = pydantic.Field(gt=0, lt=1)


def test_pydantic_classes_give_valid_objects(small):
    options = {"json_schema": Order, "seed": 1, "logit_bias": {"}": 4}}
    for found in small.complete("the th", num_return_sequences=3, max_tokens=400, **options):
        assert Order.model_validate_json(found.text).parts
    inputs = INPUTS | {"max_new_tokens": 100, "json_schema": Part}
    ids = small.model.generate(**inputs, custom_generate=small.generate)
    assert Part.model_validate_json(tiny.spell(ids[0, len(IDS) :].tolist())).size
    both = {"type": "array", "items": {"enum": [1, 2]}, "uniqueItems": True, "minItems": 2}
    assert small.complete("a", json_schema=both).text in ("[1, 2]", "[2, 1]")
    with pytest.raises(ValueError, match="unevaluatedItems"):
        small.complete("a", json_schema={"type": "array", "unevaluatedItems": False})


def test_choose_and_phrases(smol):
    found = smol.choose("The capital of France is ", ["the moon", "Paris"])
    assert found.best.text == "Paris" and found.choices[0].probability < 1e-3
    prompt = "The capital of France is"
    assert "Paris" not in smol.complete(prompt, phrase_bias={"paris": -100}, max_tokens=9).text


def test_surprisal_is_that_of_minicons_and_wordsprobability():
    found = midword.Completer(GPT2).surprisal("The old man the boats.")
    assert [part.text for part in found.parts[1:4]] == ["old ", "man ", "the "]
    assert [p.surprisal for p in found.parts[1:4]] == pytest.approx([7.76, 3.47, 7.07], abs=0.02)
    assert sum(part.logprob for part in found.parts) == pytest.approx(found.logprob)


def test_a_notebook_shows_text_as_text(small):
    shown = small.surprisal("<b> the")._repr_html_()
    assert "&lt;b&gt;" in shown and shown.count("background") == 2


def test_the_harness_does_not_mind_where_the_space_is(smol, tmp_path):
    import lm_eval
    from midword.lm_eval import MidwordLM

    rows = [
        {"q": "The capital of France is", "choices": ["Rome", "Paris"], "gold": 1},
        {"q": "The opposite of hot is", "choices": ["cold", "table"], "gold": 0},
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    task = {"task": "local", "dataset_path": "json", "test_split": "test", "doc_to_target": "gold"}
    task["dataset_kwargs"] = {"data_files": {"test": str(tmp_path / "rows.jsonl")}}
    task |= {"output_type": "multiple_choice", "doc_to_choice": "choices"}
    task["metric_list"] = [{"metric": "acc"}]

    def samples(**more):
        options = {"model": MidwordLM(smol), "tasks": [task | more], "bootstrap_iters": 0}
        return lm_eval.simple_evaluate(**options)["samples"]["local"]

    before = samples(doc_to_text="{{q}}", target_delimiter=" ")
    after = samples(doc_to_text="{{q}} ", target_delimiter="")
    assert [each["acc"] for each in before] == [each["acc"] for each in after] == [1, 1]
    Request = collections.namedtuple("Request", "args")
    harness = MidwordLM(smol)
    apple, apply = harness.loglikelihood([Request(("I ate an app", e)) for e in ("le", "ly")])
    assert apple[0] > apply[0] + 2 and apple[1] and not apply[1]
    week = Request(("Monday, Tuesday, Wednes", {"until": [","]}))
    assert harness.generate_until([week]) == ["day"]


def test_the_product_example_follows_a_table():
    """Two tokenizers spell `a` and `b` differently, and tokens are independent."""

    def table(pieces, chances):
        def tokenize(text):
            found = re.findall(b"|".join(reversed(pieces)), text.encode())
            return [1 + pieces.index(piece) for piece in found]

        vocabulary = midword.Vocabulary([b"", *pieces], tokenize, bos=0, add_bos=True)
        row = [-math.inf, *map(math.log, chances)]
        return midword.Completer(lambda paths: np.array([row] * len(paths), "f4"), vocabulary)

    models = [table([b"a", b"b"], [0.7, 0.3]), table([b"a", b"b", b"ab"], [0.2, 0.4, 0.4])]
    # The second gives a first `a` 0.6; after it, `a` has 0.2 / 0.6 * 0.6 = 0.2; after `b`, 0.6.
    first, after_a = 0.42 / (0.42 + 0.12), 0.14 / (0.14 + 0.24)
    truth = {b"aa": first * after_a, b"ab": first * (1 - after_a)}
    truth |= {b"ba": (1 - first) * first, b"bb": (1 - first) ** 2}
    sample = runpy.run_path(ROOT / "examples/product.py")["sample_product"]
    chance = np.random.default_rng(1)
    assert fits(collections.Counter(sample(models, b"", 2, chance) for _ in range(2000)), truth)


def test_a_gguf_file_says_how_to_get_the_full_package(gguf):
    with pytest.raises(ImportError, match="MIDWORD_FULL=1"):
        midword.Completer(gguf)
