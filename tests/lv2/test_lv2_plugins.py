"""The bundle in a host of our own, which has as few features as a test asks for."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import amp_models
import sound
from sound import RATE, assert_same, convolve, factor, noise

FRAMES = RATE // 2
SIGNAL = noise(FRAMES, 2)
PLAYING, NO_FILE, FAILED = 0, 2, 3
BOUNCE = "set freewheel 1"
extended = pytest.mark.extended


@pytest.fixture(autouse=True)
def says_nothing(host):
    yield
    assert host.messages == ""


def write_ir(name="ir.wav", frames=20000, channels=2, seed=1, rate=RATE):
    return sound.write(name, noise(frames, channels, seed, frames**-0.5), rate)


def choose(key, name):
    return f"choose urn:warpfx:{key} '{Path(name).absolute()}'"


def save(folder):
    return f"save '{Path(folder).absolute()}'"


def convolver(name="ir.wav"):
    return f"add urn:warpfx:convolve; activate; {choose('ir', name)}; settle"


def bounce(host, start, signal=SIGNAL):
    """Lined up with the input by the latency that the plugin reports."""
    out = host.play(signal, f"{start}; {BOUNCE}; run {len(signal) + 1000}; print latency")
    return out[int(host.numbers("latency")[-1]):][:len(signal)]


def test_the_bundle_exports_one_symbol_and_cannot_print_or_exit(bundle):
    table = subprocess.check_output(["nm", "-D", bundle / "warpfx.so"], text=True)
    assert re.findall(r"^\w+ \w (\S+)", table, re.M) == ["lv2_descriptor"]
    used = set(re.findall(r" U (\w+)", table))
    assert "vsnprintf" in used
    assert not used & {"exit", "abort", "printf", "puts", "perror", "stdout", "signal", "sigaction",
                       "setlocale"}


@pytest.mark.parametrize("offer, blocks", [
    ("", "1 64 300 0 2048 17"),
    pytest.param("nominal 64; max 8192", "64", marks=extended),
    pytest.param("max 1000; in-place", "1000 3 999", marks=extended),
    pytest.param("nominal 32", "32 32 20000", marks=extended),
])
def test_any_blocks_give_the_convolution_with_no_latency(host, offer, blocks):
    ir = write_ir()
    out = bounce(host, f"{offer}; blocks {blocks}; {convolver()}")
    assert host.numbers("latency") == [0]
    assert_same(out, convolve(SIGNAL, ir)[:FRAMES])


@extended
@pytest.mark.parametrize("offer, blocks",
                         [("nominal 64", "64"), ("max 512", "512 100"), ("", "1024")])
def test_a_bounce_is_exact_in_a_host_that_does_not_say_so(host, offer, blocks):
    """The plugin goes by the clock, which a stall at the very start can mislead."""
    want = convolve(SIGNAL, write_ir())[:FRAMES]
    script = f"{offer}; blocks {blocks}; {convolver()}; run {FRAMES}"
    assert any(sound.residual_db(host.play(SIGNAL, script), want) <= -120 for _ in range(5))


@extended
@pytest.mark.parametrize("channels", [1, 2, 4])
def test_a_mono_track_feeds_both_inputs(host, channels):
    ir, mono = write_ir(channels=channels), SIGNAL[:, :1]
    sides = ir[:, :2] + ir[:, 2:] if channels == 4 else np.broadcast_to(ir, (len(ir), 2))
    assert_same(bounce(host, convolver(), mono), convolve(mono, sides)[:FRAMES])


@pytest.mark.parametrize("effect, controls, words", [
    ("reverb", "", ""),
    pytest.param("plate", "", "", marks=extended),
    pytest.param("room", "", "", marks=extended),
    pytest.param("reverb", "decay 0.3; high_decay 0.2; lines 32; early -40; dry -90; wet -3.3",
                 "decay=0.3s high_decay=0.2s lines=32 early=-40dB dry=off wet=-3.3dB",
                 marks=extended),
    pytest.param("plate", "modes 500; material 3; left_pickup_x 0.917",
                 "modes=500 material=gold left_pickup_x=0.917", marks=extended),
    pytest.param("room", "decay 0.4; length 6.3; seed 999999", "decay=0.4s length=6.3 seed=999999",
                 marks=extended),
    pytest.param("reverb", "size nan; seed 1e9; width -inf; lines 100; wet -200; wet inf",
                 "seed=1000000 width=0 lines=128 wet=60dB", marks=extended),
])
def test_a_reverb_needs_no_feature_and_sounds_as_in_a_render(warpfx, host, effect, controls, words):
    """Hosts differ on whether they set the controls before they activate."""
    want = warpfx.render(SIGNAL, f"--tail none {effect} {words}")
    settings = "; ".join(f"set {each}" for each in controls.split(";") if each)
    for order in [f"{settings}; activate", f"activate; {settings}"][:1 + bool(controls)]:
        assert_same(bounce(host, f"nothing; add urn:warpfx:{effect}; {order}"), want, -100)


@extended
def test_the_hosts_locale_changes_nothing(warpfx, host):
    want = warpfx.render(SIGNAL, "--tail none reverb size=12.5")
    host.env["LOCPATH"] = str(warpfx.build / "tests/lv2")
    out = bounce(host, "locale comma; add urn:warpfx:reverb; set size 12.5; activate")
    assert_same(out, want, -100)


@extended
def test_an_amp_sounds_as_in_a_render(warpfx, host):
    amp_models.write("amp.nam", amp_models.make("tiny"))
    want = warpfx.render(SIGNAL, "--tail none amp model=amp.nam input=6dB raw=on")
    out = bounce(host, "add urn:warpfx:amp; activate; set input 6; set raw 1;"
                 + choose("model", "amp.nam"))
    assert_same(out, want, -100)


@extended
def test_the_controls_have_the_keys_names_and_defaults(warpfx, host):
    """Every key that is a number in `info` is a port that starts at that number."""
    for effect in "convolve", "reverb", "plate", "room", "amp":
        keys = warpfx.json(f"info {effect}")["parameters"]
        numbers = {key["name"]: float(found[0]) for key in keys
                   if (found := re.match(r"-?[\d.]+", str(key["default"])))}
        host.play(SIGNAL, f"add urn:warpfx:{effect};" + "".join(f"print {key};" for key in numbers))
        assert len(numbers) >= 3 and {key: host.numbers(key)[0] for key in numbers} == numbers


@extended
def test_automation_glides_from_its_own_frame_in_any_blocks(host):
    sound.write("ir.wav", [1.0])
    glide = RATE // 50
    gain = np.interp(np.arange(1, 4001), [1000, 1000 + glide], [1, factor(-6)])[:, None]
    for blocks in "1000", "7 250":
        out = host.play(SIGNAL, f"{convolver()}; {BOUNCE}; blocks {blocks}; run 1000; set wet -6; "
                                f"blocks 500; run 500; blocks {blocks}; run 2500")
        assert_same(out, gain * SIGNAL[:4000])


@extended
def test_a_new_ir_takes_over_the_input_and_the_old_one_rings_out(host):
    first, second = write_ir(), write_ir("second.wav", seed=2)
    before, after = SIGNAL.copy(), SIGNAL.copy()
    before[4000:], after[:6000] = 0, 0
    out = host.play(before + after, f"{convolver()}; {BOUNCE}; run 4000;"
                    f"{choose('ir', 'second.wav')}; run {FRAMES - 4000}")
    assert_same(out, (convolve(before, first) + convolve(after, second))[:FRAMES])


@extended
def test_latency_is_reported_as_it_grows_and_is_given_back_at_a_restart(warpfx, host):
    write_ir(), write_ir("other-rate.wav", rate=44100)
    want = warpfx.render(SIGNAL, "--tail none convolve ir=other-rate.wav")
    assert_same(bounce(host, convolver("other-rate.wav")), want, -100)
    [latency] = host.numbers("latency")
    host.play(SIGNAL, f"""{convolver()}; run 256; print latency
        {choose('ir', 'other-rate.wav')}; settle; run 256; print latency
        {choose('ir', 'ir.wav')}; settle; run 256; print latency
        deactivate; activate; settle; print latency""")
    assert latency > 0 and host.numbers("latency") == [0, latency, latency, 0]


@extended
@pytest.mark.parametrize("meanwhile", ["", "set decay 0.2; run 2000"])
def test_activating_again_starts_from_silence(warpfx, host, meanwhile):
    words = "decay=0.2s" if meanwhile else ""
    out = host.play(SIGNAL, f"add urn:warpfx:reverb; activate; run 3000; {meanwhile}; deactivate; "
                            f"activate; {BOUNCE}; run 9000")
    start = len(out) - 9000
    want = warpfx.render(SIGNAL[start:len(out)], f"--tail none reverb {words}")
    assert_same(out[start:], want, -100)


@extended
def test_with_no_file_it_passes_the_sound(host):
    for effect in "convolve", "chain":
        out = bounce(host, f"add urn:warpfx:{effect}; activate; settle; print status")
        assert_same(out, SIGNAL)
        assert host.numbers("status") == [NO_FILE] and not host.printed("Error")


def test_a_missing_file_leaves_the_dry_sound_is_saved_again_and_is_found_when_it_is_back(host):
    ir = write_ir("elsewhere.wav")
    out = host.play(SIGNAL, f"""{convolver()}; set dry -6; {BOUNCE}; run 1000; print status
        {save('project')}; move elsewhere.wav ir.wav
        deactivate; activate; run 3000; print status""")
    [error] = host.printed("Error")
    assert "ir.wav" in error and "No such file" in error
    assert host.numbers("status") == [FAILED, PLAYING]
    assert_same(out[:1000], factor(-6) * SIGNAL[:1000])
    assert_same(out[1000:], convolve(SIGNAL[1000:], ir)[:3000] + factor(-6) * SIGNAL[1000:4000])
    assert "ir.wav" in Path("project/state.ttl").read_text()


@extended
@pytest.mark.parametrize("effect, key, text, mention", [
    ("convolve", "ir", "no sound", "bad.yaml"),
    ("amp", "model", "{}", "bad.yaml"),
    ("chain", "preset", "chain: [{effect: revreb}]", "reverb"),
    ("chain", "preset", "chain: [{effect: crossover, at: 1kHz}]", "4 outputs, and a plugin has 2"),
])
def test_a_file_that_is_refused_is_named_and_silent(host, effect, key, text, mention):
    Path("bad.yaml").write_text(text)
    out = bounce(host, f"add urn:warpfx:{effect}; activate; {choose(key, 'bad.yaml')};"
                       "settle; print status")
    [error] = host.printed("Error")
    assert "bad.yaml" in error and mention in error
    assert host.numbers("status") == [FAILED] and not out.any()


@extended
def test_decays_that_are_too_far_apart_are_held_near_their_limit(warpfx, host):
    want = warpfx.render(SIGNAL, "--tail none reverb decay=20s high_decay=0.5s size=10")
    out = bounce(host, "add urn:warpfx:reverb; set size 10; set decay 20;"
                       "set high_decay 0.1; activate")
    assert "too far" in host.printed("Warning")[0]
    assert_same(out, want, -60)


@extended
def test_a_gpu_gives_the_same_sound_and_one_that_is_absent_gives_way_to_the_cpu(host):
    want = convolve(SIGNAL, write_ir())[:FRAMES]
    script = f"nominal 256; {convolver()}; set backend 2"
    assert_same(bounce(host, script), want)
    assert not host.printed("Warning")
    host.env["OCL_ICD_VENDORS"] = str(Path("no-drivers").absolute())
    assert_same(bounce(host, script), want)
    assert "OpenCL" in host.printed("Warning")[0]


@extended
def test_the_host_is_told_of_the_file(host):
    name = "a häll, 100% = wet.wav"
    write_ir(name, 100)
    host.play(SIGNAL, f"{convolver(name)}; run 1; ask; run 1; {save('project')};"
                      "choose urn:warpfx:ir; settle; restore project/state.ttl; run 1;"
                      "print status")
    chosen, asked, cleared, restored = host.printed("file")
    assert chosen == asked == str(Path(name).absolute()) and cleared == ""
    assert Path(restored).samefile(name) and host.numbers("status") == [PLAYING]


@extended
@pytest.mark.parametrize("effect, key, file",
                         [("convolve", "ir", "irs/ir.wav"), ("chain", "preset", "mine.yaml")])
def test_a_project_that_was_archived_and_moved_plays_the_same(host, effect, key, file):
    """An archive has copies in place of the links, and the preset's own folder is left behind."""
    Path("home/irs").mkdir(parents=True)
    want = convolve(SIGNAL, write_ir("home/irs/ir.wav"))[:FRAMES]
    Path("home/mine.yaml").write_text("chain: [{effect: convolve, id: hall, ir: irs/ir.wav}]")
    add = f"add urn:warpfx:{effect}"
    host.play(SIGNAL, f"{add}; activate; {choose(key, f'home/{file}')}; run 1; {save('project')}")
    assert_same(bounce(host, f"{add}; restore project/state.ttl; activate"), want)

    shutil.copytree("project", "archive")
    shutil.rmtree("project"), shutil.rmtree("home")
    assert_same(bounce(host, f"{add}; activate; restore archive/state.ttl; {save('again')}"), want)
    assert_same(bounce(host, f"{add}; restore again/state.ttl; activate"), want)
    assert not host.printed("Error")


@extended
def test_the_built_in_presets_are_offered(warpfx, host, bundle):
    manifest = (bundle / "manifest.ttl").read_text()
    offered = set(re.findall(r"<urn:warpfx:(\w+)#preset-([\w-]+)>", manifest))
    assert {("chain", "hall"), ("plate", "vocal-plate"), ("room", "chamber")} <= offered
    assert not {("chain", "two-way"), ("chain", "guitar-rig"), ("reverb", "echo")} & offered
    for effect, name, words in [
            ("chain", "crossfeed", "--preset crossfeed"),
            ("reverb", "hall", "reverb decay=2s predelay=28ms wet=-9dB dry=-0.8dB")]:
        uri = f"urn:warpfx:{effect}"
        assert_same(bounce(host, f"add {uri}; activate; restore {uri}#preset-{name}"),
                    warpfx.render(SIGNAL, f"--tail none {words}"), -100)


@extended
def test_a_preset_follows_the_hosts_tempo(host):
    Path("echo.yaml").write_text(
        "chain: [{effect: delay, time: 1/16, feedback: 0, wet: 0dB, dry: off}]")
    out = bounce(host, f"add urn:warpfx:chain; activate; {choose('preset', 'echo.yaml')};"
                       "tempo 100", sound.impulse(FRAMES))
    assert np.argmax(out[:, 0]) == RATE * 60 // 100 // 4


@extended
def test_instances_share_their_threads_and_start_none_until_they_are_activated(host):
    write_ir()
    host.play(SIGNAL, f"threads; add urn:warpfx:room; threads; {convolver()}; threads;"
                      f"{f'{convolver()};' * 15} threads")
    alone, instantiated, one, sixteen, afterwards = host.numbers("threads")
    assert alone == instantiated < one == sixteen
    # A thread that has been joined can still be listed.
    assert afterwards < one


@pytest.mark.parametrize("offer", ["nominal 64", pytest.param("", marks=extended)])
def test_run_never_allocates_locks_or_makes_a_system_call(host, offer):
    """From its first call, on a thread that has not been in the bundle before."""
    write_ir(), write_ir("other-rate.wav", rate=44100)
    amp_models.write("amp.nam", amp_models.make("tiny"))
    Path("mine.yaml").write_text("chain: [{effect: delay, time: 1/16}, {effect: limiter}]")
    out = host.play(SIGNAL, f"""{offer}; audited; blocks 64 1 63
        add urn:warpfx:reverb; activate; set size 20; set decay 1; run 300; set wet -20; run 300
        add urn:warpfx:amp; activate; set input 3; run 64; {choose('model', 'amp.nam')}; settle
        add urn:warpfx:chain; activate; {choose('preset', 'mine.yaml')}; tempo 90; settle
        {convolver()}; run 2000; {choose('ir', 'other-rate.wav')}; set dry 0; ask; settle; run 1000
        {choose('ir', 'missing.wav')}; settle; run 300; offences""")
    assert out.any()
    is_sanitized = b"libasan" in host.program.read_bytes()  # it has an allocator of its own
    assert host.printed("offences") == ([] if is_sanitized else ["0 0 0"])
