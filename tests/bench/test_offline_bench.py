"""The benchmark must refuse wrong outputs and measure the right process. No speed is asserted."""

import subprocess
import sys

import numpy as np
import pytest
import soundfile

import bench_tools
import offline_bench
from bench_jobs import RATE_HZ, BenchError, Job, check_output, make_files
from bench_measure import peak_memory_mib

JOB = Job("tiny", channels=2, input_s=0.05, ir_s=0.01, max_memory_mib=64)


@pytest.fixture
def files(tmp_path):
    return make_files(JOB, tmp_path)


def convolution(files):
    dry, ir = (soundfile.read(path)[0].T for path in (files.input, files.ir))
    return np.column_stack([np.convolve(*pair) for pair in zip(dry, ir)])


def silenced_from(frame, sound, value=0.0):
    sound[frame:] = value
    return sound


def test_the_residual_is_that_of_the_worst_channel(files):
    soundfile.write(files.output, convolution(files) * [1, 1 + 10**(-125 / 20)], RATE_HZ, "FLOAT")
    assert check_output(JOB, files, "peer") == pytest.approx(-125, abs=0.1)


@pytest.mark.parametrize("spoil", [
    pytest.param(lambda sound: sound * [1, 1 + 10**(-119 / 20)], id="just over the limit"),
    pytest.param(lambda sound: np.roll(sound, 1, axis=0), id="late"),
    pytest.param(lambda sound: sound[:, ::-1], id="channels swapped"),
    pytest.param(lambda sound: sound[:, :1], id="channel missing"),
    pytest.param(lambda sound: sound[:-1], id="a frame short"),
    pytest.param(lambda sound: silenced_from(JOB.input_frames, sound), id="silent tail"),
    pytest.param(lambda sound: silenced_from(-1, sound, [0, np.nan]), id="not a number"),
])
def test_a_wrong_output_is_refused(files, spoil):
    soundfile.write(files.output, spoil(convolution(files)), RATE_HZ, "FLOAT")
    with pytest.raises(BenchError, match="^peer"):
        check_output(JOB, files, "peer")


def test_a_tool_that_writes_nothing_is_not_timed(tmp_path):
    idler = bench_tools.Tool("idler", lambda job, files: {"": ["true"]})
    with pytest.raises(BenchError, match="idler wrote no readable output"):
        offline_bench.speed_rows(JOB, [idler], tmp_path)


def test_an_older_ffmpeg_is_refused(tmp_path):
    program = tmp_path / "ffmpeg"
    program.write_text("#!/bin/sh\necho ffmpeg version 5.1.9-0+deb12u1\n")
    program.chmod(0o755)
    with pytest.raises(BenchError, match="is not ffmpeg 9"):
        bench_tools.ffmpeg(str(program))


def test_peak_memory_is_the_childs_own(tmp_path):
    ballast = np.ones(2**27, np.uint8)
    fill_32_mib = ["dd", "if=/dev/zero", "of=/dev/null", "bs=32M", "count=1"]
    assert 32 <= peak_memory_mib(fill_32_mib, tmp_path / "out") < 48 < ballast.nbytes / 2**20


def test_a_missed_target_is_marked():
    assert offline_bench.ratio_cells(1.99, 2) == ["1.99", "at least 2: **MISSED**"]
    assert offline_bench.ratio_cells(2, 2) == ["2.00", "at least 2: met"]


def test_a_quick_run_reports_every_job_and_cleans_up(build, tmp_path):
    warpfx = build / "warpfx"
    report = subprocess.check_output([sys.executable, offline_bench.__file__, "--quick",
                                      "--warpfx", warpfx, "--scratch", tmp_path], text=True)
    for job in offline_bench.JOBS:
        assert report.count(f"| {job.name}: ") == 4  # warpfx, the copy, and memory at two lengths
    assert not list(tmp_path.iterdir())
