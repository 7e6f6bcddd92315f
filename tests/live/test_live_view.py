"""The panel on a terminal, and plain lines elsewhere."""

import os
import re
import signal
import termios

import numpy as np
import pytest

import sound

HIDE_CURSOR, SHOW_CURSOR = "\033[?25l", "\033[?25h"


def assert_restored(rig, terminal, settings):
    assert termios.tcgetattr(terminal[1]) == settings
    assert rig.messages.rfind(SHOW_CURSOR) > rig.messages.rfind(HIDE_CURSOR) >= 0


def test_plain_lines_off_a_terminal(rig):
    rig.start("--sync gain level=12dB")
    rig.feed(np.full((1, 2), 0.5), 2)
    line = rig.wait_for("in -6.0 dB, out 0.0 dB")
    for figure in ["load", "late block", "dropout", "clipped sample"]:
        assert figure in line
    rig.interrupt()
    for line in rig.messages.removesuffix("\n").split("\n"):
        assert line.startswith("warpfx: ") and line.isprintable()


def test_meters_and_keys_on_a_terminal(rig, terminal):
    settings = termios.tcgetattr(terminal[1])
    rig.start("--sync gain level=12dB", terminal=terminal)
    rig.feed(np.array([[0.1, 0.5]]), 2)
    meters = re.compile("".join(rf"{label} \[(.*)\] +{level}\r\n" for label, level in [
        ("in  1", "-20.0 dB"), ("in  2", "-6.0 dB"),
        ("out 1", "-8.0 dB"), ("out 2", "0.0 dB CLIP")]))
    rig.wait(lambda: meters.search(rig.messages), "the levels")
    bars = [len(bar.strip()) for bar in meters.search(rig.messages).groups()]
    assert 0 < bars[0] < bars[2] < bars[1] < bars[3]
    assert {"load", "late", "dropouts", "clipped"} <= set(rig.wait_for("load").split())

    for shown, want in [("BYPASSED", [0.1, 0.5]), ("\nb bypass", [0.1 * sound.factor(12), 1])]:
        rig.skip_messages()
        os.write(terminal[0], b"b")
        rig.wait_for(shown)
        rig.settle()
        assert rig.take()[1][-1] == pytest.approx(want)

    os.write(terminal[0], b"q")
    rig.finish()
    assert_restored(rig, terminal, settings)


@pytest.mark.parametrize("lost", [False, True], ids=["interrupted", "server lost"])
def test_the_terminal_is_restored_however_it_ends(rig, server, terminal, lost):
    settings = termios.tcgetattr(terminal[1])
    rig.start("--sync", terminal=terminal)
    rig.wait_for("q quit")
    assert termios.tcgetattr(terminal[1]) != settings
    if lost:
        server.disturb(signal.SIGKILL)
        rig.finish(status=1)
    else:
        rig.interrupt()
    assert_restored(rig, terminal, settings)
