"""MIDI from real ports and from a FIFO, setlists, and OSC's queries."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import pedal
import sound
from jack_server import PERIOD, TIED, end, wait_until
from pedal import CONTROLLER, FADE, PROGRAM, SWEEP
from pipewire_server import URGENT
from rig import SETTLING_FRAMES, Rig
from test_live_portaudio import Cards

extended = pytest.mark.extended

TRIES = 6
SWITCHES = [(2 * FADE + 37 * turn, PROGRAM, (turn + 1) % 2) for turn in range(8)]


def plug_into_jack(rig):
    program = rig.warpfx.build / "tests/live/jack_pedal"
    rig.server.clients.append(
        subprocess.Popen([*TIED, program], env=rig.warpfx.env, stdin=subprocess.PIPE))
    return rig.server.clients[-1]


def record_jack(rig, messages, controller):
    """Returns what came out, the tone that went in, and the marks of the messages."""
    def take():
        samples = np.fromfile("take.raw", np.float32)
        return samples[:len(samples) // 3 * 3].reshape(-1, 3)

    rig.server.ask("jack_connect", "pedal:tone", "warpfx:in_0")
    rig.start_recorder(3, [("warpfx:out_0", "recorder:0"), ("pedal:tone", "recorder:1"),
                           ("pedal:mark", "recorder:2")])
    rig.wait(lambda: len(take()) > SETTLING_FRAMES, "the recorder")
    pedal.play(controller, *messages)
    rig.wait(lambda: take()[:-SETTLING_FRAMES, 2].sum() == len(messages), "the last message")
    return take().T.astype(float)


def play_on_jack(rig, words, messages):
    rig.start(f"--sync --channels 1 --no-connect --midi PEDAL {words}")
    controller = plug_into_jack(rig)
    rig.wait_for("MIDI: connected")
    return record_jack(rig, messages, controller)


def test_a_program_change_on_jack_is_heard_at_its_own_frame(rig, record_property):
    take = play_on_jack(rig, pedal.write_setlist(), SWITCHES)
    assert len(set(np.flatnonzero(take[2]) % PERIOD)) == len(SWITCHES)
    delays = list(pedal.frames_to_the_new_sound(*take))
    record_property("frames", delays)
    assert delays == [(0, FADE - 1)] * len(SWITCHES)
    rig.wait_for("preset 1 of 3: clean")
    assert rig.interrupt()["setlist_index"] == 0


def test_a_pedal_sweep_on_jack_has_no_click(rig, port, record_property):
    heard, tone, marks = play_on_jack(
        rig, f"--control {port} --map cc11=gain.level:-40dB:0dB gain", SWEEP[:-1])
    record_property("click_db", pedal.click_db(heard))
    assert pedal.click_db(heard) < -75

    # The same steps with no glide would be heard.
    levels = sound.factor(np.array([0] + [40 * (message[3] / 127 - 1) for message in SWEEP]))
    record_property("stepped_db", pedal.click_db(tone * levels[marks.cumsum().astype(int)]))
    assert pedal.click_db(tone * levels[marks.cumsum().astype(int)]) > -45
    assert sound.factor(-40) < (heard / tone).min() < sound.factor(-35)
    assert np.argmax(heard != tone) == np.argmax(marks)
    assert heard[-1] / tone[-1] == pytest.approx(levels[-2], rel=1e-4)
    assert pedal.ask(port, "/gain/level") == pytest.approx(40 * (126 / 127 - 1), abs=1e-3)


def test_a_preset_that_is_loaded_follows_the_pedals_that_have_moved(rig, port, osc):
    Path("loud.yaml").write_text("chain: [{effect: gain, level: 0dB}, {effect: eq, freq: 100Hz}]")
    rig.start(f"--sync --channels 1 --no-connect --midi PEDAL --control {port} "
              "--map cc11=gain.level:-40dB:0dB --map cc1=eq.freq gain eq")
    controller = plug_into_jack(rig)
    rig.wait_for("MIDI: connected")
    pedal.play(controller, (0, CONTROLLER, 11, 0))
    rig.wait_for("set gain.level=-40dB")
    osc("/preset s loud.yaml")
    rig.wait_for("loaded loud.yaml")
    assert [pedal.ask(port, key) for key in ("/gain/level", "/eq/freq")] == [-40, 100]


@extended
def test_a_controller_on_jack_that_returns_is_reconnected(rig, server):
    rig.start(f"--sync --midi pedal {pedal.write_setlist()}")
    assert "warning: MIDI: waiting for 'pedal'" in rig.messages
    for program, name in [(1, "flipped"), (2, "quiet")]:
        controller = plug_into_jack(rig)
        rig.wait_for("MIDI: connected")
        assert server.wiring("warpfx")["midi_in"] == ["pedal:midi"]
        pedal.play(controller, (0, 0xF8), (0, PROGRAM | 15, program))
        rig.wait_for(name)
        end(controller)
        rig.wait_for("MIDI: lost")


@extended
def test_a_presets_own_map_brings_the_port_and_gives_way_with_the_preset(rig, server, port, osc):
    Path("wah.yaml").write_text("chain: [{effect: eq}]\nmidi:\n  cc4: eq.freq:400Hz:2kHz\n")
    Path("plain.yaml").write_text("chain: [{effect: eq, freq: 100Hz}]")
    rig.start(f"--sync --control {port} --map cc5=eq.q:1:2 --preset wah.yaml")
    controller = plug_into_jack(rig)
    wait_until(lambda: server.ask("jack_connect", "pedal:midi", "warpfx:midi_in", check=False) == ""
               and server.wiring("warpfx")["midi_in"], lambda: "the pedal")
    pedal.play(controller, (0, CONTROLLER, 4, 127))
    rig.wait_for("set eq.freq=2000Hz")
    osc("/preset s plain.yaml")
    rig.wait_for("loaded plain.yaml")
    pedal.play(controller, (0, CONTROLLER, 4, 0), (0, CONTROLLER, 5, 127))
    rig.wait_for("set eq.q=2")
    assert pedal.ask(port, "/eq/freq") == 100


@extended
def test_a_setlist_keeps_its_edits_and_follows_its_files(rig, port, osc):
    rig.start(f"--sync --channels 1 --control {port} {pedal.write_setlist()} --set gain.wet=-6dB")
    rig.feed(sound.noise(4096), 1)
    for messages, line, level_db in [
            (["/preset i 2"], "preset 3 of 3: quiet", -26),
            (["/gain/level f -10", "/preset f 0"], "preset 1 of 3: clean", -6),
            (["/preset i 3"], "the entries 0 to 2", -6),
            (["/preset s quiet"], "preset 3 of 3: quiet", -16)]:
        for message in messages:
            osc(message)
        rig.wait_for(line)
        rig.assert_sounds_like([[sound.factor(level_db)]])
    Path("clean.yaml").write_text("chain: [{effect: gain, level: -1dB}]")
    rig.wait_for("reloaded clean.yaml")
    rig.assert_sounds_like([[sound.factor(-16)]])
    osc("/preset i 0")
    rig.wait_for("preset 1 of 3")
    rig.assert_sounds_like([[sound.factor(-7)]])


def test_the_panel_and_the_number_keys(rig, terminal, port, osc):
    rig.start(f"--sync --control {port} --record take.wav {pedal.write_setlist()}",
              terminal=terminal)
    rig.wait_for("RECORDING take.wav  preset 1/3 clean")
    os.write(terminal[0], b"3")
    rig.wait_for("preset 3/3 quiet")
    osc("/gain/level f -3")
    rig.wait_for("preset 3/3 quiet (edited)")
    rig.wait_for("last change: set gain.level=-3dB")

    osc("/tempo f 96.5")
    answers = {"/preset": "quiet.yaml", "/GAIN/level": -3, "/gain/dry": "off", "/gain/invert": 0,
               "/gain/on": "all", "/gain/id": "gain", "/bypass": 0, "/tempo": 96.5}
    assert {address: pedal.ask(port, address) for address in answers} == answers


def test_raw_midi_from_a_fifo_that_comes_and_goes(warpfx, port, request):
    Cards(warpfx).add("card")
    rig, processes = Rig(warpfx, None), []
    request.addfinalizer(lambda: [process.kill() for process in processes])
    rig.launch(f"--sync --driver portaudio --device card --control {port} --midi ./pedal "
               f"--map cc7=gain.level:-127dB:0dB {pedal.write_setlist()}", processes)
    assert "waiting for './pedal'" in rig.messages
    # Running status, with a clock in the middle, and data that belongs to other messages.
    for pieces, level in [(["07 01 f0 07 02 f7 07 03", "b0 07 10 07", "f8 75 f2 07 04"], -10),
                          (["07 05 c0", "01 02 b3 07 6b"], -20)]:
        os.mkfifo("pedal")
        rig.wait_for("MIDI: connected")
        for piece in pieces:
            Path("pedal").write_bytes(bytes.fromhex(piece))
        rig.wait_for(f"set gain.level={level}dB")
        os.unlink("pedal")
        rig.wait_for("MIDI: lost")
        assert pedal.ask(port, "/gain/level") == level
    assert rig.interrupt()["setlist_index"] == 2


def plug_into_pipewire(pipewire, warpfx, *words):
    pipewire.processes.append(subprocess.Popen(
        [*TIED, *URGENT, warpfx.build / "tests/live/pipewire_pedal", *words], env=pipewire.env,
        stdin=subprocess.PIPE))
    return pipewire.processes[-1]


def record_pipewire(pipewire, rig, messages, controller):
    with open("take.raw", "wb") as take:
        probe = pipewire.start(rig.warpfx.build / "tests/live/pipewire_probe", "3", stdout=take)
    pipewire.wait(lambda: len(pipewire.ports("probe", "in")) == 3, "the probe")
    for index, source in enumerate(["warpfx.out:output_AUX0", "pedal:tone", "pedal:mark"]):
        pipewire.ask("pw-link", source, f"probe:in_{index}")
    rig.skip_messages()
    lead = (sound.RATE // 4, 0xFE)
    pedal.play(controller, lead, *messages, (SETTLING_FRAMES, PROGRAM, 99))
    rig.wait_for("program change 99")
    pipewire.end(probe)
    heard, tone, marks = np.fromfile("take.raw", np.float32).reshape(-1, 3).T.astype(float)
    found = np.flatnonzero(marks)
    whole = len(found) > len(messages)
    kept = slice(found[0] + 1, found[len(messages)] + SETTLING_FRAMES // 2) if whole else slice(0)
    return heard[kept], tone[kept], marks[kept]


@extended
def test_midi_on_pipewire(pipewire, live, warpfx, port, record_property):
    """PipeWire waits for nobody, so a busy machine may spoil a take."""
    pipewire.plug("speakers")
    pipewire.plug("microphone", kind="Source/Virtual")
    pipewire.choose("speakers")
    pipewire.choose("microphone", "source")
    pipewire.force("quantum", PERIOD)
    rig = live(f"--channels 1 --no-connect --midi pedal --map cc11=gain.level:-40dB:0dB "
               f"--control {port} {pedal.write_setlist()}")
    for form, program, name in [("ump1", 2, "quiet"), ("ump2", 0, "clean")]:
        controller = plug_into_pipewire(pipewire, warpfx, form)
        rig.wait_for("MIDI: connected")
        # Again and again, since the first cycles of a link may be lost.
        pair = [(PERIOD, PROGRAM, program), (0, CONTROLLER, 11, 127 - program)]
        pedal.play(controller, *pair * 400)
        rig.wait(lambda: name in pedal.ask(port, "/preset") and pedal.ask(port, "/gain/level")
                 == pytest.approx(-40 * program / 127, abs=1e-3), form)
        controller.kill()
        rig.wait_for("MIDI: lost")
    controller = plug_into_pipewire(pipewire, warpfx)
    rig.wait_for("MIDI: connected")
    assert pipewire.ports("warpfx.midi", "in")[0]["props"]["port.name"] == "midi_in"
    pipewire.ask("pw-link", "pedal:tone", "warpfx.in:input_AUX0")

    def switches_within_a_block():
        take = record_pipewire(pipewire, rig, SWITCHES, controller)
        delays = list(pedal.frames_to_the_new_sound(*take))
        record_property("frames", delays)
        return len(delays) == len(SWITCHES) and all(
            begun <= PERIOD and over == begun + FADE - 1 for begun, over in delays)

    def sweeps_with_no_click():
        heard, _, marks = record_pipewire(pipewire, rig, SWEEP, controller)
        if marks.sum() != len(SWEEP):
            return False
        record_property("click_db", pedal.click_db(heard))
        peaks = np.abs(heard[:len(heard) // 240 * 240]).reshape(-1, 240).max(axis=1)
        return pedal.click_db(heard) < -75 and peaks.min() < 0.25 * sound.factor(-35)

    assert any(switches_within_a_block() for _ in range(TRIES))
    assert any(sweeps_with_no_click() for _ in range(TRIES))
    rig.interrupt()


@extended
def test_a_sink_keeps_its_entry_and_pedal_through_a_change_of_rate(pipewire, live, warpfx, port):
    pipewire.plug("speakers")
    pipewire.choose("speakers")
    rig = live(f"--sink --control {port} --midi pedal --map cc7=gain.level:-127dB:0dB "
               f"{pedal.write_setlist()}")
    controller = plug_into_pipewire(pipewire, warpfx)
    rig.wait_for("MIDI: connected")
    pedal.play(controller, *[(PERIOD, PROGRAM, 1)] * 40)
    rig.wait_for("preset 2 of 3")
    pipewire.force("rate", 44100)
    rig.wait_for("planned again for a rate of 44100 Hz")
    assert pedal.ask(port, "/preset") == "flipped.yaml"
    pedal.play(controller, *[(PERIOD, CONTROLLER, 7, 120)] * 40)
    rig.wait_for("set gain.level=-7dB")
    assert rig.interrupt()["setlist_index"] == 1


@pytest.mark.parametrize("words, mentions", [
    ("--map cc11 gain", ["--map cc11", "cc11=ID.KEY"]),
    ("--map cc128=gain.level gain", ["'cc128'", "cc0 to cc127"]),
    ("--map cc1=gian.level gain", ["'gian'", "did you mean 'gain'"]),
    ("--map cc1=gain.level:-6dB gain", ["two ends"]),
    ("--map cc1=gain.level:0dB:900dB gain", ["900dB"]),
    ("--map cc1=gain.on gain", ["gain.on", "--setlist"]),
    ("--map cc1=crossover.at crossover at=2kHz", ["tweeter", ":FROM:TO"]),
    ("--setlist hall,,echo", ["empty entry"]),
    ("--setlist hall,absent.yaml", ["'absent.yaml' of the setlist"]),
    ("--setlist hall echo", ["'echo'", "commas"]),
    ("--setlist hall --b cpu", ["A/B"]),
    ("--setlist hall --set gain9.level=0dB", ["gain9", "no preset"]),
    ("--preset bad.yaml", ["bad.yaml:3", "cc1", "'levle'"]),
])
def test_mistakes_are_refused_before_a_card_is_opened(warpfx, words, mentions):
    Path("bad.yaml").write_text("chain: [{effect: gain}]\nmidi:\n  cc1: gain.levle\n")
    warpfx.refuses(f"live {words}", *mentions, status=1 if ".yaml" in words else 2)


@extended
@pytest.mark.parametrize("other", [
    "{effect: channels, pick: '1,1,1,1'}",
    "{effect: channels, mix: mono}",
    "{effect: channels, mix: mono}, {effect: crossover, at: [200Hz, 1kHz, 5kHz]}",
], ids=["unfiltered", "mono", "other bands"])
def test_a_crossover_shares_a_setlist_only_with_its_like(rig, server, warpfx, other):
    server.run()
    for name, chain in [("low", "{effect: crossover, at: 1kHz}"), ("other", other),
                        ("high", "{effect: crossover, at: 2kHz}")]:
        Path(f"{name}.yaml").write_text(f"chain: [{chain}]")
    for order in ["low.yaml,other.yaml", "other.yaml,low.yaml"]:
        warpfx.refuses(f"live --setlist {order}", "'other.yaml'", "cannot follow", "tweeters")
    rig.start("--sync --setlist low.yaml,high.yaml")
