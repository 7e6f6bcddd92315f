"""The page of info --report, read off its axes and held against mathematics."""

import shlex
from pathlib import Path

import numpy as np
import pytest

import rooms
import sound
from browser import set_window, wait_for_plots
from page import number


def choose(page, channel):
    page.act(f"#channel-switch button:nth-of-type({channel})")
    wait_for_plots(page.driver)


def test_each_channel_of_an_ir(page):
    first = rooms.room(1)
    noisy = rooms.room(0.5, seed=1)
    noisy += rooms.hiss(noisy.shape, -80)
    sound.write("ir.wav", rooms.side_by_side(first, noisy, 0 * noisy))
    page.write("info ir.wav")
    assert number(page.text("#verdict")) in [pytest.approx(1, rel=0.1), pytest.approx(1e3, rel=0.1)]
    seconds, db = page.curve("Decay", ".line.whole")
    left = np.cumsum(first[::-1] ** 2)[::-1] / np.sum(first**2)
    shown = (db > -60) & (seconds > 0.01)
    assert db[shown] == pytest.approx(
        10 * np.log10(left[np.int_(seconds[shown] * sound.RATE)]), abs=0.2)
    hz, db = page.curve("Frequency response", ".line.others", log_x=True)
    assert db[100:200] == pytest.approx(
        [sound.level_db(first, each)[0] for each in np.geomspace(10, 24000, 720)[100:200]], abs=0.2)
    assert "?" not in page.text("#octave-table tr:nth-child(2)")

    choose(page, 2)
    octaves = page.findings["ir"][1]["octaves"]
    cells = page.texts("#octave-table tr:nth-child(2) td")[:-1]
    assert [cell[-1] in "?–" for cell in cells] == [
        "t30_seconds" in band["unreliable"] for band in octaves]
    assert page.texts("#times .point.unsure") and page.texts("#times .point.sure")

    choose(page, 3)
    assert page.text("#verdict") == "This channel is silent."
    set_window(page.driver, 360)
    choose(page, 1)
    assert page.run("return document.documentElement.scrollWidth") == 360
    set_window(page.driver)


def test_another_sound_with_markup_for_a_name(page):
    name = "<b>tone&amp;.wav"
    sound.write("in.wav", sound.sine(2000, sound.RATE) * np.hanning(sound.RATE)[:, None])
    Path("in.wav").rename(name)
    page.write(f"info {shlex.quote(name)}")
    assert page.text("#name") == name and not page.texts("#octave-table td")
    assert number(page.text("#verdict")) == pytest.approx(page.findings["lufs"], abs=0.05)
    seconds, hz, db = page.brightest("Spectrogram")
    assert (seconds, db) == (pytest.approx(0.5, abs=0.08), pytest.approx(-12, abs=1))
    assert hz == pytest.approx(2000, rel=0.05)


def test_one_tap_is_a_page_too(page):
    sound.write("ir.wav", [0.5])
    page.write("info ir.wav")
    assert "too short" in page.text("#verdict")
    assert page.curve("Frequency response", ".line.a", log_x=True)[1] == pytest.approx(-6, abs=0.1)
