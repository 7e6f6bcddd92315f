"""The bundle in other people's hosts and tools."""

import contextlib
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import amp_models
import sound
from jack_server import PATIENCE_SECONDS, TIED, Server, wait_until
from pipewire_server import PipeWire
from sound import RATE, assert_same, noise

pytestmark = pytest.mark.extended

ROOT = Path(__file__).resolve().parents[2]
EFFECTS = ["amp", "chain", "convolve", "plate", "reverb", "room"]
SIGNAL = sound.padded(noise(RATE // 2, 2), 2 * RATE, delay=RATE // 4)


@pytest.fixture
def tool(warpfx, bundle):
    Path("home").mkdir()
    warpfx.env["HOME"] = str(Path("home").absolute())

    def run(*words, timeout=120):
        done = subprocess.run(words, env=warpfx.env, capture_output=True, text=True,
                              timeout=timeout)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def state_with_file(effect, key, path, subject=""):
    return f"""<{subject}> a <http://lv2plug.in/ns/ext/presets#Preset> ;
        <http://lv2plug.in/ns/lv2core#appliesTo> <urn:warpfx:{effect}> ;
        <http://www.w3.org/2000/01/rdf-schema#label> "mine" ;
        <http://lv2plug.in/ns/ext/state#state> [
            <urn:warpfx:{key}> <{Path(path).absolute().as_uri()}> ] .
        """


def test_the_descriptions_are_valid(tool, bundle):
    assert "Found 0 errors" in tool("lv2_validate", *bundle.glob("*.ttl"))
    assert tool("lv2ls").split() == [f"urn:warpfx:{effect}" for effect in EFFECTS]


def test_lv2apply_and_ffmpeg_play_a_reverb(warpfx, tool):
    """Neither has a worker or options, nor says that it is offline."""
    want = warpfx.render(SIGNAL, "--tail none reverb size=20")
    tool("lv2apply", "-i", "in.wav", "-o", "lilv.wav", "-c", "size", "20", "urn:warpfx:reverb")
    assert_same(sound.read("lilv.wav"), want, -100)
    tool("ffmpeg", "-i", "in.wav", "-af", r"lv2=p=urn\\:warpfx\\:reverb:c=size=20",
         "-c:a", "pcm_f32le", "ffmpeg.wav")
    assert_same(sound.read("ffmpeg.wav"), want, -100)


def test_jalv_plays_each_plugin(warpfx, tool):
    """Its console shows the status, which is 3 for a file that has failed and 2 for none."""
    Path("state.ttl").write_text(state_with_file("convolve", "ir", "missing.wav"))
    server = Server()
    server.name = server.variables["JACK_DEFAULT_SERVER"] = "warpfx-test-lv2"
    server.env |= server.variables
    try:
        server.run()
        for effect in EFFECTS:
            state = ["-l", "state.ttl"] if effect == "convolve" else []
            status = {"convolve": 3, "amp": 2, "chain": 2}.get(effect, 0)
            log = Path(f"{effect}.log")
            with log.open("w") as output:
                jalv = subprocess.Popen(
                    [*TIED, "stdbuf", "-oL", "jalv", *state, f"urn:warpfx:{effect}"],
                    env=warpfx.env | server.variables, stdin=subprocess.PIPE, stdout=output,
                    stderr=output, text=True)
            server.clients.append(jalv)

            def has_status():
                print("monitors", file=jalv.stdin, flush=True)
                return f"status = {status}.0" in log.read_text()

            wait_until(has_status, lambda: log.read_text()[:1000])
            jalv.stdin.close()
            jalv.wait(PATIENCE_SECONDS)
            assert jalv.returncode == 0
        assert "missing.wav" in Path("convolve.log").read_text()
    finally:
        for client in server.clients:
            client.kill()
        server.stop()


def test_pipewire_plays_the_manuals_filter_chain(warpfx, tool):
    """The reverb is modulated, so its tail has the level of a render's and not the samples."""
    page = (ROOT / "docs/daw.md").read_text()
    [module] = re.findall(r"```text\n(context.modules.*?)```", page, re.S)
    needs = "".join(f"{{ name = libpipewire-module-{name} }}"
                    for name in ["protocol-native", "client-node", "adapter"])
    Path("filter.conf").write_text("""context.properties = { support.dbus = false }
        context.spa-libs = { audio.convert.* = audioconvert/libspa-audioconvert
                             support.* = support/libspa-support }
        """ + module.replace("[", f"[ {needs}", 1))
    want = warpfx.render(SIGNAL, "--tail none reverb decay=1.2s wet=-9dB")
    server = PipeWire()
    try:
        server.run()
        server.plug("speakers")
        server.start("env", f"LV2_PATH={warpfx.env['LV2_PATH']}",
                     "pipewire", "-c", Path("filter.conf").absolute())
        server.wait(lambda: server.targets("hall.out") == {"speakers"}, "the filter")
        server.force("quantum", 2048)
        recorder = server.record(Path("heard.wav").absolute(), "speakers")
        server.play(Path("in.wav").absolute(), "hall").wait()
        server.end(recorder)
    finally:
        server.stop()

    def tail_db(signal):
        end = np.flatnonzero(np.abs(signal[:, 0]) > 0.2)[-1]
        return 10 * np.log10(np.sum(signal[end + RATE // 10:] ** 2))

    assert tail_db(sound.read("heard.wav")) == pytest.approx(tail_db(want), abs=3)


MINIHOST = """
import sys, minihost, numpy as np
effect, state = sys.argv[1:]
plugin = minihost.Plugin.from_descriptor(
    f'<PLUGIN name="{effect}" format="LV2" file="urn:warpfx:{effect}"/>', 48000, 512)
plugin.non_realtime = True
plugin.set_state(state.encode() or plugin.get_state())
signal = np.load("signal.npy")
blocks = [np.ascontiguousarray(block) for block in np.array_split(signal, 190, axis=1)]
outputs = [np.zeros_like(block) for block in blocks]
for block, output in zip(blocks, outputs):
    plugin.process(block, output)
np.save("minihost.npy", np.hstack(outputs))
"""


@pytest.mark.parametrize("effect, key, words", [
    ("convolve", "ir", "convolve ir=file"), ("amp", "model", "amp model=file"),
    ("chain", "preset", "--preset ./file"), ("reverb", "", "reverb"), ("plate", "", "plate"),
    ("room", "", "room")])
def test_minihost_gives_the_sound_of_a_render(warpfx, tool, bundle, effect, key, words):
    Path("home/.lv2").symlink_to(bundle.parent)  # JUCE ignores LV2_PATH
    sound.write("ir.wav", noise(RATE, 2, peak=0.01))
    amp_models.write("amp.nam", amp_models.make("tiny"))
    Path("chain.yaml").write_text("chain: [{effect: convolve, ir: ir.wav}, {effect: compressor}]")
    if key:
        shutil.copy({"ir": "ir.wav", "model": "amp.nam", "preset": "chain.yaml"}[key], "file")
    want = warpfx.render(SIGNAL, f"--tail none {words}")
    np.save("signal.npy", np.float32(SIGNAL.T))
    state = state_with_file(effect, key, "file", "urn:test:state") if key else ""
    tool(ROOT / "build/minihost/bin/python", "-c", MINIHOST, effect, state)
    assert_same(np.load("minihost.npy").T, want, -100)


ARDOUR_SCRIPT = """
assert (AudioEngine:set_backend ("None (Dummy)", "", ""))
local session = create_session (folder, "song", 48000)
local track = session:new_audio_track (channels, 2, nil, 1, "track",
    ARDOUR.PresentationInfo.max_order, ARDOUR.TrackMode.Normal, false):front ()
for index, wanted in ipairs (plugins) do
    local insert = ARDOUR.LuaAPI.new_plugin (session, wanted.uri, ARDOUR.PluginType.LV2,
        wanted.preset)
    assert (track:add_processor_by_index (insert, index - 1, nil, true) == 0)
    local plugin = insert:to_insert ():plugin (0)
    for i = 0, plugin:parameter_count () - 1 do
        local port = plugin:nth_parameter (i, false)
        local value = wanted.controls[plugin:parameter_label (port)]
        if value then ARDOUR.LuaAPI.set_processor_param (insert, i, value) end
    end
end
session:save_state ("", false, false, false, false, false)
close_session ()
"""


def add_take(project, signal):
    """Ardour's Lua cannot import a file, or set the range to export, so this edits the XML."""
    tree = ElementTree.parse(project / "song.ardour")
    sources = {}
    for channel, samples in enumerate(signal.T):
        name, number = f"take{channel}.wav", str(900000 + channel)
        sound.write(project / "interchange/song/audiofiles" / name, samples)
        ElementTree.SubElement(tree.find("Sources"), "Source", name=name, type="audio", flags="",
                               id=number, channel="0", origin="")
        sources |= {f"source-{channel}": number, f"master-source-{channel}": number}
    ElementTree.SubElement(tree.find("Playlists/Playlist"), "Region", sources, name="take",
                           id="900010", type="audio", start="0", position="0",
                           length=str(len(signal)), channels=str(signal.shape[1]))
    ElementTree.SubElement(tree.find("Locations"), "Location", id="900011", name="session",
                           start="0", end=str(len(signal)), flags="IsSessionRange", locked="0")
    tree.write(project / "song.ardour")


def ardour(env, words, clean, is_midway=lambda: False):
    """Ardour 7.3's tools fail in about one run of ten, even on a project with no plugin. An export
    deadlocks before its first frame, as it holds the process lock that the butler thread waits for.
    Or they abort, with a double free, as they close. So only a clean run counts, of several."""
    for seconds in 20, 20, 20, 30, 30, 60, 60, 120:
        clean()
        with open("ardour.log", "w") as log, \
                subprocess.Popen(words, env=env, stdout=log, stderr=log) as process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(seconds)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(120 if is_midway() else 0)
            process.kill()
        said = f"{words[0]} ended with {process.returncode}: {Path('ardour.log').read_text()}"
        if process.returncode == 0:
            return
        assert process.returncode < 0 and not is_midway(), said
    pytest.fail(said)


def make_project(env, signal, plugins):
    """Each plugin is its name, a preset's label or "", and its controls in Lua."""
    rows = ", ".join(
        f'{{uri = "urn:warpfx:{effect}", preset = "{preset}", controls = {{{controls}}}}}'
        for effect, preset, controls in plugins)
    Path("make.lua").write_text(
        f'folder = "{Path("song").absolute()}"; channels = {signal.shape[1]}\n'
        f"plugins = {{{rows}}}\n{ARDOUR_SCRIPT}")
    ardour(env, ["ardour7-lua", "make.lua"], lambda: shutil.rmtree("song", ignore_errors=True))
    add_take(Path("song"), signal)


def export(env, project):
    file = Path("export.wav").absolute()
    words = ["ardour7-export", "-b", "float", "-o", file, project.absolute(), "song"]
    whole_bytes = 2 * 4 * len(SIGNAL)
    ardour(env, words, lambda: file.unlink(missing_ok=True),
           lambda: file.exists() and 1000 < file.stat().st_size < whole_bytes)
    return sound.read(file)


@pytest.mark.parametrize("channels, plugins, words", [
    (2, [("amp", "mine", ""), ("convolve", "mine", "wet = -3, dry = -6"),
         ("reverb", "", "modulation = 0, decay = 0.7, size = 21.5"),
         ("plate", "", "modes = 2000"), ("room", "", "decay = 0.4"), ("chain", "mine", "")],
     "amp model=files/amp.nam convolve ir=files/ir.wav wet=-3dB dry=-6dB "
     "reverb modulation=0 decay=0.7s size=21.5 plate modes=2000 room decay=0.4s "
     "convolve ir=files/cab.wav limiter"),
    (1, [("amp", "mine", "input = 6"), ("reverb", "", "modulation = 0")],
     "amp model=files/amp.nam input=6dB reverb modulation=0"),
], ids=["stereo", "mono"])
def test_an_ardour_project_that_was_moved_exports_the_sound_of_a_render(
        warpfx, tool, channels, plugins, words):
    """The IR's rate and the limiter add latency, which Ardour has to take out."""
    Path("files/mine.lv2").mkdir(parents=True)
    sound.write("files/ir.wav", noise(30000, 2, peak=0.01), 44100)
    sound.write("files/cab.wav", noise(300, peak=0.1))
    amp_models.write("files/amp.nam", amp_models.make("tiny"))
    Path("files/cab.yaml").write_text("chain: [{effect: convolve, ir: cab.wav}, {effect: limiter}]")
    Path("files/mine.lv2/manifest.ttl").write_text("".join(
        state_with_file(effect, key, f"files/{name}", f"urn:test:{effect}")
        for effect, key, name in [("convolve", "ir", "ir.wav"), ("amp", "model", "amp.nam"),
                                  ("chain", "preset", "cab.yaml")]))
    warpfx.env["LV2_PATH"] += f":{Path('files').absolute()}"
    want = warpfx.render(SIGNAL[:, :channels], f"--tail none {words}")
    make_project(warpfx.env, SIGNAL[:, :channels], plugins)

    # As to another machine: links become copies, and nothing is left where it was.
    shutil.copytree("song", "another place/song")
    shutil.rmtree("song"), shutil.rmtree("files")
    residual_db = sound.residual_db(export(warpfx.env, Path("another place/song")), want)
    print(f"Ardour's export against the render: {residual_db:.1f} dB")
    assert residual_db <= -100
