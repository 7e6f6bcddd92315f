"""Running other programs."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*words, cwd=None, **environment):
    """Returns the standard output of a command, which must succeed."""
    done = subprocess.run(words, cwd=cwd, env={**os.environ, **environment}, text=True,
                          capture_output=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
