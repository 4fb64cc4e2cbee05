"""Folders and git repositories for tests."""

from harness import run


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def git(folder, *words):
    author = ["-c", "user.name=midword", "-c", "user.email=midword@example.com"]
    return run("-C", folder, *author, "-c", "commit.gpgsign=false", *words, program="git")


def commit(folder, files):
    git(write(folder, files), "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "A change")
    return folder
