"""The batch benchmark must refuse wrong outputs. No speed is asserted."""

import pytest

import batch_bench
from bench_jobs import BenchError, Job

pytestmark = pytest.mark.extended

JOB = Job("tiny", channels=2, input_s=0.05, ir_s=0.01)


@pytest.mark.parametrize("words, kept, complaint", [
    ([], 3, None), (["wet=-0.01dB"], 3, "dB from scipy"), ([], 2, "no readable output")])
def test_a_peer_under_parallel_counts_only_if_right(build, tmp_path, words, kept, complaint):
    folders, names = batch_bench.make_folders(JOB, 3, tmp_path / "a 'job'")
    files = folders.files("{}")
    render = [build / "warpfx", "render", files.input, files.output, "convolve", f"ir={files.ir}"]
    rivals = {"own": ("", batch_bench.batch_command(build / "warpfx", folders)),
              "peer": ("", batch_bench.under_parallel(render + words, folders, names[:kept]))}
    if complaint:
        with pytest.raises(BenchError, match=f"^peer.*{complaint}"):
            batch_bench.speed_rows(JOB, rivals, folders, names)
    else:
        _, [headline] = batch_bench.speed_rows(JOB, rivals, folders, names)
        assert (headline.job, headline.peer) == ("Batch of 3 files", "peer")


def test_a_tiny_run_reports_speed_and_growth(build, tmp_path):
    report = batch_bench.report(JOB.scaled(2, 2), 2, str(build / "warpfx"), None, tmp_path)
    assert "2 files | warpfx" in report and "\n| 2 | " in report and "\n| 20 | " in report
