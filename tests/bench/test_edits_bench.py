"""The edits benchmark must refuse a change that is not heard, and mark a missed target."""

import edits_bench
import pytest
from bench_jobs import BenchError
from edits_bench import Edit


@pytest.mark.parametrize("most_us, want", [(0, "**MISSED**"), (1e9, "met")])
def test_only_a_glide_is_judged(build, tmp_path, monkeypatch, most_us, want):
    monkeypatch.setattr(edits_bench, "CHAIN", "convolve ir={ir} reverb lines=16")
    monkeypatch.setattr(edits_bench, "EDITS", [edits_bench.EDITS[0], edits_bench.EDITS[-1]])
    monkeypatch.setattr(edits_bench, "MAX_GLIDE_US", most_us)
    glide, other = edits_bench.report(build / "libwarpfx.so", True, tmp_path).splitlines()[-2:]
    assert glide.endswith(f": {want} |") and other.endswith("|  |")


@pytest.mark.parametrize("edit, cause", [(Edit("gain.level", ("0dB", "0dB")), "not heard"),
                                         (Edit("gain.loudness", ("0dB", "0dB")), "loudness")])
def test_a_change_that_does_nothing_is_refused(build, tmp_path, monkeypatch, edit, cause):
    monkeypatch.setattr(edits_bench, "CHAIN", "gain")
    monkeypatch.setattr(edits_bench, "EDITS", [edit])
    with pytest.raises(BenchError, match=cause):
        edits_bench.report(build / "libwarpfx.so", True, tmp_path)
