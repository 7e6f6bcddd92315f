"""warpfx as a PipeWire sink, between pw-play and a null device whose monitor is recorded."""

import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.signal

import sound
from rig import hall
from sound import RATE

extended = pytest.mark.extended

STEREO, SURROUND = "FL,FR", "FL,FR,FC,LFE,RL,RR,SL,SR"
ALSA_SURROUND = "FL,FR,RL,RR,FC,LFE,SL,SR"
# Each output is marked by its level.
CROSSOVER = "channels pick=1,2,1,2 gain level=-6dB on=3,4"
# PipeWire drops what comes late. That can only spoil a take, so one that is exact is proof.
TRIES = 6


def wait_until_idle(pipewire):
    pipewire.wait(lambda: pipewire.node("warpfx")["info"]["state"] != "running", "the sink to rest")


def take(pipewire, signal, positions=STEREO, rate=RATE, target="warpfx"):
    """Plays the signal after a moment of silence, and returns all that the speakers got."""
    sound.write("in.wav", np.pad(signal, [(rate // 4, 4096), (0, 0)]), rate)
    recorder = pipewire.record("out.wav", "speakers", positions, rate)
    player = pipewire.play("in.wav", target, "--channel-map", positions)
    assert player.wait(30) == 0
    wait_until_idle(pipewire)
    pipewire.end(recorder)
    return sound.read("out.wav")


def residual_db(heard, want):
    heard = np.pad(heard, [(0, len(want)), (0, 0)])
    start = np.argmax(scipy.signal.correlate(heard[:, 0], want[:, 0], "valid"))
    return sound.residual_db(heard[start:start + len(want)], want)


def best_of(measure, tries=TRIES):
    for _ in range(tries):
        residual = measure()
        if residual <= -120:
            break
    return residual


def best_residual_db(pipewire, signal, want, **how):
    return best_of(lambda: residual_db(take(pipewire, signal, **how), want))


def stays(pipewire, holds):
    """For longer than WirePlumber takes to act."""
    pipewire.wait(holds, "the wiring")
    time.sleep(0.5)
    assert holds(), pipewire.links()


@pytest.mark.parametrize("card, positions, words", [
    (STEREO, STEREO, ""),
    pytest.param(ALSA_SURROUND, SURROUND, "--channels 8", marks=extended),
    pytest.param(ALSA_SURROUND, SURROUND, "--layout 7.1 --output speakers", marks=extended),
])
def test_it_is_exact_to_the_end_of_the_tail(pipewire, live, record_testsuite_property, card,
                                            positions, words):
    channels = len(positions.split(","))
    pipewire.plug("speakers", card)
    pipewire.force("quantum", 2048)
    signal, ir = sound.noise(RATE // 4, channels), hall(RATE, channels)
    live(f"--sink {words} convolve ir=hall.wav")
    wait_until_idle(pipewire)
    residual = best_residual_db(pipewire, signal, sound.convolve(signal, ir), positions=positions)
    record_testsuite_property(f"residual_db.sink.{channels}", residual)
    assert residual <= -120


@extended
@pytest.mark.parametrize("positions", [STEREO, SURROUND])
def test_a_change_of_quantum_is_seamless(pipewire, live, warpfx, record_testsuite_property,
                                         positions):
    """pw-play itself skips at such a change, so the truth is made from what the sink got.
    At one change in three, PipeWire 1.4 loses a cycle of a graph with many links, even with its own
    loopback as the sink. So there a take has fewer changes, and there are more takes."""
    quanta, tries = ([2048, 256], 16) if pipewire.root else ([1024, 256, 2048, 512, 256], TRIES)
    channels = len(positions.split(","))
    pipewire.plug("speakers", positions, drives=False)
    pipewire.force("quantum", 256)
    signal, ir = sound.noise(3 * RATE // 2, channels), hall(RATE // 2, channels)
    sound.write("in.wav", signal)
    rig = live(f"--sink --channels {channels} convolve ir=hall.wav")
    monitors = [f"{node}:monitor_{position}" for node in ["warpfx", "speakers"]
                for position in positions.split(",")]

    def residual_of_a_take():
        with open("take.raw", "wb") as file:
            probe = pipewire.start(warpfx.build / "tests/live/pipewire_probe", str(len(monitors)),
                                   stdout=file)
        pipewire.wait(lambda: len(pipewire.ports("probe", "in")) == len(monitors), "the probe")
        for index, monitor in enumerate(monitors):
            pipewire.ask("pw-link", "--passive", monitor, f"probe:in_{index}")
        player = pipewire.play("in.wav", "warpfx", "--channel-map", positions)
        for quantum in quanta:
            time.sleep(0.25)
            pipewire.force("quantum", quantum)
        time.sleep(0.1)
        pipewire.end(player)
        wait_until_idle(pipewire)
        pipewire.end(probe)
        fed, heard = np.hsplit(np.fromfile("take.raw", np.float32).reshape(-1, len(monitors)), 2)
        if np.count_nonzero(fed.any(axis=1)) < RATE // 4 * len(quanta) - RATE // 8:
            return 0  # it began too late to meet every change
        return sound.residual_db(heard, sound.convolve(fed, ir)[:len(heard)])

    residual = best_of(residual_of_a_take, tries)
    record_testsuite_property(f"residual_db.sink.quanta.{channels}", residual)
    assert residual <= -120
    assert "planned again" not in rig.messages


def notch_hz(pipewire, rate):
    """The lowest point of the response to an impulse, to a tenth of a hertz."""
    heard = take(pipewire, np.tile(0.5 * sound.impulse(rate // 4), 2), rate=rate)[:, 0]
    response = np.abs(np.fft.rfft(heard[max(0, np.argmax(heard) - 100):], 10 * rate))
    return np.argmin(response[:100000]) / 10


@extended
@pytest.mark.parametrize("words", ["--set eq.freq=500Hz", "--a-preset notch.yaml"])
def test_an_edited_notch_keeps_its_frequency_at_a_new_rate(pipewire, live, port, osc, words):
    Path("notch.yaml").write_text("chain: [{effect: eq, type: notch, freq: 700Hz, q: 2}]")
    pipewire.plug("speakers")
    rig = live(f"--sink --control {port} --preset notch.yaml {words}")
    wait_until_idle(pipewire)
    for message in ["/b/eq/freq f 1000", "/side s b"] if "--a" in words else ["/eq/freq f 1000"]:
        osc(message)
    rig.wait_for("set eq")
    for rate in [44100, 96000]:
        pipewire.force("rate", rate)
        take(pipewire, np.zeros((100, 2)), rate=rate)
        rig.wait_for(f"planned again for a rate of {rate} Hz")
        assert any(abs(notch_hz(pipewire, rate) - 1000) <= 0.2 for _ in range(TRIES))
    assert rig.interrupt()["rate"] == 96000


@extended
def test_a_recording_keeps_its_rate_and_the_server_resamples(pipewire, live):
    pipewire.plug("speakers")
    rig = live("--sink --record wet.wav")
    pipewire.force("rate", 44100)
    tone = np.tile(sound.sine(1000, 44100, 44100), 2)
    sound.write("in.wav", np.pad(tone, [(20000, 20000), (0, 0)]), 44100)

    def distortion_db(signal, rate):
        """Of the middle of the latest tone."""
        end = np.flatnonzero(np.abs(signal[:, 0]) > 0.01)[-1] - rate // 4
        middle = signal[end - rate // 2:end, 0]
        phase = 2 * np.pi * 1000 * np.arange(len(middle)) / rate
        both = np.column_stack([np.sin(phase), np.cos(phase)])
        return sound.residual_db(middle, both @ np.linalg.lstsq(both, middle, rcond=None)[0])

    def is_clean():
        recorder = pipewire.record("out.wav", "speakers", rate=44100)
        pipewire.play("in.wav", "warpfx").wait(30)
        pipewire.end(recorder)
        return distortion_db(sound.read("out.wav"), 44100) < -90

    assert any(is_clean() for _ in range(TRIES))
    assert rig.interrupt()["rate"] == RATE
    assert distortion_db(sound.read("wet.wav"), RATE) < -90


@extended
def test_a_chain_that_cannot_follow_keeps_its_rate(pipewire, live):
    pipewire.plug("speakers")
    hall(2000)  # which takes latency to resample
    rig = live("--sink --latency-budget 0ms convolve ir=hall.wav")
    pipewire.force("rate", 44100)
    sound.write("in.wav", np.zeros((44100, 2)), 44100)
    pipewire.play("in.wav", "warpfx")
    assert "--latency-budget" in rig.wait_for("staying at 48000 Hz")
    stays(pipewire, lambda: pipewire.targets("warpfx.out") == {"speakers"})
    assert take(pipewire, sound.noise(10000, 2), rate=44100).any()
    assert rig.interrupt()["rate"] == RATE


def test_it_follows_the_default_and_never_feeds_itself(pipewire, live):
    def plays_on(*cards):
        stays(pipewire, lambda: pipewire.targets("warpfx.out") == set(cards))

    rig = live("--sink gain")
    props = pipewire.node("warpfx")["info"]["props"]
    assert (props["media.class"], props["node.description"]) == ("Audio/Sink", "warpfx")
    plays_on()
    pipewire.plug("speakers", priority=2000)
    plays_on("speakers")
    pipewire.plug("headphones")
    pipewire.choose("headphones")
    plays_on("headphones")
    pipewire.choose("warpfx")
    plays_on("headphones")
    pipewire.unplug("headphones")
    plays_on("speakers")
    pipewire.plug("headphones")
    plays_on("headphones")
    pipewire.unplug("headphones")
    pipewire.unplug("speakers")
    plays_on()
    pipewire.plug("speakers")
    plays_on("speakers")
    assert take(pipewire, sound.noise(1000, 2)).any()
    rig.interrupt()


def test_a_crossover_waits_for_its_own_card_and_is_never_remixed(pipewire, live, warpfx):
    pipewire.plug("laptop", priority=2000)
    pipewire.plug("speakers", "FL,FR,FC,LFE,RL,RR")
    warpfx.refuses(f"live --sink {CROSSOVER}", "crossover", "--output", status=2)
    warpfx.refuses(f"live --sink --output laptop {CROSSOVER}", "2 outputs")
    rig = live(f"--sink --output speakers {CROSSOVER}")
    wires = {(f"warpfx.out:AUX{i}", f"speakers:{position}")
             for i, position in enumerate(["FL", "FR", "FC", "LFE"])}
    stays(pipewire, lambda: pipewire.links() == wires)
    assert "filter.smart" not in pipewire.node("warpfx")["info"]["props"]

    pipewire.unplug("speakers")
    sound.write("in.wav", sound.noise(RATE // 4, 2))
    assert pipewire.play("in.wav", "warpfx").wait(30) == 0
    stays(pipewire, lambda: pipewire.links() == set())
    pipewire.plug("speakers", "FL,FR,FC,LFE,RL,RR")
    stays(pipewire, lambda: pipewire.links() == wires)
    rig.interrupt()


@extended
@pytest.mark.parametrize("pipewire", ["unpacked"], indirect=True)
@pytest.mark.parametrize("words", ["", "--output speakers"])
def test_a_smart_filter_needs_no_choosing(pipewire, live, words):
    pipewire.plug("speakers", priority=2000)
    pipewire.plug("headphones")
    live(f"--sink {words} gain level=-6dB")
    signal = sound.noise(RATE // 4, 2)
    assert best_residual_db(pipewire, signal, signal * sound.factor(-6), target="auto") <= -120

    pipewire.choose("headphones")
    sound.write("in.wav", np.zeros((10 * RATE, 2)))
    pipewire.play("in.wav")
    stays(pipewire, lambda: pipewire.targets("pw-play") == {"headphones" if words else "warpfx"})


@extended
def test_no_thread_wakes_while_nothing_plays(pipewire, live):
    pipewire.plug("speakers")
    hall(RATE // 2)
    rig = live("--sink convolve ir=hall.wav")
    assert take(pipewire, sound.noise(1000, 2)).any()

    def switches():
        return {task: [line for line in task.read_text().splitlines() if "ctxt_switches" in line]
                for task in Path(f"/proc/{rig.process.pid}/task").glob("*/status")}

    def rests_for_a_second():
        before = switches()
        time.sleep(1)
        return switches() == before

    pipewire.wait(rests_for_a_second, "all threads to rest")
    rig.interrupt()


@extended
def test_its_latency_is_published(pipewire, live, port, osc):
    def published():
        return {latency["minRate"] for each in pipewire.ports("warpfx", "in")
                for latency in each["params"]["Latency"] if latency["direction"] == "Input"}

    pipewire.plug("speakers")
    Path("limited.yaml").write_text("chain: [{effect: limiter}]")
    rig = live(f"--sink --control {port} gain")
    assert published() == {0}
    osc("/preset s limited.yaml")
    pipewire.wait(lambda: 0 not in published(), "the latency")
    frames = published()
    assert frames == {rig.interrupt()["added_latency_frames"]}


@extended
def test_layouts_and_refusals(pipewire, live, warpfx):
    pipewire.plug("speakers")
    live("--sink --name den --layout fl,FR,LFE,TFC")
    assert [port["props"]["audio.channel"] for port in sorted(
        pipewire.ports("den", "in"), key=lambda port: port["props"]["port.id"])] == [
        "FL", "FR", "LFE", "TFC"]
    warpfx.refuses("live --sink --name den", "'den' already", "--name")
    warpfx.refuses("live --sink --layout FL,FL", "FL twice", status=2)
    warpfx.refuses("live --sink --layout FL,XX", "'XX'", "7.1", status=2)
    warpfx.refuses("live --sink --layout 5.1 --channels 2", "6 speakers", status=2)
    warpfx.refuses("live --sink --channels 65", "64 channels")
    warpfx.refuses("live --sink --input speakers", "--input", status=2)
    warpfx.refuses("live --sink --driver jack", "PipeWire", status=2)
    warpfx.refuses("live --layout 5.1", "--sink", status=2)


@extended
def test_the_end_of_the_server_ends_an_idle_sink(pipewire, live, warpfx):
    pipewire.plug("speakers")
    rig = live("--sink gain")
    wait_until_idle(pipewire)
    pipewire.daemon.kill()
    rig.finish(status=1)
    warpfx.said("PipeWire server has stopped")
    warpfx.refuses("live --sink", "no PipeWire server")


@extended
@pytest.mark.parametrize("pipewire", ["installed"], indirect=True)
def test_the_unit_is_valid_and_its_command_fails_when_it_should_restart(pipewire, live, warpfx):
    text = (Path(__file__).parents[2] / "packaging/warpfx@.service").read_text()
    Path("warpfx@hall.service").write_text(text)
    verified = subprocess.run(["systemd-analyze", "verify", "--man=no", "./warpfx@hall.service"],
                              env=pipewire.env, capture_output=True, text=True)
    assert verified.returncode == 0 and "warpfx" not in verified.stderr, verified.stderr

    unit = dict(line.split("=", 1) for line in text.splitlines() if "=" in line)
    words = unit["ExecStart"].split("warpfx live ")[1].replace("%i", "hall")
    pipewire.plug("speakers")
    rig = live(words.replace("--quiet", "").replace("$OPTIONS", "--layout 5.1"))
    stays(pipewire, lambda: pipewire.targets("warpfx-hall.out") == {"speakers"})
    pipewire.end(pipewire.daemon)
    rig.finish(status=1)
    assert (unit["Restart"], unit["RestartPreventExitStatus"]) == ("on-failure", "2")
