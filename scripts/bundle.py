"""Makes an installed tree complete: it gets the toolchain's libraries that it needs, and their
licences."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

TOOLCHAIN = Path(__file__).resolve().parents[1] / ".deps/bundle/toolchain"
PATCHELF = TOOLCHAIN / "bin/patchelf"


def run(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def tool(name: str) -> Path:
    return TOOLCHAIN / f"bin/x86_64-conda-linux-gnu-{name}"


def binaries(tree: Path) -> list[Path]:
    files = [path for path in tree.rglob("*") if path.is_file() and not path.is_symlink()]
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def needs(binary: Path) -> list[str]:
    return run(PATCHELF, "--print-needed", binary).split()


def needed_from_toolchain(users: list[Path]) -> set[str]:
    """All that they need in the end. glibc is not among these, as it lies in the sysroot."""
    found: set[str] = set()
    waiting = list(users)
    while waiting:
        for name in needs(waiting.pop()):
            if name not in found and (library := TOOLCHAIN / "lib" / name).exists():
                found.add(name)
                waiting.append(library)
    return found


def own_name(soname: str) -> str:
    """A process has one library of each name, and Python's libcrypto may be too old for ours."""
    return soname.replace(".so", "-midword.so", 1)


def without_toolchain_paths(library: bytes) -> bytes:
    """Libraries look for certificates, settings and plug-ins where they were installed. On another
    machine, someone else may own that folder."""
    folder = bytes(TOOLCHAIN)

    def moved(text: re.Match[bytes]) -> bytes:
        return text[0].replace(folder, b"/nonexistent").ljust(len(text[0]), b"\0")

    return re.sub(re.escape(folder) + rb"[^\0]*", moved, library)


def relink(binary: Path, folder: Path, carried: set[str]) -> None:
    """Stripping comes first, as it can damage a file that patchelf has changed."""
    run(tool("strip"), "--strip-unneeded", binary)
    for name in sorted(carried.intersection(needs(binary))):
        run(PATCHELF, "--replace-needed", name, own_name(name), binary)
    # Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, where another llama.cpp may lie.
    path = f"$ORIGIN/{os.path.relpath(folder, binary.parent)}"
    run(PATCHELF, "--force-rpath", "--set-rpath", path, binary)


def copy_licences(carried: set[str], folder: Path) -> None:
    lines = ["These libraries are conda-forge's builds. Only their names and paths were changed.\n"]
    for record in sorted(TOOLCHAIN.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if any(f"lib/{name}" in package["files"] for name in carried):
            name, info = package["name"], Path(package["link"]["source"]) / "info"
            shutil.copytree(info / "licenses", folder / name)
            for file in package["files"]:  # PCRE2's first one only points to this one
                if Path(file).stem == "LICENCE":
                    shutil.copy(TOOLCHAIN / file, folder / name)
            home = json.loads((info / "about.json").read_text())["home"]
            lines.append(f"{name} {package['version']}: {package['license']}; source at {home}")
    shutil.copytree(TOOLCHAIN / "share/licenses/libstdc++", folder / "libstdc++")
    (folder / "LIBRARIES").write_text("\n".join(lines) + "\n")


def bundle(tree: Path, folder: Path, licences: Path) -> list[Path]:
    """Returns the libraries that it has put in `folder`."""
    carried = needed_from_toolchain(binaries(tree))
    copies = {name: folder / own_name(name) for name in carried}
    for name, copy in copies.items():
        copy.write_bytes(without_toolchain_paths((TOOLCHAIN / "lib" / name).read_bytes()))
    for binary in binaries(tree):
        relink(binary, folder, carried)
    for copy in copies.values():
        run(PATCHELF, "--set-soname", copy.name, copy)
    copy_licences(carried, licences)
    return list(copies.values())
