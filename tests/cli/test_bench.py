"""warpfx bench. Nothing here depends on the machine's speed by less than a factor of hundreds."""

import resource
import signal
import time
from pathlib import Path

import pytest

import sound

SEARCH = "bench --most-channels --backend cpu --rate 8000 --block 256 --duration 64ms"


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def catches(process, number):
    mask = Path(f"/proc/{process.pid}/status").read_text().split("SigCgt:")[1].split()[0]
    return int(mask, 16) >> (number - 1) & 1


def test_the_default_is_five_seconds_of_stereo_in_blocks_of_64(warpfx):
    result = warpfx.json("bench gain --backend cpu")
    assert (result["backend"], result["channels"]) == ("cpu", 2)
    assert result["blocks"] == 5 * 48000 // 64
    assert result["added_latency_frames"] == result["xruns"] == 0
    times = result["block_us"]
    assert 0 < times["median"] <= times["p99"] <= times["p999"] <= times["max"]


def test_the_times_fit_within_what_the_system_measured(warpfx):
    cpu_before, started = children_cpu_seconds(), time.monotonic()
    result = warpfx.json("bench --ir-length 1s --duration 2s --backend cpu")
    wall_seconds = time.monotonic() - started
    assert 0 < 2 * result["cpu_seconds_per_second"] <= children_cpu_seconds() - cpu_before
    assert result["block_us"]["median"] * 1e-6 * result["blocks"] / 2 <= wall_seconds


def test_a_paced_run_takes_as_long_as_its_sound(warpfx):
    started = time.monotonic()
    result = warpfx.json("bench --ir-length 0.2s --paced --duration 0.5s --block 480 --backend cpu")
    assert time.monotonic() - started >= 0.5
    assert result["blocks"] == 50


@pytest.mark.parametrize("pace", ["", "--paced"])
def test_callbacks_that_outlast_the_period_are_late(warpfx, pace):
    # 4096 paths in every period of 1.3 microseconds, which no budget lets a worker take.
    result = warpfx.json(f"bench --ir-length 1ms --matrix --channels 64 --rate 768kHz --block 1 "
                         f"--duration 1ms --backend cpu --latency-budget 0ms {pace}")
    assert result["late_blocks"] == result["blocks"] == 768


def test_the_readable_report(warpfx):
    report = warpfx.text("bench --ir-length 50ms --channels 3 --duration 100ms --backend cpu")
    for part in ["back end  cpu", "3 at 48000 Hz", "0.10 s of sound", "p999", "of 75 blocks"]:
        assert part in report


def test_the_search_stops_at_what_the_chain_takes(warpfx):
    sound.write("three.wav", [[1.0, 0.5, 0.25]], 8000)
    assert warpfx.json(f"{SEARCH} --channels 3 convolve ir=three.wav")["channels"] == 3
    warpfx.said("3 channels: kept up", "6 channels: convolve", "4 channels: convolve")


def test_the_search_doubles_up_to_the_limit_of_the_engine(warpfx):
    line = "bench gain --most-channels --channels 5000 --rate 1000 --block 64 --duration 1ms"
    assert warpfx.json(f"{line} --backend cpu")["channels"] == 16384
    warpfx.said("5000 channels: kept up", "10000 channels: kept up")


def test_the_search_fails_if_nothing_runs(warpfx):
    warpfx.refuses(f"{SEARCH} convolve ir=absent.wav", "absent.wav")


def test_ctrl_c_ends_ten_hours_with_a_report(warpfx):
    process = warpfx.start("bench gain --paced --duration 36000s --backend cpu")
    while not catches(process, signal.SIGINT):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    warpfx.finish(process, -signal.SIGINT)
    assert b"of sound" in warpfx.output


@pytest.mark.parametrize("line, mention, status", [
    ("--ir-length 1s gain", "one or the other", 2),
    ("--ir-length 3", "needs a unit", 2),
    ("--matrix gain", "--ir-length", 2),
    ("--most-channels", "nothing to run", 2),
    ("noise length=1s", "unknown effect", 2),
    ("--ir-length 3600s", "at most 16777216 frames", 1),
    ("--ir-length 1s --matrix --channels 16384", "at most 2048 channels", 1),
    ("--ir-length 300s --matrix --channels 256 --backend cpu", "memory", 1),
])
def test_mistakes_are_explained(warpfx, line, mention, status):
    warpfx.refuses(f"bench {line}", mention, status=status)
