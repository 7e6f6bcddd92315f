"""Real impulse responses and real sound, against scipy's float64 convolution."""

import pytest
import soundfile

import sound

pytestmark = [pytest.mark.acoustics, pytest.mark.usefixtures("recordings")]

# Each IR, and the input channels to try it with.
IRS = [
    ("auditorium-bformat-96k", 1),
    ("cab-80s-uk-44k", 2),
    ("cab-vintage-us-44k", 1),
    ("hall-spokane-stereo-44k", 2),
    ("room-7speakers-14ch-48k", 7),
    ("room-seminar-binaural-44k", 1),
    ("room-seminar-mono-44k", 2),
    ("truestereo-256-44k", 2),
    ("truestereo-256-48k", 2),
    ("truestereo-4096-48k", 2),
]


@pytest.mark.parametrize("name, inputs", IRS)
@pytest.mark.parametrize("backend, sample_format, limit_db", [
    ("cpu", "float", -120), ("opencl", "float", -120), ("reference", "double", -280),
])
def test_every_ir_matches_scipy(warpfx, record_property, name, inputs, backend, sample_format,
                                limit_db):
    path = f"audio/ir/{name}.wav"
    ir, rate = sound.read(path), soundfile.info(path).samplerate
    signal = sound.noise(rate + 1, inputs)
    is_matrix = 1 < inputs < ir.shape[1]
    layout = "matrix" if is_matrix and inputs > 2 else "auto"

    got = warpfx.render(signal, f"convolve ir={path} layout={layout} --backend {backend} "
                        f"--format {sample_format}", rate)

    want = sound.convolve_matrix(signal, ir) if is_matrix else sound.convolve(signal, ir)
    record_property("residual_db", float(sound.residual_db(got, want)))
    sound.assert_same(got, want, limit_db)


def test_no_ir_is_left_out(tmp_path):
    assert {path.stem for path in tmp_path.glob("audio/ir/*.wav")} == dict(IRS).keys()


@pytest.mark.parametrize("options", ["", "--format float"])
def test_tabla_in_a_hall(warpfx, options):
    dry, hall = "audio/dry/tabla-loop-44k.flac", "audio/ir/hall-spokane-stereo-44k.wav"
    warpfx.run(f"render {dry} out.wav convolve ir={hall} normalize=energy wet=-15dB dry=0dB "
               f"{options}")
    assert not warpfx.warnings

    signal, ir, got = sound.read(dry), sound.read(hall), sound.read("out.wav")
    wet = sound.convolve(signal, ir) * sound.factor(-15) / sound.energy(ir, 2, 44100) ** 0.5
    want = sound.mix(wet, signal)
    assert got.shape == (470723 + 264685 - 1, 2)
    if options:
        sound.assert_same(got, want)
    else:
        assert soundfile.info("out.wav").subtype == "PCM_16"
        assert abs(got - want).max() * 32768 < 0.51


@pytest.mark.parametrize("rate", [44100, 48000, 96000])
@pytest.mark.parametrize("name", ["speaker-fir-48k", "speaker-fir-96k"])
def test_a_filter_and_its_twin_have_one_level_at_any_rate(warpfx, name, rate):
    got = warpfx.render(sound.impulse(1001, at=1000), f"convolve ir=audio/eq/{name}.wav", rate)
    assert sound.level_db(got, 1000, rate) == pytest.approx(-6.79, abs=0.01)


def test_chunks_after_the_data_are_not_taps(warpfx):
    assert len(warpfx.impulse_response("convolve ir=audio/ir/cab-80s-uk-44k.wav", 44100)) == 7520


def test_a_file_cut_short_renders_with_a_warning(warpfx):
    assert warpfx.json("render audio/formats/cut-short.wav out.wav")["frames"] == 236
    warpfx.said("warning:", "cut-short.wav", "236")


@pytest.mark.parametrize("name", ["24in32-plain", "24in32-extensible"])
def test_24_bits_in_the_low_bytes(warpfx, name):
    warpfx.run(f"render audio/formats/{name}.wav out.wav")
    assert (sound.read("out.wav").ravel() * 2**23).tolist() == [-96, 23052, 8388607, -8360672]


def test_a_file_that_is_not_sound_is_refused(warpfx):
    warpfx.refuses("render audio/ir/mit-kemar-normal-pinna.sofa out.wav", "pinna.sofa")
