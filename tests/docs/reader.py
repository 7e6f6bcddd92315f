"""Types the manual's commands into one shell, and departs from them only as stated here."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import stock
from manual import blocks, runnable, split
from pipewire_server import PipeWire
from program import WITH_OWN_MOUNTS

TIMEOUT_SECONDS = 200
# The names that a page gives to the files that it shows.
SHOWN_FILES = {
    ("docs/presets.md", "yaml"): "hall.yaml",
    ("docs/tutorial.md", "yaml"): "mine.yaml",
    ("docs/recipes/guitar-rig.md", "yaml"): "lead.yaml",
    ("docs/recipes/crossover.md", "yaml"): "speakers.yaml",
    ("docs/recipes/training-set.md", "json"): "training.jsonl",
}
WITHOUT_SYSTEM_LADSPA = shlex.join(
    [*WITH_OWN_MOUNTS, 'mount -t tmpfs none /usr/lib/ladspa && exec "$@"', "sh"])
# For the commands that begin so: what is written, and what is typed instead.
STAND_INS = {
    "warpfx render": {"render": "render --tail none"},
    "warpfx live": {"scarlett": "system"},  # the dummy driver's card
    "warpfx measure --write-sweep": {"sweep.wav": "sweep.wav --duration 1s --pause 1s"},
    # The sweep stands in for its recording.
    "warpfx measure chapel.wav": {"ZOOM0001.WAV": "sweep.wav"},
    "warpfx bench": {
        "bench": "bench --duration 20ms",
        "10s": "0.5s",
        "3s --most-channels": "50ms --most-channels --rate 1000 --channels 8192",  # of 16384
    },
    # It plays each side's tail at a sound card's pace, so the tails are short ones.
    "warpfx ab": {
        ".wav reverb": ".wav reverb decay=0.1s size=5",
        "hall --b-preset vocal-plate": "ambience --b-preset drum-room",
        "hall --preset hall": "ambience --preset hall",
        "decay=3s": "decay=0.2s",
    },
    "cmake -S": {"-B build": "-B build -DWFX_CUDA=OFF"},  # nvcc is slow, and tests/native has it
    # It would render through each of the machine's plugins.
    "scripts/plugin_survey.py": {"scripts/": f"{WITHOUT_SYSTEM_LADSPA} scripts/"},
}


def as_typed(command, port):
    for start, changes in STAND_INS.items():
        for written, typed in changes.items() if command.startswith(start) else []:
            command = command.replace(written, typed)
    return command.replace(" 9000 ", f" {port} ")  # one that is free


class Reader:
    def __init__(self, rig, port):
        self.rig, self.port, self.playing = rig, port, False
        home = os.getcwd()
        self.env = rig.warpfx.env | {
            "HOME": home, "LV2_PATH": f"{home}/.lv2", "PATH": "/usr/bin:/bin",
            "WARPFX_NVRTC": "OFF"}  # or each clone would download it
        self.saved_env = Path(".environment").absolute()
        self.outputs = []

    def put_on_path(self, folder):
        self.env["PATH"] = f"{Path(folder).absolute()}:{self.env['PATH']}"

    def read(self, page):
        for language, text in blocks(page):
            name = SHOWN_FILES.get((page, language), f"shown.{language}")
            if language == "sh":
                self.follow(runnable(split(text)))
            elif language == "yaml":
                Path(name).write_text(text)
                self.run(f"warpfx check --preset {name}")
            elif language == "json":
                Path(name).write_text(text)
                for value in text.splitlines() if name.endswith(".jsonl") else [text]:
                    json.loads(value)

    def follow(self, commands):
        """`warpfx live` plays until the OSC messages after it are answered, and gets a Ctrl-C."""
        for command in commands:
            command = as_typed(command, self.port)
            if command.startswith("oscsend "):
                self.send(command)
                continue
            self.stop_playing()
            if command.startswith("warpfx live --sink"):
                self.try_sink(command.removeprefix("warpfx live "))
            elif command.startswith("warpfx live "):
                self.rig.start(command.removeprefix("warpfx live "))
                self.playing = True
            else:
                self.run(command)
            if command == "./dev run":
                stock.shorten_demo()
        self.stop_playing()

    def run(self, command):
        """The folder and the variables that it leaves are those of the next command."""
        print("$", command)
        script = f'{command} || exit\nenv -0 >"$0"'
        done = subprocess.run(["bash", "-o", "pipefail", "-c", script, self.saved_env],
                              env=self.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              text=True, timeout=TIMEOUT_SECONDS)
        assert done.returncode == 0, done.stdout
        self.outputs.append(done.stdout)
        self.env = dict(re.findall(r"([^=\0]+)=([^\0]*)", self.saved_env.read_text()))
        os.chdir(self.env["PWD"])

    def try_sink(self, line):
        pipewire, env = PipeWire(), self.rig.warpfx.env
        try:
            pipewire.run()
            pipewire.plug("system", "FL,FR,RL,RR")
            self.rig.warpfx.env = env | pipewire.variables
            self.rig.launch(line, pipewire.processes)
            pipewire.wait(lambda: pipewire.targets("warpfx.out") == {"system"}, "its output")
            self.rig.interrupt()
        finally:
            self.rig.warpfx.env = env
            pipewire.stop()

    def send(self, command):
        assert self.playing
        key = re.search(r"/(\w+) ", command)[1]
        self.rig.skip_messages()
        self.run(command)
        answer = self.rig.wait_for({"preset": "loaded", "side": "hearing"}.get(key, key))
        assert "warning" not in answer

    def stop_playing(self):
        if self.playing:
            self.rig.interrupt()
        self.playing = False
