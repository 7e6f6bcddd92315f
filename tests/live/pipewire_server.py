"""PipeWire and WirePlumber in a folder of their own, with null devices and no D-Bus."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 30
TIED = ["setpriv", "--pdeathsig", "KILL", "env", "--default-signal"]
# PipeWire waits for nobody, so on a busy machine its programs need priority, where that is allowed.
URGENT = ["chrt", "-f", "70"]
if subprocess.run([*URGENT, "true"], capture_output=True).returncode:
    URGENT = []

DAEMON = """
context.properties = { core.daemon = true, core.name = pipewire-0, support.dbus = false
                       link.max-buffers = 16, default.clock.min-quantum = 32 }
context.spa-libs = { audio.convert.* = audioconvert/libspa-audioconvert
                     support.* = support/libspa-support }
context.modules = [ %s ]
context.objects = [ { factory = spa-node-factory, args = { factory.name = support.node.driver
                      node.name = Dummy-Driver, node.group = dummy, priority.driver = 200 } } ]
""" % " ".join(f"{{ name = libpipewire-module-{name} }}" for name in [
    "protocol-native", "metadata", "spa-node-factory", "client-node", "access", "adapter",
    "link-factory", "session-manager"])
WIREPLUMBER_0_4 = """
load_module("metadata")
device_defaults.enable()
stream_defaults.enable()
load_script("suspend-node.lua")
"""
WIREPLUMBER_0_5 = """
context.properties = { support.dbus = false }
wireplumber.profiles = { test = { inherits = [ policy, mixin.systemwide-session ] } }
"""


class PipeWire:
    """The system's programs, or with `root` those that are unpacked there."""

    def __init__(self, root: Path | None = None) -> None:
        self.root = root
        self.folder = Path(tempfile.mkdtemp(prefix="warpfx-"))  # short, for the socket's sake
        self.variables = dict.fromkeys(
            ["XDG_RUNTIME_DIR", "PIPEWIRE_RUNTIME_DIR", "XDG_STATE_HOME", "HOME"], str(self.folder))
        self.variables |= {"PIPEWIRE_REMOTE": "pipewire-0", "JACK_DEFAULT_SERVER": "warpfx-none"}
        for bus in ["SYSTEM", "SESSION"]:
            self.variables[f"DBUS_{bus}_BUS_ADDRESS"] = f"unix:path={self.folder}/no-bus"
        self.profile: list[str] = []
        self.configure()
        self.env = os.environ | self.variables | {"XDG_CONFIG_HOME": str(self.folder)}
        self.processes: list[subprocess.Popen[bytes]] = []

    def run(self) -> None:
        self.daemon = self.start("pipewire", "-c", self.folder / "daemon.conf")
        self.wait(lambda: (self.folder / "pipewire-0").exists(), "its socket")
        self.start("wireplumber", *self.profile)
        self.wait(lambda: '"default"' in self.ask("pw-cli", "ls", "Metadata"), "WirePlumber")

    def configure(self) -> None:
        (self.folder / "daemon.conf").write_text(DAEMON)
        settings = self.folder / "settings"
        self.variables["WIREPLUMBER_CONFIG_DIR"] = str(settings)
        share = (self.root or Path("/")) / "usr/share"
        shutil.copytree(share / "wireplumber", settings, ignore=shutil.ignore_patterns("scripts"))
        if (settings / "main.lua.d").exists():
            (settings / "main.lua.d/90-enable-all.lua").write_text(WIREPLUMBER_0_4)
            (settings / "bluetooth.lua.d/90-enable-all.lua").write_text("")
            main = settings / "wireplumber.conf"
            main.write_text(main.read_text().replace("log.level = 2", "support.dbus = false"))
        else:
            (settings / "wireplumber.conf.d/test.conf").write_text(WIREPLUMBER_0_5)
            self.profile = ["--profile", "test"]
        if self.root:
            libraries = next(self.root.glob("usr/lib/*/spa-0.2")).parent
            self.variables |= {name: str(path) for name, path in {
                "PATH": f"{self.root}/usr/bin:{os.environ['PATH']}",
                "LD_LIBRARY_PATH": libraries,
                "SPA_PLUGIN_DIR": libraries / "spa-0.2",
                "PIPEWIRE_MODULE_DIR": libraries / "pipewire-0.3",
                "PIPEWIRE_CONFIG_DIR": share / "pipewire",
                "WIREPLUMBER_MODULE_DIR": libraries / "wireplumber-0.5",
                "WIREPLUMBER_DATA_DIR": share / "wireplumber"}.items()}

    def start(self, *words: str | Path, stdout: Any = None) -> "subprocess.Popen[bytes]":
        self.processes.append(
            subprocess.Popen([*TIED, *URGENT, *words], env=self.env, stdout=stdout))
        return self.processes[-1]

    def ask(self, *words: str) -> str:
        return subprocess.run(words, env=self.env, capture_output=True, text=True, check=True,
                              timeout=PATIENCE_SECONDS).stdout

    def wait(self, happened: Callable[[], object], event: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not happened():
            if time.monotonic() > deadline:
                raise TimeoutError(f"gave up waiting for {event}; the links are {self.links()}")
            time.sleep(0.05)

    def objects(self, kind: str = "") -> list[Any]:
        # What changes during a dump follows it, as further lists.
        text = self.ask("pw-dump").strip()
        found: dict[int, Any] = {}
        while text:
            some, end = json.JSONDecoder().raw_decode(text)
            found |= {each["id"]: each for each in some}
            text = text[end:].strip()
        return [each for each in found.values() if each.get("type", "?").endswith(kind)
                and (each.get("info") or each.get("props"))]

    def node(self, name: str) -> Any:
        """None if there is none."""
        return next((each for each in self.objects("Node")
                     if each["info"]["props"].get("node.name") == name), None)

    def links(self) -> set[tuple[str, str]]:
        """Pairs such as ("warpfx.out:FL", "speakers:FL"), less that within the sink."""
        everything = self.objects()
        props = {each["id"]: each.get("info", {}).get("props", {}) for each in everything}

        def end(link: dict[str, int], side: str) -> str:
            node, port = (props.get(link[f"{side}-{part}-id"], {}) for part in ["node", "port"])
            return f"{node.get('node.name')}:{port.get('audio.channel')}"

        pairs = {(end(each["info"], "output"), end(each["info"], "input"))
                 for each in everything if each["type"].endswith("Link")}
        return {pair for pair in pairs if not pair[1].startswith("warpfx.tail:")}

    def targets(self, node: str) -> set[str]:
        return {to.split(":")[0] for source, to in self.links() if source.startswith(f"{node}:")}

    def plug(self, name: str, positions: str = "FL,FR", kind: str = "Sink", priority: int = 1000,
             description: str = "", drives: bool = True) -> None:
        """The monitor of a device that drives the graph is a cycle late, whatever its length."""
        clock: dict[str, Any] = {"priority.driver": priority} if drives else {"node.group": "dummy"}
        self.ask("pw-cli", "create-node", "adapter", json.dumps({
            "factory.name": "support.null-audio-sink", "object.linger": True, "node.name": name,
            "node.description": description or name, "media.class": f"Audio/{kind}",
            "audio.position": positions, "priority.session": priority, **clock}))
        self.wait(lambda: len(self.ports(name, "in")) == len(positions.split(",")), name)

    def ports(self, name: str, direction: str) -> list[Any]:
        node = self.node(name)
        return [each["info"] for each in self.objects("Port") if node
                and each["info"]["props"]["node.id"] == node["id"]
                and each["info"]["props"]["port.direction"] == direction]

    def unplug(self, name: str) -> None:
        self.ask("pw-cli", "destroy", str(self.node(name)["id"]))

    def choose(self, name: str, kind: str = "sink") -> None:
        """Makes it the default, as the desktop's settings do."""
        self.ask("pw-metadata", "0", f"default.configured.audio.{kind}", json.dumps({"name": name}),
                 "Spa:String:JSON")
        self.wait(lambda: f'"{name}"' in self.ask("pw-metadata", "0", f"default.audio.{kind}"),
                  f"{name} to be the default")

    def force(self, setting: str, value: int) -> None:
        self.ask("pw-metadata", "-n", "settings", "0", f"clock.force-{setting}", str(value))

    def play(self, path: str | Path, target: str = "auto",
             *words: str) -> "subprocess.Popen[bytes]":
        return self.start("pw-play", "--target", target, *words, path)

    def record(self, path: str | Path, device: str, positions: str = "FL,FR",
               rate: int = 48000) -> "subprocess.Popen[bytes]":
        """Records what a device plays. It does not keep the device running."""
        recorder = self.start(
            "pw-record", "--target", "0", "-P", "{ node.name = recorder, node.passive = true }",
            "--format", "f32", "--rate", str(rate), "--channels", str(len(positions.split(","))),
            "--channel-map", positions, path)
        self.wait(lambda: len(self.ports("recorder", "in")) == len(positions.split(",")),
                  "pw-record")
        for position in positions.split(","):
            self.ask("pw-link", "--passive", f"{device}:monitor_{position}",
                     f"recorder:input_{position}")
        return recorder

    def end(self, process: "subprocess.Popen[bytes]") -> None:
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE_SECONDS)

    def stop(self) -> None:
        for process in reversed(self.processes):
            process.kill()
            process.wait()
        shutil.rmtree(self.folder)
