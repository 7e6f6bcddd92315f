"""Runs warpfx as a user would, with command lines written as in a shell."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import sound

TIMEOUT_SECONDS = 200
SANITIZER_STATUS = 99
# Runs a script whose mounts are its own. Root needs no user namespace, and in a chroot gets none.
WITH_OWN_MOUNTS = ["unshare", "-m" if os.geteuid() == 0 else "-rm", "sh", "-c"]


def folder_contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


class Program:
    """After a run, `output` holds its standard output and `messages` its standard error."""

    def __init__(self, build, root):
        self.build = build
        self.output, self.messages = b"", ""
        self.env = {name: value for name, value in os.environ.items() if name != "WARPFX_SIMD"}
        self.env.update(
            ASAN_OPTIONS=f"{os.environ.get('ASAN_OPTIONS', '')}:exitcode={SANITIZER_STATUS}",
            UBSAN_OPTIONS=f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
            LSAN_OPTIONS=f"suppressions='{root}/tests/device/lsan.supp':print_suppressions=0",
            POCL_CACHE_DIR=os.environ.get("POCL_CACHE_DIR", str(build / "pocl-cache")),
            # The stand-in driver comes first, so that a real card changes no result.
            LD_LIBRARY_PATH=str(build / "tests/cuda_driver"),
            XDG_CACHE_HOME=f"{Path.cwd()}-cache",  # beside the folder, which refuses() watches
            XDG_CONFIG_HOME=str(Path("config").absolute()),
            XDG_DATA_HOME=str(Path("data").absolute()),
            XDG_DATA_DIRS=str(Path("data").absolute()),
            # Never the desktop's own.
            PIPEWIRE_REMOTE=str(Path("no-pipewire").absolute()),
            DBUS_SYSTEM_BUS_ADDRESS=f"unix:path={Path('no-bus').absolute()}",
            TERM="xterm",
        )

    def start(self, line, wrapper=(), **streams):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        words = [*wrapper, self.build / "warpfx", *shlex.split(line)]
        return subprocess.Popen(words, env=self.env, **streams)

    def finish(self, process, status=0, stdin=None):
        try:
            self.output, messages = process.communicate(stdin, timeout=TIMEOUT_SECONDS)
        finally:
            process.kill()
        self.messages = (messages or b"").decode()
        assert "Sanitizer" not in self.messages and "runtime error:" not in self.messages
        assert process.returncode == status, self.messages

    def run(self, line, status=0, stdin=None, **how):
        self.finish(self.start(line, **how), status, stdin)

    def text(self, line):
        self.run(line)
        return self.output.decode()

    def json(self, line):
        self.run(f"{line} --json")
        return self.result

    @property
    def result(self):
        return json.loads(self.output)

    def render(self, signal, words="", rate=sound.RATE):
        """Renders a float in.wav to a new out.wav, and returns its samples."""
        sound.write("in.wav", signal, rate)
        Path("out.wav").unlink(missing_ok=True)
        self.run(f"render in.wav out.wav {words}")
        return sound.read("out.wav")

    def impulse_response(self, words, rate=sound.RATE):
        return self.render([1.0], words, rate)

    def refuses(self, line, *mentions, status=1, **how):
        """The command must fail with one line that says all this, and change no file."""
        before = folder_contents()
        self.run(f"--quiet {line}", status, **how)
        assert len(self.messages.splitlines()) == 1 and self.messages.startswith("warpfx: ")
        self.said(*mentions)
        assert not self.output
        assert folder_contents() == before

    def said(self, *mentions):
        for mention in mentions:
            assert mention in self.messages

    @property
    def warnings(self):
        return [line for line in self.messages.splitlines() if "warning:" in line]
