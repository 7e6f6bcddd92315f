"""ffmpeg and sox, as independent makers and readers of sound files."""

import shlex
import subprocess


def run(line, stdin=b""):
    return subprocess.run(shlex.split(line), input=stdin, stdout=subprocess.PIPE,
                          check=True).stdout


def ffmpeg(words):
    return run(f"ffmpeg -v error -y {words}")
