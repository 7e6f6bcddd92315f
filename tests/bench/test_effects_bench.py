"""The effects benchmark must refuse wrong sound, and mark missed targets. No speed is asserted."""

import bench_ringing
import effects_bench
import numpy as np
import pytest
from bench_jobs import BenchError

pytestmark = pytest.mark.extended


def test_each_target_gets_its_own_verdict(build, tmp_path, monkeypatch):
    monkeypatch.setattr(effects_bench, "MAX_LOAD", {"reverb": 1e-9, "plate": 1e9})
    monkeypatch.setattr(effects_bench, "MAX_SHARE_OF_PEER", 1e9)
    monkeypatch.setattr(bench_ringing, "MAX_EXCESS_DB", {"reverb": -10})
    monkeypatch.setattr(effects_bench, "MAX_READY_S", 0)
    monkeypatch.setattr(effects_bench, "MAX_SILENCE_RATIO", 1e9)
    report = effects_bench.report(build / "warpfx", True, tmp_path)
    verdicts = [line.split()[-2] for line in report.splitlines() if line.endswith(("met |", "* |"))]
    assert verdicts == ["**MISSED**", "met", "met", "**MISSED**", "**MISSED**", "met", "met"]


def test_reverb_rings_no_more_than_dragonfly_hall_and_plate_at_most_1_db_more(build, tmp_path):
    levels_db = bench_ringing.measure([build / "warpfx"], 3, tmp_path)
    for effect, most_db in ("reverb", 0), ("plate", 1):
        excess_db = levels_db[effect] - levels_db["Dragonfly Hall"]
        assert excess_db[0].mean() <= most_db
        assert excess_db.mean() <= most_db


@pytest.mark.parametrize("decay_s, gains, cause", [
    (1.3, [1, 1], "decays in 1.30 s"), (2, [1, 0], "silent"), (2, [np.nan, 1], "not finite")])
def test_a_wrong_response_is_refused(decay_s, gains, cause):
    seconds = np.arange(2 * bench_ringing.RATE_HZ) / bench_ringing.RATE_HZ
    mode = np.sin(2 * np.pi * 1000 * seconds) * 10 ** (-3 * seconds / decay_s)
    with pytest.raises(BenchError, match=cause):
        bench_ringing.ringing_db("it", [np.outer(mode, gains)])
