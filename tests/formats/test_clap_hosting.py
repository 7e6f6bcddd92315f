"""CLAP's rules, held by strict_clap.c; and one DPF plugin, dpf/echo.cpp, as CLAP and LV2."""

from pathlib import Path

import pytest
import sound

SIGNAL = sound.noise(1500, channels=2)
CLAP_ECHO, LV2_ECHO = "clap file=echo.clap", "lv2 uri=urn:warpfx:test:echo"


@pytest.mark.parametrize("words, gain, lag", [
    ("", 1, 64),
    ("gain=0.375 lag=201 polarity=inverted", -0.375, 201),
])
def test_both_builds_match_mathematics_with_their_latency(warpfx, words, gain, lag):
    for plugin in CLAP_ECHO, LV2_ECHO:
        sound.assert_same(warpfx.render(SIGNAL, f"{plugin} {words}"), gain * SIGNAL)
        assert not warpfx.warnings
    late = warpfx.render(SIGNAL, f"{CLAP_ECHO} {words} host.latency=0")
    sound.assert_same(late, sound.padded(gain * SIGNAL, len(SIGNAL) + lag, lag))


@pytest.mark.parametrize("gain, lag, polarity", [
    (0.25, 0, 0), (3.5, 1, 1), (1, 100, 1), (0.625, 254, 0), (2, 33, 0),
])
def test_the_clap_build_matches_the_lv2_build(warpfx, gain, lag, polarity):
    words = f"gain={gain} lag={lag} polarity={polarity} host.latency=0 --tail none"
    got = warpfx.render(SIGNAL, f"{CLAP_ECHO} {words}")
    assert (got == warpfx.render(SIGNAL, f"{LV2_ECHO} {words}")).all()
    want = sound.padded((-1) ** polarity * gain * SIGNAL, len(SIGNAL) + lag, lag)
    sound.assert_same(got, want[:len(SIGNAL)])


def test_a_timer_keeps_the_time_of_the_sound(warpfx):
    """A change comes every 150 ms, and is taken within the timer's 100 ms and a block."""
    gains = [2, 3, 4, 5]
    steps = ",".join(f"{150 * i}ms:{gain - 1},{150 * i}ms:{gain}" for i, gain in enumerate(gains))
    got = warpfx.render([0.125] * 4 * 7200, "--tail none clap file=strict plugin=ticker "
                                            f"--automate clap.gain={steps}").reshape(4, 7200)
    assert [set(8 * step[4800 + 512:]) for step in got] == [{gain} for gain in gains]
    assert [8 * step[0] for step in got] == [1, 2, 3, 4]


@pytest.mark.parametrize("folders", ["absent::~/mine", "home/mine"])
def test_the_search_path_may_start_at_home_or_be_relative(warpfx, fixtures, folders):
    Path("home").mkdir()
    Path("home/mine").symlink_to(fixtures / "clap")
    warpfx.env.update(HOME=str(Path("home").absolute()), CLAP_PATH=folders)
    sound.assert_same(warpfx.render(SIGNAL, CLAP_ECHO), SIGNAL)


def test_info_names_the_audio_ports(warpfx):
    ports = warpfx.json(f"info {CLAP_ECHO}")["audio_ports"]
    assert [(port["direction"], port["channels"], port["role"]) for port in ports] == \
        [("in", 2, "main"), ("in", 1, "side chain"), ("out", 2, "main")]
    assert all(port["name"] for port in ports)


def test_both_builds_restore_a_state_under_the_settings(warpfx):
    Path("echo.state").write_bytes(b"\0".join([
        b"__dpf_state_begin__", b"echo", b"0.5", b"__dpf_state_end__",
        b"__dpf_parameters_begin__", b"gain", b"3", b"lag", b"7", b"polarity", b"1",
        b"__dpf_parameters_end__", b"\xfe"]))
    Path("echo.ttl").write_text("""
        @prefix lv2: <http://lv2plug.in/ns/lv2core#> .
        @prefix pset: <http://lv2plug.in/ns/ext/presets#> .
        <> a pset:Preset ; lv2:appliesTo <urn:warpfx:test:echo> ;
            lv2:port [ lv2:symbol "gain" ; pset:value 3.0 ], [ lv2:symbol "lag" ; pset:value 7 ],
                [ lv2:symbol "polarity" ; pset:value 1 ] ;
            <http://lv2plug.in/ns/ext/state#state> [ <urn:distrho:echo> "0.5" ] .
    """)
    clap = warpfx.render(SIGNAL, f"{CLAP_ECHO} host.state=echo.state gain=2")
    lv2 = warpfx.render(SIGNAL, f"{LV2_ECHO} host.state=echo.ttl gain=2")
    sound.assert_same(clap, sound.convolve(SIGNAL, [-2, -1]))
    assert (clap == lv2).all()


def test_calls_come_in_order_and_on_the_right_threads(warpfx, fixtures):
    strict = f"clap file='{fixtures}/clap/strict.clap' plugin=strict"
    sound.assert_same(warpfx.render(SIGNAL, f"{strict} gain=3 {strict} gain=0.5"), 1.5 * SIGNAL)


def test_a_callback_and_a_restart_come_before_the_first_sound(warpfx):
    late = "clap file=strict.clap plugin=late"
    sound.assert_same(warpfx.render(SIGNAL, f"{late} gain=2"), 2 * SIGNAL)
    assert not warpfx.warnings
    assert warpfx.json(f"info {late}")["latency_frames"] == 1


def test_a_parameter_is_reached_after_a_restart_has_changed_its_cookie(warpfx):
    got = warpfx.render(SIGNAL, "clap file=strict.clap plugin=late --automate clap.gain=0s:2,0s:3")
    sound.assert_same(got, 3 * SIGNAL)


def test_a_failed_block_is_silenced_and_named(warpfx):
    assert not warpfx.render(SIGNAL, "clap file=strict.clap plugin=failing --tail none").any()
    assert any("Failing" in warning for warning in warpfx.warnings)


@pytest.mark.parametrize("words, mentions", [
    ("file=strict.clap", ["several", "strict, failing"]),
    ("file=strict.clap plugin=lax", ["no plugin 'lax'", "strict, failing"]),
    ("file=strict.clap plugin=strikt", ["did you mean 'strict'"]),
    ("file=in.wav", ["in.wav", "CLAP"]),
    ("file=other.so", ["strict.so", "not a plugin of CLAP"]),
    ("file=strict.clap plugin=strict host.state=in.wav", ["in.wav", "keeps no state"]),
    ("file=echo.clap host.state=empty", ["empty", "not a state"]),
])
def test_refusals_name_the_cause(warpfx, fixtures, words, mentions):
    sound.write("in.wav", SIGNAL)
    Path("empty").touch()
    Path("other.so").symlink_to(fixtures / "lv2/fixtures.lv2/strict.so")
    warpfx.refuses(f"render in.wav out.wav clap {words}", *mentions)
