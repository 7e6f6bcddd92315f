"""A render ends where its sound does, and a convolution keeps its exact length."""

import io
import struct

import numpy as np
import soundfile

import sound

RATE = 8000
SILENCE = 1e-6
REVERBS = "reverb decay=1s wet=0dB dry=off " * 10


def test_ten_reverbs_in_a_row_end_with_their_sound(warpfx):
    signal = sound.noise(RATE, 2, peak=0.05)
    plan = warpfx.json(f"check {REVERBS} --rate {RATE}")
    whole = warpfx.render(signal, f"{REVERBS} --tail {plan['max_tail_frames'] / RATE}s", RATE)
    end = np.flatnonzero(np.abs(whole).max(axis=1) > SILENCE)[-1] + 1
    assert len(signal) + plan["tail_frames"] < end < len(whole) / 2
    for block in 512, 50000:
        sound.assert_same(warpfx.render(signal, f"{REVERBS} --block {block}", RATE), whole[:end])

    warpfx.run(f"render in.wav - {REVERBS} --block 512")
    header = warpfx.output.index(b"data") + 8
    assert len(warpfx.output) - header == 8 * end
    assert struct.unpack_from("<I", warpfx.output, header - 4) in [(0xFFFFFFFF,), (8 * end,)]
    sound.assert_same(sound.read(io.BytesIO(warpfx.output)), whole[:end])

    result = warpfx.json(f"render in.wav out.flac {REVERBS} --block 512")
    assert soundfile.info("out.flac").frames == result["frames"] == end
    sound.assert_same(sound.read("out.flac"), whole[:end] * sound.factor(result["gain_db"]), -100)


def test_a_bus_that_comes_out_is_heard_to_its_end(warpfx):
    signal = sound.noise(100, 2)
    want = warpfx.render(signal, REVERBS, RATE)
    dry = warpfx.render(signal, f"{REVERBS} tap bus=wet take bus=in --out wet=wet.wav", RATE)
    sound.assert_same(sound.read("wet.wav"), want)
    assert np.array_equal(dry, sound.padded(signal, len(want)))


def test_convolutions_keep_their_exact_length_though_it_ends_in_silence(warpfx):
    ir = sound.write("ir.wav", sound.padded([0.5, 0.25], 3 * RATE), RATE)
    signal = sound.noise(1000)
    sound.assert_same(warpfx.render(signal, "convolve ir=ir.wav convolve ir=ir.wav", RATE),
                      sound.convolve(sound.convolve(signal, ir), ir))
