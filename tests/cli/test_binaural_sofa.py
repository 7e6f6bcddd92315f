"""Which SOFA files binaural reads, and how it refuses the others."""

import os
import select
import socket
from pathlib import Path

import netCDF4
import numpy as np
import pytest

import heads
import sound

SIGNAL = sound.noise(200, 2)
DENSE_RING = np.c_[np.arange(11952) * 360 / 11952, np.zeros(11952)]


@pytest.fixture
def plain(warpfx):
    heads.write("plain.sofa")
    return warpfx.render(SIGNAL, "binaural sofa=plain.sofa")


def refuses(warpfx, path, *mentions):
    sound.write("in.wav", SIGNAL)
    warpfx.refuses(f"render in.wav new.wav binaural sofa={path}", path, *mentions)


@pytest.mark.parametrize("changes", [
    {"Title": "Tête de Zoë"},
    {"History": "converted again\n" * 5000},
    {"RoomType": "reverberant"},
    {"cartesian": True},
    {"first_ear_y": -0.09},
    {"first_ear_y": -0.09, "taps": heads.panned(heads.RING)[:, ::-1]},
], ids=["non-ascii", "long history", "room type", "cartesian", "ears mislabelled", "right first"])
def test_other_ways_to_write_a_head_sound_the_same(warpfx, plain, changes):
    heads.write("head.sofa", **changes)
    sound.assert_same(warpfx.render(SIGNAL, "binaural sofa=head.sofa"), plain)


@pytest.mark.slow
def test_a_dense_head(warpfx, plain):
    heads.write("head.sofa", DENSE_RING, heads.panned(DENSE_RING, 512))
    got = warpfx.render(SIGNAL, "binaural sofa=head.sofa")
    # Its diffuse field is summed over other directions.
    sound.assert_same(got, sound.padded(plain, len(got)), -70)


def test_a_short_fractional_delay_keeps_its_treble_and_its_time(warpfx):
    heads.write("head.sofa", delays=[[0.5, 2.25]])
    ears = heads.responses(warpfx, 0x4, "sofa=head.sofa equalize=off")[0].T
    for hz in 100, 20000:
        want = np.exp(-2j * np.pi * hz / sound.RATE * (len(ears) // 2 + 4 + np.array([0.5, 2.25])))
        gain = 0.5 / np.hypot(0.65, 0.35)
        assert sound.response(ears, hz) == pytest.approx(gain * want, abs=0.002)


def test_a_path_like_a_url_is_a_local_file(warpfx, plain):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/head.sofa#mode=bytes"
        refuses(warpfx, url, "No such file")
        Path(url).parent.mkdir(parents=True)
        Path("plain.sofa").rename(url)
        assert np.array_equal(warpfx.render(SIGNAL, f"binaural sofa={url}"), plain)
        assert not select.select([server], [], [], 0)[0]


@pytest.mark.parametrize("changes, cause", [
    ({"taps": np.ones((72, 1, 8)), "delays": [[0]]}, "two ears"),
    ({"taps": np.full((72, 2, 8), np.nan)}, "not finite"),
    ({"taps": np.zeros((72, 2, 8))}, "silent"),
    ({"rate": 10}, "sample rate"),
    ({"delays": [[0, -1]]}, "delay"),
    ({"view": (0, 1, 0)}, "straight ahead"),
])
def test_unusable_heads(warpfx, changes, cause):
    heads.write("head.sofa", **changes)
    refuses(warpfx, "head.sofa", cause)


@pytest.mark.parametrize("sizes, cause", [((10**6, 2, 10**6), "the limit is 134217728"),
                                          ((1, 2, 2**18 + 1), "262144 frames"),
                                          ((3, 2, 8), "sizes do not agree")])
def test_a_small_file_that_only_declares_its_responses(warpfx, sizes, cause):
    with netCDF4.Dataset("head.sofa", "w") as file:
        for name, size in zip("MRN", sizes):
            file.createDimension(name, size)
        file.createVariable("Data.IR", "f8", tuple("MRN"), zlib=True)
    refuses(warpfx, "head.sofa", cause)


@pytest.mark.parametrize("after, offset, damage", [
    (b"OHDR", 20, bytes(64)), (b"GCOL", 40, bytes(512)), (b"GCOL", 26, b"\x7f"),
    (b"GCOL", 12, b"\x01")], ids=["header", "heap zeroed", "object size", "heap size"])
def test_damage(warpfx, after, offset, damage):
    heads.write("head.sofa")
    with open("head.sofa", "r+b") as file:
        file.seek(file.read().index(after) + offset)
        file.write(damage)
    warpfx.env["LSAN_OPTIONS"] += ":detect_leaks=0"  # netCDF leaks when it gives up on a file
    refuses(warpfx, "head.sofa", "damaged")


def test_a_named_pipe_is_not_waited_for(warpfx):
    os.mkfifo("head.sofa")
    refuses(warpfx, "head.sofa", "not a SOFA file")


def test_only_binaural_needs_netcdf_and_it_names_the_package(warpfx):
    heads.write("head.sofa")
    Path("lib").mkdir()
    for ending in "", ".15", ".18", ".19", ".22":
        Path(f"lib/libnetcdf.so{ending}").touch()
    warpfx.env["LD_LIBRARY_PATH"] = str(Path("lib").absolute())
    assert np.array_equal(warpfx.render(SIGNAL, "gain"), SIGNAL)
    refuses(warpfx, "head.sofa", "libnetcdf19")
