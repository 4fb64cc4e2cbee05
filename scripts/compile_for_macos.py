"""Compiles all our own C for macOS on Arm, with the given build's flags. It links nothing."""

import concurrent.futures
import json
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMPILER = [sys.executable, "-m", "ziglang", "cc", "-target", "aarch64-macos"]
# These libraries' headers are the same on a Mac, but lie among those of this system's C library.
HEADERS = ["curl", "git2*", "jansson*", "microhttpd.h", "openssl", "utf8proc.h"]


def link_headers(folder: Path) -> list[str]:
    """Gives the flags that find them."""
    flags = []
    for own in "", sysconfig.get_config_var("MULTIARCH"):
        links = folder / (own or "all")
        links.mkdir()
        flags += ["-isystem", str(links)]
        for pattern in HEADERS:
            for header in Path("/usr/include", own).glob(pattern):
                (links / header.name).symlink_to(header)
    return flags


def portable_flags(command: str) -> list[str]:
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    wanted = ("-D", "-I", "-isystem", "-W", "-std=", "-ffp-contract")
    return [word for word in words if word.startswith(wanted) and "/usr/include" not in word]


def main() -> None:
    entries = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    commands = {entry["file"]: entry["command"] for entry in entries}
    sources = [path for top in ("src", "program") for path in (ROOT / top).rglob("*.c")]
    with tempfile.TemporaryDirectory() as folder:
        headers = link_headers(Path(folder))

        def compiles(source: Path) -> bool:
            flags = [*portable_flags(commands[str(source)]), *headers]
            made = f"{folder}/{sources.index(source)}.o"
            return subprocess.run([*COMPILER, *flags, "-c", source, "-o", made]).returncode == 0

        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(compiles, sources))
    print(f"{sum(results)} of {len(results)} files compile for macOS")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
