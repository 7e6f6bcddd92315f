"""A plugin has settled before the first frame, shown with the plugins of slow_start.c."""

import numpy as np
import pytest

import sound

FADE, LOADER = (f"ladspa file=slow_start label={label}" for label in ["fade", "loader"])
POLLS, IS_WOKEN, SLEEPS_FIRST = (f"{LOADER} manner={number}" for number in range(3))
SIGNAL = sound.noise(1500, channels=2)


@pytest.mark.parametrize("words, rate", [
    ("silent=1000", 48000),
    ("silent=100000", 48000),
    ("pole=0.9999", 48000),  # within -120 dB after 2.9 s
    ("silent=20000 pole=0.999", 8000),
    ("silent=500000 --backend reference", 192000),
])
def test_a_fade_is_over_and_the_latency_is_the_final_one(host, words, rate):
    got = host.render(SIGNAL, f"{FADE} {words} --tail none", rate)
    sound.assert_same(got, SIGNAL / 2, limit_db=-110)
    assert not host.warnings


def test_info_gives_a_latency_that_is_reported_late(host):
    assert host.json(f"info {FADE} silent=20000")["latency_frames"] == 1


@pytest.mark.parametrize("chain", [POLLS, IS_WOKEN, SLEEPS_FIRST])
def test_a_thread_of_the_plugins_own_is_waited_for(host, chain):
    assert np.array_equal(host.render(SIGNAL, f"{chain} --tail none"), SIGNAL / 2)
    assert not host.warnings


@pytest.mark.parametrize("jobs", [1, 3])
def test_each_file_of_a_batch_meets_a_settled_plugin(host, jobs):
    names = [f"{number}.wav" for number in range(4)]
    for name in names:
        sound.write(name, SIGNAL)
    host.run(f"batch --out-dir wet {' '.join(names)} --jobs {jobs} --tail none "
             f"{POLLS} {FADE} silent=40000")
    for name in names:
        assert np.array_equal(sound.read(f"wet/{name}"), SIGNAL / 4)
