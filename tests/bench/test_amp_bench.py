"""The amp benchmark must count its work rightly, refuse wrong sound, and mark a missed target."""

import amp_bench
import pytest
from amp_bench import amp_models
from bench_jobs import BenchError


@pytest.mark.parametrize("shape", amp_models.WAVENETS)
def test_every_weight_but_the_biases_and_the_last_update_is_one_multiply_add(shape):
    arrays = amp_models.WAVENETS[shape]
    widths = [array.channels for array in arrays[1:]] + [1]
    biases = sum(2 * array.channels * len(array.dilations) + array.head_bias * outputs
                 for array, outputs in zip(arrays, widths))
    weights = len(amp_models.make(shape)["weights"])
    assert amp_bench.multiply_adds(arrays) == weights - biases - arrays[-1].channels ** 2 - 1


def test_each_target_gets_its_own_verdict(build, tmp_path, monkeypatch):
    monkeypatch.setattr(amp_bench, "MODELS", {"tiny": ("Tiny", 1e-9), "odd": ("Odd", 10)})
    report = amp_bench.report(build, amp_bench.QUICK, tmp_path)
    verdicts = [line.split()[-2] for line in report.splitlines() if "at least" in line]
    assert verdicts == ["met", "**MISSED**"]


def test_a_wrong_output_is_refused(build, tmp_path, monkeypatch):
    monkeypatch.setattr(amp_bench, "MODELS", {"tiny": ("Tiny", None)})
    monkeypatch.setattr(amp_bench, "MAX_RESIDUAL_DB", -200)
    with pytest.raises(BenchError, match="from the float64 reference"):
        amp_bench.report(build, amp_bench.QUICK, tmp_path)
