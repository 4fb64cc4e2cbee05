"""What is left out of a project, against git's own answer."""

import json
import os
import random

import pytest
from harness import answer, batch
from lsp_client import Editor, end_of
from projects import NAME, REST, TYPED, ghost
from repositories import commit, git, write

FOLDERS, FILES = ["a", "b", "Doc", "x y"], ["a", "b.md", "c.log", "F.MD", "#d", "!e"]
GLOBS = [*FOLDERS, "doc", "*", "*", "**", "*.md", "*.log", "?", "[a-b]*", "[!a]", r"\#d", r"\!e"]


def make_rules(chance):
    def line():
        parts = "/".join(chance.choices(GLOBS, k=chance.choice([1, 1, 2, 3])))
        return (
            chance.choice(["", "", "!", "/", "!/", "#"]) + parts + chance.choice(["", "", "/", " "])
        )

    text = chance.choice(["\n", "\r\n"]).join(line() for _ in range(chance.randrange(4)))
    return chance.choice(["", "\ufeff"]) + text


def make_tree(top, chance):
    """Gives each file's path and the name that only it holds."""
    folders = {"/".join(chance.choices(FOLDERS, k=chance.randrange(4))) for _ in range(8)}
    paths = {top / "work" / each / f"{chance.choice(FILES)}" for each in sorted(folders) * 3}
    paths = [path for path in sorted(paths) if not any(path in other.parents for other in paths)]
    names = {path: "".join(chance.choices("qxzjkvw", k=7)) + "_count" for path in paths}
    write(top, {path: name + "\n" for path, name in names.items()})
    git(top, "init", "-q")
    git(top, "config", "core.excludesFile", top / ".git/mine")
    git(top, "config", "core.ignoreCase", chance.choice(["true", "false"]))
    git(top, "--literal-pathspecs", "add", *chance.sample(paths, 3))
    lists = [top / "work" / each / ".gitignore" for each in chance.sample(sorted(folders), 3)]
    lists += [top / ".gitignore", top / ".git/info/exclude", top / ".git/mine"]
    write(top, {path: make_rules(chance) for path in lists})
    return names


@pytest.mark.parametrize("seed", range(40))
def test_what_is_left_out_is_what_git_ignores(model, tmp_path, seed):
    chance = random.Random(seed)
    top = tmp_path / "top"
    names, root = make_tree(top, chance), chance.choice([top, top / "work"])
    listed = git(top, "ls-files", "-coz", "--exclude-standard").stdout.decode().split("\0")
    kept = {top / name for name in listed} & set(names)
    replies = batch(
        "inline", [{"prompt": name[:7]} for name in names.values()], *model, "--project", root
    )
    assert {path for path, r in zip(names, replies, strict=True) if r["text"] == "_count"} == kept
    with Editor(*model, root=root) as editor:
        for path, name in names.items():
            editor.open(name.replace("count", "open"), path.as_uri())
        asker = (tmp_path / "asker").as_uri()
        shown = {path: ghost(editor, asker, name[:7]) for path, name in names.items()}
    assert {path: text for path, text in shown.items() if text} == dict.fromkeys(kept, "_open")


def is_kept(model, root, path, *flags, **options):
    """It must be the same whether the file is open or closed."""
    write(root, {path: NAME})
    with Editor(*model, *flags, root=root, options=options) as editor:
        closed = ghost(editor, (root / "main.py").as_uri())
        editor.open(NAME, (root / path).as_uri())
        assert ghost(editor, (root / "main.py").as_uri()) == closed
    (root / path).unlink()
    return closed == REST


def test_nothing_restores_a_file_in_a_folder_that_is_left_out(model, tmp_path):
    root = commit(tmp_path, {".gitignore": "private/\n!*.md\n", "mine/tracked.md": ""})
    assert not is_kept(model, root, "private/a.md")
    assert is_kept(model, root, "mine/tracked.md")
    assert not is_kept(model, root, "mine/tracked.md", exclude=["mine/"])


def test_the_flags_list_and_the_settings_list_both_count(model, tmp_path):
    for path in "private/a.md", "mine/a.md":
        assert not is_kept(model, tmp_path, path, "--exclude", "private/", exclude=["mine/"])
    assert not is_kept(model, tmp_path, "private/a.md", "--exclude", "private/", exclude=[])
    assert is_kept(model, tmp_path, "other/a.md", "--exclude", "private/", exclude=["mine/"])


@pytest.mark.parametrize("kind", ["partial", "sha256", "worktree", "another's"])
def test_the_rules_count_where_libgit2_opens_no_repository(model, tmp_path, kind):
    first, root = commit(tmp_path / "first", {"a": ""}), tmp_path / "second"
    if kind == "partial":
        git(tmp_path, "clone", "--filter=blob:none", "--sparse", first.as_uri(), root)
    elif kind == "worktree":
        git(first, "worktree", "add", root)
    else:
        git(tmp_path, "init", *["--object-format=sha256"] * (kind == "sha256"), root)
    home = first if kind == "worktree" else root
    write(home, {".git/info/exclude": "by_info.py\n", ".git/mine": "by_config.py\n"})
    git(root, "config", "core.excludesFile", home / ".git/mine")
    if kind == "another's":
        if os.geteuid():
            pytest.skip("only root can give a folder away")
        for path in root, root / ".git":
            os.chown(path, 12345, -1)
    kept = [is_kept(model, root, name) for name in ("by_info.py", "by_config.py", "other.py")]
    assert kept == [False, False, True]


def test_a_nested_repository_has_its_own_rules(model, tmp_path):
    commit(tmp_path, {".gitignore": "*.txt\nhidden/\n"})
    for name in "inner", "hidden":
        commit(tmp_path / name, {".gitignore": "*.log\n"})
    paths = ["inner/a.txt", "inner/a.log", "hidden/a.py"]
    assert [is_kept(model, tmp_path, path) for path in paths] == [True, False, False]


def test_an_empty_index_says_why(model, tmp_path):
    root = write(commit(tmp_path, {"a": ""}), {".gitignore": "*\n", "work/zoo.py": NAME}) / "work"
    assert "git ignores" in answer("inline", *model, "--project", root, TYPED)["notes"][0]
    with Editor(*model, root=root) as editor:
        assert ghost(editor, (root / "main.py").as_uri()) == ""
        assert "git ignores all" in json.dumps(editor.seen)
    git(root, "init", "-q")
    assert answer("inline", *model, "--project", root, TYPED)["text"] == REST


def test_a_fifo_is_passed_over(model, tmp_path):
    os.mkfifo(write(commit(tmp_path, {"a": ""}), {"zoo.py": NAME}) / ".gitignore")
    with Editor(*model, root=tmp_path) as editor:
        editor.open(TYPED, main := (tmp_path / "main.py").as_uri())
        editor.settle()
        assert editor.ghost(*end_of(TYPED), uri=main) == [REST]
