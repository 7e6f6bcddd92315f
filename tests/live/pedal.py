"""What the tests of MIDI send, and how they judge what was heard."""

import os
import socket
import struct
from pathlib import Path

import numpy as np
from scipy.signal import butter, sosfilt

from sound import RATE

CONTROLLER, PROGRAM = 0xB0, 0xC0
FADE = 480
# From the toe to the heel and back in half a second, as a quick foot does it.
SWEEP = [(94, CONTROLLER, 11, position) for position in [*range(126, -1, -1), *range(1, 128)]]


def play(process, *messages):
    """Each is the frames since the one before, and then its bytes."""
    os.write(process.stdin.fileno(), b"".join(
        struct.pack("IB3s", delay, len(data), bytes(data)) for delay, *data in messages))


def write_setlist():
    """Three presets that a single frame tells apart."""
    for name, keys in [("clean", ""), ("flipped", "invert: on"), ("quiet", "level: -20dB")]:
        Path(f"{name}.yaml").write_text(f"chain:\n  - effect: gain\n    {keys}\n")
    return "--setlist clean.yaml,flipped.yaml,quiet.yaml"


def frames_to_the_new_sound(heard, tone, marks):
    """For each switch between clean and flipped: until the fade begins, and until it is over."""
    gain = heard / np.where(tone == 0, np.nan, tone)
    for turn, mark in enumerate(np.flatnonzero(marks)):
        after = gain[mark:] * (-1) ** turn
        yield int(np.argmax(after < 1 - 1e-5)), int(np.argmax(after < -1 + 1e-5))


def click_db(heard):
    """The peak of what lies above 4 kHz, relative to the tone's."""
    treble = sosfilt(butter(8, 4000, "highpass", fs=RATE, output="sos"), heard)
    return 20 * np.log10(np.abs(treble[1000:]).max() / 0.25)


def ask(port, address):
    """Sends an OSC query, and returns the answer's value. It follows the OSC 1.0 text."""
    def padded(text):
        return text.encode() + b"\0" * (4 - len(text.encode()) % 4)

    with socket.socket(type=socket.SOCK_DGRAM) as asker:
        asker.settimeout(60)
        asker.sendto(padded(address) + padded(","), ("127.0.0.1", port))
        answer = asker.recv(65536)
    assert answer.startswith(padded(address) + b",")
    tags, value = answer[len(padded(address)):][:4], answer[len(padded(address)) + 4:]
    kind = tags.decode()[1]
    return value.rstrip(b"\0").decode() if kind == "s" else struct.unpack(f">{kind}", value)[0]
