"""The edits benchmark must refuse a change that is not heard."""

import edits_bench
import pytest
from bench_jobs import BenchError
from edits_bench import Edit


def test_a_glide_and_a_change_of_structure_are_timed(build, tmp_path, monkeypatch):
    monkeypatch.setattr(edits_bench, "CHAIN", "convolve ir={ir} reverb lines=16")
    monkeypatch.setattr(edits_bench, "EDITS", [edits_bench.EDITS[0], edits_bench.EDITS[-1]])
    glide, other = edits_bench.report(build / "libwarpfx.so", True, tmp_path).splitlines()[-2:]
    assert glide.startswith("| `reverb.decay` | 4 |") and other.startswith("| `reverb.size` | 4 |")


@pytest.mark.parametrize("edit, cause", [(Edit("gain.level", ("0dB", "0dB")), "not heard"),
                                         (Edit("gain.loudness", ("0dB", "0dB")), "loudness")])
def test_a_change_that_does_nothing_is_refused(build, tmp_path, monkeypatch, edit, cause):
    monkeypatch.setattr(edits_bench, "CHAIN", "gain")
    monkeypatch.setattr(edits_bench, "EDITS", [edit])
    with pytest.raises(BenchError, match=cause):
        edits_bench.report(build / "libwarpfx.so", True, tmp_path)
