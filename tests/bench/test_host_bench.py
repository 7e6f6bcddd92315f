"""The host's benchmark must time a driver that runs no kernel, and nothing else."""

import host_bench
import pytest
from bench_jobs import BenchError


def test_both_rows_are_timed(build, tmp_path):
    report = host_bench.report(build / "warpfx", build / "tests/cuda_driver", tmp_path, True)
    rows = [line.split(" | ") for line in report.splitlines()[-2:]]
    assert [row[0] for row in rows] == ["| Back to back", "| Paced"]
    assert all(float(row[1].split()[0]) > 0 for row in rows)


def test_an_idle_driver_makes_no_sound(build, tmp_path, monkeypatch):
    monkeypatch.setenv("WFX_STANDIN_IDLE", "1")
    with pytest.raises(BenchError, match="fails the test"):
        host_bench.report(build / "warpfx", build / "tests/cuda_driver", tmp_path, True)
