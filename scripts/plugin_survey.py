#!/usr/bin/env python3
"""Renders a burst of noise through every installed plugin, and counts the outcomes by format."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

RATE = 48000
TIMEOUT_SECONDS = 120
OUTCOMES = ("finite", "silenced", "refused", "other")


def render(warpfx: Path, source: Path, chain: str, tail: str) -> tuple[str, str]:
    """The outcome, and the last thing that warpfx said."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.wav")
        words = ["render", str(source), str(out), "--quiet", "--tail", tail, *shlex.split(chain)]
        try:
            run = subprocess.run([warpfx, *words], capture_output=True, timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            return "other", "hung"
        lines = run.stderr.decode(errors="replace").splitlines()
        said = "".join([line for line in lines if line.startswith("warpfx: ")][-1:])
        if run.returncode == 0 and np.isfinite(soundfile.read(out)[0]).all():
            return "silenced" if b"NaN" in run.stderr else "finite", said
        refused = run.returncode == 1 and said and "the plugin '" not in said
        return "refused" if refused and not out.exists() else "other", said


def survey(warpfx: Path, plugins: list[dict[str, Any]], tail: str,
           jobs: int) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:
        source = Path(folder, "noise.wav")
        noise = np.random.default_rng(0).uniform(-0.25, 0.25, (RATE // 4, 2))
        soundfile.write(source, noise, RATE, "FLOAT")
        yield from pool.map(lambda plugin: render(warpfx, source, plugin["chain"], tail), plugins)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpfx", type=lambda text: Path(text).absolute())
    parser.add_argument("--tail", default="full", help="as in warpfx render")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="renders at once")
    arguments = parser.parse_args()
    listing = subprocess.check_output([arguments.warpfx, "list", "plugins", "--json"])
    plugins = json.loads(listing)["plugins"]

    counts: dict[str, Counter[str]] = {}
    outcomes = survey(arguments.warpfx, plugins, arguments.tail, arguments.jobs)
    for plugin, (outcome, said) in zip(plugins, outcomes):
        counts.setdefault(plugin["format"], Counter())[outcome] += 1
        if outcome != "finite":
            print(f"{outcome}: {plugin['chain']}: {said}", file=sys.stderr)
    print(f"{'':8}" + "".join(f"{outcome:>10}" for outcome in OUTCOMES))
    for name, count in sorted(counts.items()):
        print(f"{name:8}" + "".join(f"{count[outcome]:10}" for outcome in OUTCOMES))
    return any(count["other"] for count in counts.values())


if __name__ == "__main__":
    sys.exit(main())
