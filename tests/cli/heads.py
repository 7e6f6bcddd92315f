"""Made-up heads as SOFA files, and what binaural makes of each speaker."""

import struct
from pathlib import Path

import netCDF4
import numpy as np

import sound

RING = np.c_[np.arange(0, 360, 5), np.zeros(72)]
SPEAKER_GUID = bytes.fromhex("0300000000001000800000aa00389b71")
B_FORMAT_GUID = bytes.fromhex("030000002107d3118644c8c1ca000000")


def unit_vectors(directions):
    azimuth, elevation = np.radians(np.asarray(directions, float).T[:2])
    return np.c_[np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation),
                 np.sin(elevation)]


def panned(directions, frames=64):
    """One tap for each ear, which is louder on the side of the source."""
    taps = np.zeros((len(directions), 2, frames))
    taps[:, :, 4] = 0.5 + 0.3 * unit_vectors(directions)[:, [1]] * [1, -1]
    return taps


def write(path, directions=RING, taps=None, rate=sound.RATE, delays=((0, 0),), cartesian=False,
          first_ear_y=0.09, view=(1, 0, 0), **attributes):
    taps = panned(directions) if taps is None else taps
    with netCDF4.Dataset(path, "w") as file:
        file.setncatts({"Conventions": "SOFA", "SOFAConventions": "SimpleFreeFieldHRIR",
                        "DataType": "FIR", "RoomType": "free field", **attributes})
        for name, size in zip("ICMRN", (1, 3, *taps.shape)):
            file.createDimension(name, size)

        def add(name, dimensions, values, kind=None):
            array = file.createVariable(name, "f8", tuple(dimensions), zlib=True, complevel=1)
            array[:] = values
            if kind:
                array.Type = kind

        add("Data.IR", "MRN", taps)
        add("Data.SamplingRate", "I", rate)
        add("Data.Delay", "IR" if len(delays) == 1 else "MR", delays)
        add("ListenerView", "IC", view, "cartesian")
        ears = [[0, first_ear_y, 0], [0, -first_ear_y, 0]]
        add("ReceiverPosition", "RCI", np.array(ears)[:taps.shape[1], :, None], "cartesian")
        if cartesian:
            add("SourcePosition", "MC", 1.5 * unit_vectors(directions), "cartesian")
        else:
            add("SourcePosition", "MC", np.c_[directions, np.full(len(taps), 1.5)], "spherical")


def write_wave(path, signal, mask, rate=sound.RATE, guid=SPEAKER_GUID):
    channels = signal.shape[1]
    form = struct.pack("<HHIIHHHHI", 0xFFFE, channels, rate, 4 * channels * rate, 4 * channels, 32,
                       22, 32, mask) + guid
    body = b"WAVE" + b"".join(name + struct.pack("<I", len(data)) + data for name, data in
                              [(b"fmt ", form), (b"data", signal.astype("<f4").tobytes())])
    Path(path).write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


def responses(warpfx, mask, words="", rate=sound.RATE):
    """By channel, ear and frame: 100 ms, with time zero in the middle."""
    channels, frames = mask.bit_count(), rate // 10
    clicks = np.kron(np.eye(channels), sound.impulse(frames, at=frames // 2))
    write_wave("in.wav", clicks / 4, mask, rate)
    Path("out.wav").unlink(missing_ok=True)
    warpfx.run(f"render in.wav out.wav binaural {words}")
    return 4 * sound.read("out.wav")[:len(clicks)].reshape(channels, frames, 2).transpose(0, 2, 1)


def arrivals(azimuths):
    """In frames, by direction and ear: whole ones at each multiple of 5 degrees, and 0.75 ms apart
    at the sides."""
    ahead = np.degrees(np.arcsin(np.sin(np.radians(np.asarray(azimuths, float)))))
    return 60 + ahead[:, None] / 5 * [-1, 1]


def delayed(azimuths, frames=200):
    """One tap for each ear, which is earlier and louder on the side of the source."""
    gains = panned(np.c_[azimuths, np.zeros(len(azimuths))]).sum(axis=2)
    return gains[..., None] * (np.arange(frames) == arrivals(azimuths).round()[..., None])


def write_hesuvi(path, room_frames=0):
    """The head of delayed(), and from 20 ms on a room."""
    front, side, back, centre = delayed([30, 90, 135, 0])
    half = np.vstack([front, side, back, centre[:1]]).T
    room = np.vstack([np.zeros((760, 14)), sound.noise(room_frames, 14) / 100])
    return sound.write(path, np.vstack([np.hstack([half, half]), *[room][:room_frames]]))
