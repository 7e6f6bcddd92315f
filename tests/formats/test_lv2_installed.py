"""Other people's LV2 plugins, from Debian's packages of mda, x42, LSP and Dragonfly."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sound

pytestmark = pytest.mark.extended

MDA, X42 = "http://drobilla.net/plugins/mda/", "http://gareus.org/oss/lv2/"
LSP_CONVOLVER = "http://lsp-plug.in/plugins/lv2/impulse_responses_mono"
SIGNAL = sound.noise(4000, channels=2)


@pytest.fixture
def leaky(warpfx):
    """For plugins whose own leaks are not the host's."""
    warpfx.env["LSAN_OPTIONS"] += ":detect_leaks=0"


def lv2apply(uri, controls):
    options = [word for item in controls.items() for word in ("-c", *map(str, item))]
    subprocess.run(["lv2apply", "-i", "in.wav", "-o", "peer.wav", *options, uri], check=True)
    return sound.read("peer.wav")


# lv2apply runs one frame at a time, so these are plugins that blocks make no difference to.
@pytest.mark.parametrize("name, controls", [
    ("Delay", {"l_delay": 0.125, "feedback": 0.5, "fx_mix": 0.75}),
    ("Overdrive", {"drive": 0.75, "muffle": 0.25}),
    ("Image", {"s_width": 0.875, "m_pan": 0.25}),
    ("Dynamics", {"thresh": 0.25, "ratio": 0.75}),
    ("Ambience", {"size": 0.25, "mix": 0.5}),
])
def test_output_matches_an_independent_host(warpfx, name, controls):
    words = " ".join(f"{key}={value}" for key, value in controls.items())
    got = warpfx.render(SIGNAL, f"lv2 uri={MDA}{name} {words} --tail none")
    sound.assert_same(got, lv2apply(MDA + name, controls))
    assert sound.residual_db(got, lv2apply(MDA + name, {})) > -40


@pytest.mark.parametrize("plugin, gain", [
    ("zeroconvolv#CfgStereo ir=", 1),
    ("zeroconvolv#CfgStereo buffered=off ir=", 1),
    ("convoLV2#Stereo impulse=", 0.5),  # it halves every IR
])
def test_a_convolver_takes_its_file_and_nulls_against_ours(warpfx, plugin, gain):
    sound.write("ir.wav", sound.noise(20000, channels=2, seed=1, peak=0.02))
    ours = gain * warpfx.render(SIGNAL, "convolve ir=ir.wav --tail 400ms")
    theirs = warpfx.render(SIGNAL, f"lv2 uri={X42}{plugin}ir.wav --tail 400ms")
    sound.assert_same(theirs, ours)


def test_a_convolver_given_no_sound_file_fails(warpfx):
    sound.write("in.wav", SIGNAL)
    Path("ir.wav").write_text("not sound")
    warpfx.refuses(f"render in.wav out.wav lv2 uri={X42}zeroconvolv#CfgStereo ir=ir.wav",
                   "ir.wav", "could not load", "cannot open IR")


def test_a_convolver_that_hides_its_failure_to_load_fails(warpfx):
    sound.write("in.wav", SIGNAL)
    Path("ir.wav").write_text("not sound")
    warpfx.run(f"render in.wav out.wav lv2 uri={X42}convoLV2#Stereo impulse=ir.wav", status=1)
    warpfx.said("ir.wav: the plugin makes only silence with it")
    assert not Path("out.wav").exists()


def test_a_convolver_with_no_file_is_warned_of(warpfx):
    assert not warpfx.render(SIGNAL, f"lv2 uri={X42}zeroconvolv#CfgStereo --tail none").any()
    warpfx.said("made only silence; check that it has a file")


@pytest.mark.parametrize("block, latency", [(32, 32), (48, 48), (100, 60), (128, 0)])
def test_live_callbacks_are_gathered_into_a_plugins_shortest_block(warpfx, block, latency):
    plan = warpfx.json(f"check lv2 uri={X42}convoLV2#Stereo --latency-budget 5ms --block {block}")
    assert plan["latency_frames"] == latency


def test_a_preset_brings_its_file(warpfx):
    words = f"lv2 uri={X42}zeroconvolv#Mono host.preset='No-OP Mono' --tail none"
    sound.assert_same(warpfx.render(SIGNAL, words), SIGNAL)


def test_a_dragonfly_reverb_rings_for_its_decay_time(warpfx):
    words = "lv2 uri=urn:dragonfly:plate dry_level=0 decay=0.5 --tail 1s"
    ring = warpfx.render(sound.noise(480, channels=2), words)
    early, late = (np.std(ring[start:start + 4800]) for start in (9600, 21600))
    assert 20 * np.log10(early / late) == pytest.approx(60 * 0.25 / 0.5, rel=0.4)


@pytest.mark.usefixtures("leaky")
def test_lsps_convolver_has_its_file_from_the_first_frame_of_each_file(warpfx):
    ir = sound.write("ir.wav", sound.noise(3000, seed=1, peak=0.02))
    manual = (Path(__file__).parents[2] / "docs/plugins.md").read_text()
    [state] = re.findall(r"```text\n(@prefix.*?)```", manual, re.S)
    Path("state.ttl").write_text(state.replace("hall.wav", "ir.wav"))
    words = f"lv2 uri={LSP_CONVOLVER} host.state=state.ttl --tail none"
    want = sound.convolve(SIGNAL, ir[:, 0])[:len(SIGNAL)]
    sound.assert_same(warpfx.render(SIGNAL, words), want, limit_db=-110)

    sound.write("again.wav", SIGNAL)
    warpfx.run(f"batch --out-dir wet in.wav again.wav --jobs 1 {words}")
    for name in "in.wav", "again.wav":
        sound.assert_same(sound.read(f"wet/{name}"), want, limit_db=-110)


@pytest.mark.usefixtures("leaky")
def test_lsps_convolver_is_refused_the_file_that_it_would_ignore(warpfx):
    sound.write("in.wav", SIGNAL)
    warpfx.refuses(f"render in.wav out.wav lv2 uri={LSP_CONVOLVER} ifn=in.wav",
                   "in.wav", "did not take", "host.state")


@pytest.mark.parametrize("delay", [20, 1000])
def test_x42s_delay_has_faded_in_before_the_first_frame(warpfx, delay):
    sound.assert_same(warpfx.render(SIGNAL, f"lv2 uri={X42}nodelay delay={delay}"), SIGNAL)


def test_x42s_equaliser_has_reached_its_gain_before_the_first_frame(warpfx):
    got = warpfx.render(SIGNAL, f"lv2 uri={X42}fil4#stereo gain=6 --tail none")
    # Its smoothing stalls in float32, a little short of the goal.
    assert sound.residual_db(got, 10 ** (6 / 20) * SIGNAL) < -85


@pytest.mark.usefixtures("leaky")
def test_memory_that_a_plugin_forgets_to_clear_is_silent_in_every_file(warpfx):
    """BeatBox's drums are no louder than full scale, but it also plays memory as it finds it."""
    names = [f"{number}.wav" for number in range(8)]
    for name in names:
        sound.write(name, sound.noise(48000))
    warpfx.run(f"batch --out-dir wet {' '.join(names)} --jobs 1 --tail none lv2 uri={MDA}BeatBox")
    assert max(np.abs(sound.read(f"wet/{name}")).max() for name in names) < 2


def test_a_saved_state_names_the_file_that_was_loaded(warpfx, leaky):
    ir = sound.write("ir.wav", sound.noise(300, channels=2))
    convolver = f"lv2 uri={X42}zeroconvolv#CfgStereo"
    warpfx.render(SIGNAL, f"{convolver} ir=ir.wav --tail none --save-state lv2=kept.ttl")
    got = warpfx.render(SIGNAL, f"{convolver} host.state=kept.ttl --tail none")
    sound.assert_same(got, sound.convolve(SIGNAL, ir)[:len(SIGNAL)], -110)


def test_lsps_gains_take_db(warpfx, leaky):
    compressor = "lv2 uri=http://lsp-plug.in/plugins/lv2/compressor_stereo --tail none"
    got = warpfx.render(SIGNAL, f"{compressor} al=-45dB")
    sound.assert_same(got, warpfx.render(SIGNAL, f"{compressor} al={sound.factor(-45)}"))
    assert sound.residual_db(got, SIGNAL) > -6
