"""The wheel's `midword` command. It lies beside the package, whose import would load NumPy and the
library first."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "midword", "bin", "midword")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])
