"""No key, message or edit sends a crossover's bass to its tweeters."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import fftconvolve

import sound
from sound import RATE

BASS = sound.sine(40, RATE // 40)
RISK = "tweeters"
# Outputs 1 and 2 are a woofer and a tweeter.
CROSSOVER = """chain:
  - {effect: gain, id: volume}
  - effect: convolve
    id: split
    paths: [{input: 1, output: 1, file: one.wav}, {input: 1, output: 2, file: one.wav}]
  - {effect: eq, id: low, type: lowpass, freq: 2kHz, on: 1}
  - {effect: eq, id: high, type: highpass, freq: 2kHz, on: 2}
"""
# A second-order high-pass, and a little for the fade-in.
MOST_BASS = 1.5 * (40 / 2000) ** 2 * BASS.max()


@pytest.fixture(autouse=True)
def presets(warpfx):
    sound.write("one.wav", [1.0])
    Path("crossover.yaml").write_text(CROSSOVER)
    Path("mono.yaml").write_text("chain: [{effect: gain}]")
    Path("stereo.yaml").write_text("chain: [{effect: channels, pick: '1,1'}]")


def start(rig, words, **how):
    """Returns the position from which the tone is steady."""
    rig.start(f"--sync --channels 1 {words}", **how)
    rig.feed(BASS, 2)
    rig.settle()
    return rig.position


def assert_only_the_woofer_has_bass(rig, first):
    rig.settle()
    woofer, tweeter = np.abs(rig.take()[1][first:]).max(axis=0)
    assert woofer == pytest.approx(BASS.max(), rel=0.01)
    assert tweeter <= MOST_BASS


def test_osc_cannot_bypass_its_filters(rig, port, osc):
    first = start(rig, f"--preset crossover.yaml --control {port}")
    for message in ["/high/on i 1", "/high/bypass i 1", "/high/dry f 0", "/split/dry f 0",
                    "/preset s stereo.yaml"]:
        osc(message)
        assert RISK in rig.wait_for(f"warning: OSC: ignored {message.split()[0]}")
    for message, answer in [("/bypass i 1", "bypass on"), ("/bypass i 0", "bypass off"),
                            ("/volume/bypass i 1", "set volume"), ("/low/freq f 2100", "set low")]:
        osc(message)
        rig.wait_for(answer)
    assert_only_the_woofer_has_bass(rig, first)


def test_an_edit_cannot_bypass_it(rig):
    first = start(rig, "--preset crossover.yaml")
    split_alone = CROSSOVER.split("  - {effect: eq")[0]
    for edit in [CROSSOVER.replace("id: high", "id: high, bypass: on"),
                 CROSSOVER.replace("id: high", "id: high, dry: 0dB"),
                 split_alone + "    bypass: on\n", "chain: []"]:
        Path("crossover.yaml").write_text(edit)
        assert RISK in rig.wait_for("kept the old sound")
    assert_only_the_woofer_has_bass(rig, first)


@pytest.mark.parametrize("words, key", [
    ("--preset crossover.yaml", b"b"),
    ("--a-preset crossover.yaml --b-preset crossover.yaml", b"d"),
])
def test_the_key_bypasses_only_what_comes_before_it(rig, terminal, words, key):
    Path("crossover.yaml").write_text(CROSSOVER.replace("id: volume", "id: volume, level: -20dB"))
    first = start(rig, words, terminal=terminal)
    os.write(terminal[0], key)
    rig.wait_for("BYPASSED")
    rig.settle()
    assert_only_the_woofer_has_bass(rig, rig.position)
    # The corners of the fade are treble, so here the bass is measured period by period.
    period = np.exp(2j * np.pi * np.arange(len(BASS)) / len(BASS)) * 2 / len(BASS)
    assert np.abs(fftconvolve(rig.take()[1][first:, 1], period, "valid")).max() <= MOST_BASS


def test_one_that_is_loaded_during_a_bypass_is_in_place(rig, port, osc):
    start(rig, f"--preset stereo.yaml --control {port}")
    osc("/bypass i 1")
    rig.wait_for("bypass on")
    osc("/preset s two-way")
    rig.wait_for("loaded two-way")
    rig.settle()
    assert_only_the_woofer_has_bass(rig, rig.position)


@pytest.mark.parametrize("both, other", [("crossover", "stereo"), ("stereo", "crossover")])
def test_one_side_cannot_become_the_bypass_of_the_other(rig, port, osc, both, other):
    rig.start(f"--sync --channels 1 --a-preset {both}.yaml --b-preset {both}.yaml --control {port}")
    osc(f"/b/preset s {other}.yaml")
    assert RISK in rig.wait_for("B: OSC: ignored /b/preset")


@pytest.mark.parametrize("words", [
    "--preset crossover.yaml --set high.bypass=on",
    "--preset crossover.yaml --set split.bypass=on --set high.bypass=on",
    "--a-preset crossover.yaml --b-preset mono.yaml",
    "--a-preset stereo.yaml --b-preset crossover.yaml",
    "crossover at=2kHz bypass=on",
    "crossover at=2kHz dry=0dB",
    "channels pick=1,1,1 eq type=highpass freq=2kHz on=3 bypass=on",
])
def test_it_cannot_start_bypassed(server, warpfx, words):
    server.run()
    warpfx.refuses(f"live --sync --duration 10ms --channels 1 {words}", RISK)
