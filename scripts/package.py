"""Writes the packages that need only glibc 2.28 to dist/: an archive, a .vsix and a wheel."""

import os
import platform
import sys
import tarfile
import tempfile
from pathlib import Path

import vsix
from bundle import TOOLCHAIN, bundle, run, tool

ROOT = Path(__file__).resolve().parents[1]
DIST = ROOT / "dist"
BUILD = ROOT / "build-bundle"
PACKAGES = [
    "gxx_linux-64=12",
    "sysroot_linux-64=2.28",
    "libcurl=8.21.0=hcf29cc6_1",  # later builds bring ICU, which is larger than all the rest
    *"jansson libgit2=1.9 libmicrohttpd=1.0 libutf8proc openssl=3 zlib patchelf pkg-config".split(),
]
OPTIONS = [
    "-DMW_PORTABLE=ON",
    f"-DMW_DEPS_DIR={TOOLCHAIN.parent}",
    f"-DCMAKE_PREFIX_PATH={TOOLCHAIN}",
    "-DCMAKE_C_FLAGS=-DMADV_POPULATE_WRITE=23",  # newer than these headers, and only advice
]
# Old systems' C++ runtime is too old, and a second shared one would clash with NumPy's. So each
# file has its own, hidden.
OWN_RUNTIME = "-static-libstdc++ -static-libgcc -Wl,--exclude-libs,libstdc++.a:libgcc_eh.a"


def use_toolchain() -> None:
    """Through the environment, which also reaches the builds of llama.cpp and XGrammar."""
    run(ROOT / "scripts/conda.sh", TOOLCHAIN, *PACKAGES)
    os.environ["CC"], os.environ["CXX"] = str(tool("gcc")), str(tool("g++"))
    os.environ["LDFLAGS"] = f"{OWN_RUNTIME} -Wl,-rpath,{TOOLCHAIN}/lib"
    os.environ["PKG_CONFIG"] = str(TOOLCHAIN / "bin/pkg-config")


def install(prefix: Path) -> None:
    run(
        "cmake",
        "-S",
        ROOT,
        "-B",
        BUILD,
        "--log-level=WARNING",
        "-DCMAKE_INSTALL_LIBDIR=lib",
        *OPTIONS,
    )
    build = ["cmake", "--build", str(BUILD), "--parallel", str(os.cpu_count())]
    run(ROOT / "scripts/logged.sh", BUILD / "build.log", "Building the archive", *build)
    run("cmake", "--install", BUILD, "--prefix", prefix)
    libraries = prefix / "lib/midword"
    for library in bundle(prefix, libraries, prefix / "share/doc/midword"):
        # The name by which a static link asks for it.
        (libraries / (library.name.partition("-midword")[0] + ".so")).symlink_to(library.name)


def write_archive(prefix: Path) -> None:
    def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "root", "root"
        return entry

    with tarfile.open(DIST / f"{prefix.name}.tar.gz", "w:gz") as archive:
        archive.add(prefix, prefix.name, filter=without_owner)


def write_wheel(scratch: Path) -> None:
    os.environ["MIDWORD_FULL"] = "1"
    defines = [f"-Ccmake.define.{option.removeprefix('-D')}" for option in OPTIONS]
    build = [sys.executable, "-m", "pip", "wheel", "--no-deps", *defines, "-w", str(scratch)]
    run(ROOT / "scripts/logged.sh", BUILD / "build.log", "Building the wheel", *build, ROOT)
    wheel = [sys.executable, "-m", "wheel"]
    run(*wheel, "tags", "--remove", "--platform-tag=manylinux_2_28_x86_64", *scratch.glob("*.whl"))
    run(*wheel, "unpack", "--dest", scratch, *scratch.glob("*.whl"))
    (package,) = scratch.glob("*/midword")
    bundle(package, package / "lib", package / "licenses")
    run(*wheel, "pack", "--dest-dir", DIST, package.parent)


def main() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit("These packages are built on Linux on x86-64. Elsewhere, use `cmake --install`.")
    DIST.mkdir(exist_ok=True)
    use_toolchain()
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch) / f"midword-{vsix.version()}-Linux-x86_64"
        install(prefix)
        write_archive(prefix)
        vsix.write(DIST, prefix)
    with tempfile.TemporaryDirectory() as scratch:
        write_wheel(Path(scratch))


if __name__ == "__main__":
    main()
