"""Every effect that warpfx lists, with each key in turn at its extremes and at each choice."""

import re
from pathlib import Path

import numpy as np
import pytest

import amp_models
import sound
from program import TIMEOUT_SECONDS

pytestmark = pytest.mark.acoustics
RATE = 8000  # low, so that even the largest plate takes about a second
LIMITS = "--tail 50ms --backend cpu --threads 1"
# What an effect needs in order to run. The key under test overrides these.
SETTINGS = {"convolve": {"ir": "in.wav"}, "matrix": {"row": "1", "on": "1"}, "tap": {"bus": "a"},
            "take": {"bus": "in"}, "mix": {"bus": "in"},
            "crossover": {"at": "1kHz"}, "amp": {"model": "m.nam"}, "apo": {"file": "apo.txt"}}


def extremes(key):
    if key["takes"] == "on or off":
        return ["on", "off"]
    ends = [key["min"], key["max"]] if "min" in key else []
    values = [f"{end:.15g}{key.get('unit', '')}" for end in ends] + key.get("words", [])
    return [value for value in values if value != key["default"]]


def renders(warpfx, effect, key, value):
    """False if it is refused, which it must be in one line that gives a way out."""
    settings = SETTINGS.get(effect, {}) | {key: value}
    words = " ".join([effect, *(f"{name}={text}" for name, text in settings.items())])
    Path("out.wav").unlink(missing_ok=True)
    with warpfx.start(f"--quiet render in.wav out.wav {words} {LIMITS}") as process:
        refused = process.wait(timeout=TIMEOUT_SECONDS) in (1, 2)
        warpfx.finish(process, process.returncode if refused else 0)
    if refused:
        assert re.fullmatch(f"warpfx: .*{effect}.*; .+\n", warpfx.messages), words
        assert not Path("out.wav").exists(), words
    else:
        assert np.isfinite(sound.read("out.wav")).all(), words
    return not refused


@pytest.mark.slow
def test_every_extreme_is_finite_or_refused_clearly(warpfx):
    sound.write("in.wav", sound.noise(RATE // 20, 2, peak=1), RATE)
    Path("apo.txt").write_text("Filter: ON HP Fc 50 Hz\nDelay: 9 ms\n")
    amp_models.write("m.nam", amp_models.make("tiny"))
    effects = [row["name"] for row in warpfx.json("list effects")["effects"]]
    assert {"convolve", "plate"} <= set(effects)
    for effect in effects:
        rendered = [renders(warpfx, effect, key["name"], value)
                    for key in warpfx.json(f"info {effect}")["parameters"]
                    for value in extremes(key)]
        # Refusing everything, as for want of a required file, would prove nothing.
        assert 2 * sum(rendered) >= len(rendered), f"{effect} needs SETTINGS"
