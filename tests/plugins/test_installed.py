"""Debian's plugins: against other hosts, and a sample of each package."""

import subprocess

import numpy as np
import pytest

import sound

pytestmark = pytest.mark.extended

FOLDER = "/usr/lib/ladspa"


@pytest.mark.parametrize("file, label, channels, controls", [
    ("amp_1181", "amp", 1, {"amps_gain": -3.5}),
    ("filter", "lpf", 1, {"cutoff_frequency": 3000}),
    ("delay", "delay_5s", 1, {"delay": 0.01, "dry_wet_balance": 0.3}),
    ("svf_1214", "svf", 1, {"filter_type": 2, "filter_freq": 900, "filter_q": 0.3,
                            "filter_resonance": 0.2}),
    ("valve_1209", "valve", 1, {"distortion_level": 0.4, "distortion_character": 0.6}),
    ("amp", "amp_stereo", 2, {"gain": 0.7}),
])
def test_ladspa_plugins_sound_as_in_other_hosts(host, file, label, channels, controls):
    signal = sound.write("in16.wav", sound.noise(5000, channels), subtype="PCM_16")
    keys = " ".join(f"{key}={value}" for key, value in controls.items())
    got = host.render(signal, f"--tail none ladspa file={FOLDER}/{file}.so label={label} {keys}")
    plugin = [f"{FOLDER}/{file}.so", label, *map(str, controls.values())]

    # sox carries 32 bits.
    subprocess.run(["sox", "in.wav", "sox.wav", "ladspa", *plugin], check=True)
    sound.assert_same(got, sound.read("sox.wav"))

    # applyplugin carries 16, and rounds down. Rounded alike, no sample may differ.
    subprocess.run(["applyplugin", "in16.wav", "apply.wav", *plugin], check=True)
    assert np.array_equal(np.floor(got * 32768), sound.read("apply.wav", "int16"))


@pytest.mark.parametrize("chain", [
    "lv2 uri=http://gareus.org/oss/lv2/fil4#stereo",
    "lv2 uri=http://gareus.org/oss/lv2/dpl#mono",
    "lv2 uri=http://drobilla.net/plugins/mda/Ambience",
    "lv2 uri=http://drobilla.net/plugins/mda/Leslie",
    "lv2 uri=urn:dragonfly:plate",
    "ladspa file=plate_1423",
    "ladspa file=chebstortion_1430",  # it reads its stack uninitialised
    "ladspa file=fast_lookahead_limiter_1913",
])
def test_a_sample_renders_finite_sound(warpfx, chain):
    warpfx.env["LSAN_OPTIONS"] += ":detect_leaks=0"  # the plugins have leaks of their own
    got = warpfx.render(sound.noise(4800, 2), f"--tail 0.2s {chain}")
    assert np.isfinite(got).all() and np.abs(got).max() > 0.01
    assert "NaN" not in warpfx.messages
