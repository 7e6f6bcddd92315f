"""batch: what it does only once, how it spreads over cores and GPUs, and its memory."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

import rates
import sound
from batches import batch, outputs, rendered, write, write_manifest, write_many

WORDS = "convolve ir=ir.wav"
JOB = f"--out-dir out in {WORDS}"


@pytest.fixture(autouse=True)
def ir(warpfx):
    return sound.write("ir.wav", sound.noise(1500, 2, peak=0.01))


def traced(warpfx, line, calls):
    warpfx.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # which cannot run under ptrace
    batch(warpfx, line, wrapper=["strace", "-fo", "trace", f"--trace={calls}"])
    return Path("trace").read_text()


def driver_counts(warpfx, line):
    warpfx.run(f"check {WORDS} --backend cuda")  # so that the self-tests are not counted
    warpfx.env["WFX_STANDIN_LOG"] = "driver.log"
    warpfx.run(f"{line} --backend cuda --force")
    last_run = Path("driver.log").read_text().splitlines()[-1]
    return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", last_run)}


def test_each_ir_is_opened_once_to_hash_and_once_to_load(warpfx):
    write_many(12)
    irs = [shutil.copy("ir.wav", f"ir{i}.wav") for i in range(3)]
    write_manifest(*({"in": f"in/{i}.wav", "set": {"convolve.ir": irs[i % 3]}} for i in range(12)))
    trace = traced(warpfx, "--out-dir out --manifest list.jsonl convolve --jobs 4", "openat")
    assert Counter(re.findall(r'"(ir\d.wav)"', trace)) == dict.fromkeys(irs, 2)


def test_lines_that_differ_elsewhere_share_their_ir(warpfx):
    write_many(12)
    irs = [f"ir{i}.wav" for i in range(3)]
    for seed, name in enumerate(irs):
        write(name, sound.noise(1500, 2, peak=0.01, seed=seed))
    sets = [{"convolve.ir": irs[i % 3], "convolve.wet": f"-{i}dB", "gain.level": f"{i % 5}dB"}
            for i in range(12)]
    sets[11]["convolve.predelay"] = "1ms"
    write_manifest(*({"in": f"in/{i}.wav", "set": keys} for i, keys in enumerate(sets)))
    chain = "gain convolve --backend cpu"
    trace = traced(warpfx, f"--out-dir out --manifest list.jsonl {chain} --jobs 4", "openat")
    assert Counter(re.findall(r'"(ir\d.wav)"', trace)) == {irs[0]: 2, irs[1]: 2, irs[2]: 3}
    for i in 0, 7, 9, 11:
        keys = " ".join(f"--set {key}={value}" for key, value in sets[i].items())
        assert outputs()[f"in/{i}.wav"] == rendered(warpfx, f"in/{i}.wav", f"{chain} {keys}")


def test_more_files_take_no_more_of_the_gpu_than_one_render(warpfx):
    write_many(5)
    alone = driver_counts(warpfx, f"render in/0.wav alone.wav {WORDS}")
    together = driver_counts(warpfx, f"batch {JOB} --jobs 1")
    assert together["allocations"] == alone["allocations"]
    # One launch transforms the IR.
    assert together["launches"] - 1 == 5 * (alone["launches"] - 1)


def test_jobs_share_one_open_device(warpfx):
    write_many(6)
    result = batch(warpfx, f"{JOB} --backend cuda --jobs 3")
    assert result["backend"] == "cuda" and "(3 at once, Stand-in GPU 0)" in warpfx.messages
    assert outputs()["5.wav"] == rendered(warpfx, "in/5.wav", f"{WORDS} --backend cuda")


@pytest.mark.pocl
def test_every_gpu_is_used_unless_one_is_named(warpfx):
    signals = write_many(24)
    warpfx.env.update(POCL_DEVICES="pthread pthread", POCL_TRACING="text")
    for option, devices in ("", {"1", "2"}), ("--gpu 1", {"2"}):
        batch(warpfx, f"--out-dir out in gain level=-6dB --backend opencl --threads 1 --force "
                      f"{option}")
        warpfx.said(f"({len(devices)} at once")
        events = Path("pocl_trace_events.log").read_text()
        assert set(re.findall(r"DEV (\d+) .* ndrange_kernel", events)) == devices
        for name, signal in signals.items():
            sound.assert_same(sound.read(f"out/{name}"), signal * sound.factor(-6))


def test_auto_judges_the_whole_batch_whatever_the_shard(warpfx):
    """Each file is estimated far below a second, and all of them far above."""
    rates.plant(warpfx, start_seconds=999)
    write("in/0.wav", sound.noise(10, 2), rate=8000)
    write_manifest(*({"in": "in/0.wav", "out": f"{i}.wav"} for i in range(2000)))
    options = "convolve ir=in/0.wav --threads 1 --tail 60s"
    batch(warpfx, f"--out-dir out in {options}")
    warpfx.said("too short for a GPU")
    assert batch(warpfx, f"--out-dir out --manifest list.jsonl {options} --shard 1/2000")[
        "rendered"] == 1
    warpfx.said("s on the CPU and", "s on Stand-in GPU 0, at rates measured earlier")


def test_one_file_gets_every_thread(warpfx):
    write_many(1)
    trace = traced(warpfx, f"{JOB} --threads 6 --backend cpu", "%process")
    # The prescans, the loading of the IR and the render share them.
    assert len(re.findall(r"clone3?\(.*CLONE_THREAD", trace)) == 6


def test_a_gpu_out_of_memory_fails_one_file_and_damages_nothing(warpfx):
    write_many(3)
    line = f"{JOB} --jobs 1 --force"
    allocations = driver_counts(warpfx, f"batch {line}")["allocations"]
    earlier = outputs()
    for allocation in 1, allocations // 2, allocations:
        warpfx.env["WFX_STANDIN_NO_MEMORY_AT"] = str(allocation)
        assert batch(warpfx, f"{line} --backend cuda", status=1)["rendered"] == 2
        warpfx.said("in/0.wav: Stand-in GPU 0 has no room", "--backend cpu")
        assert outputs() == earlier


def test_jobs_take_turns_on_a_gpu_that_has_room_for_one(warpfx):
    write_many(4)
    needed = warpfx.json(f"check {WORDS} --backend cuda --block 1024")["device_bytes"]
    warpfx.env["WFX_STANDIN_MEMORY"] = str(needed * 3 // 2)
    assert batch(warpfx, f"{JOB} --backend cuda --block 1024 --jobs 4")["rendered"] == 4


def test_one_workers_gpu_failure_is_not_held_against_the_next(warpfx):
    """The failure comes while the room, which all workers share, is being computed."""
    write_many(6)
    line = "--out-dir out in room decay=0.1s --jobs 2 --backend cuda --force"
    warpfx.env["WFX_STANDIN_LOG"] = "driver.log"
    for _ in range(2):  # the first runs the self-tests
        warpfx.run("check room --backend cuda")
    opening = int(re.findall(r"\bcalls=(\d+)", Path("driver.log").read_text())[-1])
    warpfx.env["WFX_STANDIN_FAIL_ONCE_AT"] = str(opening + 20)
    result = batch(warpfx, line, status=1)
    assert (result["failed"], result["rendered"]) == (1, 5)


def test_a_gpu_that_dies_is_given_no_more_files(warpfx):
    write_many(6)
    calls = driver_counts(warpfx, f"batch {JOB} --jobs 1")["calls"]
    earlier = outputs()
    warpfx.env["WFX_STANDIN_FAIL_AT"] = str(calls // 2)
    result = batch(warpfx, f"{JOB} --jobs 1 --backend cuda --force", status=1)
    assert result["failed"] == 1 and result["unfinished"] > 0 and outputs() == earlier
    warpfx.said("CUDA", "run it again")


def peak_kib(warpfx, line):
    warpfx.env["ASAN_OPTIONS"] += ":quarantine_size_mb=0"
    batch(warpfx, f"{line} --force --backend cpu", wrapper=["time", "-o", "peak", "-f", "%M"])
    return int(Path("peak").read_text())


def test_memory_grows_only_by_the_list(warpfx):
    """Every line has a chain of its own, whose IR alone takes 300 KiB."""
    write("ir.wav", sound.noise(20000, 2, peak=0.001))
    write_many(1, frames=10)
    peaks = []
    for count in 10, 100:
        write_manifest(*({"in": "in/0.wav", "out": f"{i}.wav", "set": {"convolve.fade": i}}
                         for i in range(count)))
        peaks.append(peak_kib(warpfx, f"--out-dir out --manifest list.jsonl {WORDS} --jobs 1"))
    assert peaks[1] - peaks[0] < 90 * 100


def test_jobs_share_the_spectra_of_an_ir(warpfx):
    """A matrix of 8 by 8, whose spectra take 8 bytes a tap and dwarf a job's own memory."""
    write("ir.wav", sound.noise(32768, 64, peak=0.001))
    write("in/0.wav", sound.noise(100, 8))
    for i in range(1, 4):
        os.link("in/0.wav", f"in/{i}.wav")
    one, four = (peak_kib(warpfx, f"{JOB} layout=matrix --jobs {jobs} --threads {jobs}")
                 for jobs in (1, 4))
    assert four - one < 2 * 32768 * 64 * 8 / 1024
