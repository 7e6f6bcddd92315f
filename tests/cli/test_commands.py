"""check, list, info and help, and what a render says as it runs."""

import contextlib
import os
import pty
import re

import pytest

import sound


def test_check_plans_without_writing(warpfx):
    sound.write("ir.wav", sound.noise(1000, 4), 44100)
    line = ("check gain backend=reference convolve ir=ir.wav predelay=10ms gain bypass=on "
            "--channels 1 --rate 44100 --backend cpu")
    plan = warpfx.json(line)
    assert plan.items() >= {"backend": "cpu", "rate": 44100, "inputs": 1, "outputs": 4,
                            "tail_frames": 441 + 999}.items()
    gain, convolve, bypassed = plan["effects"]
    assert (gain["backend"], convolve["backend"], bypassed["bypassed"]) == (
        "reference", "cpu", True)
    assert convolve["partitions"] == -(-1441 // convolve["partition_frames"])

    text = warpfx.text(line)
    assert "1 in, 4 out" in text and re.search(r"^gain2 +gain +bypassed", text, re.MULTILINE)
    assert os.listdir() == ["ir.wav"]


def test_list_names_the_effects(warpfx):
    names = {row["name"] for row in warpfx.json("list effects")["effects"]}
    assert {"convolve", "gain"} <= names <= set(warpfx.text("list effects").split())


def test_list_shows_the_back_ends_and_the_simd_limit(warpfx):
    warpfx.env["WARPFX_SIMD"] = "baseline"
    rows = {row["name"]: row for row in warpfx.json("list backends")["backends"]}
    assert {name for name in rows if rows[name]["available"]} == {
        "cuda", "opencl", "cpu", "reference"}
    assert rows["cpu"]["simd"] == "baseline"
    assert rows["cuda"]["devices"][0]["name"] in warpfx.text("list backends")


def test_info_gives_the_keys_of_an_effect_and_their_defaults(warpfx):
    info = warpfx.json("info convolve")
    defaults = {row["name"]: row["default"] for row in info["parameters"] + info["host_keys"]}
    assert defaults.items() >= {"ir": None, "layout": "auto", "normalize": "none", "wet": "0dB",
                                "dry": "off"}.items()
    assert defaults.keys() >= {"predelay", "start", "length", "fade", "bypass", "on", "backend",
                               "id"}
    assert defaults.keys() <= set(warpfx.text("info convolve").split())


def test_info_describes_a_file(warpfx):
    sound.write("in.flac", sound.noise(11025, 3), 22050, "PCM_24")
    assert warpfx.json("info in.flac").items() >= {
        "channels": 3, "rate": 22050, "frames": 11025, "duration_seconds": 0.5}.items()
    assert re.search("FLAC.*24", warpfx.text("info in.flac"))
    warpfx.refuses("info lost.wav", "lost.wav")


@pytest.mark.parametrize("line, words", [
    ("--help", "render check list info"),
    ("render --help", "--format --rate --tail --dither --force --backend --gpu --block --threads "
                      "--preset --set --json --quiet"),
    ("render in.wav out.wav gain --help", "--format"),
    ("check --help", "--channels --rate"),
    ("measure --help", "--duration 10s"),
    ("list --help", "--json"),
    ("info --help", "--json"),
])
def test_help_goes_to_standard_output(warpfx, line, words):
    assert set(words.split()) <= set(warpfx.text(line).split())
    assert not warpfx.messages


def test_version(warpfx):
    assert re.fullmatch(r"warpfx \d+\.\d+\.\d+\n", warpfx.text("--version"))


def test_options_may_stand_anywhere(warpfx):
    sound.write("in.wav", [0.5])
    result = warpfx.json("--backend reference render --rate=48kHz in.wav --quiet out.wav gain "
                         "--threads 1 level=-20dB")
    assert result["backend"] == "reference"
    sound.assert_same(sound.read("out.wav"), [0.05])


def test_messages_are_plain_lines_on_standard_error_unless_quiet(warpfx):
    warpfx.render(sound.noise(200000), "gain")
    warpfx.said("cpu", "out.wav")
    assert not warpfx.output and not re.search("[\r\033%]", warpfx.messages)
    warpfx.render(sound.noise(200000), "gain --quiet")
    assert not warpfx.output and not warpfx.messages


def render_on_terminal(warpfx, words):
    sound.write("in.wav", sound.noise(200000))
    screen, terminal = pty.openpty()
    try:
        warpfx.run(f"render in.wav out.wav {words}", stderr=terminal)
    finally:
        os.close(terminal)
    shown = b""
    # A terminal that is closed and drained reports an error, not an end.
    with open(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):
        while piece := file.read(4096):
            shown += piece
    return shown.decode()


def test_a_terminal_shows_progress_and_time_left_and_then_erases_them(warpfx):
    shown = render_on_terminal(warpfx, "gain")
    assert re.search(r"\r\[[# ]+\] +\d+% +\d+:\d\d left", shown)
    assert re.search(r"\r\033\[Kwarpfx: [^\r]*out\.wav", shown)


def test_quiet_shows_no_progress(warpfx):
    assert render_on_terminal(warpfx, "gain --quiet") == ""
