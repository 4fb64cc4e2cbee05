#!/usr/bin/env python3
"""The wheel's `midword` command, which becomes the program inside the package."""

import os
import signal
import sys
from importlib.util import find_spec

# Importing the package would load NumPy and the library first.
package = find_spec("midword")
assert package and package.origin
program = os.path.join(os.path.dirname(package.origin), "bin", "midword")
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
os.execv(program, [program, *sys.argv[1:]])
