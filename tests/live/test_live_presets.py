"""Any built-in preset can follow any other, and the latency grows as far as the budget allows."""

import re

import numpy as np
import pytest

import sound
from sound import RATE

NOISE = sound.noise(RATE, 2, peak=0.1)


@pytest.mark.parametrize("channels, first", [(2, "hall"), (1, "slap-back")])
def test_the_presets_follow_each_other(rig, warpfx, port, osc, channels, first):
    """With mono input, slap-back has one output and the others have two."""
    names = [row["name"] for row in warpfx.json("list presets")["presets"]]
    names.remove("two-way")  # it has more outputs
    names.remove("guitar-rig")  # it needs files
    assert len(names) == 15
    rig.start(f"--sync --channels {channels} --preset {first} --control {port}", 1024)
    rig.feed(NOISE[:, :channels], 2)
    for name in names if first == "hall" else reversed(names):
        osc(f"/preset s {name}")
        rig.wait_for(f"loaded {name}")
        start = rig.position
        rig.play_on(2048)
        assert np.all(np.std(rig.take()[1][start:], axis=0) > 0.01), name
    rig.interrupt()
    assert not re.search("ignored|kept the old", rig.messages)


def test_a_preset_takes_the_latency_that_it_needs_and_says_so(rig, warpfx, port, osc):
    needed = warpfx.json("check limiter --latency-budget 5ms")["latency_frames"]
    rig.start(f"--sync --preset hall --latency-budget 5ms --set send.wet=off --control {port}")
    assert "(0 frames)" in rig.messages
    rig.feed(NOISE, 2)
    osc("/preset s chamber")
    assert f"({needed} frames): limiter" in rig.wait_for("the added latency is now")
    rig.wait_for("loaded chamber")
    for key, value in ("wet", "off"), ("dry", "0dB"):
        osc(f"/send/{key} s {value}")
        rig.wait_for(f"send.{key}={value}")
    rig.assert_sounds_like(sound.impulse(needed + 1, needed))
    assert rig.interrupt()["added_latency_frames"] == needed


def test_a_preset_beyond_the_budget_is_refused_by_the_name_of_its_limiter(rig, port, osc):
    rig.start("--sync --preset hall --latency-budget 1ms --set send.wet=off --set send.dry=0dB "
              f"--control {port}")
    rig.feed(NOISE, 2)
    osc("/preset s chamber")
    refusal = rig.wait_for("warning: OSC: ignored /preset")
    assert "limiter adds" in refusal and "--latency-budget" in refusal
    rig.assert_sounds_like([1.0])
    assert rig.interrupt()["added_latency_frames"] == 0
