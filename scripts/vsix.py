"""Packs editors/vscode as a .vsix in the given folder, and prints its path."""

import json
import re
import sys
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "editors/vscode"
PLATFORM = "linux-x64"
LOADED = r"\.so\.\d+$|-midword\.so|^libggml-cpu-"  # llama.cpp, the other libraries, ggml's kernels
TYPES = {
    "json": "application/json",
    "js": "application/javascript",
    "md": "text/markdown",
    "txt": "text/plain",
    "vsixmanifest": "text/xml",
}
MANIFEST = """<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="{name}" Version="{version}" Publisher="{publisher}"{target}/>
    <DisplayName>{displayName}</DisplayName>
    <Description>{description}</Description>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json"/>
  </Assets>
</PackageManifest>
"""


def content_types() -> str:
    rows = "".join(f'<Default Extension=".{end}" ContentType="{t}"/>' for end, t in TYPES.items())
    space = "http://schemas.openxmlformats.org/package/2006/content-types"
    return f'<?xml version="1.0" encoding="utf-8"?>\n<Types xmlns="{space}">{rows}</Types>\n'


def version() -> str:
    header = (ROOT / "include/midword/core.h").read_text()
    return str(re.findall('define MW_VERSION "(.*)"', header)[0])


def program_files(prefix: Path) -> list[Path]:
    """What the program needs of an install. A .vsix has no links, so each library goes in under the
    name that is asked for."""
    libraries = (prefix / "lib/midword").iterdir()
    loaded = [path for path in libraries if re.search(LOADED, path.name)]
    licences = [path for path in (prefix / "share/doc").rglob("*") if path.is_file()]
    return sorted([prefix / "bin/midword", *loaded, *licences])


def write(folder: Path, prefix: Path | None = None) -> Path:
    """With the program that is installed at `prefix`, it is a package for Linux on x86-64."""
    package = json.loads((SOURCE / "package.json").read_text()) | {"version": version()}
    words = {name: escape(value) for name, value in package.items() if isinstance(value, str)}
    words["target"] = f' TargetPlatform="{PLATFORM}"' if prefix else ""
    path = folder / f"midword-{version()}{f'-{PLATFORM}' if prefix else ''}.vsix"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", content_types())
        archive.writestr("extension.vsixmanifest", MANIFEST.format(**words))
        archive.writestr("extension/package.json", json.dumps(package, indent=2))
        archive.write(ROOT / "LICENSE", "extension/LICENSE.txt")
        for file in [SOURCE / "README.md", *sorted(SOURCE.glob("*.js"))]:
            archive.write(file, f"extension/{file.name}")
        if prefix:
            for file in program_files(prefix):
                archive.write(file, f"extension/program/{file.relative_to(prefix)}")
    return path


if __name__ == "__main__":
    print(write(Path(sys.argv[1])))
