"""Settings as AutoEq, Equalizer APO and REW write them, and as people edit them."""

import re
from pathlib import Path

import numpy as np
import pytest

import bands
import sound

PEAK = "Filter 1: ON PK Fc 1275 Hz Gain -4.7 dB Q 2.5"


def response_of(warpfx, text, words="", rate=sound.RATE):
    Path("eq.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return warpfx.impulse_response(f"eq file=eq.txt {words}", rate)


def shelf_q(gain, slope):
    a = 10 ** (gain / 40)
    return ((a + 1 / a) * (12 / slope - 1) + 2) ** -0.5


def test_every_type_of_filter(warpfx):
    w = 2 * np.pi * 6000 / sound.RATE
    one_octave = 0.5 / np.sinh(np.log(2) / 2 * w / np.sin(w))
    lines = {
        "PK Fc 100 Hz Gain 3 dB Q 2": ("peak", 100, 3, 2),
        "PEQ Fc 6000 Hz Gain -4 dB BW Oct 1": ("peak", 6000, -4, one_octave),
        "Modal Fc 60 Hz Gain -3 dB Q 5.41 T60 target 100 ms": ("peak", 60, -3, 5.41),
        "LS Fc 300 Hz Gain 5 dB": ("lowshelf", 300, 5, shelf_q(5, 10.8)),
        "HS Fc 900 Hz Gain -3 dB": ("highshelf", 900, -3, shelf_q(-3, 10.8)),
        "LS 6dB Fc 50 Hz Gain 8 dB": ("lowshelf", 50 * 10**0.2, 8, shelf_q(8, 6)),
        "HS 12dB Fc 5000 Hz Gain -8 dB": ("highshelf", 5000 / 10**0.1, -8, bands.BUTTERWORTH),
        "LS Fc 80 Hz Gain 4 dB Q 0.70711": ("lowshelf", 80 * 10**0.05, 4, bands.BUTTERWORTH),
        "LSC Fc 105 Hz Gain 6 dB Q 0.6": ("lowshelf", 105, 6, 0.6),
        "HSC 9 dB Fc 8000 Hz Gain 2 dB": ("highshelf", 8000, 2, shelf_q(2, 9)),
        "LP Fc 15000 Hz": ("lowpass", 15000, 0, bands.BUTTERWORTH),
        "HP Fc 30 Hz": ("highpass", 30, 0, bands.BUTTERWORTH),
        "LPQ Fc 18000 Hz Q 1.2": ("lowpass", 18000, 0, 1.2),
        "HPQ Fc 20 Hz Q 0.5": ("highpass", 20, 0, 0.5),
        "BP Fc 1000 Hz Q 0.1": ("bandpass", 1000, 0, 0.1),
        "NO Fc 800 Hz": ("notch", 800, 0, 30),
        "AP Fc 900 Hz Q 0.8": ("allpass", 900, 0, 0.8),
    }
    text = "Preamp: -2 dB\nPreamp: -1.5 dB\n" + "".join(f"Filter: ON {line}\n" for line in lines)
    for backend in ["cpu", "reference"]:
        ir = response_of(warpfx, text, f"--backend {backend}")
        bands.assert_follows(ir, lines.values(), -3.5)


@pytest.mark.parametrize("text", [
    f"\ufeff{PEAK}\r\n",
    f"My headphones\r\r# a note\r{PEAK.upper()} # why\r",
    "filter:on\tpk fc 1275hz q 2.5 gain \u22124.7db",
    f"Filter 1: OFF PK Fc 50 Hz Gain 9 dB Q 1\nFilter 2: ON None\n{PEAK}",
    f"Filter Settings file\n\nRoom EQ V5,01\nNotes:80 Hz, +3 dB\nFilter test 17:56\n{PEAK}",
    f"Filter Settings file\nNotes:Fc at 50 Hz is the room mode\n{PEAK}",
    b"Filter  6: ON  PK  Fc 1\xa0275 Hz  Gain  -4,7 dB  Q 2,50",
    "Filter: ON PK Fc 1\u202f275,0 Hz Gain -4,7 dB Q 2,500",
    "Filter: ON PK Fc 1 275 Hz Gain -4,7 dB Q 2,5",
    "Filter: ON PK Fc 1'275 Hz Gain -4.7 dB Q 2.5",
    "Filter: ON PK Fc 1,275 Hz Gain -4.7 dB Q 2.5",
    "Filter: ON PK Fc 1.275 Hz Gain -4,7 dB Q 2,5",
    "Filter: ON PK Fc 1.275,00 Hz Gain -4,7 dB Q 2,5",
    "Filter: ON PK Fc 1275,000 Hz Gain -4,7 dB Q 2,5",
    "Preamp: 0,0 dB\nFilter: ON PK Fc 1,275 Hz Gain -4.7 dB Q 2.5",
])
def test_spellings_of_one_filter(warpfx, text):
    bands.assert_follows(response_of(warpfx, text), [("peak", 1275, -4.7, 2.5)])


@pytest.mark.parametrize("preamp, freq", [("0.0", 12500), ("0,0", 12.5)])
def test_other_lines_settle_what_a_comma_means(warpfx, preamp, freq):
    ir = response_of(warpfx, f"Filter: ON HP Fc 12,500 Hz\nPreamp: {preamp} dB")
    bands.assert_follows(ir, [("highpass", freq, 0, bands.BUTTERWORTH)])


@pytest.mark.parametrize("line, mention", [
    ("Filter: ON HP Fc 12,500 Hz", "could be 12500 Hz or 12.5 Hz"),
    ("Filter: ON PK Fc 1,250 Hz Gain 1,5 dB Q 0.7", "could be 1250 Hz"),
    ("Filter: ON PK Fc 100 Hz Gain 3 dB", "a width"),
    ("Filter: ON PK Fc 100 Hz Q 1", "a gain"),
    ("Filter: ON PK Fc 100 Hz Gain 3 dB Q 1 BW Oct 2", "'BW Oct 2'"),
    ("Filter: ON PK Fc 100 Hz Gain 1.2.3 dB Q 1", "'Gain 1.2.3"),
    ("Filter: ON PK Fc 1 kHz Gain 3 dB Q 1", "a frequency"),
    ("Filter: ON PK Fc 100 Hz Gain 3 dB Q 0", "Q takes"),
    ("Filter: ON PK Fc 100 Hz Gain 300 dB Q 1", "Gain takes"),
    ("Filter: ON PK Fc 0 Hz Gain 3 dB Q 1", "Fc takes"),
    ("Filter: ON PK Fc 30000 Hz Gain 3 dB BW Oct 1", "half the rate"),
    ("Filter: ON LSC 99 dB Fc 100 Hz Gain 30 dB", "the Q for that width"),
    ("Filter: ON IIR Order 1 Coefficients 1 0 1 0", "a type"),
    ("Filter: ON HP1 Fc 30.00 Hz", "first-order"),
    ("Filter: PK Fc 100 Hz Gain 3 dB Q 1", "ON or OFF"),
    ("Fliter 1: ON PK Fc 100 Hz Gain 3 dB Q 1", "'Fliter"),
    ("Preamp -6", "'Preamp -6'"),
    ("Preamp: loud", "a level"),
    ("Include: other.txt", "Include is not supported"),
    ("channel: L", "Channel is not supported"),
    ("GraphicEQ: 20 1; 40", "in pairs"),
    ("GraphicEQ: 40 1; 20 2", "rising order"),
])
def test_a_line_that_cannot_be_honoured_is_an_error(warpfx, line, mention):
    Path("eq.txt").write_text(f"# a note\r\n{line}\nPreamp: 0 dB\n")
    warpfx.refuses("check eq file=eq.txt", "eq.txt:2: ", mention)


@pytest.mark.parametrize("content, mention", [
    (None, "No such file"),
    (b"", "no Preamp, Filter or GraphicEQ"),
    (PEAK.encode("utf-16"), "save it as UTF-8"),
    (b"#" * (2**20 + 1), "1 MiB"),
    (f"{PEAK}\n".encode() * 1025, "at most 1024 bands"),
], ids=["missing", "empty", "wide", "large", "long"])
def test_an_unusable_file_is_an_error(warpfx, content, mention):
    if content is not None:
        Path("eq.txt").write_bytes(content)
    warpfx.refuses("check eq file=eq.txt", "eq.txt:", mention)


def test_a_mistyped_first_filter_is_not_taken_for_the_header(warpfx):
    Path("eq.txt").write_text(f"Filter Settings file\nFilter 1 ON PK Freq 50 Hz Q 2\n{PEAK}")
    warpfx.refuses("check eq file=eq.txt", "eq.txt:2: ")


def test_the_names_that_rew_writes(warpfx):
    ir = response_of(warpfx, """Filter  1: ON  LS Q     Fc 100 Hz Gain 3 dB Q 0.7
        Filter  2: ON  HS Q     Fc 6000 Hz Gain -2 dB Q 0.9
        Filter  3: ON  HP Q     Fc 30.00 Hz  Q 0.800
        Filter  4: ON  LP Q     Fc 15000 Hz  Q 0.600
        Filter  5: ON  Notch    Fc 800.0 Hz
        Filter  6: ON  Notch Q  Fc 2100 Hz  Q 9.000
        Filter  7: ON  All pass Fc 100.0 Hz  Q 0.707""")
    bands.assert_follows(ir, [
        ("lowshelf", 100, 3, 0.7), ("highshelf", 6000, -2, 0.9), ("highpass", 30, 0, 0.8),
        ("lowpass", 15000, 0, 0.6), ("notch", 800, 0, 30), ("notch", 2100, 0, 9),
        ("allpass", 100, 0, 0.707)])


def test_files_follow_each_other_and_take_no_band(warpfx):
    ir = response_of(warpfx, PEAK, "file=eq.txt")
    bands.assert_follows(ir, 2 * [("peak", 1275, -4.7, 2.5)])
    warpfx.refuses("check eq file=eq.txt gain=3dB", "file cannot go with")


def curve_error_db(ir, points, rate):
    size = max(len(ir), rate)
    hz = np.fft.rfftfreq(size, 1 / rate)[1:]
    want = np.interp(np.log(hz), np.log(points[:, 0]), points[:, 1])
    return np.max(np.abs(20 * np.log10(np.abs(np.fft.rfft(ir[:, 0], size)[1:])) - want))


@pytest.mark.parametrize("rate", [8000, 44100])
def test_a_graphic_curve_is_followed_with_no_delay(warpfx, rate):
    points = np.array([[50, 6], [100, 2.5], [400, -3], [1000, 0], [3000, 4], [16000, -8]])
    text = "GraphicEQ: " + "; ".join(f"{hz:g} {db:g}" for hz, db in points)
    ir = response_of(warpfx, text.replace(".", ","), rate=rate)
    assert curve_error_db(ir, points, rate) < 0.15 and "sharply" not in warpfx.messages
    assert np.argmax(np.abs(ir)) == 0
    sound.assert_same(ir, response_of(warpfx, text, "--backend reference", rate), -100)


def test_a_curve_that_is_too_sharp_gets_a_warning(warpfx):
    assert np.isfinite(response_of(warpfx, "GraphicEQ: 1000 0; 1001 -30")).all()
    warpfx.said("eq.txt:1: the curve turns too sharply")


@pytest.mark.parametrize("name, count", [
    ("autoeq-hd650-parametric", 10), ("rew-generic-comma", 20), ("rew-generic-point", 20),
])
def test_real_parametric_exports(warpfx, recordings, name, count):
    path = Path(f"audio/eq/{name}.txt")
    text = path.read_text("latin-1").replace("\xa0", "").replace(",", ".")
    kinds = {"PK": "peak", "LSC": "lowshelf", "HSC": "highshelf"}
    rows = re.findall(r"ON +(\w+) +Fc +(\S+) Hz +Gain +(\S+) dB +Q +(\S+)", text)
    assert len(rows) == count
    bands.assert_follows(warpfx.impulse_response(f"eq file={path}"),
                         [(kinds[kind], *map(float, numbers)) for kind, *numbers in rows],
                         sum(map(float, re.findall(r"Preamp: (\S+)", text))))


def test_a_real_graphic_export(warpfx, recordings):
    path = Path("audio/eq/autoeq-hd650-graphic.txt")
    points = np.loadtxt(path.read_text().split(":")[1].split(";"))
    assert curve_error_db(warpfx.impulse_response(f"eq file={path}"), points, sound.RATE) < 0.15
