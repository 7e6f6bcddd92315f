"""What is heard live is the offline render, late by exactly the latency that is reported."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import correlate

import sound
from jack_server import PERIOD
from rig import SETTLING_FRAMES, hall
from sound import RATE

SHORTEST_GPU_BLOCK = 64
IR_FRAMES = 20000
NOISE = sound.noise(4 * RATE, 2)


def budget(frames):
    return f"--latency-budget {math.ceil(100_000 * frames / RATE) / 100}ms"


def compare_with_render(rig, warpfx):
    """Ends the run. Returns its JSON, and the residual in dB."""
    fed, heard = rig.take()
    result = rig.interrupt()
    rendered = warpfx.render(fed, "convolve ir=hall.wav --backend reference --tail none")
    delay = np.argmax(correlate(heard[:, 0], rendered[:, 0])) - (len(rendered) - 1)
    assert delay == result["added_latency_frames"]
    residual_db = sound.residual_db(heard[delay:], rendered[:len(rendered) - delay])
    assert residual_db <= -120
    return result, residual_db


@pytest.mark.parametrize("period", [32, 64, 128, 1024])
@pytest.mark.parametrize("backend, blocks", [("cpu", 0), ("opencl", 0), ("opencl", 1)])
def test_live_equals_the_render(rig, warpfx, record_testsuite_property, backend, blocks, period):
    hall(IR_FRAMES, 2)
    added = blocks * max(period, SHORTEST_GPU_BLOCK)
    rig.start(f"--sync --backend {backend} {budget(added)} convolve ir=hall.wav", period)
    rig.feed(NOISE, 2)
    rig.play_on(IR_FRAMES + SETTLING_FRAMES)
    result, residual_db = compare_with_render(rig, warpfx)
    record_testsuite_property(f"residual_db.{backend}.{period}.added_{blocks}", residual_db)

    assert result["backend"] == backend
    assert result["added_latency_frames"] == added
    (tiers,) = re.findall(r"^warpfx: convolve: (\d+ x .*)", rig.messages, re.MULTILINE)
    assert f"deferred to {backend}" in tiers
    assert ("callback" in tiers) == (blocks == 0)


@pytest.mark.parametrize("backend, added", [("cpu", 0), ("opencl", 128)])
def test_a_change_of_period_loses_nothing(rig, warpfx, server, backend, added):
    hall(IR_FRAMES, 2)
    rig.start(f"--sync --backend {backend} {budget(added)} convolve ir=hall.wav", 128)
    rig.feed(NOISE, 2)
    for period in [32, 512, 2048, 64]:
        rig.settle()
        server.run(period)
    rig.play_on(IR_FRAMES)
    result, _ = compare_with_render(rig, warpfx)
    assert result["added_latency_frames"] == added


def test_a_budget_that_cannot_be_met_is_refused_with_the_one_that_can(rig, warpfx, server):
    # Resampling rings before the first tap, which only latency can make room for.
    hall(4410, 2, rate=44100)
    server.run()
    warpfx.refuses(f"live {budget(12)} --record wet.wav convolve ir=hall.wav", "0.25 ms",
                   "--latency-budget")
    frames, ms = re.search(r"adds (\d+) frames \(([\d.]+) ms\)", warpfx.messages).groups()
    assert float(ms) == pytest.approx(1000 * int(frames) / RATE, abs=0.0051)

    rig.start(f"--sync {budget(int(frames))} convolve ir=hall.wav")
    rig.feed(NOISE, 2)
    rig.play_on(2 * SETTLING_FRAMES)
    result, _ = compare_with_render(rig, warpfx)
    assert result["added_latency_frames"] == int(frames) > 12


def test_a_sample_that_is_not_finite_is_counted_and_silences_nothing(rig, warpfx):
    ir = hall(2000)
    signal = sound.noise(10 * RATE)
    signal[[100, 200]] = [[np.nan], [np.inf]]
    rig.start("--sync --channels 1 convolve ir=hall.wav")
    rig.feed(signal, 1)
    rig.settle()
    fed, heard = rig.take()
    rig.interrupt()
    sound.assert_same(heard, sound.convolve(np.nan_to_num(fed, posinf=0), ir)[:len(fed)])
    assert re.search(r"warning: \d+ samples .*NaN", warpfx.messages)


def test_an_effect_that_overflows_restarts_with_a_warning_at_once(rig):
    signal = sound.noise(30 * RATE, peak=0.1)
    signal[1000] = 3e38
    rig.start("--sync --channels 1 gain level=3dB reverb")
    rig.feed(signal, 2)
    warning = rig.wait_for("warning: ")
    assert re.search("gain|reverb", warning) and "restart" in warning
    rig.play_on(2 * SETTLING_FRAMES)
    start = rig.position
    rig.settle()
    fed, heard = rig.take()
    assert len(fed) < len(signal) and np.isfinite(heard).all()
    dry = sound.factor(3) * fed[start:]
    assert -40 < sound.residual_db(heard[start:], dry * [1, 1]) < -3


def test_overs_are_clamped_and_counted(rig):
    rig.start("--sync gain level=20dB")
    rig.feed(NOISE, 2)
    rig.settle()
    fed, heard = rig.take()
    sound.assert_same(heard, np.clip(10 * fed, -1, 1))
    assert rig.interrupt()["clipped"] >= np.sum(np.abs(10 * fed) > 1.001) > 0


def test_a_played_file_is_recorded_with_its_tail(rig, warpfx):
    ir, take = hall(9000, 2), sound.write("take.wav", sound.noise(5001))
    rig.start("--sync --play take.wav --record wet.wav convolve ir=hall.wav")
    assert rig.finish()["frames"] == 5001 + 9000 - 1
    sound.assert_same(sound.read("wet.wav"), sound.convolve(take, ir))


def test_a_played_file_keeps_its_attack(rig):
    take = sound.write("take.wav", np.full(1000, 0.5))
    rig.start("--sync --play take.wav --record wet.wav gain")
    rig.finish()
    assert np.array_equal(sound.read("wet.wav"), take)


@pytest.mark.parametrize("file_frames", [1000, 9000])
def test_duration_is_exact_however_long_the_file(rig, file_frames):
    take = sound.write("take.wav", sound.noise(file_frames, 2))
    rig.start("--sync --fade 0ms --duration 100ms --play take.wav --record wet.wav gain")
    assert rig.finish()["frames"] == 4800
    assert np.array_equal(sound.read("wet.wav"), sound.padded(take[:4800], 4800))


@pytest.mark.parametrize("sides, labels", [("", [""]), ("--a cpu --b cpu", ["A: ", "B: "])])
def test_an_ir_is_read_once_for_all_chains(server, warpfx, sides, labels):
    hall(1000, rate=44100)
    server.run(PERIOD)
    warpfx.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # which cannot run under ptrace
    line = f"live --sync --duration 10ms {sides} convolve ir=hall.wav"
    warpfx.finish(warpfx.start(line, ["strace", "-o", "trace", "--trace=openat"]))
    assert Path("trace").read_text().count('"hall.wav"') == 1
    assert re.findall(r"warpfx: (.*)convolve: hall.wav: resampled", warpfx.messages) == labels
