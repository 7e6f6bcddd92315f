"""warpfx live between a feeder and a recorder, as three clients of one server.

The recorder also takes the feeder's signal directly, so what went in and what came out share one
clock. One client doing both would form a cycle, which JACK delays by a period.
"""

import json
import os
import select
import signal
import subprocess
from pathlib import Path

import numpy as np

import sound
from jack_server import PERIOD, TIED, wait_until

# Longer than any fade or glide, and than the period in which a change may wait for its turn.
SETTLING_FRAMES = 4096


class Rig:
    def __init__(self, warpfx, server):
        self.warpfx, self.server = warpfx, server

    def start(self, line, period=PERIOD, terminal=None):
        """Returns once it plays. `terminal` is the two ends of a pseudo-terminal."""
        self.server.run(period)
        self.launch(line, self.server.clients, terminal)

    def launch(self, line, processes, terminal=None, wrapper=()):
        streams = {"stdin": terminal[1], "stderr": terminal[1]} if terminal else {}
        self.process = self.warpfx.start(f"live --json {line}", [*TIED, *wrapper], **streams)
        processes.append(self.process)
        self.screen = terminal[0] if terminal else self.process.stderr.fileno()
        self.shown, self.awaited = b"", 0
        self.wait_for("warpfx: playing")

    def look(self):
        while select.select([self.screen], [], [], 0)[0] and (more := os.read(self.screen, 4096)):
            self.shown += more

    @property
    def messages(self):
        self.look()
        return self.shown.decode()

    def wait(self, happened, event):
        def happened_while_playing():
            running = self.process.poll() is None
            self.look()
            done = happened()
            assert done or running, f"warpfx ended before {event}:\n{self.messages}"
            return done

        wait_until(happened_while_playing, lambda: f"{event}:\n{self.messages}")

    def wait_for(self, text):
        """Returns the next line that holds the text."""
        def line_end():
            found = self.shown.find(text.encode(), self.awaited)
            return found >= 0 and self.shown.find(b"\n", found + len(text)) + 1

        self.wait(line_end, repr(text))
        self.awaited = line_end()
        return self.shown[:self.awaited].decode().splitlines()[-1]

    def skip_messages(self):
        self.look()
        self.awaited = len(self.shown)

    def finish(self, status=0):
        """Waits for warpfx to end, and returns its JSON."""
        self.wait(lambda: self.process.poll() is not None, "the end")
        self.warpfx.messages = self.messages
        assert self.process.returncode == status, self.messages
        return json.loads(self.process.stdout.read())

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.finish()

    def probe(self, role, ports, wires, **streams):
        program = self.warpfx.build / "tests/live/jack_probe"
        words = [*TIED, program, role, str(ports), *(port for wire in wires for port in wire)]
        self.server.clients.append(subprocess.Popen(words, env=self.warpfx.env, **streams))

    def start_recorder(self, ports, wires=()):
        with open("take.raw", "wb") as take:
            self.probe("recorder", ports, wires, stdout=take)

    def start_feeder(self, loop, wires=()):
        loop.astype(np.float32).tofile("loop.raw")
        with open("loop.raw", "rb") as samples:
            self.probe("feeder", loop.shape[1], wires, stdin=samples)

    def feed(self, loop, outputs, client="warpfx"):
        """Plays a signal over and over into the first inputs, and records the first outputs."""
        self.inputs, self.outputs, self.first = loop.shape[1], outputs, 0
        self.start_recorder(outputs + self.inputs,
                            [(f"{client}:out_{i}", f"recorder:{i}") for i in range(outputs)])
        self.settle()
        self.start_feeder(loop, [(f"feeder:{i}", port) for i in range(self.inputs)
                                 for port in (f"{client}:in_{i}", f"recorder:{outputs + i}")])
        self.wait(lambda: self.take()[0].any(), "the feeder's first sample")
        fed, heard = self.take()
        self.first = np.flatnonzero(fed.any(axis=1))[0]
        assert not heard[:self.first].any()

    @property
    def position(self):
        """The frames that have been recorded since the feeder began."""
        return Path("take.raw").stat().st_size // (4 * (self.outputs + self.inputs)) - self.first

    def play_on(self, frames):
        goal = self.position + frames
        self.wait(lambda: self.position >= goal, f"frame {goal}")

    def settle(self):
        self.play_on(SETTLING_FRAMES)

    def take(self):
        """What was fed and what was heard, since the feeder began."""
        ports = self.outputs + self.inputs
        samples = np.fromfile("take.raw", np.float32, (self.first + self.position) * ports)
        samples = sound.columns(samples.reshape(-1, ports)[self.first:])
        return samples[:, self.outputs:], samples[:, :self.outputs]

    def assert_sounds_like(self, ir):
        """From now on, the output is the input through this response."""
        self.play_on(SETTLING_FRAMES + len(ir))
        start = self.position
        self.settle()
        fed, heard = self.take()
        want = sound.convolve(fed, ir)[start:len(fed)]
        sound.assert_same(heard[start:], want)


def hall(frames, channels=1, rate=sound.RATE):
    """Writes hall.wav, whose last tap counts as much as its first, and which cannot clip noise."""
    return sound.write("hall.wav", sound.noise(frames, channels, 1, frames**-0.5), rate)
