"""The amp benchmark must count its work rightly, and refuse wrong sound."""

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


def test_a_quick_run_reports_each_model_live_and_on_files(build, tmp_path, monkeypatch):
    monkeypatch.setattr(amp_bench, "MODELS", {"tiny": "Tiny", "odd": "Odd"})
    live, files = amp_bench.report(build, amp_bench.QUICK, tmp_path).split("`batch`")
    assert all(f"| {title} |" in part for title in ("Tiny", "Odd") for part in (live, files))


def test_a_wrong_output_is_refused(build, tmp_path, monkeypatch):
    monkeypatch.setattr(amp_bench, "MODELS", {"tiny": "Tiny"})
    monkeypatch.setattr(amp_bench, "MAX_RESIDUAL_DB", -200)
    with pytest.raises(BenchError, match="from the float64 reference"):
        amp_bench.report(build, amp_bench.QUICK, tmp_path)
