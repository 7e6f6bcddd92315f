"""Output appears whole or not at all, and no other file is harmed."""

import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import sound
from program import WITH_OWN_MOUNTS, folder_contents

SIGNAL = sound.noise(200000, 2)


@pytest.fixture(autouse=True)
def files(warpfx):
    sound.write("in.wav", SIGNAL)
    sound.write("ir.wav", [0.5])
    sound.write("earlier.wav", [0.25])


def test_without_a_chain_an_existing_output_needs_force(warpfx):
    warpfx.refuses("render in.wav earlier.wav", "earlier.wav", "--force", status=2)
    warpfx.run("render in.wav earlier.wav --force")
    assert np.array_equal(sound.read("earlier.wav"), SIGNAL)


@pytest.mark.parametrize("words, answer, replaced", [
    ("earlier.wav gain", "y\n", True), ("earlier.wav gain", "\n", False),
    ("earlier.wav gain", "\x04", False), ("earlier.wav gain --replace", "", True),
    ("earlier.wav --force", "", True), ("./in.wav gain", "", False), ("new.wav gain", "", False)])
def test_at_a_terminal_it_asks_before_it_replaces_another_file(warpfx, words, answer, replaced):
    """As `warpfx render *.wav --preset hall` would, in a folder of two."""
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer.encode())
    process = warpfx.start(f"render in.wav {words}", stdin=terminal)
    warpfx.finish(process, status=2 if answer and not replaced else 0)
    os.close(keyboard)
    os.close(terminal)
    assert ("earlier.wav exists; replace it? [y/N]" in warpfx.messages) == bool(answer)
    assert len(sound.read("earlier.wav")) == (len(SIGNAL) if replaced else 1)


def test_a_file_is_on_disk_before_it_replaces_another(warpfx):
    def calls(output):
        warpfx.env["ASAN_OPTIONS"] += ":detect_leaks=0"
        warpfx.run(f"render in.wav {output} gain", wrapper=[
            "strace", "-fo", "calls", "-e", "trace=/sync|rename|pwrite"])
        return re.findall("sync|rename|pwrite", Path("calls").read_text())

    assert calls("./in.wav")[-3:] == ["pwrite", "sync", "rename"]
    assert "sync" not in calls("new.wav")


def test_a_file_can_be_rendered_onto_itself(warpfx):
    warpfx.run("render in.wav ./in.wav convolve ir=ir.wav")
    sound.assert_same(sound.read("in.wav"), SIGNAL / 2)
    assert sorted(os.listdir()) == ["earlier.wav", "in.wav", "ir.wav"]


def test_the_output_may_not_replace_the_ir(warpfx):
    warpfx.refuses("render in.wav ./ir.wav convolve ir=ir.wav", "ir.wav", status=2)


@pytest.mark.parametrize("output", ["new.wav", "new.flac", "earlier.wav", "./in.wav"])
def test_a_write_that_fails_midway_changes_nothing(warpfx, output):
    warpfx.refuses(f"render in.wav {output} gain", output, "cannot write",
                   wrapper=["prlimit", "--fsize=100000"])


def test_a_result_that_overflows_changes_nothing(warpfx):
    warpfx.refuses("render in.wav ./in.wav" + " gain level=96dB" * 9, "not finite")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL],
                         ids=lambda number: number.name)
@pytest.mark.parametrize("output", ["new.wav", "earlier.wav"])
def test_an_interrupted_render_leaves_nothing(warpfx, output, number):
    before = folder_contents()
    process = warpfx.start(f"render - {output} convolve ir=ir.wav",
                           wrapper=["env", "--default-signal"])
    # This is far more than a pipe holds, so once it is written the render is under way.
    process.stdin.write(Path("in.wav").read_bytes()[:-1000])
    process.stdin.flush()
    process.send_signal(number)
    warpfx.finish(process, status=-number)
    assert folder_contents() == before


def test_a_kill_at_any_moment_leaves_the_old_file_or_the_new(warpfx):
    old, line = Path("earlier.wav").read_bytes(), "render in.wav earlier.wav convolve ir=ir.wav"
    started = time.monotonic()
    warpfx.run(line)
    seconds, new = time.monotonic() - started, Path("earlier.wav").read_bytes()
    for fraction in np.linspace(0, 1, 20):
        Path("earlier.wav").write_bytes(old)
        with warpfx.start(line) as process:
            time.sleep(fraction * seconds)
            process.kill()
        assert Path("earlier.wav").read_bytes() in (old, new)


def test_a_full_disk_changes_nothing(warpfx):
    Path("disk").mkdir()
    script = """mount -t tmpfs -o size=64k none disk && cp earlier.wav disk || exit 9
        "$@"; status=$?
        test "$(ls -A disk)" = earlier.wav && cmp earlier.wav disk/earlier.wav && exit $status
        exit 9"""
    for output in ["earlier.wav", "new.flac", "new.aiff"]:
        warpfx.refuses(f"render in.wav disk/{output} gain", output, "No space left", "free some",
                       wrapper=[*WITH_OWN_MOUNTS, script, "sh"])


@pytest.mark.parametrize("output", ["new.wav", "earlier.wav"])
def test_a_read_only_folder_is_refused(warpfx, output):
    Path("kept").mkdir()
    sound.write("kept/earlier.wav", [0.25])
    Path("kept").chmod(0o555)
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    warpfx.refuses(f"render in.wav kept/{output} gain", output, "Permission denied",
                   wrapper=powerless)


def test_a_reader_that_leaves_midway_is_an_error(warpfx):
    process = warpfx.start("render in.wav -")
    process.stdout.read(100000)
    process.stdout.close()
    process.stdout = None
    warpfx.finish(process, status=1)
    warpfx.said("standard output", "the program reading it has stopped")


def test_a_closed_pipe_is_an_error(warpfx):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        warpfx.refuses("render in.wav -", "standard output", stdout=pipe)


@pytest.mark.parametrize("line", ["render {} earlier.wav gain",
                                  "render in.wav ./in.wav convolve ir={}"], ids=["input", "IR"])
@pytest.mark.parametrize("name, cause", [
    ("missing.wav", "No such file"),
    ("empty.wav", "empty"),
    ("text.wav", "not a sound file"),
    ("folder.wav", "folder"),
    ("slow.wav", "500 Hz"),
])
def test_an_unreadable_file_is_named_with_the_cause(warpfx, line, name, cause):
    Path("empty.wav").touch()
    Path("text.wav").write_text("0.5\n0.25\n" * 20)
    Path("folder.wav").mkdir()
    sound.write("slow.wav", [0.5], rate=500)
    warpfx.refuses(line.format(name), f"{name}: ", cause)


@pytest.mark.parametrize("taps, cause", [([], "empty"), ([1, np.nan], "NaN"), ([np.inf], "finite")])
def test_an_unusable_ir_never_passes_for_bypass(warpfx, taps, cause):
    sound.write("bad.wav", taps)
    warpfx.refuses("render in.wav new.wav convolve ir=bad.wav dry=0dB", "bad.wav", cause)


@pytest.mark.parametrize("words, mentions, status", [
    ("nowhere/new.wav", ["nowhere/new.wav", "No such file"], 1),
    ("new.xyz", ["new.xyz", "wav"], 2),
    ("new.flac --format float", ["new.flac", "float"], 2),
])
def test_an_impossible_output_is_refused(warpfx, words, mentions, status):
    warpfx.refuses(f"render in.wav {words}", *mentions, status=status)
