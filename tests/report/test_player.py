"""The player and the blind test, judged by what reaches the speakers."""

import numpy as np
from numpy.testing import assert_allclose
from pytest import approx
from scipy.signal import butter, sosfilt
from scipy.stats import binomtest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

from browser import open_page
from page import number
from sound import RATE, factor, noise, padded, sine

LEAD = RATE // 50  # from a press to its sound


def during(start, end):
    return slice(round(start * RATE), round(end * RATE))


def treble_peak(signal):
    return np.abs(sosfilt(butter(8, 4000, "high", fs=RATE, output="sos"), signal, axis=0)).max()


def weighted_db(signal):
    """Through the two filters of ITU-R BS.1770."""
    filters = [[1.53512485958697, -2.69169618940638, 1.19839281085285,
                1, -1.69065929318241, 0.73248077421585],
               [1, -2, 1, 1, -1.99004745483398, 0.99007225036621]]
    return 10 * np.log10(np.mean(sosfilt(filters, signal) ** 2))


def test_sides_switch_at_one_position_aligned_and_matched(page):
    a = padded(noise(RATE - 100, 2), RATE)
    error = padded(factor(-100) * noise(RATE - 100, 2, seed=1), RATE)
    page.compare(a, -2 * padded(a + error, RATE + 64, delay=64))
    heard = page.hear(1, {0: ["#play"], 0.2: ["b"], 0.4: ["d"], 0.6: ["boost"], 0.8: ["a"]})[LEAD:]

    boost_db = number(page.text("#boost-level"))
    assert 98 <= boost_db <= 100
    for start, want, within in [(0, a, 0), (0.25, a + error, 1e-7), (0.45, error, 5e-8),
                                (0.65, factor(boost_db) * error, 5e-3), (0.85, a, 1e-7)]:
        span = during(start, start + 0.1)
        assert np.abs(heard[span] - want[span]).max() <= within


def test_sides_are_equally_loud_with_headroom_and_switch_without_a_click_or_gap(page):
    """The ear weighs these tones unequally, so equal level would not do."""
    bass, treble = 8 * sine(200, RATE), sine(2000, RATE)
    page.compare(bass, treble)
    heard = page.hear(0.9, {0: [" "], 0.45: ["[data-side=b]"]})[LEAD:, 0]
    a, b = heard[during(0, 0.4)], heard[during(0.48, 0.88)]
    assert np.abs(heard).max() <= factor(-2.99)
    assert "down, for headroom" in page.text("#player-note")
    assert weighted_db(a) == approx(weighted_db(b), abs=0.05)
    assert np.abs(heard).reshape(-1, 120).max(axis=1).min() > 0.2


def test_only_what_a_clip_shares_with_its_source_is_played(page):
    """Or else the clip's silences would give X away."""
    a = noise(2 * RATE, 2)
    page.compare(a, a[during(1.25, 1.75)])
    assert page.text("#player-note").startswith("This is 0:01.25 to 0:01.75")
    heard = page.hear(0.3, {0: ["b", " "]})[LEAD:]
    assert_allclose(heard[during(0.05, 0.25)], a[during(1.3, 1.5)], atol=1e-6)


def test_a_loop_repeats_its_region_with_no_click(page):
    a = sine(200.7, RATE) * np.linspace(0.2, 1, RATE)[:, None]
    page.compare(a, a * factor(1) + sine(300, RATE) / 4)
    heard = page.hear(2, {0: [" "], 0.2: ["b"], 0.32: ["["], 0.4: ["a"], 0.72: ["]"]})[:, 0]
    assert page.text("#clock").endswith("0:00.30–0:00.68")
    period = round(0.38 * RATE)
    turns = heard[during(0.8, 2)]
    assert_allclose(turns[period:], turns[:-period], atol=1e-6)
    assert np.abs(turns).max() == approx(0.25 * (0.2 + 0.8 * 0.675), abs=0.003)
    assert treble_peak(heard) < 0.25 * factor(-50)


def test_a_real_mouse_and_keyboard_loop_and_play_on_a_real_audio_context(page):
    page.compare(noise(16000), noise(16000, seed=1), 8000)
    open_page(page.driver, page.path)
    labels = page.driver.find_elements("css selector", "#strip .x-tick")
    ticks = {label.text: label for label in labels}
    page.run("arguments[0].scrollIntoView({block: 'center'})", ticks["1"])
    hand = ActionChains(page.driver, duration=0)
    hand.click_and_hold(ticks["1"]).release(ticks["2"]).send_keys("b ").perform()

    clock = page.driver.find_element("id", "clock")
    WebDriverWait(page.driver, 60, 0.05).until(lambda _: not clock.text.startswith("0:01.00"))
    assert clock.text.endswith("0:01.00–0:02.00")
    hand.send_keys(" ").perform()
    assert page.driver.find_element("css selector", "[aria-pressed=true]").text == "B"


def test_x_sounds_as_its_side_and_neither_the_page_nor_a_switch_gives_it_away(page):
    a, b = noise(RATE // 2, 2), noise(RATE // 2, 2) + noise(RATE // 2, 2, seed=1) / 4
    page.compare(a, b)
    heard, shown = {}, {}
    for x in "ab":
        page.reload()
        page.draw_x(x * 2)
        heard[x] = page.hear(0.5, {0: ["#abx-start"], 0.12: ["a"], 0.24: ["x"], 0.36: ["1"]})[LEAD:]
        shown[x] = page.run("rig.act(' '); return rig.snapshot()")
    assert shown["a"] == shown["b"]

    first = during(0, 0.1)
    assert np.array_equal(heard["a"][first], a[first])
    trim = np.sum(heard["b"][first] * b[first]) / np.sum(b[first] ** 2)
    assert_allclose(heard["b"][first], trim * b[first], atol=1e-6)

    # When X is A, the whole run is A times an envelope. When X is B, that envelope is the same.
    a, b = a[:-LEAD], trim * b[:-LEAD]
    envelope = (heard["a"] * a).sum(axis=1, keepdims=True) / (a * a).sum(axis=1, keepdims=True)
    time = np.arange(len(a))[:, None] / RATE
    chosen = np.where((time >= 0.14) & (time < 0.26), a, b)
    assert_allclose(heard["b"], envelope * chosen, atol=1e-4)
    assert all(envelope[during(at, at + 0.03)].min() < 1e-3 for at in (0.12, 0.24, 0.36))


def test_each_run_gives_its_score_and_the_exact_p_value(page):
    page.compare(noise(500), noise(500, seed=1))
    sides = "abbaababbbaabaab"
    for right in 16, 11:
        page.draw_x(sides)
        answers = [f"[data-answer={side if trial < right else 'ba'['ab'.index(side)]}]"
                   for trial, side in enumerate(sides)]
        page.act("#abx-start", *answers[:-1])
        assert page.text("#abx-progress") == "Trial 16 of 16" and page.texts("#abx-result[hidden]")
        page.act(answers[-1])

        chance = binomtest(right, 16, alternative="greater").pvalue
        assert page.text("#abx-result:not([hidden]) #abx-score") == f"{right} of 16"
        assert number(page.text("#abx-p")) == approx(chance, rel=5e-4)
        assert ("good evidence" in page.text("#abx-meaning")) == (chance <= 0.05)
    assert "attempt 2" in page.text("#abx-meaning")
