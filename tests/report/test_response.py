"""The page of check --report, read off its axes and held against scipy."""

from pathlib import Path

import numpy as np
import pytest
from scipy.signal import firwin, freqz, group_delay

import sound
from browser import set_window, wait_for_plots
from cookbook import peak_filter


def gain_db(b, a, hz):
    return 20 * np.log10(abs(freqz(b, a, hz, fs=sound.RATE)[1]))


def test_an_eq_before_a_limiter(page):
    page.write("check eq freq=200 gain=9dB q=2 on=2 gain invert=on on=1 limiter")
    band = peak_filter(200, 9, 2)
    hz, db = page.curve("Output 2 gain", ".line.tint-0", log_x=True)
    assert db == pytest.approx(gain_db(*band, hz), abs=0.05)
    hz, ms = page.curve("Output 2 delay", ".line", log_x=True)
    assert ms == pytest.approx(group_delay(band, hz, fs=sound.RATE)[1] / 48, abs=0.04)
    assert "Input 1 is multiplied by −1, with no delay." in page.text("#outputs")
    assert page.text("#verdict") == "The response to quiet sound peaks at +9.0 dB."
    assert page.texts("#figures code")[0] == "gain level=-9.1dB"
    assert page.text("#caveat b") == "limiter"


def test_the_bands_of_a_crossover_and_their_sum(page):
    low = firwin(201, 1000, fs=sound.RATE)
    high = 0.5 * (sound.impulse(201, at=100)[:, 0] - low)
    sound.write("bands.wav", np.c_[low, 0 * low, high])
    page.write("check --channels 1 convolve ir=bands.wav normalize=none")
    hz, db = page.curve("Bands", ".line.total", log_x=True)
    assert db == pytest.approx(gain_db(low + high, 1, hz), abs=0.05)
    ms, taps = page.curve("Output 3 impulse", ".line")
    assert (ms[taps.argmax()], taps.max()) == pytest.approx((100 / 48, high.max()), abs=0.005)
    assert "No input reaches it" in page.text("#outputs .heading")


def test_linkwitz_riley_bands_sum_flat(page):
    page.write("check crossover at=2kHz")
    hz, db = page.curve("Bands", ".line.total", log_x=True)
    assert abs(db).max() < 0.05
    hz, db = page.curve("Bands", ".line.tint-0", log_x=True)
    assert np.interp(2000, hz, db) == pytest.approx(-6.02, abs=0.1)


def test_one_of_many_outputs_is_chosen_and_all_fits_a_phone(page):
    gains = np.random.default_rng(0).uniform(0.4, 1.5, (12, 16)).round(2) * np.tri(12, 16)
    rows = " ".join("row=" + ",".join(map(str, row)) for row in gains)
    page.write(f"check --channels 16 matrix {rows}")
    cells = [float(text.replace("−", "-") or "nan") for text in page.texts("#matrix td")]
    assert np.nan_to_num(sound.factor(np.array(cells))) == pytest.approx(gains.ravel(), abs=0.01)
    page.run("const select = rig.all('#outputs select')[0];"
             "select.selectedIndex = 11; select.dispatchEvent(new Event('change'))")
    wait_for_plots(page.driver)
    assert len(page.texts("[aria-label^='Output 12 gain'] .line:not(.unity)")) == 12
    assert f"Peak +{20 * np.log10(gains[11].sum()):.1f} dB" in page.text("#outputs .heading")
    assert page.text("#verdict").endswith("so loud sound can clip.")
    set_window(page.driver, 360)
    try:
        assert page.run("return document.documentElement.scrollWidth") == 360
    finally:
        set_window(page.driver)


def test_a_name_stays_text(page):
    Path("<").mkdir()
    name = "</script><img src=x onerror=alert(1)><!--&amp;.wav"
    sound.write(name, [0.5])
    page.write(f"check convolve 'ir={name}' normalize=none")
    assert page.text("#chain") == f"convolve ir={name} normalize=none"
    assert page.texts("img") == [] and page.text("#verdict") == "No sound can clip."


def test_a_silent_chain(page):
    page.write("check matrix row=0,0")
    assert page.text("#verdict") == "The chain is silent."
