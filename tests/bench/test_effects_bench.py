"""The effects benchmark must run, and mark missed targets. No speed is asserted."""

import effects_bench


def test_each_target_gets_its_own_verdict(build, tmp_path, monkeypatch):
    monkeypatch.setattr(effects_bench, "MAX_LOAD", {"reverb": 1e-9, "plate": 1e9})
    monkeypatch.setattr(effects_bench, "MAX_READY_S", 0)
    monkeypatch.setattr(effects_bench, "MAX_SILENCE_RATIO", 1e9)
    report = effects_bench.report(build / "warpfx", True, tmp_path)
    verdicts = [line.split()[-2] for line in report.splitlines() if line.endswith(("met |", "* |"))]
    assert verdicts == ["**MISSED**", "met", "**MISSED**", "met", "met"]
