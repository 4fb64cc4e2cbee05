"""The project, on each face. The tiny model knows no names, so any is the project's."""

import json

import ggufs
import pytest
import tiny
from harness import SMOL, Server, answer, answers, batch, failure, run
from lsp_client import Editor, at, end_of, span
from plugins import fim_model
from repositories import commit, git, write
from vllm_stand_in import Vllm

NAME, TYPED, REST = "zebra_count = 1\n", "x = zebr", "a_count"


def ghost(editor, uri, text=TYPED, **context):
    editor.open(text, uri)
    editor.settle()
    return "".join(editor.ghost(*end_of(text), uri=uri, **context))


def look_again(editor):
    editor.notify("workspace/didChangeWatchedFiles", {"changes": []})


# ---- Faces ----


def test_every_face_completes_a_name_from_a_closed_file(model, tmp_path):
    write(tmp_path, {"lib/zoo.py": "\ufeff" + NAME.replace("\n", "\r\n")})
    project = [*model, "--project", tmp_path]
    reply = answer("inline", *project, TYPED)
    assert reply["text"] == REST and 0.5 < reply["confidence"] < 1
    assert "a_count" in run("suggest", *project, TYPED).stdout.decode().splitlines()[0]
    assert answer("inline", *model, TYPED)["text"] == ""
    assert answer("inline", *project, "--no-repeats", TYPED)["text"] == ""
    with Editor(*model, root=tmp_path) as editor:
        assert ghost(editor, (tmp_path / "main.py").as_uri()) == REST
        editor.configure(project=False)
        assert ghost(editor, (tmp_path / "main.py").as_uri()) == ""
    with Server(*project) as server:
        assert server.call("/v1/inline", {"prompt": TYPED})["text"] == REST
        assert server.call("/v1/inline", {"prompt": TYPED, "filename": "lib/zoo.py"})["text"] == ""
        plain = {"prompt": TYPED, "temperature": 0, "n_predict": 8}
        served = server.call("/completion", plain)["content"]
    assert served == answer("complete", *model, "--max-tokens", 8, TYPED)["text"]


def test_names_and_the_model_share_one_distribution(model, tmp_path):
    write(tmp_path, {"zoo.py": "zebra_count = zebra_crossing\n"})
    (reply,) = batch("suggest", [{"prompt": TYPED, "count": 20}], *model, "--project", tmp_path)
    chances = {word["text"]: word["probability"] for word in reply["suggestions"]}
    names = chances["a_count"] + chances.get("a_crossing", 0)
    assert 0.7 < names < sum(chances.values()) <= 1


def test_text_below_the_cursor_counts(model):
    assert answer("inline", *model, TYPED, "--suffix", "\n\n" + NAME)["text"] == REST


@pytest.mark.parametrize(
    "name, cause", [("missing", "missing"), ("file", "not a folder"), (".", "home folder")]
)
def test_what_is_no_project_is_refused(model, tmp_path, name, cause):
    words = ["inline", *model, "--project", write(tmp_path, {"file": ""}) / name, "a"]
    code = 2 if name == "file" else 1
    assert cause in failure(*words, env={"HOME": tmp_path}, code=code)


def test_vllm_says_that_it_leaves_the_project_out(folder, gguf, tmp_path):
    with Vllm(folder) as vllm:
        flags = ["--engine", "vllm", "--url", vllm.url, "--vocab", gguf, "--project", tmp_path]
        assert "project" in answer("inline", *flags, TYPED)["notes"][0]


# ---- Secrets ----

KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + "A1b2" * 16 + "\n"
LEFT_OUT = [
    *".env .env.local prod.env .npmrc .netrc .zshrc keys/id_rsa server.pem .ENV".split(),
    *".aws/config config/secrets.yml credentials.json .env~ server.key.bak".split(),
    *"build/made.py notes.log sub/local.py by_info.py by_user.py vendor/x.py".split(),
]


@pytest.fixture
def repository(tmp_path):
    rules = {".gitignore": "build/\r\n*.log\r\n", "sub/.gitignore": "local.py\n"}
    folder = commit(tmp_path / "my project", rules)
    write(tmp_path, {"my project/.git/info/exclude": "by_info.py\n", "git/ignore": "by_user.py\n"})
    return folder


@pytest.mark.threads
@pytest.mark.parametrize("is_open", [False, True])
def test_no_secret_or_ignored_file_reaches_another(model, repository, is_open):
    main, files = (repository / "main.py").as_uri(), dict.fromkeys(LEFT_OUT, NAME)
    write(repository, files := files | {"with_key.py": NAME + KEY})
    write(repository, {"binary": NAME + "\0", "made.go": "// Generated. DO NOT EDIT.\n" + NAME})
    (repository / "link.py").symlink_to(
        write(repository.parent, {"outside.py": NAME}) / "outside.py"
    )
    options, env = {"exclude": ["vendor/"]}, {"XDG_CONFIG_HOME": repository.parent}
    with Editor(*model, root=repository, options=options, env=env) as editor:
        for name, text in files.items() if is_open else []:
            editor.open("", (repository / name).as_uri())
            editor.change({"range": span(0, 0, 0), "text": text}, uri=(repository / name).as_uri())
        assert "count" not in ghost(editor, main, triggerKind=1)
        write(repository, {"secrets.py": NAME})
        look_again(editor)
        assert ghost(editor, main) == REST


def test_an_ignored_file_gets_suggestions_and_a_secret_one_none(model, repository):
    text = NAME + "\n" * 3000 + TYPED
    with Editor(*model, root=repository) as editor:
        assert ghost(editor, (repository / "notes.log").as_uri(), text) == REST
        assert ghost(editor, (repository / ".env").as_uri(), text, triggerKind=1) == ""


def test_a_snippet_under_such_a_name_is_dropped_with_a_note(model, repository):
    with Server(*model, "--editor", "--project", repository, "--exclude", "vendor/") as server:
        for name in ".env", "build/a.py", "vendor/a.py", "a.py":
            body = {"input_prefix": "", "input_suffix": "", "prompt": TYPED}
            reply = server.call(
                "/infill", body | {"input_extra": [{"text": NAME, "filename": name}]}
            )
            assert (NAME in reply["prompt"]) == (name == "a.py")
            assert ("snippet" in str(reply.get("notes"))) == (name != "a.py")


def test_plain_infill_drops_a_secret_snippet_too(tmp_path):
    extra = [{"text": NAME, "filename": ".env"}, {"text": "kept\n", "filename": "a.py"}]
    body = {"input_prefix": "", "input_suffix": "", "prompt": TYPED, "n_predict": 1}
    with Server(*fim_model(tmp_path, "starcoder")) as server:
        reply = server.call("/infill", body | {"input_extra": extra})
    assert "kept" in reply["prompt"] and "zebra" not in reply["prompt"]
    assert "snippet" in reply["notes"][0]


@pytest.mark.real
def test_a_real_model_repeats_a_token_only_from_an_ordinary_file(tmp_path):
    line = 'API_TOKEN = "tk_4f9aQ7zL"\n'
    for name in ".env", "settings.py":
        with Editor("-m", SMOL, root=write(tmp_path, {name: line})) as editor:
            editor.open("", (tmp_path / name).as_uri())
            editor.change({"range": span(0, 0, 0), "text": line}, uri=(tmp_path / name).as_uri())
            shown = ghost(editor, (tmp_path / "a.py").as_uri(), 'API_TOKEN = "tk', triggerKind=1)
        assert ("4f9a" in shown) == (name != ".env")


# ---- Keeping up ----


@pytest.mark.threads
def test_it_follows_edits_saves_removals_and_branches(model, tmp_path):
    main, zoo = (tmp_path / "main.py").as_uri(), (tmp_path / "zoo.py").as_uri()
    git(commit(tmp_path, {"zoo.py": "zebra_old\n"}), "branch", "old")
    commit(tmp_path, {"zoo.py": NAME})
    able = {"window": {"workDoneProgress": True}}
    with Editor(*model, root=tmp_path, capabilities=able) as editor:
        assert ghost(editor, main) == REST
        assert "the project has been read" in json.dumps(editor.seen)
        editor.open(NAME, zoo)
        editor.change({"range": span(0, 6, 11), "text": "edited"}, uri=zoo)
        assert ghost(editor, main) == "a_edited"
        editor.close(zoo)
        assert ghost(editor, main) == REST
        for act, wanted in [
            (lambda: git(tmp_path, "checkout", "-q", "old"), "a_old"),
            (lambda: (tmp_path / "zoo.py").unlink(), ""),
            (lambda: write(tmp_path, {"new/zoo.py": NAME}), REST),
            (lambda: write(tmp_path, {".gitignore": "new\n"}), ""),
        ]:
            act()
            editor.notify("textDocument/didSave", {"textDocument": {"uri": main}})
            assert ghost(editor, main) == wanted


def test_past_the_limit_the_nearest_files_stay_and_it_is_said_once(model, tmp_path):
    for number in range(50010):
        (tmp_path / str(number)).touch()
    write(tmp_path, {"-a/zoo.py": NAME, "zz/zoo.py": NAME.replace("count", "crossing")})
    with Editor(*model, root=tmp_path, options={"project": False}) as editor:
        editor.open(TYPED, main := (tmp_path / "-a/main.py").as_uri())
        editor.configure(project=True)
        for _ in range(2):
            look_again(editor)
            assert editor.settle()["files"] == 50000
        assert editor.ghost(*end_of(TYPED), uri=main) == [REST]
        assert json.dumps(editor.seen).count("at most 50000 files") == 1


def test_what_was_just_written_leads_the_prompt_and_stays_while_one_types(folder, gguf, tmp_path):
    written, main, other = "the sister sent letters\n", tmp_path / "a", tmp_path / "b"
    with (
        Vllm(folder) as vllm,
        Editor("--engine", "vllm", "--url", vllm.url, "--vocab", gguf, root=tmp_path) as editor,
    ):
        editor.open("only opened\n", other.as_uri())
        editor.change({"range": span(0, 0, 0), "text": written}, uri=other.as_uri())
        ghost(editor, main.as_uri(), text := "a sister ")
        for key in "of\nthe hills":
            editor.change({"text": (text := text + key)}, uri=main.as_uri())
            editor.ghost(*end_of(text), uri=main.as_uri())
        prompts = [tiny.spell(request["prompt"]).decode() for request in vllm.requests]
    own = [prompt for prompt in prompts if "a sister" in prompt]
    assert len(own) > 8 and all(prompt.startswith(written + "\na sister") for prompt in own)


def test_a_jump_reads_a_short_window_first_and_a_return_nothing(tmp_path):
    def tokens_to_answer(uri, line):
        before = editor.settle()["tokens"]
        asked = editor.frame("textDocument/inlineCompletion", at(line, 3, uri), id="jump")
        editor.write(asked)
        editor.response("jump")
        return editor.settle()["tokens"] - before

    texts = {
        f"file:///{n}": "".join(f"{n * i} in the north\n" for i in range(2000)) for n in (3, 7)
    }
    with Editor("-m", ggufs.write(tmp_path / "m.gguf"), "--threads", 1) as editor:
        for uri, text in texts.items():
            editor.open(text, uri)
        places = [(uri, line) for uri in texts for line in (700, 1500)]
        assert min(tokens_to_answer(*place) for place in places) > 800
        assert max(tokens_to_answer(*place) for place in places) < 20


# ---- Real commits ----

BLOCK = "def total(items):\n    return sum(zebra_count * item.price for item in items)\n"


def test_the_typist_sees_the_parent_commit_and_never_the_answer(model, tmp_path):
    def saved(name, *commits):
        for files in commits:
            commit(tmp_path / name, files)
        rows = answers("eval", "--typing", *model, "--commits", tmp_path / name, "--cuts", 1)
        assert rows[0]["characters"] == len(BLOCK) - 1
        return rows[0]["keys_saved"]

    alone = saved("alone", {"zoo.py": "\n"}, {"a.py": BLOCK})
    known = saved("known", {"zoo.py": NAME}, {"a.py": BLOCK})
    later = saved("later", {"zoo.py": "\n"}, {"a.py": BLOCK, "zoo.py": NAME})
    assert alone == later < known
    assert "repository" in failure("eval", "--typing", *model, "--commits", tmp_path)
