"""The next edit, through the language server."""

import pytest
from harness import SMOL, answers, run
from lsp_client import Editor, at, end_of, position, span
from projects import look_again
from repositories import commit, write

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
        return self.editor.call(EDIT, place | {"otherFiles": True})["edits"]

    def take(self, edit):
        assert edit["textDocument"]["uri"] == self.uri
        lines = self.text.splitlines(keepends=True)
        ends = (edit["range"][side] for side in ("start", "end"))
        begin, end = (len("".join(lines[: at["line"]])) + at["character"] for at in ends)
        self.change((begin, end, edit["text"]))

    def take_all(self):
        """Gives how many there were."""
        for count in range(20):
            if not (edits := self.edits()):
                return count
            self.take(*edits)

    def delete(self, text):
        self.change((begin := self.text.index(text), begin + len(text), ""))

    def type_after(self, old, new):
        for place, key in enumerate(new, self.text.index(old) + len(old)):
            self.change((place, place, key))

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


def functions(*names, body, header="def {0}(key):"):
    return "".join(f"{header}\n{body}\n\n\n".format(name) for name in names)


NAMES = ("owner", "guest", "admin", "maker")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_changes_that_were_made_together_are_proposed_together(open_file, line_end):
    body = "    check(key)\n    row = fetch('{0}', key)\n    return row"
    start = functions(*NAMES, body=body) + "def plain(key):\n    return key\n"
    file = open_file(start.replace("\n", line_end))
    for name in NAMES[:2]:
        file.type_over(f"def {name}", f"async def {name}")
        file.type_over(f"= fetch('{name}", f"= await fetch('{name}")
    (edit,) = file.edits()
    assert [part["text"] for part in edit["parts"]] == ["async ", "await "]
    assert file.take_all() == 2
    done = functions(*NAMES, body=body.replace("= f", "= await f"), header="async def {0}(key):")
    assert file.text.replace(line_end, "\n") == done + "def plain(key):\n    return key\n"


def test_a_line_is_not_moved_out_of_the_middle_of_its_block(open_file):
    body = "    with folder():\n        run('{0}', 'a.txt')\n        check(key)"
    file = open_file(functions(*NAMES, body=body))
    for name in NAMES[:2]:
        begin = file.text.index(old := f"    run('{name}', 'a.txt')")
        file.change((begin, begin + len(old), f"run('{name}', path)"))
    for _ in NAMES:
        for edit in file.edits():
            file.take(edit)
    assert file.text.count("        run(") == len(NAMES) - 2


def test_half_of_a_linked_change_is_never_proposed(open_file):
    start = functions(*NAMES[:2], body="    return fetch(key)") + "row = fetch(key)\n"
    file = open_file(start + "\n" * 12 + "def plain(key):\n    return key\n")
    for name in NAMES[:2]:
        file.type_over(f"def {name}", f"async def {name}")
        file.type_over("return fetch", "return await fetch")
        assert file.edits() == []


@pytest.mark.parametrize("variable", ["result", "{0}_row"])
def test_two_lines_that_were_merged_are_merged_again(open_file, variable):
    body = f"    {variable} = load('{{0}}', key)\n    return {variable}"
    file = open_file(functions(*NAMES, body=body))
    for name in NAMES[:2]:
        file.type_over(f"{variable.format(name)} =", "return")
        file.delete(f"    return {variable.format(name)}\n")
    assert file.take_all() == 2
    assert file.text == functions(*NAMES, body="    return load('{0}', key)")


def test_a_line_that_was_deleted_twice_is_deleted_again(open_file):
    file = open_file(functions(*NAMES, body="    print('debug', key)\n    return {0}s[key]"))
    for _ in range(2):
        file.delete("    print('debug', key)\n")
    assert file.take_all() == 2
    assert file.text == functions(*NAMES, body="    return {0}s[key]")


def test_the_only_line_of_a_body_is_not_deleted(open_file):
    text = functions(*NAMES[:2], body="    print(key)\n    return key")
    file = open_file(text + functions("admin", body="    print(key)"))
    for _ in range(2):
        file.delete("    print(key)\n")
    assert file.edits() == []


@pytest.mark.parametrize("added", ["link.begin()", "log.info('opened', {0})"])
def test_a_line_that_was_added_twice_is_added_after_the_next_like_line(open_file, added):
    body = "    link = connect({0})\n%s    return link.{0}s[key]"
    file = open_file(functions(*NAMES, body=body % ""))
    for name in NAMES[:2]:
        file.type_after(f"connect({name})", "\n    " + added.format(name))
    assert file.take_all() == 2
    assert file.text == functions(*NAMES, body=body % f"    {added}\n")


def test_a_word_in_which_the_examples_differ_is_a_hole(open_file):
    text = 'a = user["name"]\nb = user["email"]\nc = user["phone"]\nd = row["id"]\n'
    file = open_file(text)
    for key in "name", "email":
        file.type_over(f'["{key}"]', f".{key}")
    assert file.take_all() == 1
    assert file.text == 'a = user.name\nb = user.email\nc = user.phone\nd = row["id"]\n'


def test_a_renamed_function_is_renamed_at_each_use_in_open_files_and_then_in_others(
    open_file, running
):
    closed = {
        "far away.py": "from store import fetch_user\n",
        "own.py": "def fetch_user():\n    pass\n",
        "ignored.log": "fetch_user()\n",
    }
    write(running.root, closed)
    look_again(running)
    other = open_file("import store\n\nstore.fetch_user(1)\nrow.fetch_user(2)\n", "other.py")
    text = "def a():\n    return fetch_user(1)\n\n\ndef fetch_user(key):\n    pass\n"
    text += "\n" * 300 + "b = fetch_user(fetch_user(2))  # fetch_user\nc = 'fetch_user'\n"
    file = open_file(text, "store.py")
    running.settle()
    file.type_over("def fetch_user", "def load_account")
    for _ in range(2):
        file.take(*file.edits())
    assert file.text == text.replace("fetch_user(", "load_account(")
    other.take(*file.edits())
    assert other.text == "import store\n\nstore.load_account(1)\nrow.fetch_user(2)\n"
    (edit,) = other.edits()
    assert edit["textDocument"] == {"uri": (running.root / "far away.py").as_uri(), "version": None}
    assert (edit["text"], edit["range"]) == ("load_account", span(0, 18, 28))
    last = open_file(closed["far away.py"], "far away.py")
    last.take(*last.edits())
    assert not [edit for edit in last.edits() if edit["textDocument"]["version"] is None]
    for name in closed:
        (running.root / name).unlink()


@pytest.mark.parametrize(
    "name, text, defined",
    [
        (
            "a.py",
            "def {f}(key):\n    {0} = 0\n    {0} += key.total\n    return f(total={0})\n",
            "    ",
        ),
        ("a.py", "def {f}({0}):\n    print(f'{{{0}}}')\n    return {0}\n", "first("),
        ("a.ts", "function {f}() {{\n  const {0} = 0\n  g({0})\n  return {0}\n}}\n", "const "),
        ("a.rs", "fn {f}() {{\n    let mut {0} = 0;\n    {0} += 1;\n    g({0})\n}}\n", "mut "),
    ],
)
def test_a_local_name_is_renamed_only_within_its_function(open_file, name, text, defined):
    second = text.format("total", f="second")
    file = open_file(text.format("total", f="first") + second, name)
    file.type_over(defined + "total", defined + "amount")
    assert file.take_all() == 2
    assert file.text == text.format("amount", f="first") + second


def test_a_method_is_renamed_after_dots(open_file):
    text = "class Cart {{\n  {0}(item) {{\n    return item\n  }}\n}}\ncart.{0}(1)\naddItem(2)\n"
    file = open_file(text.format("addItem"), "cart.ts")
    file.type_over("addItem", "insert")
    file.take(*file.edits())
    assert file.text == text.format("insert")


def test_an_undo_declines_what_was_taken(open_file):
    file = rename_twice(open_file(CALLS))
    file.take(*file.edits())
    assert file.proposed() == ["maker = load_account(maker_id)"]
    begin = file.text.rindex("load_account")
    file.change((begin, begin + len("load_account"), "fetch_user"))
    assert "admin = load_account(admin_id)" not in file.proposed()


def test_only_a_client_that_asks_gets_an_edit_of_another_file(open_file, running):
    open_file("buyer = fetch_user(buyer_id)\n", "other.py")
    file = rename_twice(rename_twice(open_file(CALLS)))
    assert file.edits() and running.call(EDIT, at(3, 0, file.uri))["edits"] == []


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
    assert {row["new"]: row["right"] for row in listed if "right" in row} == {
        f"{name} = load_account({name}_id)": name != "maker" for name in ("guest", "admin", "maker")
    }
    (row,) = answers("eval", "--edits", tmp_path, "--cuts", 2)
    assert (row["commits"], row["skipped"], row["changed_lines"]) == (2, 1, 3)
    assert row["covered"] == row["right"] == row["proposed"] - 1 > 0
    assert b"3 lines were changed" in run("eval", "--edits", tmp_path).stdout
