"""The loudness benchmark must refuse wrong outputs. No speed is asserted."""

import pytest
import soundfile

import loudness_bench
from bench_jobs import BenchError
from bench_report import read_headlines

pytestmark = pytest.mark.extended


def test_a_tiny_run_has_all_three_and_a_headline(build, tmp_path):
    report = loudness_bench.report(str(build / "warpfx"), "ffmpeg", 4, 1, tmp_path)
    assert report.count("\n| warpfx, ") == 2 and "\n| ffmpeg " in report
    assert [row.peer.split()[-1] for row in read_headlines(report)] == ["loudnorm"]


@pytest.mark.parametrize("words", [["--loudness", "-16.4"], ["--ceiling", "0dB"]])
def test_a_missed_loudness_or_ceiling_is_refused(build, tmp_path, words):
    source, output = tmp_path / "in.wav", tmp_path / "out.wav"
    soundfile.write(source, loudness_bench.delivery.speech(1.5), 48000)
    command = loudness_bench.own_command(build / "warpfx", source, output) + words
    with pytest.raises(BenchError, match="^own gave"):
        loudness_bench.speed_rows({"own": command}, source, output, "ffmpeg", 1)
