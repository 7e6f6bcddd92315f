"""A client of the control page's protocol, which keeps the latest of all that it is told."""

import json
import re
import time
from collections.abc import Callable
from typing import Any

import websocket

PATIENCE_SECONDS = 60

Message = dict[str, Any]


def page_address(messages: str) -> str:
    [url] = re.findall(r"^warpfx: page: (.*)$", messages, re.MULTILINE)
    return str(url)


def open_socket(url: str, **options: Any) -> Any:
    """Never through a proxy that the environment names."""
    return websocket.create_connection(
        f"ws{url.removeprefix('http')}socket", PATIENCE_SECONDS, http_no_proxy=["*"],
        skip_utf8_validation=True, **options)


class Page:
    def __init__(self, url: str, **options: Any) -> None:
        self.url = url
        self.socket = open_socket(url, **options)
        self.latest: dict[str, Message] = {}
        self.values: dict[str, Message] = {}
        self.curves: dict[str, list[float]] = {}
        self.notices: list[str] = []
        self.requests = 0
        self.next("meters")

    def receive(self) -> Message:
        message: Message = json.loads(self.socket.recv())
        self.latest[message["type"]] = message
        if message["type"] == "chain":
            self.values = {}
        elif message["type"] == "values":
            self.values |= message["values"]
        elif message["type"] == "curve":
            self.curves[message["id"]] = message["db"]
        elif message["type"] == "notice":
            self.notices.append(message["text"])
        return message

    def wait(self, happened: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not happened():
            if time.monotonic() > deadline:
                raise TimeoutError(f"gave up waiting: {self.status}, {self.values}, {self.notices}")
            self.receive()

    def next(self, kind: str) -> Message:
        self.latest.pop(kind, None)
        self.wait(lambda: kind in self.latest)
        return self.latest[kind]

    def send(self, action: str, **details: object) -> None:
        self.requests += 1
        self.socket.send(json.dumps({"request": self.requests, "do": action, **details}))

    def ask(self, action: str, **details: object) -> Message:
        self.send(action, **details)
        while (reply := self.next("reply"))["request"] != self.requests:
            continue
        return reply

    def do(self, action: str, **details: object) -> Message:
        reply = self.ask(action, **details)
        if not reply["ok"]:
            raise RuntimeError(reply["error"])
        return reply

    def refusal(self, action: str, **details: object) -> str:
        """The error, or nothing if it was done."""
        return str(self.ask(action, **details).get("error", ""))

    @property
    def status(self) -> Message:
        return self.latest.get("status", {})

    @property
    def ids(self) -> list[Any]:
        """Those of the chain, with a list after each group's."""
        def within(entries: list[Message]) -> list[Any]:
            return [item for entry in entries for item in
                    [entry["id"], *([within(entry["entries"])] if "entries" in entry else [])]]

        return within(self.latest["chain"]["entries"])

    def item(self, name: str) -> str:
        """The path of a file or a preset in the catalog."""
        [path] = [item["path"] for item in self.latest["catalog"]["library"]
                  if item["name"] == name]
        return str(path)

    def close(self) -> None:
        self.socket.shutdown()
