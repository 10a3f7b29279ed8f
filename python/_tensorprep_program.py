"""Starts the program that the wheel holds. This lies outside the package, since importing NumPy would take longer
than most runs do."""

import os
import signal
import sys


def main() -> None:
    # Python ignores this signal, and a program inherits that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "tensorprep", "bin", "tensorprep")
    os.execv(program, ["tensorprep", *sys.argv[1:]])
