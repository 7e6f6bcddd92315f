"""A hosted plugin, played by a real server."""

from rig import hall
from test_live_changes import TONE


def test_osc_sets_a_plugins_control(rig, warpfx, port, osc):
    plugin = f"ladspa file={warpfx.build}/tests/plugins/good/fixtures.so label=faulty"
    rig.start(f"--sync --channels 1 --control {port} {plugin} port.dry=0.5")
    rig.feed(TONE, 2)
    rig.assert_sounds_like([[0.5, 0.5]])
    osc("/ladspa/port.dry f -2")
    rig.wait_for("ladspa.port.dry=-2")
    rig.assert_sounds_like([[-2, -2]])
    assert rig.interrupt()["added_latency_frames"] == 0


def test_the_notes_of_a_chain_with_a_plugin_are_said_once(rig, warpfx):
    hall(1000, rate=44100)
    plugin = f"ladspa file={warpfx.build}/tests/plugins/good/fixtures.so label=knobs"
    rig.start(f"--sync --channels 1 convolve ir=hall.wav group {plugin} end")
    assert rig.messages.count("hall.wav: resampled") == 1
    rig.interrupt()
