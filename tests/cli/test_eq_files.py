"""Settings as AutoEq, Equalizer APO, REW and miniDSP write them, and as people edit them."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import butter, lfilter, sosfilt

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
        "LP1 Fc 9000 Hz": ("lowpass1", 9000, 0, 1),
        "HP1 Fc 25 Hz": ("highpass1", 25, 0, 1),
        "AP1 Fc 400 Hz": ("allpass1", 400, 0, 1),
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
    "Filter: ON PK Fc 1275H z Gain -4,7 dB Q 2,5",
    "Filter: ON PK Q 25e-1 Gain -4.7 dB Fc 1.275E+3 Hz",
    f"Zoë's\r\n{PEAK}".encode("utf-16"),
    f"\ufeff{PEAK}".encode("utf-16-be"),
    f"Made with https://example.org/eq?a=1 v1\nDated: 2020-01-01-12:00:00\n12.03.2021\n{PEAK}",
    f"Filters for the HD 650; less feedback\nMeasured at 48 kHz on HP\nFilters:\n{PEAK}",
    f"Notes:\nsub at 80 Hz\nEqualiser: Generic\nChannel L\nTarget level: 75.0dB\n{PEAK}",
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
    ("Filter: ON PK Fc 30000 Hz Gain 3 dB Q 0", "Q takes"),
    ("Filter: ON LSC 99 dB Fc 100 Hz Gain 30 dB", "the Q for that width"),
    ("Filter: ON XY Fc 30 Hz", "a type"),
    ("Filter: ON HP12 Fc 30 Hz", "a frequency"),
    ("Filter: ON L-T Fc 50 Hz Q 1.2", "a target"),
    ("Filter: ON IIR Order 3 Coefficients 1 0 0 0 1 0 0 0", "second-order sections"),
    ("Filter: ON IIR Order 1 Coefficients 1 0 1", "another coefficient"),
    ("Filter: ON IIR Order 1 Coefficients 1 0 1 0 0", "no more"),
    ("Filter: ON IIR Order 1 Coefficients 1 0 1 -1", "unstable"),
    ("biquad1, b0=1, b1=0, b2=0, a1=-1.9, a2=0.95", "negate a1 and a2"),
    ("biquad1, b0=8388608, b1=0, b2=0, a1=0, a2=0", "more than 120 dB"),
    ("biquad1, b0=1, b1=0, b2=0, a1=0, biquad2,", "has no a2"),
    ("b0=1, b1=0, b2=0, a0=1, a1=0, a2=0", "'a0=1"),
    ("b0 = 1, b1 = 0, b2 = 0, b3 = 0", "convolve ir="),
    ("GraphicEQ: 20 61", "a level takes"),
    ("Filter: PK Fc 100 Hz Gain 3 dB Q 1", "ON or OFF"),
    ("Fliter 1: ON PK Fc 100 Hz Gain 3 dB Q 1", "'Fliter"),
    ("Preamp -6", "'Preamp -6'"),
    ("Preamp: loud", "a level"),
    ("Include: other.txt", "other.txt: cannot read it"),
    ("channel: Left", "no channel 'Left'"),
    ("Copy: L=R", "use apo"),
    ("Delay: 1 ms", "use apo"),
    ("Convolution: ir.wav", "use apo"),
    ("If: 1", "If is not supported"),
    ("GraphicEQ: 20 1; 40", "in pairs"),
    ("GraphicEQ: 40 1; 20 2", "rising order"),
])
def test_a_line_that_cannot_be_honoured_is_an_error(warpfx, line, mention):
    Path("eq.txt").write_text(f"# a note\r\n{line}\nPreamp: 0 dB\n")
    warpfx.refuses("check eq file=eq.txt", "eq.txt:2: ", mention)


@pytest.mark.parametrize("content, mention", [
    (None, "No such file"),
    (b"", "no Preamp, Filter or GraphicEQ"),
    (PEAK.encode("utf-16-le"), "save it as UTF-8"),
    (PEAK.encode("utf-16")[:-1], "save it as UTF-8"),
    (b"biquad1,\nb0=1,\nb1=0,\n", "has no b2"),
    (b"#" * (2**20 + 1), "1 MiB"),
    (f"{PEAK}\n".encode() * 1025, "at most 1024 bands"),
], ids=["missing", "empty", "wide", "cut wide", "cut biquad", "large", "long"])
def test_an_unusable_file_is_an_error(warpfx, content, mention):
    if content is not None:
        Path("eq.txt").write_bytes(content)
    warpfx.refuses("check eq file=eq.txt", "eq.txt:", mention)


def test_a_mistyped_first_filter_is_not_taken_for_the_header(warpfx):
    Path("eq.txt").write_text(f"Filter Settings file\nFilter 1 ON PK Freq 50 Hz Q 2\n{PEAK}")
    warpfx.refuses("check eq file=eq.txt", "eq.txt:2: ")


@pytest.mark.parametrize("line", [
    "Fitler 1: PK 100 3 1", "Flt: ON PK 100 3 1", "Band 1: PK Fc 100", "1: HP 30 Hz", "HP 2kHz",
    "Pre-amp: 6", "Premap -6", "Gain: -6", "Volume 3 dB", "Graphic EQ: 20 1", "EQ: 20 1; 40 2",
    "1 True Auto PK 100 3 1", "100 -3 1.4", "Chanel: L", "Include left.txt",
])
def test_a_mistyped_setting_is_not_taken_for_a_title(warpfx, line):
    Path("eq.txt").write_text(f"A title\n{line}\n{PEAK}")
    warpfx.refuses("check eq file=eq.txt", "eq.txt:2: ")


def test_a_title_is_pointed_out(warpfx):
    response_of(warpfx, f"A title\nand more\n{PEAK}")
    warpfx.said("up to line 2 is treated as a title")


def test_bands_above_half_the_rate_cost_one_line(warpfx):
    ir = response_of(warpfx, f"""{PEAK}
        Filter: ON HSC Fc 10000 Hz Gain -2 dB Q 0.7
        Filter: ON PK Fc 8865 Hz Gain 5 dB BW Oct 1
        Filter: ON LP1 Fc 18000 Hz
        Filter: ON LSC Fc 9000 Hz Gain -3 dB
        Filter: ON HS 12dB Fc 8500 Hz Gain -8 dB""", rate=16000)
    middle_below = ("highshelf", 8500 / 10**0.1, -8, bands.BUTTERWORTH)
    bands.assert_follows(ir, [("peak", 1275, -4.7, 2.5), middle_below], -3, 16000)
    assert len(warpfx.warnings) == 1
    warpfx.said("from 8865 Hz up are left out")


def test_a_width_in_octaves_is_taken_just_below_half_the_rate(warpfx):
    ir = response_of(warpfx, "Filter: ON PK Fc 7990 Hz Gain -5 dB BW Oct 1", rate=16000)
    assert sound.level_db(ir, 7990, 16000) == pytest.approx(-5, abs=0.01)


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_a_linkwitz_transform_turns_one_resonance_into_another(warpfx, backend):
    ir = response_of(warpfx, "Filter 1: ON HPQ Fc 50 Hz Q 1.2\n"
                     "Filter 2: ON  L-T  Fc 50.00 Hz  Q 1.20 Fp 30 Qp 0.50", f"--backend {backend}")
    bands.assert_follows(ir, [("highpass", 30, 0, 0.5)])


COLUMNS = ("Number|Enabled|Control|Type|Frequency(Hz)|Gain(dB)|Q|Bandwidth(Hz)|TargetT60(ms)|"
           "Shape|Slope_dB/oct|Frequency2(Hz)|_Q2_|Slope2_dB/oct|")
TABLE = f"""Notes:left
Generic
{COLUMNS}
1|True|Auto|PK|1000|-6.0|2.00|500.0|
2|False|Auto|PK|70.00|9.0|7.00|10.00|
3|True|Manual|LS_Q|25.00|-3.3|0.71|
4|True|Manual|Modal|60.00|-3.0|5.00|12.00|300
5|True|Manual|AP2|300.0||0.800|
6|True|Manual|HS_12dB|5000|-8.0|
7|True|Auto|None|

Compound_filters
1|True|Manual|High_pass|50.00|||||BU|18|
2|True|Manual|Low_pass|9000|||||L-R|24
"""


@pytest.mark.parametrize("separator, mark", ["\t.", "\t,", " .", ",.", ";,"])
def test_the_table_that_rew_exports(warpfx, separator, mark):
    ir = response_of(warpfx, TABLE.replace(".", mark).replace("|", separator))
    bands.assert_follows(ir, [
        ("peak", 1000, -6, 2), ("lowshelf", 25, -3.3, 0.71), ("peak", 60, -3, 5),
        ("allpass", 300, 0, 0.8), ("highshelf", 5000 / 10**0.1, -8, bands.BUTTERWORTH),
        ("highpass", 50, 0, 1), ("highpass1", 50, 0, 1),
        *2 * [("lowpass", 9000, 0, bands.BUTTERWORTH)]])


def test_columns_go_by_their_names_and_a_bandwidth_stands_in_for_q(warpfx):
    ir = response_of(warpfx, '"Gain(dB)","Type",Bandwidth(Hz),Frequency(Hz)\n"-4,7","PK",510,1275')
    bands.assert_follows(ir, [("peak", 1275, -4.7, 2.5)])


@pytest.mark.parametrize("shape, slope, order, passes", [
    ("BU", 6, 1, 1), ("BU", 30, 5, 1), ("BU", 48, 8, 1), ("L-R", 12, 1, 2), ("L-R", 36, 3, 2),
])
def test_crossovers_are_scipys(warpfx, shape, slope, order, passes):
    text = f"{COLUMNS}\n1|True|Manual|Low_pass|800|||||{shape}|{slope}".replace("|", "\t")
    ir = response_of(warpfx, text)
    sections = np.tile(butter(order, 800, fs=sound.RATE, output="sos"), (passes, 1))
    sound.assert_same(ir, sosfilt(sections, sound.impulse(len(ir)), axis=0))


@pytest.mark.parametrize("row, mention", [
    ("1|True|Auto|PK|100||2", "a gain"),
    ("1|Ture|Auto|PK|100|3|2", "Enabled"),
    ("1|True|Auto|PQ|100|3|2", "Type 'PQ'"),
    ("1|True|Auto", "a Type"),
    ("1|True|Auto|LS_Q|100|3|#REF!", "'#REF!'"),
    ("1|True|Auto|Low_pass|100|||||BE|24", "Shape 'BE'"),
    ("1|True|Auto|Low_pass|100||||||24", "a Shape"),
    ("1|True|Auto|Low_pass|100|||||L-R|18", "multiple of 12"),
    ("Type|Frequency(Hz)|Width", "'Width' is unknown"),
])
def test_a_row_that_cannot_be_honoured_is_an_error(warpfx, row, mention):
    Path("eq.txt").write_text(f"{COLUMNS}\n{row}".replace("|", "\t"))
    warpfx.refuses("check eq file=eq.txt", "eq.txt:2: ", mention)


def biquads(sections):
    """As miniDSP writes them, with the a terms added."""
    return ",\n".join(
        f"biquad{i + 1},\nb0={b0!r},\nb1={b1!r},\nb2={b2!r},\na1={-a1!r},\na2={-a2!r}"
        for i, (b0, b1, b2, _, a1, a2) in enumerate(np.array(sections, float).tolist()))


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_coefficients_give_their_own_recursion(warpfx, backend):
    sections = [*butter(3, 40, fs=sound.RATE, output="sos"), [1, 0, 0, 1, 0, 0],
                [-0.25, 1, 0.5, 1, -0.5, 0], [0, 0, 1, 1, 1.9, 0.95]]
    text = biquads(sections) + """
        Filter: ON IIR Order 2 Coefficients 0.5 -1 0.25 2 -1.5 0.5
        Filter: ON IIR Order 1 Coefficients 1 0.5 -1 0.25"""
    for written in [text, text.replace(".", ",")]:
        ir = response_of(warpfx, written, f"--backend {backend}")
        want = sosfilt(sections, sound.impulse(2 * len(ir)), axis=0)
        want = lfilter([1, 0.5], [-1, 0.25], lfilter([0.5, -1, 0.25], [2, -1.5, 0.5], want, 0), 0)
        sound.assert_same(sound.padded(ir, len(want)), want)
    warpfx.said("48000 Hz is assumed", "file_rate=")


def test_coefficients_for_another_rate_keep_their_frequencies(warpfx):
    text = biquads([*butter(2, 80, "highpass", fs=96000, output="sos"),
                    *butter(2, 9000, fs=96000, output="sos")])
    ir = response_of(warpfx, text, "file_rate=96kHz", 44100)
    bands.assert_follows(ir, [("highpass", 80, 0, bands.BUTTERWORTH),
                              ("lowpass", 9000, 0, bands.BUTTERWORTH)], rate=44100)
    assert "assumed" not in warpfx.messages
    ir = response_of(warpfx, text, "file_rate=96kHz", 8000)
    assert sound.level_db(ir, 3990, 8000) == pytest.approx(-10 * np.log10(1 + (4 / 9)**4), abs=0.02)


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


@pytest.mark.parametrize("points", [
    [[10, -84], [20, -2], [1000, -2], [3000, -2]],
    [[20, 0], [80, 0], [160, -48], [640, -144]],
    [[100 * 2**(i / 3), 12 * (-1)**i] for i in range(12)],
    [[1000, 0], [1500, -20]],
], ids=["rumble", "subwoofer", "zigzag", "short"])
def test_steep_and_deep_curves_are_followed(warpfx, points):
    hz, db = np.transpose(points)
    ir = response_of(warpfx, "GraphicEQ: " + "; ".join(f"{a:.2f} {b}" for a, b in points),
                     rate=8000)
    assert "sharply" not in warpfx.messages
    at = np.union1d(np.geomspace(15, 3000, 60), hz[1:])
    want = np.interp(np.log(at), np.log(hz), db)
    got = np.ravel([sound.level_db(ir, each, 8000) for each in at])
    assert np.abs(got - want)[want > -60].max() < 0.4 and (got[want <= -60] < -59).all()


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
