"""The next edit, through the language server."""

import pytest
from harness import SMOL, answers, run
from lsp_client import Editor, at, end_of, position, span
from repositories import commit

pytestmark = pytest.mark.real
EDIT = "textDocument/copilotInlineEdit"
CALLS = "".join(
    f"{name} = fetch_user({name}_id)\n" for name in ("owner", "guest", "admin", "maker")
)


class File:
    """An open file, which keeps its own copy of the text."""

    def __init__(self, editor, path, text):
        self.editor, self.uri, self.text, self.version, self.cursor = (
            editor,
            path.as_uri(),
            text,
            1,
            0,
        )
        editor.open(text, self.uri, version=1)

    def change(self, *parts):
        changes = []
        for begin, end, new in parts:
            start, stop = (position(*end_of(self.text[:at])) for at in (begin, end))
            changes.append({"range": {"start": start, "end": stop}, "text": new})
            self.text, self.cursor = self.text[:begin] + new + self.text[end:], begin + len(new)
        self.version += 1
        self.editor.change(*changes, uri=self.uri, version=self.version)

    def type_over(self, old, new):
        """Key by key, at the first place that has the old text."""
        begin = self.text.index(old)
        for end in range(begin + len(old), begin, -1):
            self.change((end - 1, end, ""))
        for place, key in enumerate(new, begin):
            self.change((place, place, key))

    def edits(self, **document):
        place = at(*end_of(self.text[: self.cursor]), self.uri)
        place["textDocument"] |= document
        return self.editor.call(EDIT, place)["edits"]

    def after(self, edit):
        """The line that the edit would leave."""
        assert edit["textDocument"] == {"uri": self.uri, "version": self.version}
        start, end = edit["range"]["start"], edit["range"]["end"]
        line = self.text.split("\n")[start["line"]].encode("utf-16-le")
        parts = line[: 2 * start["character"]], line[2 * end["character"] :]
        return edit["text"].join(part.decode("utf-16-le") for part in parts)

    def proposed(self):
        return [self.after(edit) for edit in self.edits()]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    root = commit(tmp_path_factory.mktemp("project"), {".gitignore": "*.log\n"})
    with Editor("-m", SMOL, root=root) as editor:
        editor.root = root
        editor.settle()
        yield editor


@pytest.fixture
def open_file(running):
    def open_file(text, name="main.py"):
        files.append(File(running, running.root / name, text))
        return files[-1]

    files = []
    yield open_file
    for file in files:
        running.close(file.uri)


def rename_twice(file):
    for _ in range(2):
        file.type_over("fetch_user", "load_account")
    return file


@pytest.mark.parametrize(
    "changes, wanted",
    [
        ([("fetch_user", "load_account")] * 2, "admin = load_account(admin_id)"),
        ([("_id)", "_id, cache=True)")] * 2, "admin = fetch_user(admin_id, cache=True)"),
        ([("= fetch", "= await fetch")] * 2, "admin = await fetch_user(admin_id)"),
        ([(" fetch", " self.fetch")] * 2, "admin = self.fetch_user(admin_id)"),
    ],
)
def test_a_change_that_was_made_twice_is_proposed_again(open_file, changes, wanted):
    file = open_file(CALLS)
    for old, new in changes:
        file.type_over(old, new)
    assert file.proposed() == [wanted]


def test_crlf_and_wide_characters(open_file):
    file = rename_twice(open_file(CALLS.replace("\n", "\r\n").replace(" = ", '["🌵"] = ')))
    assert file.proposed() == ['admin["🌵"] = load_account(admin_id)\r']


def test_it_goes_on_in_another_open_file(open_file):
    other = open_file("buyer = fetch_user(buyer_id)\n", "other.py")
    file = rename_twice(rename_twice(open_file(CALLS)))
    assert [other.after(edit) for edit in file.edits()] == ["buyer = load_account(buyer_id)"]


@pytest.mark.parametrize("name", [".env", "notes.log", "made.py"])
def test_a_file_that_is_left_out_teaches_only_itself(open_file, name):
    hidden = rename_twice(open_file("# @generated\n" * (name == "made.py") + CALLS, name))
    assert open_file(CALLS).edits() == []
    assert len(hidden.proposed()) == (name != ".env")


def test_a_declined_proposal_does_not_come_back(open_file, running):
    file = rename_twice(open_file(CALLS))
    declined = file.proposed()
    running.call("workspace/executeCommand", {"command": "midword.decline"})
    file.change((0, 0, "\n"))
    assert declined and declined != file.proposed()


def test_an_undo_forgets_its_edit(open_file):
    file = rename_twice(open_file(CALLS))
    assert file.edits()
    for _ in range(2):
        begin = file.text.rindex("load_account")
        file.change((begin, begin + len("load_account"), "fetch_user"))
    assert file.edits() == []


def test_pastes_and_formatters_teach_nothing(open_file):
    file = open_file(CALLS * 8)
    file.change((0, CALLS.index("admin"), CALLS[: CALLS.index("admin")].replace("fetch", "load")))
    assert file.edits() == []
    places = [at for at in range(len(file.text)) if file.text.startswith("_id)", at)]
    file.change(*((at, at + 3, "_key") for at in reversed(places[:20])))
    assert file.edits() == []
    for _ in range(2):
        file.type_over(" = ", "=")
    assert file.edits() == []


def test_several_cursors_are_several_examples(open_file):
    file = open_file(CALLS)
    places = [CALLS.index("fetch", CALLS.index(name)) for name in ("guest", "owner")]
    file.change(*((at, at + 10, "load_account") for at in places))
    assert file.proposed() == ["admin = load_account(admin_id)"]


def test_a_proposal_is_for_one_version_and_is_a_code_action_too(open_file, running):
    file = rename_twice(open_file(CALLS))
    assert file.edits(version=file.version - 1) == []
    (edit,) = file.edits(version=file.version)
    asked = {"textDocument": {"uri": file.uri}, "range": span(1, 0, 0), "context": {}}
    take, decline = running.call("textDocument/codeAction", asked)
    wanted = {"range": edit["range"], "newText": edit["text"]}
    assert take["edit"]["documentChanges"] == [
        {"textDocument": edit["textDocument"], "edits": [wanted]}
    ]
    assert decline["command"]["command"] == "midword.decline"
    before = running.status()["edits_taken"]
    file.change((begin := file.text.index("fetch_user"), begin + 10, edit["text"]))
    assert running.status()["edits_taken"] == before + 1


def test_a_proposal_takes_no_pass(open_file, running):
    file = rename_twice(open_file(CALLS))
    tokens = running.settle()["tokens"]
    assert file.edits() and running.settle()["tokens"] == tokens


def test_eval_replays_commits_and_skips_those_of_tools(tmp_path):
    many = "".join(f"x{n} = fetch_user({n})\n\n" for n in range(70))
    commit(tmp_path, {"a.py": CALLS, "b.py": many})
    commit(tmp_path, {"b.py": many.replace("fetch_user", "load_account")})
    commit(tmp_path, {"a.py": CALLS.replace("fetch_user", "load_account", 3)})
    listed = answers("eval", "--edits", tmp_path, "--cuts", 2, "--list")
    assert {row["new"]: row["right"] for row in listed} == {
        f"{name} = load_account({name}_id)": name != "maker" for name in ("guest", "admin", "maker")
    }
    (row,) = answers("eval", "--edits", tmp_path, "--cuts", 2)
    assert (row["commits"], row["skipped"], row["changed_lines"]) == (2, 1, 3)
    assert row["covered"] == row["right"] == row["proposed"] - 1 > 0
    assert b"3 lines were changed" in run("eval", "--edits", tmp_path).stdout
