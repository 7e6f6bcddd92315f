"""A JACK server with the dummy driver, and the processes that use it."""

import os
import subprocess
import time
from pathlib import Path

from sound import RATE

CHANNELS = 4
PERIOD = 256
PATIENCE_SECONDS = 60
# Nothing outlives a run that is killed, or ignores Ctrl-C because the run is a background job.
TIED = ["setpriv", "--pdeathsig", "KILL", "env", "--default-signal"]


def wait_until(happened, describe):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not happened():
        assert time.monotonic() < deadline, f"gave up waiting for {describe()}"
        time.sleep(0.005)


def end(process):
    process.terminate()
    try:
        process.wait(PATIENCE_SECONDS)
    finally:
        process.kill()


class Server:
    """Synchronous, so that it waits for its clients and loses no sample, however late they are."""

    def __init__(self):
        self.name = "warpfx-test"  # always, so that it frees what a killed run has left
        self.variables = {"JACK_DEFAULT_SERVER": self.name, "JACK_NO_START_SERVER": "1",
                          "JACK_NO_AUDIO_RESERVATION": "1"}
        self.env = os.environ | self.variables
        self.process, self.period, self.disturbed = None, None, False
        self.clients = []

    def run(self, period=PERIOD):
        """Starts the server, or changes the period of the running one."""
        if not self.process:
            self.process = subprocess.Popen(
                [*TIED, *f"jackd -n {self.name} -r -S -t 2000 --port-max 64 -d dummy -r {RATE} "
                         f"-p {period} -C {CHANNELS} -P {CHANNELS}".split()], env=self.env)
            wait_until(self.answers, lambda: "jackd")
        elif period != self.period:
            self.ask("jack_bufsize", str(period))
            assert self.ask("jack_bufsize").split() == [str(period)]
        self.period = period

    def answers(self):
        assert self.process.poll() is None, "jackd could not start"
        return f"system:playback_{CHANNELS}" in self.ask("jack_lsp", check=False)

    def ask(self, *words, check=True):
        return subprocess.run(words, env=self.env, capture_output=True, text=True, check=check,
                              timeout=PATIENCE_SECONDS).stdout

    def wiring(self, client):
        """Each port of a client, with those that it is joined to."""
        ports = {}
        for line in self.ask("jack_lsp", "--connections").splitlines():
            if not line.startswith(" "):
                joined = ports[line] = []
            else:
                joined.append(line.strip())
        return {port.removeprefix(f"{client}:"): joined for port, joined in ports.items()
                if port.startswith(f"{client}:")}

    def disturb(self, number):
        self.disturbed = True
        self.process.send_signal(number)

    def clear(self):
        """Ends every client, and leaves the server fit for the next."""
        # A client cannot take leave of a server that is gone, and the server would wait for one
        # that went without.
        if self.disturbed or any(client.poll() not in (None, 0) for client in self.clients):
            self.replace()
        while self.clients:
            end(self.clients.pop())

    def replace(self):
        """A machine has eight slots for servers. Only a namesake frees that of a killed one."""
        for process in [self.process, *self.clients]:
            process.kill()
            process.wait()
        self.process, self.disturbed = None, False
        self.run()

    def stop(self):
        if self.process:
            end(self.process)
        self.process = None
        for semaphore in Path("/dev/shm").glob(f"jack_sem.{os.getuid()}_{self.name}_*"):
            semaphore.unlink()
