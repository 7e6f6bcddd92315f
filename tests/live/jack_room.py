"""A JACK client named "room", with speakers for inputs and microphones for outputs.

    jack_room.py IR.wav SPEAKERS [noise_db=DB] [distorts_at=PEAK] [ppm=N] [hurries=SECONDS]

It runs until SIGTERM, and then leaves what its speakers got in played.wav. The server must be
synchronous, since this takes its time in the callback. With `hurries`, the server freewheels from
the first sound on, for that much sound.
"""

import ctypes
import signal
import sys
import time
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
import rooms  # noqa: E402
import sound  # noqa: E402

PORT_IS_INPUT, PORT_IS_OUTPUT, NO_START_SERVER = 1, 2, 1
SINC_REACH = 32
SLACK = 256  # frames of delay, which the filters and a fast clock draw on


class Room:
    def __init__(self, ir: np.ndarray, speakers: int, noise_db: float = -np.inf,
                 distorts_at: float = 0, ppm: float = 0) -> None:
        self.ir, self.noise_db, self.distorts_at, self.ppm = ir, noise_db, distorts_at, ppm
        self.played = np.zeros((120 * sound.RATE, speakers))
        self.air = np.zeros((len(self.played), ir.shape[1] // speakers))
        self.now, self.sounding_frames = SLACK, 0

    def radiate(self, block: np.ndarray) -> None:
        end = self.now + len(block)
        self.played[self.now:end] = block
        recent = self.played[self.now - SLACK:end]
        if self.distorts_at:
            recent = rooms.distort(recent, self.distorts_at)
        wave = sound.convolve_matrix(recent[SLACK // 2:-SLACK // 2], self.ir)
        self.air[self.now:self.now + len(wave)] += wave

    def listen(self, frames: int) -> np.ndarray:
        """On a clock of its own, by a sinc under a Kaiser window."""
        times = (self.now - SLACK + np.arange(frames)) / (1 + self.ppm * 1e-6)
        if not self.ppm:
            return self.air[times.astype(int)]
        taps = np.floor(times).astype(int)[:, None] + np.arange(1 - SINC_REACH, SINC_REACH + 1)
        away = taps - times[:, None]
        weights = np.sinc(away) * np.exp(12 * (np.sqrt(1 - (away / SINC_REACH) ** 2) - 1))
        return np.einsum("ft,ftc->fc", weights, self.air[taps])

    def process(self, block: np.ndarray) -> np.ndarray:
        self.radiate(block)
        heard = self.listen(len(block))
        self.now += len(block)
        self.sounding_frames += len(block) if self.sounding_frames or block.any() else 0
        return heard + rooms.hiss(heard.shape, self.noise_db, seed=self.now)


def serve(room: Room, hurried_frames: float) -> None:
    jack = ctypes.CDLL("libjack.so.0")
    jack.jack_client_open.restype = jack.jack_port_register.restype = ctypes.c_void_p
    jack.jack_port_get_buffer.restype = ctypes.POINTER(ctypes.c_float)
    client = ctypes.c_void_p(jack.jack_client_open(b"room", NO_START_SERVER, None))
    assert client

    def ports(name: str, count: int, flags: int) -> list[ctypes.c_void_p]:
        return [ctypes.c_void_p(jack.jack_port_register(
            client, f"{name}_{i}".encode(), b"32 bit float mono audio", ctypes.c_ulong(flags),
            ctypes.c_ulong(0))) for i in range(count)]

    speakers = ports("speaker", room.played.shape[1], PORT_IS_INPUT)
    microphones = ports("microphone", room.air.shape[1], PORT_IS_OUTPUT)

    freewheels = False

    def in_a_hurry() -> bool:
        return 0 < room.sounding_frames < hurried_frames

    def process(frames: int, _: int) -> int:
        # jackd can crash if a client leaves while it changes modes, so that must come well before.
        if freewheels and not in_a_hurry():
            time.sleep(frames / sound.RATE)
        buffers = [np.ctypeslib.as_array(jack.jack_port_get_buffer(port, frames), (frames,))
                   for port in speakers + microphones]
        heard = room.process(np.transpose(buffers[:len(speakers)]))
        for buffer, samples in zip(buffers[len(speakers):], heard.T):
            buffer[:] = samples
        return 0

    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint32, ctypes.c_void_p)(process)
    assert jack.jack_set_process_callback(client, callback, None) == jack.jack_activate(client) == 0
    print("ready", flush=True)
    while not signal.sigtimedwait([signal.SIGTERM], 0.01):
        if freewheels != in_a_hurry():
            freewheels = not freewheels
            jack.jack_set_freewheel(client, freewheels)
    jack.jack_client_close(client)


def main() -> None:
    flaws = {name: float(value) for name, value in (word.split("=") for word in sys.argv[3:])}
    hurried_frames = flaws.pop("hurries", 0) * sound.RATE
    room = Room(sound.read(sys.argv[1]), int(sys.argv[2]), **flaws)
    serve(room, hurried_frames)
    sound.write("played.wav", room.played[:room.now])


if __name__ == "__main__":
    main()
