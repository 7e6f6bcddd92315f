"""Auto prices a GPU at the rates measured on it. Only planted rates decide a choice here."""

import os
import re
import time
from pathlib import Path

import pytest

import rates
import sound

HEAVY_SECONDS, HEAVY_CHANNELS = 20 * 60, 32
LIVE = "check --rate 768kHz --latency-budget 10ms --threads 2 --channels 16 --block 64 plate"


@pytest.fixture(autouse=True)
def only_the_standin(warpfx):
    os.mkdir("vendors")
    warpfx.env.update(OCL_ICD_VENDORS="vendors", WFX_STANDIN_LOG="driver.log")


def driver_count(name):
    return int(re.findall(rf"\b{name}=(\d+)", Path("driver.log").read_text())[-1])


def long_batch(warpfx):
    """The command for one file of a batch that is long as a whole. Its chain fits a small card."""
    sound.write("in.wav", sound.noise(10, 2), rate=8000)
    Path("list.jsonl").write_text(
        "".join(f'{{"in": "in.wav", "out": "{i}.wav"}}\n' for i in range(2000)))
    warpfx.env["WFX_STANDIN_MEMORY"] = str(32 << 20)
    return ("batch --out-dir out --manifest list.jsonl convolve ir=in.wav --threads 1 --tail 60s "
            "--block 16384 --shard 1/2000 --force")


def test_a_card_is_measured_once_and_then_listed_with_its_rates(warpfx):
    line = long_batch(warpfx)
    assert rates.standin(warpfx)["rates"] is None
    warpfx.run(line)
    warpfx.said("at rates measured just now")
    assert driver_count("launches") > 0
    file = rates.path(warpfx)
    first = file.read_text()
    warpfx.run(line)
    warpfx.said("at rates measured earlier")
    assert file.read_text() == first and os.listdir(file.parent) == [file.name]
    assert rates.standin(warpfx)["rates"] == pytest.approx(
        {name: float(value) for name, value in map(str.split, first.splitlines())})


def test_rates_are_shown_in_the_units_of_data_sheets(warpfx):
    rates.plant(warpfx, flops_per_second=2e12, memory_bytes_per_second=3e11, start_seconds=0.25,
                transfer_bytes_per_second=4e9, launch_seconds=5e-6, round_trip_seconds=6e-5)
    assert ("2000.0 GFLOP/s, memory 300.0 GB/s, transfers 4.0 GB/s start 0.25 s, launch 5 us, "
            "round trip 60 us") in " ".join(warpfx.text("list backends").split())


def test_a_gpu_that_is_known_to_lose_is_not_opened(warpfx):
    rates.plant(warpfx, start_seconds=999)
    warpfx.run("list backends")
    describing = driver_count("calls")
    assert warpfx.json(long_batch(warpfx))["backend"] == "cpu"
    warpfx.said("s on Stand-in GPU 0, at rates measured earlier")
    assert 0 < driver_count("calls") <= describing and driver_count("allocations") == 0


def estimates(warpfx, **planted):
    rates.plant(warpfx, **planted)
    choice = rates.choice_for_a_heavy_job(warpfx)
    found = re.search(r"back end: (\w+).* ([\d.]+) s on the CPU and ([\d.]+) s on", choice)
    return found[1], float(found[2]), float(found[3])


def test_the_choice_flips_where_the_transfers_take_as_long_as_the_cpu(warpfx):
    on_cpu = estimates(warpfx)[1]
    even = HEAVY_SECONDS * sound.RATE * 2 * HEAVY_CHANNELS * 4 / on_cpu
    assert estimates(warpfx, transfer_bytes_per_second=1.05 * even)[0] == "cuda"
    assert estimates(warpfx, transfer_bytes_per_second=0.95 * even)[0] == "cpu"


def test_the_choice_flips_where_the_start_eats_the_saving(warpfx):
    _, on_cpu, on_gpu = estimates(warpfx)
    assert estimates(warpfx, start_seconds=on_cpu - on_gpu - 0.2)[0] == "cuda"
    assert estimates(warpfx, start_seconds=on_cpu - on_gpu + 0.2)[0] == "cpu"


SLOW = [{"flops_per_second": 1e7}, {"memory_bytes_per_second": 1e5}, {"launch_seconds": 10},
        {"round_trip_seconds": 10}]


@pytest.mark.parametrize("slow", SLOW, ids=str)
def test_any_one_slow_rate_keeps_a_render_on_the_cpu(warpfx, slow):
    assert estimates(warpfx, **slow)[0] == "cpu"


def live_choice(warpfx, **planted):
    """A chain too heavy for the CPU, which is refused unless a GPU takes it."""
    rates.plant(warpfx, **planted)
    process = warpfx.start(f"{LIVE} --json")
    status = process.wait()
    warpfx.finish(process, status)
    return warpfx.output.decode() if status == 0 else warpfx.messages


def test_live_takes_a_gpu_that_would_keep_up(warpfx):
    choice = live_choice(warpfx, start_seconds=999)
    assert "that of Stand-in GPU 0 would be about" in choice and "measured earlier" in choice
    assert re.search(r'"backend": ?"cuda"', choice)


@pytest.mark.parametrize("slow", [*SLOW, {"transfer_bytes_per_second": 1e3}], ids=str)
def test_live_passes_over_a_gpu_that_would_not(warpfx, slow):
    refusal = live_choice(warpfx, **slow)
    assert "the chain needs about" in refusal and "but that of Stand-in GPU 0 would be" in refusal


def test_a_gpu_whose_memory_is_taken_is_passed_over(warpfx):
    rates.plant(warpfx)
    warpfx.env["WFX_STANDIN_TAKEN"] = str((4 << 30) - 1000)
    choice = rates.choice_for_a_heavy_job(warpfx)
    assert "back end: cpu" in choice and "too little memory free" in choice


def test_a_long_job_with_nothing_for_a_gpu_measures_none(warpfx):
    choice = rates.choice_for_a_heavy_job(warpfx, "convolve ir=ir.wav layout=matrix backend=cpu")
    assert "too little of the job" in choice and not rates.path(warpfx).exists()


@pytest.mark.parametrize("content", [
    "", "\0\xff" * 999, rates.text()[:-2], rates.text().replace("flops", "flips"),
    *(rates.text(flops_per_second=value) for value in ["nan", "inf", 0, -1e9, 1e30, "1e9x", ""]),
    rates.text(start_seconds=-1),
], ids=range(12))
def test_a_damaged_or_absurd_cache_is_not_believed(warpfx, content):
    file = rates.plant(warpfx)
    assert rates.standin(warpfx)["rates"] == rates.FAST
    file.write_text(content)
    assert rates.standin(warpfx)["rates"] is None


def test_old_rates_are_replaced_by_runs_that_race(warpfx):
    file = rates.plant(warpfx)
    os.utime(file, (0, time.time() - 8 * 24 * 3600))
    line = long_batch(warpfx)
    for process in [warpfx.start(line.replace("dir out", f"dir out{i}")) for i in range(3)]:
        warpfx.finish(process)
    assert rates.standin(warpfx)["rates"] not in (None, rates.FAST)
    assert os.listdir(file.parent) == [file.name]


@pytest.mark.parametrize("obstacle", ["a file for the folder", "a folder for the file", "no home"])
def test_a_cache_that_cannot_be_written_fails_no_job(warpfx, obstacle):
    file = rates.path(warpfx)
    if obstacle == "a file for the folder":
        Path(warpfx.env["XDG_CACHE_HOME"]).touch()
    elif obstacle == "a folder for the file":
        file.mkdir(parents=True)
    else:
        warpfx.env.update(XDG_CACHE_HOME="relative", HOME="")
    assert warpfx.json(long_batch(warpfx))["rendered"] == 1
    warpfx.said("measured just now")
    assert not warpfx.warnings and not os.path.exists("relative")
    assert not list(file.parent.glob(f"{file.name}.*"))


@pytest.mark.parametrize("setting, number", [
    *(("FAIL_AT", call) for call in (15, 45, 80, 120)),
    *(("NO_MEMORY_AT", allocation) for allocation in (1, 4)),
])
def test_a_measurement_that_fails_leaves_the_job_to_the_cpu(warpfx, setting, number):
    warpfx.env[f"WFX_STANDIN_{setting}"] = str(number)
    assert warpfx.json(long_batch(warpfx))["backend"] == "cpu"
    warpfx.said("CUDA could not" if setting == "FAIL_AT" else "has no room")
    del warpfx.env[f"WFX_STANDIN_{setting}"]
    assert not rates.path(warpfx).exists()
