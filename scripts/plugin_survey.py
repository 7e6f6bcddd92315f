#!/usr/bin/env python3
"""Renders a burst of noise through every installed plugin, and counts the outcomes by family."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

RATE = 48000
TIMEOUT_SECONDS = 120
OUTCOMES = ("finite", "silenced", "refused", "other")

# What a plugin's chain or maker holds, for each Debian package.
FAMILIES = {
    "x42-plugins": ("gareus.org",),
    "mda-lv2": ("drobilla.net/plugins/mda",),
    "dragonfly-reverb-lv2": ("dragonfly",),
    "calf-plugins": ("calf.sourceforge.net",),
    "ladspa-sdk": ("LADSPA example plugins",),
}


def family_of(plugin: dict[str, Any]) -> str:
    text = f"{plugin['chain']} {plugin.get('maker')}"
    for family, marks in FAMILIES.items():
        if any(mark in text for mark in marks):
            return family
    # swh's plugins have many makers, but all of its files end in a number.
    stem = Path(shlex.split(plugin["chain"])[1]).stem
    return "swh-plugins" if plugin["format"] == "ladspa" and stem[-4:].isdigit() else "others"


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
        refused = run.returncode == 1 and said and not said.startswith("warpfx: the plugin '")
        return "refused" if refused and not out.exists() else "other", said


def survey(warpfx: Path, plugins: list[dict[str, Any]], tail: str) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        source = Path(folder, "noise.wav")
        noise = np.random.default_rng(0).uniform(-0.25, 0.25, (RATE // 4, 2))
        soundfile.write(source, noise, RATE, "FLOAT")
        return list(pool.map(lambda plugin: render(warpfx, source, plugin["chain"], tail), plugins))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpfx", type=Path)
    parser.add_argument("--tail", default="full", help="as in warpfx render")
    arguments = parser.parse_args()
    listing = subprocess.check_output([arguments.warpfx, "list", "plugins", "--json"])
    plugins = json.loads(listing)["plugins"]

    counts: dict[str, Counter[str]] = {}
    for plugin, (outcome, said) in zip(plugins, survey(arguments.warpfx, plugins, arguments.tail)):
        counts.setdefault(family_of(plugin), Counter())[outcome] += 1
        if outcome != "finite":
            print(f"{outcome}: {plugin['chain']}: {said}", file=sys.stderr)
    print(f"{'':22}" + "".join(f"{outcome:>10}" for outcome in OUTCOMES))
    for family, count in sorted(counts.items()):
        print(f"{family:22}" + "".join(f"{count[outcome]:10}" for outcome in OUTCOMES))
    return any(count["other"] for count in counts.values())


if __name__ == "__main__":
    sys.exit(main())
