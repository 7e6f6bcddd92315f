"""The page loads whatever the input, and its plots agree with mathematics."""

import os
import re
from pathlib import Path

import numpy as np
from pytest import approx, mark

import sound
from browser import set_window
from page import number
from sound import RATE, factor, noise, sine


def test_a_sine_and_a_tiny_difference_are_plotted_at_their_levels_and_frequencies(page):
    a = np.tile(4 * factor(-12) * sine(1000, RATE), 2)
    page.compare(a, a + 4 * factor(-130) * sine(5000, RATE))
    assert page.text("h1").replace("−", "-") == page.findings["verdict"]
    assert number(page.texts(".figures .value")[0]) == approx(-118, abs=0.1)

    for name, want_hz, want_db in ("A", 1000, -12), ("B", 1000, -12), ("Difference", 5000, -130):
        hz, db = page.curve("Spectra", f".line.{name.lower()}", log_x=True)
        assert db.max() == approx(want_db, abs=0.1)
        assert np.median(hz[db > want_db - 3]) == approx(want_hz, rel=0.01)
        _, at_hz, level = page.brightest(f"Spectrogram of {name}")
        assert (at_hz, level) == (approx(want_hz, rel=0.04), approx(want_db, abs=0.6))

    seconds, amplitude = page.curve("Waveform of Difference", ".peaks")
    assert seconds.max() == approx(1, abs=0.01)
    assert amplitude.max() == approx(factor(-130), rel=0.01)
    assert page.texts("#decay .legend span")[0] == "A no even decay"


def test_decay_curves_start_at_the_last_loud_moment_and_fall_at_the_true_rate(page):
    rate = 8000
    seconds = np.arange(3 * rate)[:, None] / rate
    tone = sine(1000, len(seconds), rate) * ((seconds < 0.5) | (seconds >= 1))
    a, b = (tone * factor(-60 * np.maximum(seconds - 1, 0) / t60) for t60 in (0.8, 0.5))
    page.compare(a, b, rate)
    assert page.text("#decay .x-title") == "Time after 0:01.00 (s)"
    assert page.texts("#decay .legend span")[:2] == ["A T30 800 ms", "B T30 500 ms"]
    assert page.run("return rig.all('#decay .line')[0].matches('.difference')")
    for side, t60 in ("a", 0.8), ("b", 0.5):
        time, db = page.curve("Decay", f".line.{side}")
        assert db[time < t60] == approx(-60 * time[time < t60] / t60, abs=0.4)


def test_a_long_input_is_plotted_whole_and_played_around_its_worst_moment(page):
    rate, click_seconds = 1000, 30
    a = np.tile(sine(100, 42 * rate, rate), 16)
    b = a.copy()
    b[click_seconds * rate, 12] += 0.01
    page.compare(a, b, rate)

    assert page.brightest("Spectrogram of Difference")[0] == approx(click_seconds, abs=0.2)
    assert page.curve("Spectra", ".line.a", log_x=True)[1].max() == approx(-12.04, abs=0.2)
    note = page.text("#player-note")
    assert "0:19.9" in note or "0:20.0" in note
    assert "Channels 13 and 14" in note and "resampled to 48 kHz" in note
    # The longest excerpt that there is.
    assert 20e6 < page.path.stat().st_size < 25e6

    heard = page.hear(1.5, {0: ["d", *["ArrowRight"] * 9, " "]})
    assert np.abs(heard).max(axis=0) == approx([0.01, 0], abs=1e-3)


def test_the_highest_rate_that_is_kept_gets_a_shorter_excerpt(warpfx):
    sound.write("a.wav", np.zeros((12 * 96000, 2), np.int16), 96000, "PCM_16")
    warpfx.run("compare a.wav a.wav --report report.html")
    assert Path("report.html").stat().st_size < 25e6


@mark.parametrize("a, b, rate", [
    (np.zeros(5000), np.zeros(5000), RATE),
    (np.zeros((5000, 3)), noise(4000, 3), 44100),
    ([0.5], [0.25], 4000),
], ids=["silence", "one side silent", "one frame"])
def test_odd_inputs_give_a_whole_page_that_plays(page, a, b, rate):
    page.compare(a, b, rate)
    shown = page.run("return document.querySelector('main').outerHTML")
    assert not any(word in shown for word in ("NaN", "Infinity", "undefined", "null"))
    assert len(page.texts(".plot .y-title")) == 9
    heard = page.hear(0.1, {0: ["b", " "]})
    assert np.isfinite(heard).all() and heard.any() == np.any(b)


def test_names_like_markup_stay_text(page):
    os.mkdir("<")
    names = ["</script><img src=x onerror=alert(1)>.wav", "<!--<script>\"'&amp;\u2028\udcff.wav"]
    page.compare(noise(500), noise(500, seed=1), names=names)
    shown = page.texts(".side b")
    assert shown == [page.findings[side]["name"] for side in "ab"]
    assert shown[0] == names[0] and shown[1].startswith("<!--<script>\"'&amp;")
    assert len(page.texts("script")) == 2 and not page.texts("img")


def test_ab_plots_its_timings_and_fits_a_phone(page):
    sound.write("in.wav", noise(9600, 2))
    page.write("ab in.wav eq type=highpass freq=200Hz --a reference --b cpu")
    side = page.findings["b"]
    assert page.texts("#blocks .legend span")[0] == "A cannot run live"
    for selector, want in (".deadline", side["deadline_us"]), (".b", max(side["block_trace_us"])):
        assert page.curve("Block times", selector, log_y=True)[1].max() == approx(want, rel=0.01)
    assert all(title.endswith(")") or title == "Side"
               for title in page.texts(".x-title, .y-title"))

    set_window(page.driver, 340)
    scrolled_width = page.run("return document.documentElement.scrollWidth")
    set_window(page.driver)
    assert scrolled_width <= 340

    page.path.write_text(re.sub(r'"late_blocks": ?\d+', '"late_blocks": 7', page.path.read_text()))
    page.reload()
    assert page.texts("#blocks .legend span")[1].endswith(f"but 7 of {side['blocks']} late")
