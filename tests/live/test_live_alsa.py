"""What reaches an ALSA card, for which real ALSA plugins stand in and write to a file."""

from pathlib import Path

import numpy as np
import pytest

import sound

# The plugin that converts to the card's format, the bytes of a sample, and its bits. `linear` takes
# only integers, so PortAudio converts; `plug` takes floats, so ALSA does.
CARDS = [("linear", "S16_LE", 2, 16), ("linear", "S24_3LE", 3, 24), ("linear", "S24_LE", 4, 24),
         ("linear", "S32_LE", 4, 32), ("plug", "S16_LE", 2, 16), ("plug", "S32_LE", 4, 32)]


def play(warpfx, server, plugin, form, signal, chain):
    """Returns the bytes that the card got."""
    server.stop()
    # PortAudio aborts unless ALSA lists a device that cannot be opened.
    Path(".asoundrc").write_text(f"""
        pcm.unused {{ type hw card 99 }}
        pcm.card {{ type {plugin} slave {{ format {form} pcm {{
            type file file "{Path("card.raw").absolute()}" format raw slave.pcm {{ type null }}
        }} }} }}""")
    warpfx.env["ALSA_CONFIG_PATH"] = str(Path(".asoundrc").absolute())
    sound.write("take.wav", signal)
    warpfx.run(f"live --sync --device card --rate {sound.RATE} --out-channels 1 --play take.wav "
               + chain)
    data = np.fromfile("card.raw", np.uint8)
    Path("card.raw").unlink()  # nothing paces this card, so its silence is large
    return data


def from_first_sound(data, width, count):
    """The bytes of output 1. The card is opened in stereo, and output 2 must be silent."""
    first = np.argmax(data != 0) // width * width
    frames = data[first:first + 2 * count * width].reshape(count, 2, width)
    assert not frames[:, 1].any()
    return frames[:, 0].flatten()


@pytest.mark.parametrize("plugin, form, width, bits", CARDS)
def test_an_overload_stops_at_full_scale_and_keeps_its_sign(warpfx, server, plugin, form, width,
                                                            bits):
    levels = np.array([0.5, 1, -1, 1 - 2**-24, 1.001, -1.001, 4, -4, 1e30, -1e30, -0.25])
    data = play(warpfx, server, plugin, form, levels, "gain")
    samples = from_first_sound(data, width, len(levels)).reshape(-1, width)
    got = [int.from_bytes(bytes(sample[:bits // 8]), "little", signed=True) for sample in samples]
    full = 2 ** (bits - 1)
    assert got == pytest.approx(np.clip(levels * full, -full, full - 1), abs=1)
    assert got[1] == got[4] == got[6] == got[8] == full - 1


@pytest.mark.parametrize("plugin, form, dtype", [("linear", "S32_LE", "<i4"),
                                                 ("plug", "FLOAT_LE", "<f4")])
def test_what_is_not_finite_reaches_the_card_as_silence(warpfx, server, plugin, form, dtype):
    # The gain overflows to infinity, and the difference of two infinities is NaN.
    sound.write("difference.wav", [[1.0, -1.0]])
    signal = [[1e-3, 0], [3e38, 0], [-3e38, 0], [3e38, 3e38]]
    data = play(warpfx, server, plugin, form, signal,
                "gain level=20dB convolve ir=difference.wav layout=matrix")
    first, *rest = from_first_sound(data, 4, len(signal)).view(dtype)
    assert first > 0 and rest == [0, 0, 0]
    warpfx.said("NaN or infinite")


def test_a_float_card_gets_every_bit_up_to_full_scale(warpfx, server):
    signal = np.append(sound.noise(1000, peak=1), [1 - 2**-24, 1, -1, 4, -4])
    data = play(warpfx, server, "plug", "FLOAT_LE", signal, "gain")
    assert np.array_equal(from_first_sound(data, 4, len(signal)).view("<f4"), signal.clip(-1, 1))
