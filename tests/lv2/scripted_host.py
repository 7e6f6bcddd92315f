"""Runs lv2_host, whose source lists the commands of a script."""

import shlex
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Signal = NDArray[np.float64]


class ScriptedHost:
    """After a script, `lines` holds what it printed, and `messages` what the plugins did."""

    def __init__(self, build: Path, env: dict[str, str], folder: Path = Path()) -> None:
        self.program, self.env, self.folder = build / "tests/lv2/lv2_host", env, folder
        self.lines: list[str] = []
        self.messages = ""

    def play(self, signal: Signal, script: str) -> Signal:
        """Commands end with a semicolon or a line. A mono signal feeds both sides."""
        files = [self.folder / "host-in.raw", self.folder / "host-out.raw"]
        np.broadcast_to(signal, (len(signal), 2)).astype(np.float32).tofile(files[0])
        commands = ["\t".join(shlex.split(line)) for line in script.replace(";", "\n").splitlines()]
        done = subprocess.run([self.program, *files], input="\n".join(commands), env=self.env,
                              capture_output=True, text=True, timeout=200)
        self.lines, self.messages = done.stdout.splitlines(), done.stderr
        if done.returncode:
            raise ChildProcessError(f"lv2_host ended with {done.returncode}: {done.stderr}")
        return np.fromfile(files[1], np.float32).reshape(-1, 2).astype(np.float64)

    def printed(self, word: str) -> list[str]:
        """The rest of each line that begins with the word."""
        return [line.partition(" ")[2] for line in self.lines if line.partition(" ")[0] == word]

    def numbers(self, word: str) -> list[float]:
        return [float(rest) for rest in self.printed(word)]
