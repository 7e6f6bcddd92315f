#!/usr/bin/env python3
"""The `warpfx` command of a wheel: becomes the program that lies in the package."""

import importlib.util
import os
import signal
import sys

# Found without an import, which would load NumPy.
package = importlib.util.find_spec("warpfx")
if not package or not package.origin:
    sys.exit("warpfx: its Python package is missing; install it again")
# Python ignores these, and the program would inherit that.
for number in signal.SIGPIPE, signal.SIGXFSZ:
    signal.signal(number, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(package.origin), "bin/warpfx"), sys.argv)
