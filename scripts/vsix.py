"""Packs editors/vscode as a .vsix in the given folder, and prints its path."""

import json
import re
import sys
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "editors/vscode"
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
    <Identity Language="en-US" Id="{name}" Version="{version}" Publisher="{publisher}"/>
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


def main() -> None:
    (version,) = re.findall(
        'define MW_VERSION "(.*)"', (ROOT / "include/midword/core.h").read_text()
    )
    package = json.loads((SOURCE / "package.json").read_text()) | {"version": version}
    words = {name: escape(value) for name, value in package.items() if isinstance(value, str)}
    path = Path(sys.argv[1]) / f"midword-{version}.vsix"
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", content_types())
        archive.writestr("extension.vsixmanifest", MANIFEST.format(**words))
        archive.writestr("extension/package.json", json.dumps(package, indent=2))
        archive.write(ROOT / "LICENSE", "extension/LICENSE.txt")
        for file in [SOURCE / "README.md", *sorted(SOURCE.glob("*.js"))]:
            archive.write(file, f"extension/{file.name}")
    print(path)


if __name__ == "__main__":
    main()
