"""A recording is playable under its own name, whatever ends the run, and replaces nothing."""

import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest

import riff
import sound
import tools
from program import WITH_OWN_MOUNTS
from sound import RATE

TONE = sound.sine(1000, RATE)


def assert_holds(path, heard_frames):
    """To ffmpeg and to libsndfile, it is the tone, less a second at most."""
    by_ffmpeg = np.frombuffer(tools.ffmpeg(f"-xerror -i {path} -f f32le -"), "<f4")
    for take in by_ffmpeg, sound.read(path)[:, 0]:
        take = take[np.flatnonzero(abs(take) > 0.1)[0]:]
        assert len(take) > heard_frames - RATE
        assert np.abs(np.fft.rfft(take[-RATE // 4:])).argmax() == 250


@pytest.mark.parametrize("kind, name", [
    *[(kind, "SIGKILL") for kind in ["wav", "flac", "ogg", "opus", "mp3", "aiff", "caf", "w64"]],
    ("wav", "SIGQUIT"), ("wav", "SIGSEGV")])
def test_a_killed_run_leaves_a_playable_file(rig, warpfx, kind, name):
    rig.start(f"--sync --channels 1 --record take.{kind} gain")
    rig.feed(TONE, 1)
    rig.play_on(RATE * 5 // 4)
    heard_frames = rig.position
    rig.process.send_signal(signal.Signals[name])
    assert rig.process.wait() != 0
    assert_holds(f"take.{kind}", heard_frames)
    assert warpfx.json(f"render take.{kind} again.wav")["frames"] > heard_frames - RATE


@pytest.mark.parametrize("kind", ["wav", "flac"])
def test_a_full_disk_keeps_all_that_fitted(server, warpfx, kind):
    server.run()
    played = sound.write("noise.wav", sound.noise(RATE * 3 // 2, 2), subtype="PCM_24")
    Path("disk").mkdir()
    script = ('mount -t tmpfs -o size=256k none disk && '
              '{ "$@"; status=$?; cp disk/* .; exit $status; }')
    warpfx.run(f"live --sync --play noise.wav --record disk/take.{kind} gain", status=1,
               wrapper=[*WITH_OWN_MOUNTS, script, "sh"])
    warpfx.said("the recording has stopped", "No space left")
    take, frame_bytes = sound.read(f"take.{kind}"), 8 if kind == "wav" else 6
    assert len(take) > 256 * 1024 / frame_bytes - RATE / 4
    assert np.array_equal(take, played[:len(take)])


def test_what_is_recorded_is_sent_to_the_disk_within_a_second(server, warpfx):
    """So a power cut loses no more. The calls are not carried out, lest a slow disk delay them."""
    server.run()
    warpfx.run("live --sync --channels 1 --duration 2s --record take.wav gain", wrapper=[
        "strace", "--seccomp-bpf", "-fo", "calls", "-e", "trace=pwritev,fdatasync,fsync",
        "--inject=fdatasync,fsync:retval=0"])
    unsynced = [sum(map(int, re.findall(r"pwritev.* = (\d+)", stretch)))
                for stretch in Path("calls").read_text().split("fdatasync(")]
    assert sum(unsynced) > 2 * 4 * RATE and max(unsynced) < 4 * RATE and unsynced[-1] == 0


def test_an_earlier_take_is_replaced_only_when_asked(server, warpfx):
    server.run()
    sound.write("take.wav", [0.25])
    line = "live --sync --duration 10ms --record take.wav gain"
    warpfx.refuses(line, "take.wav", "exists", "--replace", status=2)
    warpfx.refuses(f"{line} --record other.wav", "--record is given twice", status=2)
    warpfx.refuses(f"{line} --replace --in-channels 99", "no input 99")
    warpfx.run(f"{line} --replace")
    assert len(sound.read("take.wav")) == 480 and sorted(os.listdir()) == ["alsa.conf", "take.wav"]


def test_a_played_file_keeps_its_speakers(server, warpfx):
    server.run()
    centre = np.outer(np.full(4800, 8192), [0, 0, 1, 0]).astype("<i2")
    riff.write("in.wav", [riff.fmt(4, mask=0xF), ("data", centre.tobytes())])
    warpfx.run("live --sync --play in.wav --record whole.wav gain")
    assert riff.mask(riff.read("whole.wav")) == 0xF
    warpfx.run("live --sync --play in.wav --record mixed.wav channels mix=stereo")
    assert sound.read("mixed.wav")[2400] == pytest.approx([0.25 * 0.5**0.5] * 2)
