"""check --report: its figures against scipy, and what it refuses. tests/report reads the page."""

from pathlib import Path

import numpy as np
import pytest
from scipy.signal import freqz, lfilter

import sound
from cookbook import peak_filter


def headroom(warpfx, words):
    return warpfx.json(f"check --report report.html {words}")["headroom"]


@pytest.mark.parametrize("hz, q", [(25, 12), (1000, 1), (15000, 30)])
def test_a_band_of_eq(warpfx, hz, q):
    found = headroom(warpfx, f"eq freq={hz} gain=6dB q={q} on=2")
    taps = lfilter(*peak_filter(hz, 6, q), sound.impulse(400000)[:, 0])
    assert found["outputs"][0]["worst_case_db"] == pytest.approx(0, abs=1e-6)
    assert (found["peak_output"], found["peak_cure"]) == (2, "gain level=-6.1dB")
    assert found["peak_db"] == pytest.approx(6, abs=0.01)
    assert found["peak_hz"] == pytest.approx(hz, rel=0.01)
    assert found["worst_case_db"] == pytest.approx(20 * np.log10(abs(taps).sum()), abs=0.01)


def test_inputs_add_up_and_the_cures_work(warpfx):
    ir = sound.write("ir.wav", sound.noise(300, 4))
    found = headroom(warpfx, "convolve ir=ir.wav normalize=none")
    gains = np.array([abs(freqz(taps, worN=1 << 15)[1]) for taps in ir.T])
    for ear, output in enumerate(found["outputs"]):
        peak = (gains[ear] + gains[2 + ear]).max()
        assert output["peak_db"] == pytest.approx(20 * np.log10(peak), abs=0.05)

    cured = headroom(warpfx, f"convolve ir=ir.wav normalize=none {found['peak_cure']}")
    assert -0.12 < cured["peak_db"] < 0 and cured["peak_cure"] is None
    worst = np.sign(ir[::-1, found["worst_case_output"] - 1::2])
    got = warpfx.render(worst, f"convolve ir=ir.wav normalize=none {found['worst_case_cure']}")
    assert 0.985 < abs(got).max() < 1


def test_the_figures_are_printed(warpfx):
    text = warpfx.text("check --report report.html matrix row=1,-1 row=0,0")
    assert "peak      +6.02 dB at 0 Hz on output 1; 'gain level=-6.1dB' makes room" in text
    assert "worst     +6.02 dB" in text


def test_dynamics_are_named_and_measured_below_their_thresholds(warpfx):
    found = headroom(warpfx, "gain level=20dB compressor threshold=-60dB makeup=3dB "
                             "limiter id=safety limiter bypass=on")
    assert found["quiet_only"] == ["compressor", "safety"]
    assert found["peak_db"] == pytest.approx(23, abs=0.01)
    warpfx.said("safety: is linear only for quiet sound")


def test_what_changes_with_time_is_refused_by_name(warpfx):
    line = "check --report report.html eq group reverb id=hall decay=0.2s end gain"
    warpfx.refuses(line, "hall: is not linear, or changes", "--set hall.modulation=0")
    line += " --set hall.modulation=0"
    warpfx.refuses(f"{line} --automate gain.level=0s:0,9s:-6", "gain: is automated")
    assert warpfx.json(line)["headroom"]["quiet_only"] == []


def test_no_input_is_replaced(warpfx):
    Path("eq.html").write_text("Preamp: -3 dB\n")
    Path("preset.html").write_text("chain: [{effect: gain}]")
    sound.write("ir.wav", [1.0])
    Path("link.html").symlink_to("ir.wav")
    for words in ["eq.html eq file=eq.html", "preset.html --preset ./preset.html",
                  "link.html convolve ir=ir.wav", "link.html gain --in side=ir.wav"]:
        warpfx.refuses(f"check --report {words}", "would replace", status=2)
    warpfx.refuses("check --report ir.wav gain", "end its name in .html", status=2)
    warpfx.refuses("check --report - gain", "stream", status=2)
    warpfx.refuses("check --report absent/report.html gain", "absent/report.html")


@pytest.mark.extended
def test_what_is_too_large_to_draw_is_refused(warpfx):
    warpfx.refuses("check --report report.html gain --channels 300", "256 inputs", "300")
    warpfx.refuses("check --report report.html delay time=2s feedback=0.95 --channels 1",
                   "lasts over 38 s")


def test_a_configuration_of_equalizer_apo(warpfx):
    Path("config.txt").write_text(
        "Copy: R=0.5*L+R\nChannel: R\nFilter: ON PK Fc 900 Hz Gain 4 dB Q 2")
    found = headroom(warpfx, "apo file=config.txt")
    assert [output["peak_db"] for output in found["outputs"]] == pytest.approx(
        [0, 4 + 20 * np.log10(1.5)], abs=0.01)
    assert found["quiet_only"] == []
