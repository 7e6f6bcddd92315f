"""Other people's CLAP and VST3 plugins, from Debian 13: Dragonfly's, LSP's and Steinberg's."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sound

pytestmark = pytest.mark.extended

BUILD = Path(__file__).resolve().parents[2] / "build"
PLUGINS = BUILD / "plugins/usr/lib"
SIGNAL = sound.noise(12288, channels=2)
HALL = "vst3 file=DragonflyHallReverb"
LIMITERS = ["clap file=lsp-plugins plugin=in.lsp-plug.limiter_stereo id=it",
            "vst3 file=lsp-plugins plugin='Limiter Stereo' id=it"]

# Takes a bundle, a preset to load or "", the frames of silence, and keys. It saves its preset too.
PEDALBOARD = """
import sys, numpy, pedalboard, soundfile
bundle, preset, silence, *keys = sys.argv[1:]
plugin = pedalboard.load_plugin(bundle)
if preset:
    plugin.load_preset(preset)
for key, value in (word.split("=") for word in keys):
    plugin.parameters[key].raw_value = float(value)
sound, rate = soundfile.read("in.wav", dtype="float32")
padded = numpy.pad(sound, [(int(silence), 0), (0, 0)])
out = plugin.process(padded, rate, buffer_size=512, reset=False)
soundfile.write("peer.wav", out[int(silence):], rate, "FLOAT")
open("peer.vstpreset", "wb").write(plugin.preset_data)
"""


@pytest.fixture(autouse=True)
def others(warpfx, fixtures):
    assert PLUGINS.exists(), "./dev test extended unpacks them"
    warpfx.env.update(CLAP_PATH=str(PLUGINS / "clap"), VST3_PATH=str(PLUGINS / "vst3"))
    warpfx.env["LSAN_OPTIONS"] += ":detect_leaks=0"  # their leaks are not the host's


@pytest.fixture
def newer_libc(warpfx, tmp_path_factory):
    """Runs a copy of warpfx on Debian 13's C library, which all but Dragonfly need."""
    [loader] = PLUGINS.glob("*-linux-gnu/ld-linux*")
    folder = tmp_path_factory.mktemp("program")
    subprocess.run(["patchelf", "--set-interpreter", loader, "--force-rpath", "--set-rpath",
                    loader.parent, shutil.copy(warpfx.build / "warpfx", folder)], check=True)
    warpfx.build = folder


def pedalboard(silence_frames, preset="", keys=()):
    subprocess.run([BUILD / "pedalboard/bin/python", "-c", PEDALBOARD,
                    PLUGINS / "vst3/DragonflyHallReverb.vst3", preset, str(silence_frames), *keys],
                   check=True)
    return sound.read("peer.wav")


def test_dragonfly_matches_pedalboard_and_each_takes_the_others_preset(warpfx):
    settled = 24576
    plain = warpfx.render(SIGNAL, f"{HALL} --tail none")
    residuals = [sound.residual_db(plain, pedalboard(settled))]
    assert (plain == warpfx.render(SIGNAL, "clap file=DragonflyHallReverb --tail none")).all()

    ours = warpfx.render(SIGNAL, f"{HALL} size=35 late_level=75% predelay=25ms --tail none "
                                 "--save-state vst3=ours.vstpreset")
    assert sound.residual_db(ours, plain) > -20
    residuals.append(sound.residual_db(ours, pedalboard(settled, "ours.vstpreset")))

    theirs = pedalboard(settled, keys=["dry_level=0.25", "width=0.75"])
    for words in "host.state=peer.vstpreset", "dry_level=25 width=125":
        got = warpfx.render(SIGNAL, f"{HALL} {words} --tail none")
        residuals.append(sound.residual_db(got, theirs))
    print("residuals in dB:", residuals)
    assert max(residuals) < -120


@pytest.mark.parametrize("limiter", LIMITERS)
def test_lsp_takes_values_as_it_shows_them_and_keeps_them_in_its_state(warpfx, newer_libc, limiter):
    late = "host.latency=0 --tail none"
    got = warpfx.render(SIGNAL, f"{limiter} lookahead=2.5ms input_gain=-12dB {late} "
                                "--save-state it=kept")
    want = sound.padded(sound.factor(-12) * SIGNAL, len(SIGNAL) + 120, 120)[:len(SIGNAL)]
    sound.assert_same(got, want, -100)
    sound.assert_same(warpfx.render(SIGNAL, f"{limiter} host.state=kept {late}"), want, -100)


def test_an_item_from_the_middle_of_a_list_is_the_same_in_both_formats(warpfx, newer_libc):
    clap, vst3, other = (
        warpfx.render(SIGNAL, f"{limiter} 'operating_mode={mode}' threshold=-24dB "
                              "automatic_level_regulation=off --tail none")
        for limiter, mode in zip([*LIMITERS, LIMITERS[0]], ["Exp Wide", "Exp Wide", "Line Wide"]))
    sound.assert_same(clap, vst3, -80)
    assert sound.residual_db(clap, other) > -60


@pytest.mark.parametrize("limiter", LIMITERS)
def test_lsps_change_of_latency_is_compensated(warpfx, newer_libc, limiter):
    quiet = sound.noise(sound.RATE, channels=2, peak=0.05)
    got = warpfx.render(quiet, f"{limiter} --automate it.lookahead=0s:5ms,0.3s:5ms,0.3s:15ms "
                               "--tail none")
    assert not warpfx.warnings
    for stretch in slice(0, 13000), slice(20000, None):
        sound.assert_same(got[stretch], quiet[stretch], -100)


@pytest.mark.parametrize("plugin", ["clap file=lsp-plugins plugin=in.lsp-plug.sc_compressor_mono",
                                    "vst3 file=lsp-plugins plugin='Sidechain Compressor Mono'"])
def test_lsps_compressor_follows_its_side_chain(warpfx, newer_libc, plugin):
    """A key 20 dB over the threshold, at 4:1, takes 15 dB off."""
    tone = 0.01 * sound.sine(1000, sound.RATE // 2)
    sound.write("key.wav", np.full(len(tone), sound.factor(-10)))
    got = warpfx.render(tone, f"--in key=key.wav {plugin} host.sidechain=key ratio=shown:4 "
                              "sidechain_type=External attack_threshold=-30dB --tail none")
    sound.assert_same(got[-4800:], sound.factor(-15) * tone[-4800:], -50)


def test_steinbergs_delay_follows_the_tempo(warpfx, newer_libc):
    got = warpfx.render(SIGNAL, "vst3 file=syncdelay delay=1/8 --tempo 150")
    sound.assert_same(got, sound.padded(SIGNAL, len(SIGNAL) + 9600, 9600))


def test_a_program_comes_before_the_other_settings(warpfx, newer_libc):
    """Each of Steinberg's programs is a gain, from 0 to 1."""
    words = "vst3 file=programchange 'bank=Prog 34'"
    sound.assert_same(warpfx.render(SIGNAL, words), 33 / 99 * SIGNAL)
    sound.assert_same(warpfx.render(SIGNAL, f"{words} gain=0.75"), 0.75 * SIGNAL)


@pytest.mark.parametrize("bus", [True, False])
def test_a_ladspa_side_chain_is_known_by_its_name(warpfx, bus):
    """swh's SC2 has it as its first input, which a file's first channel feeds if no bus does."""
    tone, key = sound.sine(1000, sound.RATE // 2), np.full((sound.RATE // 2, 1), 0.5)
    sound.write("key.wav", key)
    words = "ladspa file=sc2_1426 threshold_level=-30dB ratio=10 attack_time=2ms --tail none"
    if bus:
        got = warpfx.render(tone, f"--in key=key.wav {words} host.sidechain=key")
    else:
        got = warpfx.render(np.hstack([key, tone]), words)
    gain_db = (-30 - 20 * np.log10(0.5)) * 0.9
    sound.assert_same(got[-4800:], sound.factor(gain_db) * tone[-4800:], -30)
