"""A report in the browser, read as a person would: by its text, its axes and its sound."""

import base64
import json
import re
import shlex
from pathlib import Path

import numpy as np

import sound
from browser import open_page

RIG = Path(__file__).with_name("rig.js").read_text()


def number(text):
    """The first in the text."""
    digits, thousands = re.search(r"(-?[\d.]+(?:e-?\d+)?)(k?)", text.replace("−", "-")).groups()
    return float(digits) * (1000 if thousands else 1)


def read_axis(ticks, logarithmic=False):
    """The function from pixels to values that an axis's labels imply."""
    pixels, values = zip(*((float(at), number(label)) for at, label in ticks))
    line = np.polynomial.Polynomial.fit(pixels, np.log(values) if logarithmic else values, 1)
    return (lambda at: np.exp(line(at))) if logarithmic else line


class Page:
    def __init__(self, driver, warpfx):
        self.driver, self.warpfx, self.path = driver, warpfx, Path("report.html").absolute()

    def write(self, line):
        self.findings = self.warpfx.json(f"{line} --report report.html")
        self.reload()

    def compare(self, a, b, rate=sound.RATE, names=("a.wav", "b.wav")):
        for name, signal in zip(names, (a, b)):
            sound.write("new.wav", signal, rate, "DOUBLE")
            Path("new.wav").rename(name)
        self.write(f"compare {shlex.join(names)}")

    def reload(self):
        open_page(self.driver, self.path)
        self.run(RIG)

    def check_logs(self):
        console = self.driver.get_log("browser")
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        requests = {event["params"]["request"]["url"] for event in events
                    if event["method"] == "Network.requestWillBeSent"}
        assert console == []
        assert {url for url in requests if not url.startswith("data:")} == {self.path.as_uri()}

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector):
        return self.run("return rig.all(arguments[0]).map(e => e.textContent)", selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def act(self, *actions):
        """Each is a selector to click, or a key."""
        self.run("arguments[0].forEach(rig.act)", actions)

    def draw_x(self, sides):
        self.run("rig.draws = arguments[0]", ["ab".index(side) for side in sides])

    def hear(self, seconds, script):
        """What the speakers get while {time: actions} is done. Once for each load."""
        data = self.run("return rig.hear(...arguments)", seconds, list(script.items()))
        return np.frombuffer(base64.b64decode(data), np.float32).reshape(2, -1).T

    def curve(self, title, selector, log_x=False, log_y=False):
        """A plotted shape's points, in the units on the axes."""
        x_ticks, y_ticks, path = self.run("return rig.curve(...arguments)", title, selector)
        x, y = np.array(re.findall(r"-?[\d.]+", path), float).reshape(-1, 2).T
        return read_axis(x_ticks, log_x)(x), read_axis(y_ticks, log_y)(y)

    def brightest(self, title):
        """The time, frequency and level, by the colour scale, of a spectrogram's brightest cell."""
        x_ticks, y_ticks, x, y, colour, gradient, labels = self.run(
            "return rig.brightest(arguments[0])", title)
        stops = np.array(re.findall(r"\d+", gradient.partition(",")[2]), float).reshape(-1, 3)
        levels = np.linspace(number(labels[0]), number(labels[-1]), len(stops))
        level = np.interp(sum(colour), stops.sum(axis=1), levels)
        return read_axis(x_ticks)(x), read_axis(y_ticks, True)(y), level
