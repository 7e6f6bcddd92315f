"""The Python benchmark must refuse wrong sound, and mark a missed target."""

import importlib

import pytest
from scipy.signal import oaconvolve

from bench_jobs import BenchError

pytestmark = pytest.mark.extended


@pytest.fixture
def bench(build, monkeypatch):
    monkeypatch.syspath_prepend(build / "python")
    return importlib.import_module("python_bench")


@pytest.mark.parametrize("least, most_mib, want", [(0, 1e9, "met"), (1e9, -1e9, "**MISSED**")])
def test_each_target_gets_a_verdict(bench, monkeypatch, least, most_mib, want):
    monkeypatch.setattr(bench, "TARGETS", {"scipy": least})
    monkeypatch.setattr(bench, "MAX_GROWTH_MIB", most_mib)
    assert bench.report(bench.QUICK, ["scipy"]).count(f": {want} |") == 5


def test_a_wrong_output_is_refused(bench, monkeypatch):
    monkeypatch.setattr(bench, "fftconvolve", lambda clips, irs, axes: 1.001 * oaconvolve(
        clips, irs, axes=axes))
    with pytest.raises(BenchError, match="warpfx is -60.0 dB from float64"):
        bench.race(bench.QUICK, 16000, [])
