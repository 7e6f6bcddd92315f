"""A head that turns, held against made-up heads whose delays and levels are known everywhere."""

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import heads
import sound

pytestmark = pytest.mark.acoustics
SPARSE = np.arange(0, 360, 30)
HEADS = ["sofa=head.sofa equalize=off", "hrir=head.wav"]
DEFAULT_HEAD = pytest.param("", marks=pytest.mark.extended, id="default")


@pytest.fixture(autouse=True)
def files(warpfx):
    heads.write("head.sofa", np.c_[SPARSE, 0 * SPARSE], heads.delayed(SPARSE))
    heads.write_hesuvi("head.wav")


def centre(warpfx, words, rate=sound.RATE):
    return 4 * warpfx.render([0.25], f"binaural {words}", rate)


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("yaw", [-72.5, 14, 110, -350])
def test_between_measurements_each_ear_gets_one_flat_arrival(warpfx, head, yaw):
    """A mix of the neighbours would have nulls, as they are 6 frames or more apart."""
    got = centre(warpfx, f"{head} yaw={yaw}")
    hz = np.linspace(50, 16000, 100)
    spectrum = np.array([sound.response(got, at) for at in hz])
    assert np.ptp(20 * np.log10(abs(spectrum)), axis=0).max() < 0.3
    slopes = np.polyfit(-2 * np.pi * hz / sound.RATE, np.unwrap(np.angle(spectrum), axis=0), 1)[0]
    assert slopes == pytest.approx(heads.arrivals([-yaw])[0], abs=0.05)

    measured = SPARSE if "sofa" in head else [0, 30, 90, 135, 225, 270, 330]
    left, right = (np.interp(-yaw, measured, gains, period=360)
                   for gains in heads.delayed(measured).sum(axis=2).T)
    assert abs(spectrum[0, 0] / spectrum[0, 1]) == pytest.approx(left / right, rel=0.01)


@pytest.mark.parametrize("words, rate", [
    ("", 48000), pytest.param("equalize=off", 44100, marks=pytest.mark.extended),
    pytest.param("", 96000, marks=pytest.mark.extended),
    pytest.param("", 8000, marks=pytest.mark.extended)])
def test_a_real_head_turned_to_a_speaker_hears_it_ahead(warpfx, words, rate):
    """Only the first 9 ms turn, which leaves a little of the measuring room behind."""
    click = sound.impulse(1) / 4
    turned = warpfx.render(click * [1, 0], f"binaural {words} yaw=30", rate)
    ahead = warpfx.render(click, f"binaural {words}", rate)
    sound.assert_same(turned[:7 * rate // 1000], ahead[:7 * rate // 1000], -70)
    sound.assert_same(turned[:rate // 80], ahead[:rate // 80], -30)


def test_the_delays_in_a_file_turn_with_their_fractions(warpfx):
    """The head turns to where the speaker is on the other side, and the file is resampled."""
    heads.write("head.sofa", np.c_[SPARSE, 0 * SPARSE], rate=44100,
                delays=(heads.arrivals(SPARSE) - 41) * 0.83)
    words = "binaural sofa=head.sofa equalize=off"
    turned = warpfx.render([[0.25, 0]], f"{words} yaw=60")
    sound.assert_same(turned[:100], warpfx.render([[0, 0.25]], words)[:100], -60)


def test_the_room_and_the_speaker_overhead_stay_put(warpfx):
    file = heads.write_hesuvi("room.wav", 3000)
    sound.assert_same(centre(warpfx, "hrir=room.wav yaw=90")[500:], file[500:, [6, 13]])
    grid = np.array([(at, up) for at in SPARSE for up in (0, 30)] + [(0, 90)])
    heads.write("dome.sofa", grid, heads.delayed(grid[:, 0]) * (1 + grid[:, 1, None, None] / 90))
    straight, turned = (heads.responses(warpfx, 0x12804, f"sofa=dome.sofa equalize=off yaw={yaw}")
                        for yaw in (0, 90))
    sound.assert_same(turned[1].T, straight[1].T)
    sound.assert_same(turned[2].T, turned[0].T * 4 / 3)
    sound.assert_same(turned[3].T, turned[0, ::-1].T * 4 / 3)


@pytest.mark.parametrize("head", [*HEADS, DEFAULT_HEAD])
def test_a_glide_ends_as_the_fixed_yaw_with_the_sound_kept(warpfx, head):
    signal = sound.noise(6000, 2)
    got = warpfx.render(signal, f"binaural {head} --automate binaural.yaw=30ms:0,60ms:-47.3")
    sound.assert_same(got[:1400], warpfx.render(signal, f"binaural {head}")[:1400])
    sound.assert_same(got[3500:], warpfx.render(signal, f"binaural {head} yaw=-47.3")[3500:])


@pytest.mark.parametrize("head", [*HEADS, DEFAULT_HEAD])
@pytest.mark.parametrize("points, limit_db", [
    ("0.1s:0,0.4s:360", -75), ("0.1s:179,0.2s:179,0.2s:-179", -85),
    ("0.1s:-90,0.2s:-90,0.2s:90", -55)], ids=["spin", "across 180", "jump"])
def test_turning_makes_no_click(warpfx, head, points, limit_db):
    """The largest sample above 4 kHz, against a tone of 500 Hz."""
    got = warpfx.render(sound.sine(500, 24000), f"binaural {head} --automate binaural.yaw={points}")
    treble = sosfilt(butter(10, 4000, "highpass", fs=sound.RATE, output="sos"), got, axis=0)
    assert 20 * np.log10(abs(treble[4000:23000]).max() / abs(got).max()) < limit_db


@pytest.mark.parametrize("how", [
    "--backend cpu", "--backend cpu --block 64", "--backend opencl", "--backend cuda"])
def test_back_ends_and_blocks_agree(warpfx, how):
    heads.write_hesuvi("room.wav", 500)
    signal = sound.noise(2500, 3)
    words = "binaural hrir=room.wav --automate binaural.yaw=5ms:20.5,15ms:-200,30ms:-200,30ms:20.5"
    sound.assert_same(warpfx.render(signal, f"{words} {how}"),
                      warpfx.render(signal, f"{words} --backend reference"))
