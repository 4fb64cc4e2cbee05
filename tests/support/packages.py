"""What `make package` has written."""

import tarfile
import zipfile

from harness import ROOT

ARCHIVE, VSIX, WHEEL = "midword-*.tar.gz", "midword-*-linux-x64.vsix", "midword-*manylinux*.whl"
DEB = "midword_*.deb"


def built(pattern):
    (path,) = ROOT.glob(f"dist/{pattern}")
    return path


def unpack(pattern, folder):
    opener = tarfile.open if pattern == ARCHIVE else zipfile.ZipFile
    with opener(built(pattern)) as opened:
        opened.extractall(folder)
    return folder
