"""A hosted plugin, played by a real server."""

import os
import re
import signal

import numpy as np
import pytest

import sound
from processes import children_of, is_running
from rig import hall
from test_live_changes import TONE


def test_osc_sets_a_plugins_control(rig, warpfx, port, osc):
    plugin = f"ladspa file={warpfx.build}/tests/plugins/good/fixtures.so label=faulty"
    rig.start(f"--sync --channels 1 --control {port} {plugin} port.dry=0.5")
    rig.feed(TONE, 2)
    rig.assert_sounds_like([[0.5, 0.5]])
    osc("/ladspa/port.dry f -2")
    rig.wait_for("ladspa.port.dry=-2")
    rig.assert_sounds_like([[-2, -2]])
    assert rig.interrupt()["added_latency_frames"] == 0


@pytest.mark.extended
def test_a_new_latency_is_compensated_and_the_state_is_kept(rig, warpfx, port, osc):
    plugin = f"vst3 file={warpfx.build}/tests/formats/vst3/nested/echo.vst3"
    rig.start(f"--sync --channels 2 --control {port} {plugin} --save-state vst3=kept.vstpreset")
    osc("/vst3/lag f 200")
    rig.wait_for("(200 frames)")
    assert rig.interrupt()["added_latency_frames"] == 200
    assert warpfx.json(f"info {plugin} host.state=kept.vstpreset")["latency_frames"] == 200


def test_the_notes_of_a_chain_with_a_plugin_are_said_once(rig, warpfx):
    hall(1000, rate=44100)
    plugin = f"ladspa file={warpfx.build}/tests/plugins/good/fixtures.so label=knobs"
    rig.start(f"--sync --channels 1 convolve ir=hall.wav group {plugin} end")
    assert rig.messages.count("hall.wav: resampled") == 1
    rig.interrupt()


@pytest.mark.extended
@pytest.mark.parametrize("number, fate", [(signal.SIGKILL, "was killed"),
                                          (signal.SIGSTOP, "hung for 1 s")])
def test_the_sound_goes_on_around_a_lost_plugin_until_it_restarts(rig, warpfx, number, fate):
    plugin = f"ladspa file={warpfx.build}/tests/plugins/good/fixtures.so label=faulty"
    rig.start(f"--channels 1 {plugin} port.dry=-1")
    rig.feed(0.25 * np.sin(2 * np.pi * np.arange(96) / 96)[:, None], 1)
    rig.settle()
    start = rig.position
    [child] = children_of(rig.process.pid)
    os.kill(child, number)
    rig.wait_for(f"ladspa: the plugin 'Test faulty' {fate}; the sound goes around it")
    rig.wait_for("ladspa: the plugin has restarted")
    rig.wait(lambda: np.array_equal(rig.take()[1][-96:], -rig.take()[0][-96:]), "its own sound")

    audible = np.flatnonzero(np.abs(rig.take()[1][start:]) > 0.0025)
    gap_ms = 1000 * np.diff(audible).max() / sound.RATE
    print(f"{fate}: the longest stretch 40 dB down is {gap_ms:.2f} ms")
    assert gap_ms < 5
    [child] = children_of(rig.process.pid)
    assert rig.interrupt()["added_latency_frames"] == 0
    assert not is_running(child)


def test_what_a_plugin_prints_scrolls_above_the_meters(rig, warpfx, terminal):
    plugin = f"ladspa file={warpfx.build}/tests/plugins/good/fixtures.so label=faulty"
    rig.start(f"--sync --channels 1 {plugin} fault=4", terminal=terminal)
    rig.wait_for("q quit")
    rig.skip_messages()
    start = len(rig.messages)
    for _ in range(20):
        rig.wait_for("raw chatter")
    frames = rig.messages[start:].split("\r\033[J")[1:-1]
    rig.interrupt()
    printed = [frame for frame in frames if "chatter" in frame]
    assert printed
    for frame in printed:
        assert re.fullmatch(r"(\w+ chatter\r\n)+((?!chatter).)*q quit.*\033\[\d+A", frame, re.S)
