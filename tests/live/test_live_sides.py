"""An A/B, switched by keys and over OSC. B inverts, which the level match cannot hide."""

import os
from pathlib import Path

import numpy as np
import pytest

import sound

TONE = sound.sine(200, 240)


def start_sides(rig, words="", **options):
    sound.write("a.wav", [0.25])
    sound.write("b.wav", [-0.5])
    for side in "ab":
        Path(f"{side}.yaml").write_text(f"chain: [{{effect: convolve, ir: {side}.wav}}]")
    rig.start(f"--sync --channels 1 --a-preset a.yaml --b-preset b.yaml {words}", **options)
    rig.feed(TONE, 2)


def assert_gain(rig, gain):
    rig.settle()
    rig.settle()
    fed, heard = (samples[-len(TONE):] for samples in rig.take())
    np.testing.assert_allclose(heard, fed * [gain, gain], atol=1e-5)


def test_keys_switch_sides(rig, terminal):
    start_sides(rig, "--record heard.wav", terminal=terminal)
    assert "b.yaml on cpu" in rig.wait_for("  B  -6.0 dB matched")
    for key, shown, gain in [("b", "> B", -0.25), (" ", "> A", 0.25), ("d", "BYPASSED", 1),
                             ("d", "\na b side", 0.25), (" ", "> B", -0.25), ("a", "> A", 0.25)]:
        rig.skip_messages()
        os.write(terminal[0], key.encode())
        rig.wait_for(shown)
        assert_gain(rig, gain)
    heard = rig.take()[1][:, 0]
    os.write(terminal[0], b"q")
    result = rig.finish()
    assert (result["side"], result["backend"], result["added_latency_frames"]) == ("a", "cpu", 0)
    assert result["a"] == {"name": "a.yaml on cpu", "backend": "cpu", "gain_db": 0,
                           "late_blocks": 0}
    assert result["b"]["gain_db"] == pytest.approx(-6.0206, abs=1e-3)

    heard, recorded = (np.trim_zeros(x, "f") for x in [heard, sound.read("heard.wav")[:, 0]])
    np.testing.assert_array_equal(recorded[:len(heard)], heard)


def test_osc_and_saving_reach_each_side(rig, port, osc):
    start_sides(rig, f"--control {port}")
    rig.wait_for("levels matched: A 0.0 dB, B -6.0 dB; A is heard")
    Path("trim.yaml").write_text("chain: [{effect: gain, id: trim, level: 6dB}]")
    for message, answer, gain in [
        ("/side s b", "hearing B", -0.25),
        ("/a/convolve/wet f -20", "matched: A 0.0 dB, B -26.0 dB", -0.025),
        ("/convolve/wet f 6", "matched: A 0.0 dB, B -6.0 dB", -0.25 * sound.factor(6)),
        ("/b/preset s trim.yaml", "matched: A 0.0 dB, B -12.0 dB", 0.25 * sound.factor(6)),
        ("/trim/level f -20", "matched: A -14.0 dB, B 0.0 dB", 0.1),
        ("/side s c", "there is no side 'c'", 0.1),
        ("/side i 0", "hearing A", 0.1),
    ]:
        osc(message)
        rig.wait_for(answer)
        assert_gain(rig, gain)
    assert rig.messages.count("ignored") == 1

    Path("trim.yaml").write_text("chain: [{effect: gain, level: -40dB}]")
    rig.wait_for("B: reloaded")
    rig.wait_for("matched: A -34.0 dB")
    assert_gain(rig, 0.01)
    assert rig.interrupt()["b"]["name"] == "trim.yaml on cpu"


def test_the_reference_cannot_be_a_side(warpfx, server):
    process = warpfx.start("live --b cpu gain")
    messages = process.communicate()[1].decode()
    assert process.returncode == 1
    assert "reference" in messages and "--a and --b" in messages
