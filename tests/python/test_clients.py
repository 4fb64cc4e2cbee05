"""Real clients against the server."""

import json
import shutil
import subprocess

import bounds
import fields
import ggufs
import instructor
import lm_eval
import openai
import openapi_spec_validator
import pydantic
import pytest
import yaml
from harness import SMOL, Server, eventually, run
from lm_eval.models.huggingface import HFLM
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

WEEK = "Monday, Tuesday, Wednes"


@pytest.fixture(scope="module")
def served():
    with Server("-m", f"{SMOL}-Instruct", "--api-key", "key") as server:
        yield server


@pytest.fixture
def client(served):
    url = f"{served.url}/v1"
    with openai.OpenAI(base_url=url, api_key="key", _strict_response_validation=True) as made:
        yield made


class Person(pydantic.BaseModel):
    name: str = pydantic.Field(max_length=20)
    age: int = pydantic.Field(ge=0, le=120)


def test_openai_parse_and_instructor_get_valid_objects(client):
    messages = [{"role": "user", "content": "Ann is 31. Give her name and age as JSON."}]
    request = {"model": "", "messages": messages, "temperature": 0, "max_tokens": 60}
    parsed = client.chat.completions.parse(**request, response_format=Person)
    assert isinstance(parsed.choices[0].message.parsed, Person)
    assert isinstance(
        instructor.from_openai(client).create(**request, response_model=Person), Person
    )


def test_openai_completions(client):
    (model,) = client.models.list()
    request = {"model": model.id, "prompt": WEEK, "temperature": 0, "max_tokens": 4, "logprobs": 2}
    (choice,) = client.completions.create(**request).choices
    assert choice.text.startswith("day, Thursday") and choice.logprobs.tokens[0] == "day"
    lax = client.with_options()
    lax._strict_response_validation = False  # its own types forbid null in mid-stream
    *chunks, last = lax.completions.create(
        **request, stream=True, stream_options={"include_usage": True}
    )
    assert "".join(chunk.choices[0].text for chunk in chunks) == choice.text
    assert last.usage.completion_tokens == 4
    many = client.completions.create(
        model="", prompt=[[1, 2], [3]], n=2, best_of=3, echo=True, max_tokens=2
    )
    assert [c.index for c in many.choices] == [0, 1, 2, 3]


def test_openai_chat(client):
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "What is the capital of France?"}]},
        {"role": "assistant", "content": "The capital of France is Pa"},
    ]
    request = {"model": "", "messages": messages, "temperature": 0, "max_tokens": 2}
    request |= {"logprobs": True, "top_logprobs": 2}
    (choice,) = client.chat.completions.create(**request).choices
    assert choice.message.content == "ris." and choice.logprobs.content[0].bytes == list(b"ris")
    with client.chat.completions.stream(**request | {"max_tokens": 20, "stop": "."}) as stream:
        assert stream.get_final_completion().choices[0].message.content == "ris"


def test_openai_errors(client):
    with pytest.raises(openai.BadRequestError, match="mirostat"):
        client.completions.create(model="", prompt="a", extra_body={"mirostat": 2})
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()


def test_openai_suffix(tmp_path):
    model = ggufs.write(tmp_path / "model.gguf", tokenizer=ggufs.real_tokenizer("starcoder"))
    with (
        Server("-m", model) as server,
        openai.OpenAI(base_url=f"{server.url}/v1", api_key="-") as client,
    ):
        (count,) = server.call("/tokenize", {"content": "count"})["tokens"]
        request = {"model": "", "prompt": "items.cou", "suffix": "(x)", "max_tokens": 1}
        assert client.completions.create(**request, logit_bias={count: 100}).choices[0].text == "nt"


def test_lm_evaluation_harness_scores_as_with_transformers(smol, tmp_path):
    pairs = [
        ("The capital of France is", "Paris, of course"),
        ("def add(a, b):\n    return", "a + b"),
    ]
    pairs += [("Water boils at", "100 degrees"), ("She poured a cup of", "molten granite")]
    (tmp_path / "data.jsonl").write_text(
        "".join(json.dumps({"q": q, "a": a}) + "\n" for q, a in pairs)
    )
    task = {
        "task": "local",
        "dataset_path": "json",
        "dataset_kwargs": {
            "data_files": {"test": str(tmp_path / "data.jsonl")},
            "cache_dir": str(tmp_path),
        },
        "test_split": "test",
        "output_type": "loglikelihood",
        "doc_to_text": "{{q}}",
        "doc_to_target": " {{a}}",
        "metric_list": [{"metric": "acc"}],
    }

    def scores(**model):
        samples = lm_eval.simple_evaluate(**model, tasks=[dict(task)], bootstrap_iters=0)["samples"]
        return [sample["filtered_resps"][0] for sample in samples["local"]]

    expected = scores(model=HFLM(smol.model, tokenizer=smol.tokenizer))
    with Server("-m", SMOL, "--precision", "f32") as server:
        found = scores(
            model="local-completions",
            model_args=f"model={SMOL},base_url={server.url}/v1/completions",
        )
    for (_, answer), ours, theirs in zip(pairs, found, expected, strict=True):
        assert abs(ours[0] - theirs[0]) < bounds.REAL_LOGPROB * len(
            smol.tokenizer.encode(f" {answer}")
        )
        assert ours[1] == theirs[1]


def test_the_openapi_file_is_valid(server):
    openapi_spec_validator.validate(yaml.safe_load(server.raw("/openapi.yaml").data))


def test_graphviz_draws_any_tree(model):
    graph = run("explain", *model, "--dot", "--tail-bytes", 5, b'"\\<&\xc3').stdout
    drawn = subprocess.run(["dot", "-Tsvg"], input=graph, capture_output=True, check=True)
    assert b"&amp;" in drawn.stdout and not drawn.stderr


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
    ):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as made:
        yield made


def test_the_playground(browser):
    def shown(id):
        return browser.find_element("id", id).get_attribute("textContent")

    def style(name):
        return browser.execute_script(f"return getComputedStyle(document.body).{name}")

    with Server("-m", SMOL) as server:
        browser.get(server.url)
        editor = browser.find_element("id", "text")
        editor.clear()
        editor.send_keys(WEEK[:-1])
        eventually(lambda: shown("ghost").startswith("sday,") and "sday" in shown("words"))
        assert "sday" in shown("exact") and shown("ordinary") != shown("exact")
        assert "%" in shown("tree") and "passes" in shown("cost")
        browser.find_element("id", "choices").send_keys("sday|ver")
        eventually(lambda: "sday" in shown("chosen") and "masked" in shown("chosen"))
        eventually(lambda: shown("ghost").startswith("sday,"))
        ghost = shown("ghost")
        editor.send_keys(Keys.TAB)
        assert editor.get_attribute("value") == WEEK[:-1] + ghost
        editor.clear()
        editor.send_keys("with open(path) as f:\n    data = json.load()", Keys.LEFT)
        eventually(lambda: (shown("ghost"), shown("rest")) == ("f", ")"))
        editor.clear()
        editor.send_keys(WEEK[:-1])
        eventually(lambda: shown("ghost") == ghost)
        editor.send_keys(Keys.CONTROL, Keys.RIGHT)
        assert editor.get_attribute("value") == WEEK[:-1] + "sday"
        editor.send_keys(" and the")
        eventually(lambda: "Nothing is sure" in shown("cost") and not shown("ghost"))
        browser.find_element("id", "confidence").send_keys(Keys.HOME)
        eventually(lambda: shown("least") == "0%" and shown("ghost"))
        editor.send_keys("<script>x=1</script>")
        eventually(lambda: "<script>x=1</script>" in shown("exact"))
        assert len(browser.find_elements("tag name", "script")) == 1 and not shown("problem")
        editor.send_keys(Keys.ESCAPE, Keys.TAB)
        assert browser.switch_to.active_element.get_attribute("id") == "accept"
        light = style("color")
        dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
        narrow = {"width": 320, "height": 640, "deviceScaleFactor": 1, "mobile": True}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", narrow)
        assert style("color") != light
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 320
        assert not [e for e in browser.get_log("browser") if e["level"] == "SEVERE"]


def test_every_field_of_openais_client_is_accounted_for():
    for kind in (openai.types, openai.types.chat):
        names = kind.completion_create_params.CompletionCreateParamsBase.__annotations__
        assert len(names) > 10 and names.keys() <= fields.KNOWN
