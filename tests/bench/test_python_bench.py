"""The Python benchmark must refuse wrong sound."""

import importlib

import pytest
from scipy.signal import oaconvolve

from bench_jobs import BenchError
from bench_report import read_headlines

pytestmark = pytest.mark.extended


@pytest.fixture
def bench(build, monkeypatch):
    monkeypatch.syspath_prepend(build / "python")
    return importlib.import_module("python_bench")


def test_scipy_is_a_peer_both_ways_at_each_rate(bench):
    rows = read_headlines(bench.report(bench.QUICK, ["scipy"]))
    assert [row.peer.endswith("on the batch") for row in rows] == [False, True] * 2


def test_a_wrong_output_is_refused(bench, monkeypatch):
    monkeypatch.setattr(bench, "fftconvolve", lambda clips, irs, axes: 1.001 * oaconvolve(
        clips, irs, axes=axes))
    with pytest.raises(BenchError, match="warpfx is -60.0 dB from float64"):
        bench.race(bench.QUICK, 16000, [])
