"""What every format is given, on the three builds of dpf/echo.cpp."""

from pathlib import Path

import numpy as np
import pytest
import sound

SIGNAL = sound.noise(6000, channels=2)
ECHOES = {"lv2": "lv2 uri=urn:warpfx:test:echo", "clap": "clap file=echo", "vst3": "vst3 file=echo"}


@pytest.fixture(params=ECHOES)
def echo(request):
    return f"{ECHOES[request.param]} id=echo"


def test_a_step_falls_on_its_frame_under_any_block_size(warpfx, echo):
    words = f"{echo} lag=0 --automate echo.gain=25ms:1,25ms:3 --tail none"
    gains = sound.columns(np.where(np.arange(len(SIGNAL)) < 1200, 1, 3))
    for block in "", "--block 64":
        sound.assert_same(warpfx.render(SIGNAL, f"{words} {block}"), gains * SIGNAL)


def test_the_transport_starts_with_the_file_even_after_a_latency(warpfx, echo):
    got = warpfx.render(SIGNAL, f"limiter {echo} lag=0 report=1 --tempo 90 --tail none")
    assert np.abs(got[:, 0] - 90).max() < 1e-3
    assert np.abs(got[:, 1] - np.arange(len(got)) * 1.5 / sound.RATE).max() < 1e-3


def test_a_render_stays_aligned_as_automation_moves_the_latency(warpfx, echo):
    points = "0s:20,32ms:20,32ms:250,96ms:250,96ms:5"
    got = warpfx.render(SIGNAL, f"{echo} lag=20 --automate echo.lag={points} --tail none")
    assert not warpfx.warnings
    # The plugin skips the sound that a shorter delay has no room for.
    for stretch in slice(0, 4608 - 250), slice(4608 + 512, None):
        sound.assert_same(got[stretch], SIGNAL[stretch])


@pytest.mark.extended
def test_a_saved_state_has_what_the_plugin_ended_with(warpfx, echo):
    warpfx.render(SIGNAL, f"{echo} lag=9 polarity=inverted --automate echo.gain=0s:1,50ms:2.5 "
                          "--save-state echo=first")
    Path("first").rename("kept")
    words = f"{echo} host.state=kept host.latency=0 --tail none"
    sound.assert_same(warpfx.render(SIGNAL, words)[9:], -2.5 * SIGNAL[:-9])
    warpfx.render(SIGNAL, f"{words} gain=2 --save-state echo=kept --replace")
    sound.assert_same(warpfx.render(SIGNAL, words)[9:], -2 * SIGNAL[:-9])


@pytest.mark.extended
def test_a_gain_may_be_given_in_db(warpfx, echo):
    sound.assert_same(warpfx.render(SIGNAL, f"{echo} gain=-45dB"), sound.factor(-45) * SIGNAL)
    warpfx.refuses(f"render in.wav new.wav {echo} gain=13dB", "to 12.0 dB", status=2)
    warpfx.refuses(f"render in.wav new.wav {echo} lag=3dB", "'3dB'", status=2)


@pytest.mark.parametrize("words, status, mentions", [
    ("--save-state echo", 2, ["ID=FILE"]),
    ("gain --save-state gain=new", 2, ["'gain'", "LV2, CLAP or VST3"]),
    ("--save-state echo=in.wav --replace", 2, ["in.wav", "of its own"]),
    ("--save-state echo=./out.wav", 2, ["out.wav", "of its own"]),
    ("--save-state echo=old", 2, ["old", "--replace"]),
    ("--save-state echo=absent/new", 1, ["absent/new", "cannot write"]),
])
def test_a_bad_place_for_a_state_is_refused_before_the_work(warpfx, words, status, mentions):
    sound.write("in.wav", SIGNAL)
    Path("old").write_text("mine")
    warpfx.refuses(f"render in.wav out.wav clap file=echo id=echo {words}", *mentions,
                   status=status)


@pytest.mark.parametrize("plugin", ["lv2 uri=urn:warpfx:test:strict",
                                    "clap file=strict plugin=strict"])
def test_a_plugin_that_gives_no_state_leaves_the_old_file(warpfx, plugin):
    sound.write("in.wav", SIGNAL)
    Path("old").write_text("mine")
    warpfx.run(f"render in.wav out.wav {plugin} id=it --save-state it=old --replace", status=1)
    warpfx.said("it: the plugin", "save its keys in a preset")
    assert Path("old").read_text() == "mine"
