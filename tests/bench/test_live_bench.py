"""The live benchmark must refuse wrong outputs. No speed is asserted."""

import pytest

import live_bench
from bench_jobs import BenchError, Job, Reference, make_files
from bench_measure import cheapest
from bench_report import read_headlines
from live_bench import Convolver, Trial

JOB = Job("tiny", channels=3, input_s=0.0501, ir_s=0.1)


@pytest.fixture
def zita(build):
    return Convolver("zita", build / "tests/bench/live_zita", "1024 OPT_VECTOR_MODE")


def test_a_convolver_with_the_wrong_response_is_not_timed(zita, tmp_path):
    cheat = tmp_path / "cheat"
    cheat.write_text(f'#!/bin/sh\nexec "{zita.program}" "$1" "$3" "$3" "$4" 1024\n')
    cheat.chmod(0o755)
    job = Job("square", channels=2, input_s=0.05, ir_s=0.05)
    with pytest.raises(BenchError, match="^cheat's output is"):
        live_bench.cpu_rows(job, make_files(job, tmp_path), Convolver("cheat", cheat), zita, 1)


def test_a_last_short_block_is_played_and_timed(zita, tmp_path):
    files = make_files(JOB, tmp_path)
    assert zita.residual_db(Reference(JOB, files)) < -120
    trial = zita.play("flat", files)
    assert len(trial.callback_ns) == 38  # 2405 frames
    assert trial.audio_s == pytest.approx(38 * 64 / 48000, abs=1e-6)


def test_one_lucky_run_does_not_choose_the_settings():
    def costs(rivals, runs):
        return {rival: [0 if (rival, runs) == (9, 1) else rival] * runs for rival in rivals}

    assert cheapest([5, 9, 3, 8, 7, 6], costs) == 3


def test_the_percentile_leaves_out_the_worst_thousandth_and_one_bad_run():
    def trial(slow_us):
        return Trial(1, 1, False, 4, [10_000] * 9900 + [slow_us * 1000] * 95 + [900_000] * 5)

    rows, headline = live_bench.paced_rows(JOB, {
        Convolver("ours", None): [trial(50), trial(40), trial(800)],
        Convolver("zita", None): [trial(45)] * 3})
    assert rows[0][2:] == ["no", "50 (40-800)", "900", "12"]
    assert headline.ratio == 0.9


def test_a_quick_run_reports_every_job_and_cleans_up(build, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("os.sync", lambda: None)
    monkeypatch.setattr("sys.argv", ["bench", "--quick", "--build", str(build),
                                     "--scratch", str(tmp_path)])
    live_bench.main()
    report = capsys.readouterr().out
    for job in live_bench.JOBS:
        assert report.count(f"| {job.name}: ") == report.count(f"| {job.name} | ") == 2
    assert len(read_headlines(report)) == 2 * len(live_bench.JOBS)
    assert not list(tmp_path.iterdir())
