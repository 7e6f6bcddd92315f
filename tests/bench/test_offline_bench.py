"""The benchmark must refuse wrong outputs and measure the right process. No speed is asserted."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import bench_tools
import offline_bench
from bench_jobs import RATE_HZ, BenchError, Job, check_output, make_files
from bench_measure import Times, peak_memory_mib
from bench_report import Headline, read_headlines

JOB = Job("tiny", channels=2, input_s=0.05, ir_s=0.01)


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


@pytest.mark.parametrize("bits, passes", [(24, True), (22, False)])
def test_a_24_bit_output_is_held_to_its_rounding(tmp_path, bits, passes):
    job = replace(JOB, subtype="PCM_24")
    files = make_files(job, tmp_path)
    # So quiet that the steps lie far above the limit for float32.
    soundfile.write(files.input, soundfile.read(files.input)[0] / 100, RATE_HZ, "PCM_24")
    steps = np.round(convolution(files) * 2**(bits - 1))
    soundfile.write(files.output, steps.astype(np.int32) << (32 - bits), RATE_HZ, "PCM_24")
    if passes:
        assert -95 < check_output(job, files, "peer") < -85
    else:
        with pytest.raises(BenchError, match="^peer's output is"):
            check_output(job, files, "peer")


def test_a_tool_that_writes_nothing_is_not_timed(files):
    idler = bench_tools.Tool("idler", lambda job, files: {"": ["true"]})
    with pytest.raises(BenchError, match="idler wrote no readable output"):
        offline_bench.compete(JOB, files, [idler], 1)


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


def test_the_ratio_is_against_the_fastest_rival():
    walls_s = {"warpfx": [2, 1, 9], "slow": [8, 8, 1], "fast": [5, 6, 7]}
    tools = {name: bench_tools.Tool(name, None) for name in walls_s}
    results = {tools[name]: offline_bench.Result("", None, Times(wall_s))
               for name, wall_s in walls_s.items()}
    comparison = offline_bench.Comparison("job", ("slow", "fast"))
    assert offline_bench.judge(comparison, tools, results) == Headline("job", "fast", 3)


@pytest.fixture
def quick_run(build, tmp_path, monkeypatch, capsys):
    def report(*words):
        monkeypatch.setattr("os.sync", lambda: None)
        monkeypatch.setattr("sys.argv", ["bench", "--quick", "--warpfx", str(build / "warpfx"),
                                         "--scratch", str(tmp_path), *words])
        offline_bench.main()
        return capsys.readouterr().out

    return report


def test_a_quick_run_reports_every_job_and_cleans_up(quick_run, tmp_path):
    report = quick_run("--without", "ffmpeg", "sox", "fconvolver", "BruteFIR")
    for contest in offline_bench.CONTESTS:
        assert report.count(f"| {contest.job.name}: ") == (2 if contest.measures_memory else 1)
    assert [row.peer for row in read_headlines(report)] == ["one thread"]
    assert "a peer was left out: Offline A" in report
    assert not list(tmp_path.iterdir())


def test_a_missing_peer_is_an_error_unless_left_out(quick_run, tmp_path):
    with pytest.raises(SystemExit, match="--without ffmpeg"):
        quick_run("--without", *offline_bench.PEERS)
    with pytest.raises(SystemExit, match="cannot run .*absent"):
        quick_run("--ffmpeg", str(tmp_path / "absent"), "--without", *offline_bench.PEERS)
