"""Becomes the `kernlink` program. This lies outside the package so that it need not import NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores this signal, and a program that it starts would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "kernlink", "bin", "kernlink"), sys.argv)
