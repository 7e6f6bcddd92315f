"""Real PortAudio and ALSA, on the cards of paced_card.c, each of which has its own clock."""

import json
import os
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest

import sound
from rig import Rig

TONES_HZ = [997, 3, 1499, 2003]  # at a card's inputs
AMPLITUDE = 0.5

Start = namedtuple("Start", "seconds rate channels period buffer")


class Cards:
    """Sets up ALSA for a run, and reads what its cards wrote down."""

    def __init__(self, warpfx):
        self.warpfx, self.ppm = warpfx, {}
        library = warpfx.build / "tests/live/libpaced_card.so"
        warpfx.env["ALSA_CONFIG_PATH"] = str(Path("cards.conf").absolute())
        # PortAudio aborts unless ALSA lists a device that cannot be opened.
        Path("cards.conf").write_text(
            f'pcm_type.paced {{ lib "{library}" }}\npcm.unused {{ type hw card 99 }}\n')

    def add(self, name, plug=False, channels=2, ppm=0, **keys):
        self.ppm[name] = ppm
        pcm = f'type paced file "{Path(name).absolute()}" channels {channels} ppm {ppm} ' \
            + " ".join(f"{key} {value}" for key, value in keys.items())
        with open("cards.conf", "a") as conf:
            print(f'pcm."{name}" {{', f"type plug slave.pcm {{ {pcm} }}" if plug else pcm, "}",
                  file=conf)

    def play(self, line):
        """Returns the JSON of a run in which the machine never stood still for a whole buffer."""
        for _ in range(4):
            logs = [Path(f"{name}.{way}") for name in self.ppm for way in ("capture", "playback")]
            for log in logs:
                log.unlink(missing_ok=True)
            result = self.warpfx.json(f"live --driver portaudio {line}")
            if all(log.read_text().count("\n") == 1 for log in logs if log.exists()):
                return result
        pytest.fail(f"a card had to be restarted in every run:\n{self.warpfx.messages}")

    def start_of(self, name, way="playback"):
        return Start(*map(json.loads, Path(f"{name}.{way}").read_text().split()))

    def heard(self, name):
        """The time of each frame and its samples, without the fades and silence at the ends."""
        start = self.start_of(name)
        samples = np.fromfile(f"{name}.raw", np.float32).reshape(-1, start.channels)
        sounding = np.flatnonzero(samples.any(axis=1))
        frames = np.arange(sounding[0] + start.rate // 50, sounding[-1] - start.rate // 50)
        hz = start.rate * (1 + 1e-6 * self.ppm[name])
        return start.seconds + frames / hz, samples[frames].astype(float)


@pytest.fixture
def cards(warpfx, server):
    server.stop()
    return Cards(warpfx)


def fit(seconds, samples, hz, degree=0):
    """The delay of a tone at each time, and its THD+N in dB. Its phasor is a polynomial."""
    powers = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(seconds)), degree)
    angles = 2 * np.pi * (hz * seconds % 1)[:, None]
    basis = np.hstack([powers * np.sin(angles), powers * np.cos(angles)])
    weights = np.linalg.solve(basis.T @ basis, basis.T @ samples)
    phasor = powers @ (weights[:degree + 1] + 1j * weights[degree + 1:])
    assert abs(phasor) == pytest.approx(AMPLITUDE, rel=0.01)
    residue = np.mean((samples - basis @ weights) ** 2) / (AMPLITUDE ** 2 / 2)
    return -np.angle(phasor) % (2 * np.pi) / (2 * np.pi * hz), 10 * np.log10(residue)


@pytest.mark.slow
@pytest.mark.parametrize("ppm, in_rate", [(2000, 48000), (-2000, 44100)])
def test_two_cards_keep_the_pitch_and_the_delay_that_is_reported(cards, warpfx, ppm, in_rate):
    cards.add("mic", ppm=ppm, rate=in_rate)
    cards.add("dac", rate=48000)
    result = cards.play("--input mic --output dac --block 1024 --duration 6s gain")
    assert result["xruns"] == 0 and result["rate"] == 48000
    assert not [line for line in warpfx.warnings if "clock" in line]
    assert cards.start_of("mic", "capture").rate == in_rate

    seconds, heard = cards.heard("dac")
    # A sample that is lost or repeated anywhere breaks a sine's recurrence.
    turn = 2 * np.cos(2 * np.pi * TONES_HZ[0] / 48000)
    assert abs(heard[2:, 0] - turn * heard[1:-1, 0] + heard[:-2, 0]).max() < 1e-3

    # Left alone, the delay would have moved by 12 ms, and would move 2 ms more each second.
    delay, _ = fit(seconds[-48000:], heard[-48000:, 1], TONES_HZ[1], degree=1)
    assert 1000 * delay == pytest.approx(result["device_latency_ms"], abs=2)
    assert abs(delay[-1] - delay[0]) < 0.5e-3
    assert fit(seconds[-2400:], heard[-2400:, 0], TONES_HZ[0], degree=4)[1] < -100


def test_the_input_of_two_cards_has_the_priority_of_the_output(cards, warpfx, server):
    cards.add("mic")
    cards.add("dac")
    rig = Rig(warpfx, None)
    rig.launch("--driver portaudio --input mic --output dac gain", server.clients)
    threads = os.listdir(f"/proc/{rig.process.pid}/task")
    priorities = sorted(os.sched_getparam(int(thread)).sched_priority for thread in threads)
    rig.interrupt()
    assert priorities[-2] == priorities[-1]
    assert priorities[-1] or "without real-time priority" in warpfx.messages


@pytest.mark.slow
def test_an_input_that_stops_is_a_lost_card(cards, warpfx):
    cards.add("mic", stops_after_ms=600)
    cards.add("dac")
    warpfx.run("live --driver portaudio --input mic --output dac --block 512 gain", status=1)
    warpfx.said("lost the sound card 'mic' and 'dac'")


def test_two_cards_refuse_buffers_of_seconds(cards, warpfx):
    cards.add("mic")
    cards.add("dac")
    warpfx.run("live --driver portaudio --input mic --output dac --block 32768 gain", status=1)
    warpfx.said("'mic' and 'dac'", "2.0 s", "lower --block")


@pytest.mark.parametrize("keys, rate", [({}, 48000), ({"rate": 44100}, 44100),
                                        ({"rate": 96000, "plug": True}, 96000)])
def test_a_card_runs_at_48_khz_if_it_can_and_else_at_its_own_rate(cards, warpfx, keys, rate):
    cards.add("card", **keys)
    assert warpfx.json("live --driver portaudio --device card --duration 10ms gain")["rate"] == rate


def test_a_block_has_two_more_behind_it(cards, warpfx):
    cards.add("card")
    result = warpfx.json("live --driver portaudio --device card --block 256 --duration 10ms gain")
    for way in "capture", "playback":
        assert Path(f"card.{way}").read_text().split()[3:5] == ["256", "768"]
    assert result["device_latency_ms"] == pytest.approx(1000 * 4 * 256 / 48000, abs=0.01)


@pytest.mark.parametrize("plug, channels, taken, played", [
    (True, 2, [1], [1]), (True, 2, [2], [2]), (True, 4, [3, 1], [1, 2]), (False, 4, [1], [3])])
def test_channels_are_picked_and_never_mixed_or_copied(cards, plug, channels, taken, played):
    name = "Solo (3rd Gen)+[*]"
    cards.add(name, plug, channels)
    cards.play(f"--device '{name}' --in-channels {','.join(map(str, taken))} --out-channels "
               f"{','.join(map(str, played))} --block 1024 --duration 0.3s gain")
    seconds, heard = cards.heard(name)
    for source, output in zip(taken, played):
        hz = TONES_HZ[source - 1]
        # One card is not resampled, so only float32's rounding and the time's are left.
        assert fit(seconds, heard[:, output - 1], hz)[1] < -120
    assert not np.delete(heard, np.subtract(played, 1), axis=1).any()


@pytest.mark.parametrize("option, side", [("--in-channels", "inputs"),
                                          ("--out-channels", "outputs")])
def test_a_channel_past_those_of_a_card_behind_plug_is_refused(cards, warpfx, option, side):
    cards.add("card", plug=True)
    warpfx.refuses(f"live --driver portaudio --device card --channels 1 {option} 3 gain",
                   "'card'", f"2 {side}")


@pytest.mark.parametrize("pipewire", ["installed"], indirect=True)
def test_through_alsa_pipewire_keeps_its_rate_and_its_channels(warpfx, pipewire):
    pipewire.plug("speakers")
    pipewire.plug("mic", kind="Source/Virtual")
    pipewire.choose("speakers")
    pipewire.choose("mic", "source")
    with open("alsa.conf", "a") as conf:
        conf.write("pcm.default { type pipewire }\n")
    line = "--driver portaudio --device default"
    warpfx.run(f"live {line} --in-channels 3 --duration 10ms gain", status=1)
    warpfx.said("'default' has 2 inputs")

    for rate in 48000, 96000:
        pipewire.force("rate", rate)
        assert warpfx.json(f"live {line} --block 1024 --duration 10ms gain")["rate"] == rate

    # Input 1 is a constant, so a mix would show in any sample, whatever the server drops.
    sound.write("in.wav", np.tile([0.5, -0.25], (96000 * 20, 1)), 96000)
    pipewire.play("in.wav", "0", "-P", "{ node.name = player }")
    pipewire.wait(lambda: len(pipewire.ports("player", "out")) == 2, "pw-play")
    for side in "FL", "FR":
        pipewire.ask("pw-link", f"player:output_{side}", f"mic:input_{side}")
    warpfx.run(f"live {line} --block 1024 --in-channels 1 --duration 0.5s --record take.wav gain")
    assert sound.read("take.wav").max() == 0.5
