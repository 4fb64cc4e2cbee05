"""What a build offers to programs, as a list of facts. A later build must keep each of them.

To record a release, with its build in MIDWORD_BUILD: python tests/release/surface.py
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))

import tiny  # noqa: E402
from harness import BUILD, ROOT, Server, answer, answers, python_with_package, run  # noqa: E402
from lsp_client import Editor, at, span  # noqa: E402

HELLO = [{"role": "user", "content": "the"}]
PLAIN = {"prompt": "the th", "temperature": 0, "max_tokens": 3}
TOOL = {"type": "function", "function": {"name": "f"}}
REQUESTS = [
    ("/v1/completions", PLAIN | {"logprobs": 0, "echo": True}),
    ("/v1/completions", PLAIN | {"stream": True, "stream_options": {"include_usage": True}}),
    ("/v1/completions", {"top_p": 9}),
    ("/v1/chat/completions", PLAIN | {"messages": HELLO, "logprobs": True, "top_logprobs": 1}),
    ("/v1/chat/completions", PLAIN | {"messages": HELLO, "stream": True}),
    ("/v1/chat/completions", {"messages": HELLO, "tools": [TOOL], "tool_choice": TOOL}),
    ("/completion", PLAIN | {"n_probs": 1}),
    ("/completion", PLAIN | {"stream": True}),
    ("/completion", {"prompt": [5] * 3000}),
    ("/completions", PLAIN),
    ("/infill", PLAIN | {"input_prefix": "", "input_suffix": ""}),
    ("/tokenize", {"content": "the", "with_pieces": True}),
    ("/detokenize", {"tokens": [9]}),
    ("/v1/next", PLAIN | {"next_tokens": True}),
    *((f"/v1/{name}", PLAIN) for name in ("next", "suggest", "score", "explain")),
    ("/v1/inline", PLAIN | {"suffix": ")", "min_confidence": 0, "count": 2}),
    ("/v1/inline", PLAIN | {"names": ["there"], "cache_salt": "mine", "min_confidence": 0}),
    ("/v1/choose", {"prompt": "the th", "choices": ["e", "at"]}),
    *((path, None) for path in ("/v1/models", "/props", "/health", "/tokenizer_info")),
]
LSP_REQUESTS = ["textDocument/inlineCompletion", "textDocument/completion"]
PYTHON = """
import dataclasses, inspect, midword, typing
from midword import _results

def parameters(name, function):
    print(name)
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        placed = p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
        print(name, f"argument {place}" if placed else "keyword", p.replace(annotation=p.empty))

for name in midword.__all__:
    thing = getattr(midword, name)
    if typing.is_typeddict(thing):
        continue
    parameters(name, thing)
    for method, function in inspect.getmembers(thing, inspect.isfunction):
        if not method.startswith("_") or method == "__call__":
            parameters(f"{name}.{method}", function)
for name, thing in inspect.getmembers(_results, dataclasses.is_dataclass):
    for field in dataclasses.fields(thing):
        print(name, "field", field.name)
"""


def symbols():
    for library in ("libmidword", "libmidword_core"):
        listed = run("-D", "--defined-only", BUILD / f"{library}.so.0", program="nm").stdout
        yield from (f"{library} {name}" for name in re.findall(r" T (\w+)", listed.decode()))


def flags():
    for command in re.findall(r"(?m)^  ([a-z]+)  ", run("--help").stdout.decode()):
        text = run(command, "--help").stdout.decode()
        for letter, name, value in re.findall(r"(?m)^  (?:(-\w), | {4})(--\S+) (\S?)", text):
            yield f"{command} {name}{' VALUE' if value else ''}"
            if letter:
                yield f"{command} {letter} is {name}"


def fields(where, value):
    """Each path through a reply, with the kind of value at its end."""
    if isinstance(value, dict) and not where.endswith("logprobs.top_logprobs[]"):
        for name, inner in value.items():
            yield from fields(f"{where}.{name}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from fields(f"{where}[]", inner)
    else:
        yield f"{where}: {'number' if type(value) in (int, float) else type(value).__name__}"


def printed_fields(model):
    logprobs = ["--logprobs", 1, "--prompt-logprobs", "--max-tokens", 2]
    for command, *more in [["complete", *logprobs], ["next"], ["suggest"], ["score"], ["explain"]]:
        yield from fields(command, answer(command, "-m", model, *more, "the th"))
    yield from fields("inline", answer("inline", "-m", model, "--min-confidence", 0, "the th"))
    yield from fields("choose", answer("choose", "-m", model, "the th", "e", "at"))
    yield from fields("sample", answer("sample", "-m", model, "--length", 2))
    yield from fields("eval", answers("eval", "-m", model, "--cuts", 2, __file__))


def served_fields(model):
    with Server("-m", model, "--threads", 1) as server:
        for path in re.findall(r"(?m)^  (/\S*):", server.raw("/openapi.yaml").data.decode()):
            yield f"{path} answers GET with {server.raw(path).status}"
        for name in re.findall(r"(?m)^(\w+:\w+) ", server.raw("/metrics").data.decode()):
            yield f"/metrics {name}"
        for path, body in REQUESTS:
            if body and "stream" in body:
                yield from fields(f"{path} events", server.events(path, body))
            else:
                response = server.raw(path, body)
                yield from fields(f"{path} {response.status}", json.loads(response.data))


def lsp_methods(editor):
    """A notification has no answer, so it is known by what it does to the next request."""

    def ghost():
        return editor.request(LSP_REQUESTS[0], at(0, 6)).get("result")

    editor.open("the th")
    if before := ghost():
        yield "lsp takes textDocument/didOpen"
    for method in LSP_REQUESTS:
        yield from fields(f"lsp {method}", editor.call(method, at(0, 6)))
    editor.change({"text": "in inn"})
    if (changed := ghost()) != before:
        yield "lsp takes textDocument/didChange"
    settings = {"midword": {"min_confidence": 1}}
    editor.notify("workspace/didChangeConfiguration", {"settings": settings})
    if ghost() != changed:
        yield "lsp takes workspace/didChangeConfiguration"
    editor.notify("workspace/didChangeConfiguration", {"settings": {"min_confidence": 0}})
    editor.notify("textDocument/didClose", {"textDocument": {"uri": "file:///a"}})
    if not ghost():
        yield "lsp takes textDocument/didClose"


def lsp_edits(editor):
    uri, command = "file:///b.py", "workspace/executeCommand"
    editor.open("a = fetch_user(1)\n" * 9, uri, version=1)
    for line in range(6):
        editor.change({"range": span(line, 4, 14), "text": "fetch_users"}, uri=uri, version=1)
    place = at(5, 0, uri) | {"range": span(5, 0, 0)}
    for method in "textDocument/copilotInlineEdit", "textDocument/codeAction":
        yield from fields(f"lsp {method}", editor.call(method, place))
    for name in "midword.status", "midword.decline":
        yield from fields(f"lsp {name}", editor.call(command, {"command": name}))


def lsp_settings(editor):
    """The server complains of a name that it does not know, whatever its value."""
    table = (ROOT / "src/settings/table.inc").read_text()
    names = re.findall(r"(?m)^(?:NUMBER|OTHER)\((\w+),(?!.*MW_FUNCTION)", table)
    for name in [*names, "project", "exclude", "sleep_seconds", "no_such_setting"]:
        editor.seen.clear()
        editor.notify("workspace/didChangeConfiguration", {"settings": {name: [[]]}})
        editor.request("no/such/method", None)
        if not any("unknown" in json.dumps(message) for message in editor.seen):
            yield f"lsp knows the setting {name}"


def lsp_facts(model):
    with Editor("-m", model, "--threads", 1, options={"min_confidence": 0}) as editor:
        yield from (f"lsp offers {name}" for name in editor.capabilities)
        yield from lsp_methods(editor)
        yield from lsp_edits(editor)
        yield from lsp_settings(editor)


def facts(model):
    python = python_with_package(PYTHON).splitlines()
    asked = {*printed_fields(model), *served_fields(model), *lsp_facts(model)}
    return {*symbols(), *flags(), *asked, *python}


def clear_completions(model):
    """Greedy completions in which each token wins by far more than CPUs differ at q8_0."""
    for end in range(3, len(tiny.TEXT)):
        ids = [0, *tiny.tokenize(tiny.TEXT[max(end - 30, 0) : end])]
        given = ["--prompt-ids", ",".join(map(str, ids))]
        reply = answer("complete", "-m", model, *given, "--max-tokens", 4, "--logprobs", 2)
        if all(s["top"][0]["logprob"] - s["top"][1]["logprob"] > 0.3 for s in reply["logprobs"]):
            yield {"prompt": ids, "tokens": reply["tokens"]}


def stored_import():
    """Each version of the importer has one, which is kept as it was first made."""
    with tempfile.TemporaryDirectory() as scratch:
        source = tiny.write(Path(scratch) / "tiny")
        made = Path(run("pull", source, env={"XDG_CACHE_HOME": scratch}).stdout.decode().strip())
        folder = ROOT / "tests/release/imports" / made.stem.rpartition("-")[2]
        if not folder.exists():
            folder.mkdir()
            shutil.copy(made, folder / "import.gguf")
            lines = [json.dumps(line) + "\n" for line in clear_completions(made)]
            (folder / "tokens.jsonl").write_text("".join(lines))
    return folder / "import.gguf"


def record():
    latest = ROOT / "tests/release/latest"
    shutil.copytree(ROOT / "include/midword", latest / "midword", dirs_exist_ok=True)
    lines = [f"{fact}\n" for fact in sorted(facts(stored_import()))]
    (latest / "surface.txt").write_text("".join(lines))


if __name__ == "__main__":
    record()
