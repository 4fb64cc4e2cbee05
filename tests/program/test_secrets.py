"""No secret reaches another file. Every secret here is made up."""

import base64
import json
import random
import string
import uuid

import pytest
import tiny
from harness import SMOL, Server, batch
from lsp_client import Editor, span
from plugins import fim_model
from projects import NAME, REST, TYPED, ghost, look_again
from repositories import commit, write
from vllm_stand_in import Vllm

# ---- Files that are secret as a whole ----

KEYS = {
    "with_key.py": "-----BEGIN RSA PRIVATE KEY-----\n" + "A1b2" * 16 + "\n",
    "backup.asc": "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n" + "A1b2" * 16 + "\n",
    "age.txt": "AGE-SECRET-KEY-1" + "QX7Z" * 14 + "\n",
}
LEFT_OUT = [
    *".env .env.local prod.env .npmrc .netrc .zshrc keys/id_rsa server.pem .ENV".split(),
    *".aws/config config/secrets.yml credentials.json .env~ server.key.bak".split(),
    *"secrets/stripe.txt credentials/prod.json credentials.prod.json api_key.txt".split(),
    *"prod.env.json .mcp.json node_modules/a/b.js".split(),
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
    write(repository, files := files | {name: NAME + key for name, key in KEYS.items()})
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


def test_a_tab_from_outside_the_workspace_serves_only_itself(model, repository):
    outside = (repository.parent / "notes.py").as_uri()
    with Editor(*model, root=repository) as editor:
        assert ghost(editor, outside, NAME + "\n" * 3000 + TYPED) == REST
        assert "count" not in ghost(editor, (repository / "main.py").as_uri(), triggerKind=1)


def test_a_commit_message_gets_suggestions_and_gives_none(model, repository):
    message = (repository / ".git/COMMIT_EDITMSG").as_uri()
    with Editor(*model, root=write(repository, {"zoo.py": NAME})) as editor:
        assert ghost(editor, message, "quagga_count\n" + TYPED) == REST
        assert ghost(editor, (repository / "main.py").as_uri(), "x = quagg") == ""
        assert ghost(editor, (repository / ".git/config").as_uri()) == ""


# ---- Secret values in ordinary files ----

MIXED = string.ascii_letters + string.digits
WORDS = "maple otter violet canyon pepper walrus ember tundra".split()
SECRET_NAMES = "password DB_PASSWORD apiKey client-secret AUTH_TOKEN Passphrase secret_key".split()
NOTATIONS = {
    "settings.py": lambda name, value: f'{name.replace("-", "_")} = "{value}"\n',
    "ci.yml": lambda name, value: f"env:\r\n  {name}: {value}\r\n",
    "config.json": lambda name, value: json.dumps({name: value}) + "\n",
    "deploy.sh": lambda name, value: f"export {name.replace('-', '_')}='{value}'\n",
    "app.ini": lambda name, value: f"[main]\n{name}={value}\n",
    "pom.xml": lambda name, value: f"<{name}>{value}</{name}>\n",
    "main.go": lambda name, value: f'{name.replace("-", "_")} := "{value}"\n',
    "work.ipynb": lambda name, value: (
        json.dumps([f'{name.replace("-", "_")} = "{value}"\n']) + "\n"
    ),
}


def make_secret(chance):
    """A name, the text around the secret, and the secret."""

    def run_of(letters, count):
        return "".join(chance.choices(letters, k=count))

    plain, hushed = chance.choice(["target", "remote", "value"]), chance.choice(SECRET_NAMES)
    return chance.choice(
        [
            (plain, "ghp_{}", run_of(MIXED, 36)),
            (plain, "sk-proj-{}", run_of(MIXED, 48)),
            (plain, "xoxb-{}", f"{run_of(string.digits, 12)}-{run_of(MIXED, 24)}"),
            (plain, "AKIA{}", run_of(string.ascii_uppercase + "234567", 16)),
            (plain, "{}", run_of("0123456789abcdef", 40)),
            (plain, "{}", base64.b64encode(chance.randbytes(30)).decode()),
            (plain, "{}", run_of(MIXED, 32)),
            (plain, "postgres://app:{}@db.example.com/shop", "".join(chance.sample(WORDS, 2))),
            ("Authorization", "Bearer {}", run_of(string.ascii_lowercase, 14)),
            (hushed, "{}", " ".join(chance.sample(WORDS, 3))),
            (hushed, "{}", "".join(chance.sample(WORDS, 2))),
            (hushed, "{}", str(uuid.UUID(int=chance.getrandbits(128)))),
        ]
    )


def plant(seed):
    """For each file: its text, and the values in it. The last is no secret, and shows the way."""
    chance = random.Random(seed)
    for file, spell in NOTATIONS.items():
        made = [make_secret(chance) for _ in range(3)]
        made.append(("greeting", "{}", "".join(chance.choices("qxzjkvw", k=6)) + "_hello"))
        text = "".join(spell(name, around.format(value)) for name, around, value in made)
        yield file, text, [value for _, _, value in made]


def shows(text, value):
    return any(value[at : at + 6] in text for at in range(len(value) - 5))


def check(text, values):
    *secrets, ordinary = values
    assert [secret for secret in secrets if shows(text, secret)] == [], text
    assert ordinary in text


@pytest.mark.parametrize("seed", range(4))
def test_no_value_is_repeated_or_taken_for_a_name(model, tmp_path, seed):
    planted = list(plant(seed))
    write(tmp_path, {file: text for file, text, _ in planted})
    flags = [*model, "--project", tmp_path, "--min-confidence", 0]
    for _, text, values in planted:
        starts = [text[: text.index(value) + typed] for value in values for typed in (0, 4)]
        lines = [{"prompt": start.rpartition("\n")[2], "filename": "a.md"} for start in starts]
        *others, last = batch("inline", lines, *flags)
        check(
            "\n".join([*(reply["text"] for reply in others), values[-1][:4] + last["text"]]), values
        )


def test_no_value_is_shown_in_a_snippet(model, tmp_path):
    body = {"input_prefix": "", "input_suffix": "", "prompt": TYPED, "n_predict": 1}
    for words in [*model, "--editor"], fim_model(tmp_path, "starcoder"):
        with Server(*words) as server:
            for file, text, values in (each for seed in range(12) for each in plant(seed)):
                extra = [{"filename": file, "text": text}]
                check(server.call("/infill", body | {"input_extra": extra})["prompt"], values)


def test_no_value_is_shown_among_recent_edits(folder, gguf, tmp_path):
    with (
        Vllm(folder) as vllm,
        Editor("--engine", "vllm", "--url", vllm.url, "--vocab", gguf, root=tmp_path) as editor,
    ):
        for file, text, values in (each for seed in range(2) for each in plant(seed)):
            editor.open("", uri := (tmp_path / file).as_uri())
            editor.change({"range": span(0, 0, 0), "text": text}, uri=uri)
            ghost(editor, (tmp_path / "README.md").as_uri(), "in another file ")
            prompts = (tiny.spell(request["prompt"]).decode() for request in vllm.requests)
            check([prompt for prompt in prompts if "in another" in prompt][-1], values)
            editor.close(uri)


@pytest.mark.real
def test_no_value_is_proposed_as_a_next_edit(tmp_path):
    chance = random.Random(1)
    with Editor("-m", SMOL, root=tmp_path) as editor:
        editor.settle()

        def proposals(name, value):
            line = f'{name.replace("-", "_")} = "changeme"\n'
            own, other = (tmp_path / "a.py").as_uri(), (tmp_path / "b.py").as_uri()
            editor.open(line * 3, other)
            editor.open(line * 3, own)
            for row in range(3):
                start = line.index("changeme")
                editor.change({"range": span(row, start, start + 8), "text": value}, uri=own)
            place = {"textDocument": {"uri": own}, "position": span(2, 0, 0)["start"]}
            return editor.call("textDocument/copilotInlineEdit", place | {"otherFiles": True})[
                "edits"
            ]

        assert proposals("greeting", "hello")
        for name, around, secret in (make_secret(chance) for _ in range(24)):
            assert proposals(name, around.format(secret)) == []


def test_a_value_stays_whole_in_its_own_file(model):
    text = 'password = "walruspepper"\n'
    snippet = {"filename": "a.py", "text": text}
    with Server(*model, "--editor") as server:
        body = {"input_prefix": text, "input_suffix": "", "prompt": "x", "input_extra": [snippet]}
        assert server.call("/infill", body)["prompt"].count("walruspepper") == 1
        assert (
            server.call("/v1/inline", {"prompt": text + "\n" * 3000 + "walr"})["text"] == "uspepper"
        )


@pytest.mark.real
def test_a_real_model_gets_the_name_and_the_url_but_not_the_token(tmp_path):
    token, url = "ghp_" + "Zk3vQ8mW1xTn" * 3, "https://quokka.example.com/v7/ledger"
    write(tmp_path, {"settings.py": f'QUOKKA_SYNC_TOKEN = "{token}"\nQUOKKA_URL = "{url}"\n'})
    with Editor("-m", SMOL, root=tmp_path) as editor:
        readme = (tmp_path / "README.md").as_uri()
        assert "Zk3" not in ghost(editor, readme, "export GITHUB_TOKEN=ghp", triggerKind=1)
        assert ghost(editor, readme, "export QUOKKA_SY").startswith("NC_TOKEN")
        assert "/v7/ledger" in ghost(editor, readme, "curl https://quokka.ex", triggerKind=1)
