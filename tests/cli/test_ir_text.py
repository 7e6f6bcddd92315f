"""Filters with no header: text, as programs and people save it, and raw samples."""

from pathlib import Path

import numpy as np
import pytest

import sound
import tools

TAPS = [1, -0.25, 0.0625]
REW = """* Impulse Response data saved by REW
* IR is normalised
0.5 // Peak value before normalisation
0 // Peak index
3 // Response length
{} // Sample interval (seconds)
0.0 // Start time (seconds)
* Data start
1.0
-0.25
6.25E-2
"""


def taps_of(warpfx, words, rate=sound.RATE):
    return warpfx.impulse_response(f"convolve {words} --backend reference", rate)


@pytest.mark.parametrize("text", [
    "1\n-0.25\n0.0625",
    "\ufeff# à la main\r\n\r\n  1.000000e+00\t\r\n-2.5E-1 # second\r\n+.0625\r\n\r\n",
    "1\r-0.25\r0.0625\r",
    "// for C\n1.0,\n-0.25,\n0.0625,\n",
    "1\n-0,25\n6,25e-2\n",
    "1,000;\n-0,250;\n0,0625;\n",
    '"1"\n"-0,25"\n"0,0625"\n',
    "b0 = 1,\nb1 = -0.25,\nb2=0.0625\n",
    REW.format("2.0833333333333333E-5"),
    REW.format("2.0833333333333333E-5").replace("* Data start", ""),
    REW.format("2.0833333333333333E-5").replace("* Data start", "").replace("* ", ""),
], ids=["plain", "Windows", "CR", "commas after", "comma locale", "spreadsheet", "quoted",
        "miniDSP", "REW", "REW with no data mark", "REW with no stars"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_spellings_of_one_filter(warpfx, text, encoding):
    Path("Filtre été.TXT").write_bytes(text.encode(encoding))
    sound.assert_same(taps_of(warpfx, "'ir=Filtre été.TXT'"), TAPS)
    assert ("48000 Hz is assumed" in warpfx.messages) == ("REW" not in text)


@pytest.mark.parametrize("content, mentions", [
    (b"0,1\n1,5\n2,3\n", ["ir.txt:1:", "decimal mark or a separator"]),
    (b"0.5\n0,25\n", ["ir.txt:2:", "decimal mark or a separator"]),
    (b"0.5\n0.25 0.5\n", ["ir.txt:2:", "'0.25 0.5'"]),
    (b"0.5,0.25\n", ["ir.txt:1:", "one finite number"]),
    (b"0,5;0,25\n", ["ir.txt:1:", "one finite number"]),
    (b"taps\n0.5\n", ["ir.txt:1:", "'taps'", "#"]),
    (b"1\r\nnan\r\n", ["ir.txt:2:", "finite"]),
    (b"1e999\n", ["ir.txt:1:", "finite"]),
    (b"# nothing\n", ["empty"]),
    ("0.5\n".encode("utf-16-le"), ["ir.txt:1:", "UTF-8"]),
    (b"0.5\n#DIV/0!\n", ["ir.txt:2:", "'#DIV/0!'"]),
    (b"b0 = 1,\nb2 = 0.5,\n", ["ir.txt:2:", "'b2 = 0.5,'"]),
    (2 * REW.format("1E-5").encode(), ["a second header"]),
    (np.float32(TAPS).tobytes(), ["ir_format=float"]),
    (REW.format("1").encode(), ["1 Hz is outside"]),
], ids=lambda value: value[-1] if isinstance(value, list) else "")
def test_doubtful_text_is_refused(warpfx, content, mentions):
    Path("ir.txt").write_bytes(content)
    warpfx.refuses("check convolve ir=ir.txt", *mentions)


def test_a_rate_from_the_user_or_the_file_is_that_of_a_sound_file(warpfx):
    sound.write("ir.wav", np.multiply(TAPS, 0.5), 96000)
    want = taps_of(warpfx, "ir=ir.wav")
    np.savetxt("ir.txt", np.multiply(TAPS, 0.5))
    sound.assert_same(taps_of(warpfx, "ir=ir.txt ir_rate=96kHz"), want)
    assert "assumed" not in warpfx.messages
    tools.run("sox ir.wav ir.dat")
    sound.assert_same(taps_of(warpfx, "ir=ir.dat ir_rate=44100"), want)
    warpfx.said("warning:", "its own rate, 96000 Hz")
    Path("rew.txt").write_text(REW.format("1.0416666666666666E-5"))
    sound.assert_same(taps_of(warpfx, "ir=rew.txt") / 2, want)


@pytest.mark.parametrize("name, kind", [("pcm16", "s16"), ("pcm24", "s24"), ("pcm32", "s32"),
                                        ("float", "f32"), ("double", "f64")])
def test_raw_samples_in_a_stated_format(warpfx, name, kind):
    want = sound.write("ir.wav", np.multiply(TAPS, 0.5))
    tools.run(f"sox -D ir.wav -t {kind} ir.raw")
    sound.assert_same(taps_of(warpfx, f"ir=ir.raw ir=ir.wav ir_format={name}"), want[:, [0, 0]])


def test_raw_samples_are_never_guessed_at(warpfx):
    for name in ["ir.raw", "ir.fir"]:
        Path(name).write_text("0.5\n0.25\n" * 9)
        warpfx.refuses(f"check convolve ir={name}", name, "ir_format=")
    warpfx.refuses("check convolve ir=ir.raw ir_format=float", "whole number of 4-byte")
    assert len(taps_of(warpfx, "ir=ir.fir ir_format=text")) == 18


def test_a_late_filter_in_a_path_is_reported_and_trimmed_on_request(warpfx):
    Path("late.txt").write_text("0\n" * 48000 + "1\n")
    Path("p.yaml").write_text("chain: [{effect: convolve, paths: [{input: 1, output: 1, "
                              "file: late.txt}]}]")
    assert warpfx.impulse_response("--preset p.yaml").argmax() == 48000
    warpfx.said("warning:", "1 s late")
    sound.assert_same(warpfx.impulse_response("--preset p.yaml --set convolve.start=onset"), [1])


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_long_file_loses_no_line_wherever_it_is_cut_for_reading(warpfx, ending):
    taps = sound.noise(20000, peak=0.01).ravel()
    lines = (" " * (i % 7) + repr(float(tap)) for i, tap in enumerate(taps))
    Path("long.txt").write_bytes(ending.join(lines).encode())
    sound.assert_same(warpfx.impulse_response("convolve ir=long.txt"), taps[:, None])
