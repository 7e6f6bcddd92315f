"""The effects benchmark must refuse wrong sound. No speed is asserted."""

import bench_ringing
import effects_bench
import numpy as np
import pytest
from bench_jobs import BenchError
from bench_report import read_headlines

pytestmark = pytest.mark.extended


def test_a_quick_run_reports_each_reverb_beside_the_peer(build, tmp_path):
    report = effects_bench.report(build / "warpfx", True, tmp_path)
    assert all(f"| `{effect}` |" in report for effect in effects_bench.EFFECTS)
    assert read_headlines(report)[0].peer == "Dragonfly Hall"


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
