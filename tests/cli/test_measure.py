"""`warpfx measure` in two steps, on simulated recordings. tests/live has it on a sound card."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, chirp, firwin, freqz, lfilter, resample, sosfilt

import rooms
import sound
import tools
from cookbook import peak_filter

ANALYSE = "measure ir.wav --sweep sweep.wav --recording take.wav --replace"
ROOM = rooms.room()


def sweep_of(warpfx, options=rooms.BRIEF):
    warpfx.run(f"measure --write-sweep sweep.wav {options}")
    return sound.read("sweep.wav")


def measure(warpfx, recording, options="", rate=sound.RATE, subtype="FLOAT"):
    sound.write("take.wav", recording, rate, subtype)
    warpfx.json(f"{ANALYSE} {options}")
    return sound.read("ir.wav")


def test_true_stereo_on_another_clock_is_what_convolve_takes(warpfx):
    delays = [30, 0, 400, 77]
    truth = rooms.side_by_side(*(rooms.room(0.1, *each) for each in enumerate(delays)))
    sweep = sweep_of(warpfx, "--out-channels 1,2 --duration 1s --pause 0.25s")
    ir = measure(warpfx, rooms.on_clock(rooms.record(sweep, truth), -100) + 0.01)
    assert rooms.error_db(ir, truth) < -80 and not warpfx.warnings
    assert warpfx.result["clock_ppm"] == pytest.approx(-100, abs=0.01)
    arrivals = [path["arrival_seconds"] * sound.RATE for path in warpfx.result["paths"]]
    assert arrivals == pytest.approx(np.add(delays, 48))

    dry = sound.noise(1000, 2)
    wet = warpfx.render(dry, "convolve ir=ir.wav")
    assert rooms.error_db(wet, sound.convolve_matrix(dry, truth)) < -80 and not warpfx.warnings


def test_usage(warpfx):
    sound.write("noise.wav", sound.noise(48000))
    for line, mention in [
        ("", "OUT.wav"), ("ir.wav --sweep noise.wav", "--recording"),
        ("ir.wav --write-sweep s.wav", "'ir.wav'"), ("--write-sweep s.wav --input 1", "--input"),
        ("--write-sweep s.wav --duration 0.5s", "at least 1 s"), ("--write-sweep -", "stream"),
        ("--write-sweep s.wav --duration 400s", "349 s"), ("--write-sweep noise.wav", "--replace"),
        ("--write-sweep s.wav --out-channels 1-65", "64"),
        ("--write-sweep s.wav --level 0dB", "--level"),
        ("ir.wav --sweep noise.wav --recording noise.wav --duration 2s", "--duration"),
        ("noise.wav --sweep s.wav --recording noise.wav --replace", "--recording"),
    ]:
        warpfx.refuses(f"measure {line}", mention, status=2)
    warpfx.refuses("measure ir.wav --sweep noise.wav --recording noise.wav", "noise.wav", "rising")


@pytest.mark.extended
class TestRecordings:
    def test_the_usual_sweep_through_a_cable_is_one_tap(self, warpfx):
        sweep = sweep_of(warpfx, "")
        assert soundfile.info("sweep.wav").subtype == "PCM_24"
        assert np.abs(sweep).max() == pytest.approx(sound.factor(-18), rel=1e-4)
        ir = measure(warpfx, rooms.record(sweep, np.array([[-0.5]])))
        sound.assert_same(ir, -0.5 * sound.impulse(len(ir), 48), -70)
        assert len(ir) < 480

    @pytest.mark.parametrize("noise_db", [-80, -50, -25])
    def test_noise_is_reported_and_faded_out(self, warpfx, noise_db):
        sweep = sweep_of(warpfx, "--duration 4s --pause 1s")
        clean = rooms.on_clock(rooms.record(sweep, ROOM), 100)
        ir = measure(warpfx, clean + rooms.hiss(clean.shape, noise_db))
        assert warpfx.result["clock_ppm"] == pytest.approx(100, abs=0.5)
        # An exponential sweep of peak A, which takes L frames for each factor of e, has a power
        # of A^2 L / (4 f) at f cycles a frame. The mean of its inverse is 1 / (A^2 L).
        frames_per_e = 4 * sound.RATE / np.log(2400)
        floor_db = noise_db + 18 - 10 * np.log10(frames_per_e)
        assert warpfx.result["snr_db"] == pytest.approx(20 * np.log10(0.3) - floor_db, abs=1)
        assert bool(warpfx.warnings) == (noise_db == -25)
        # Only the noise under the room's own length is left, of the three times as much.
        assert rooms.error_db(ir, ROOM) < floor_db + 10 * np.log10(len(ROOM) / np.sum(ROOM**2))
        assert 10 * np.log10(np.mean(ir[-len(ir) // 10:] ** 2)) < floor_db - 15

    def test_a_long_bass_decay_is_kept_under_the_hiss(self, warpfx):
        seconds = np.arange(sound.RATE) / sound.RATE
        truth = sound.columns(2e-4 * np.sin(2 * np.pi * 60 * seconds) * 10 ** (-3 * seconds))
        truth[0] = 0.5
        clean = rooms.record(sweep_of(warpfx, "--duration 2s --pause 1.5s"), truth)
        ir = measure(warpfx, clean + rooms.hiss(clean.shape, -55))
        late = slice(sound.RATE // 4, sound.RATE // 2)  # where the hiss is 8 to 23 dB over it
        sound.assert_same(ir[48:][late], truth[late], -10)

    def test_a_recorder_may_have_another_rate_more_channels_and_a_lossy_format(self, warpfx):
        clean = rooms.record(sweep_of(warpfx), ROOM, before=10 * sound.RATE)
        clean[1000:1500] = 1  # it is knocked as it is put down
        take = np.hstack([rooms.hiss(clean.shape, -40), clean])
        ir = measure(warpfx, resample(take, 2 * len(take)).clip(-1, 1), "--in-channels 2", 96000,
                     "PCM_24")
        assert rooms.error_db(ir, ROOM) < -80 and soundfile.info("ir.wav").samplerate == sound.RATE
        assert measure(warpfx, take)[:, 0].any() == 0
        assert warpfx.result["paths"][0]["snr_db"] is None

        tools.ffmpeg("-i take.wav -af pan=mono|c0=c1 -ar 44100 -b:a 256k take.mp3")
        warpfx.run(ANALYSE.replace("take.wav", "take.mp3"))
        assert rooms.error_db(sound.read("ir.wav"), ROOM) < -20

    def test_a_matrix_has_a_subwoofer_first_and_a_channel_left_out(self, warpfx):
        low = sosfilt(butter(4, 90, fs=sound.RATE, output="sos"), ROOM, axis=0)
        sweep = sweep_of(warpfx, f"--out-channels 4,1,2 {rooms.BRIEF}")
        assert sweep.shape[1] == 4 and not sweep[:, 2].any()
        truth = rooms.side_by_side(low, ROOM, -ROOM)
        ir = measure(warpfx, rooms.record(sweep[:, [3, 0, 1]], truth))
        assert rooms.error_db(ir, truth) < -60
        assert [path["output"] for path in warpfx.result["paths"]] == [4, 1, 2]
        assert "convolve ir=ir.wav layout=matrix" in warpfx.text(ANALYSE)

    def test_a_subwoofer_alone_has_no_false_clock(self, warpfx):
        low = sosfilt(butter(4, 90, fs=sound.RATE, output="sos"), ROOM, axis=0)
        clean = rooms.record(sweep_of(warpfx), low)
        assert rooms.error_db(measure(warpfx, clean + rooms.hiss(clean.shape, -60)), low) < -30
        assert warpfx.result["clock_ppm"] == 0

    def test_a_dry_sound_is_kept_before_a_louder_echo(self, warpfx):
        truth = 0.05 * sound.impulse(10000) + 0.5 * sound.impulse(10000, 9999)
        sweep = sweep_of(warpfx, "--duration 6s --pause 0.5s")
        assert rooms.error_db(measure(warpfx, rooms.record(sweep, truth)), truth) < -80

    def test_the_lead_in_of_a_linear_phase_filter_is_kept(self, warpfx):
        truth = sound.convolve(ROOM, firwin(1001, 100, pass_zero=False, fs=sound.RATE))
        clean = rooms.record(sweep_of(warpfx), truth)
        assert rooms.error_db(measure(warpfx, rooms.on_clock(clean, 100)), truth) < -65
        assert 0.005 < warpfx.result["paths"][0]["arrival_seconds"] <= (500 + 48) / sound.RATE

    def test_a_reverb_that_outlasts_the_pause_gets_a_warning(self, warpfx):
        measure(warpfx, rooms.record(sweep_of(warpfx), rooms.room(2)))
        assert warpfx.result["cut_short"] and "--pause" in warpfx.warnings[0]

    def test_a_cough_in_the_pause_gets_a_warning(self, warpfx):
        take = rooms.record(sweep_of(warpfx, "--duration 2s --pause 1s"), ROOM, before=0)
        cough = slice(int(5.55 * sound.RATE), int(5.65 * sound.RATE))  # the pause ends at 5.7 s
        take[cough] += rooms.hiss(take[cough].shape, -30)
        measure(warpfx, take + rooms.hiss(take.shape, -80, seed=1))
        assert "stray noise" in warpfx.warnings[0]

    def test_another_programs_sweep(self, warpfx):
        seconds = np.arange(2 * sound.RATE) / sound.RATE
        fades = np.minimum(1, np.minimum(seconds / 0.1, seconds[::-1] / 0.005))
        sweep = sound.write("sweep.wav", 0.2 * fades * chirp(seconds, 5, 2, 23000, "log"))
        truth = sosfilt(butter(4, [50, 12000], "band", fs=sound.RATE, output="sos"), ROOM, axis=0)
        assert rooms.error_db(measure(warpfx, rooms.record(sweep, truth)), truth) < -60
        assert warpfx.result["clock_ppm"] is None and "no timing marks" in warpfx.warnings[0]

    def test_a_mono_sweep_saved_as_stereo_is_one_output(self, warpfx):
        sweep = sweep_of(warpfx)
        sound.write("sweep.wav", np.tile(sweep, 2))
        assert rooms.error_db(measure(warpfx, rooms.record(sweep, ROOM)), ROOM) < -80
        assert warpfx.result["outputs"] == 1

    def test_a_spoilt_recording_is_refused(self, warpfx):
        sweep = sweep_of(warpfx, f"--out-channels 1,2 {rooms.BRIEF}")
        clean = rooms.record(sweep, rooms.side_by_side(ROOM, rooms.room(seed=1)))
        noise = rooms.hiss(clean.shape, -60)
        for take, mention in [
            (0.5 * np.clip(10 * clean, -1, 1), "channel 1 is clipped"),
            (noise, "cannot be heard"), (0 * noise, "cannot be heard"),
            ((clean + noise)[:-3 * sound.RATE], "only one"),
            ((clean + noise)[2 * sound.RATE:], "only one"),
            (np.delete(clean, np.s_[150000:151024], axis=0), "21.3 ms too close"),
            (rooms.record(sweep[:, :1], ROOM) + noise, "output 2 cannot be heard"),
            (clean[:100], "cannot be heard"),
        ]:
            sound.write("take.wav", take)
            warpfx.refuses(ANALYSE, "take.wav", mention)
        warpfx.refuses(f"{ANALYSE} --in-channels 2", "no channel 2", status=2)
        measure(warpfx, 40 * clean)  # float has room above full scale


@pytest.mark.extended
class TestCalibration:
    def test_a_microphones_response_is_undone_in_level_and_phase(self, warpfx):
        microphone = peak_filter(8000, 5, 1.5)
        hz = np.geomspace(10, 24000, 400)
        db = 20 * np.log10(abs(freqz(*microphone, hz, fs=sound.RATE)[1]))
        np.savetxt("mic.txt", np.transpose([hz, db]), "%.4f")
        Path("flat.txt").write_text("20 -6\n20000 -6\n")
        clean = rooms.record(sweep_of(warpfx), ROOM)
        take = np.hstack([lfilter(*microphone, clean, axis=0), sound.factor(-6) * clean])
        ir = measure(warpfx, take, "--calibration mic.txt --calibration flat.txt")
        assert rooms.error_db(ir, np.hstack([ROOM, ROOM])) < -60

    def test_files_as_makers_and_spreadsheets_write_them(self, warpfx):
        sweep = sweep_of(warpfx, "--duration 1s --pause 0.25s")
        for text in [
            b'"Sens Factor =-.5dB, SERNO: 7000"\r\n100.5\t-2.5\r\n1005.000\t1.5\r\n\r\n',
            b"*1000Hz\t-38.5\n\n0 0 0\n  100.5  -2.5  12.0\n 1005  +1.5  -3.1\n",
            b"Freq (Hz),SPL (dB)\n100.5,-2.5,\n1005, 1.5\n# the end",
            b"\t100.5,-2.5\n\t1005,1.5\n",
            b"; Mikrofon f\xfcr R\xe4ume\r100,5;-2,5\r1.005;1,5\r;;\r",
            b'"100,5","-2,5"\n"1005","1,5"\n',
            "Hz\tdB\n100,5\t\u22122,5\n1005\t1,5\n".encode("utf-16"),
            b"\xef\xbb\xbf1.005e2 Hz -2.5 dB\n1.005E+03 Hz 1.5 dB\n",
        ]:
            Path("mic.txt").write_bytes(text)
            ir = measure(warpfx, sweep, "--calibration mic.txt")
            levels = [sound.level_db(ir, hz)[0] for hz in (40, 317.8, 5000)]
            assert levels == pytest.approx([2.5, 0.5, -1.5], abs=0.05), text

    @pytest.mark.parametrize("text, mentions", [
        ("hello\n", ["no lines of a frequency"]),
        ("20 1\n2O0 2\n2000 3\n", ["mic.txt:2", "2O0"]),
        ("2O 1\n200 2\n2000 3\n", ["mic.txt:1", "2O"]),
        ("Hz,dB,phase\nNaN,1,0\n200,2,0\n2000,3,0\n", ["mic.txt:2", "NaN"]),
        ("20 94\n2000 95\n", ["mic.txt:1", "-40 to 40"]),
        ("2000 1\n20 2\n200 1\n", ["mic.txt:2", "sort"]),
        ("20 1\n1.000 2\n", ["mic.txt:2", "1000 Hz or 1 Hz"]),
    ])
    def test_a_file_that_is_in_doubt_is_refused(self, warpfx, text, mentions):
        Path("mic.txt").write_text(text)
        warpfx.refuses(f"{ANALYSE} --calibration mic.txt", "mic.txt", *mentions)
