"""The control page in headless Chromium, used as a person would use it."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import sound
from sound import factor

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts"))
pytestmark = pytest.mark.extended
NOISE = sound.noise(4096)
CSS = "css selector"


class Rack:
    """Finds everything by the label that a screen reader would speak."""

    def __init__(self, driver, rig, url):
        self.driver, self.rig, self.url = driver, rig, url
        driver.get(url)
        self.wait(lambda: self.find("Add an effect") and driver.title.endswith("· warpfx live"))

    def wait(self, happened):
        self.rig.wait(happened, "the page")

    def find(self, label):
        found = self.driver.execute_script(
            """return [...document.querySelectorAll('button, input, select, summary, [role]')].find(
                 each => each.checkVisibility() && !each.closest('[inert]') &&
                   (each.closest('dialog') || !document.querySelector('dialog[open]')) &&
                   (each.ariaLabel ?? each.querySelector('b')?.textContent ?? each.textContent)
                     === arguments[0])""", label)
        return found

    def __getitem__(self, label):
        self.wait(lambda: self.find(label))
        return self.find(label)

    def text(self, selector):
        return self.driver.find_element(CSS, selector).text

    def shows(self, label, value):
        self.wait(lambda: self[label].get_attribute("aria-valuetext") == value)

    def holds(self, *ids):
        self.wait(lambda: self.driver.execute_script(
            "return [...document.querySelectorAll('.module')].map(each => each.dataset.id)")
            == list(ids))

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def type(self, label, text):
        self[label].send_keys("\n")
        self.press(text, "\n")

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.driver, duration=20)


@pytest.fixture(scope="module")
def browser():
    from browser import start_browser

    with start_browser() as driver:
        yield driver


@pytest.fixture
def keys():
    from selenium.webdriver import Keys

    return Keys


@pytest.fixture
def racks(browser, pages, rig):
    """Whatever a test does, the page must log nothing, and ask no other address for anything."""
    from browser import set_window

    def start(words=""):
        other = pages(words)
        set_window(browser, 1400, 1000)
        opened.append(Rack(browser, rig, other.url))
        return opened[0], other

    opened = []
    for log in ("browser", "performance"):
        browser.get_log(log)
    yield start
    browser.get("about:blank")
    assert browser.get_log("browser") == []
    events = [json.loads(line["message"])["message"] for line in browser.get_log("performance")]
    urls = [event["params"]["request"]["url"] for event in events
            if event["method"] == "Network.requestWillBeSent"]
    assert urls and all(url.startswith((opened[0].url, "data:")) for url in urls)


def record(rack, rig):
    """Makes a take with the page's button, and gives its left channel."""
    before = set(Path("lib").glob("*.wav"))
    rig.settle()
    rack["Record"].click()
    rack.wait(lambda: rack.text("#record").startswith("Stop"))
    rig.play_on(3 * len(NOISE))
    rack.driver.find_element(CSS, "#record").click()
    rack["Record"]
    [take] = set(Path("lib").glob("*.wav")) - before
    return sound.read(take)[:len(NOISE), 0]


def assert_is_the_loop_through(take, ir):
    """The loop repeats, so the take is its circular convolution, from some frame on."""
    want = np.fft.irfft(np.fft.rfft(NOISE[:, 0]) * np.fft.rfft(ir, len(NOISE)))
    lag = np.argmax(np.fft.irfft(np.fft.rfft(take) * np.fft.rfft(want).conj()))
    sound.assert_same(take, np.roll(want, lag))


def test_a_chain_is_built_heard_saved_and_loaded_again(racks, rig, warpfx):
    ir = sound.write("lib/cabinet.wav", sound.noise(200, peak=0.1))[:, 0]
    rack, _ = racks()
    rig.feed(NOISE, 2)
    assert_is_the_loop_through(record(rack, rig), [1])

    rack["Add an effect"].click()
    rack["convolve"].click()
    rack["cabinet.wav"].click()
    rack["More of convolve"].click()
    rack["convolve normalize"].send_keys("none")
    rack["Add an effect"].click()
    rack.press("gain\n")
    rack.type("gain level", "-6")
    rack.shows("gain level", "−6.0 dB")
    assert_is_the_loop_through(record(rack, rig), ir * factor(-6))

    rack["Save"].click()
    rack.press("Mine\n")
    rack.wait(lambda: rack.text("#presets") == "Mine")
    rack["Remove convolve"].click()
    rack.holds("gain")
    assert_is_the_loop_through(record(rack, rig), [factor(-6)])
    rack.driver.find_element(CSS, "#presets").click()
    rack["Mine.yaml"].click()
    rack.holds("convolve", "gain")
    assert_is_the_loop_through(record(rack, rig), ir * factor(-6))
    sound.assert_same(warpfx.impulse_response("--preset lib/Mine.yaml"), ir * factor(-6))


def test_an_installed_plugin_is_chosen_by_its_name(racks, warpfx):
    for variable in "LV2", "CLAP", "VST3", "WARPFX_PLUGIN":
        warpfx.env[f"{variable}_PATH"] = os.path.abspath("none")
    warpfx.env["LADSPA_PATH"] = str(warpfx.build / "tests/plugins/good")
    warpfx.run("list plugins")  # fills the cache, so that the page's scan is quick
    rack, _ = racks("gain")
    for label in "Add an effect", "plugin", "Test delay":
        rack[label].click()
    rack.holds("gain", "ladspa")


def test_a_preset_is_replaced_only_when_that_is_asked_for(racks):
    Path("lib/mine.yaml").write_text("chain: []\n")
    rack, _ = racks("gain")
    rack["Save"].click()
    rack.press("mine\n")
    replace = rack["Replace it"]
    assert Path("lib/mine.yaml").read_text() == "chain: []\n"
    replace.click()
    rack.wait(lambda: "gain" in Path("lib/mine.yaml").read_text())


def test_a_drag_turns_a_knob_and_is_one_step_to_undo(racks, keys):
    rack, other = racks("reverb width=0.5")
    drag = rack.actions().click_and_hold(rack["reverb width"])
    for _ in range(3):
        drag.move_by_offset(0, -15)
    drag.release().perform()
    other.wait(lambda: other.values["reverb.width"]["number"] == 0.5 + 45 / 180)
    rack.press(keys.CONTROL, "z")
    rack.shows("reverb width", "0.5")
    other.do("set", key="reverb.decay", number=3.5)
    rack.shows("reverb decay", "3.5 s")


def test_the_keyboard_alone_turns_bypasses_moves_and_removes(racks, keys):
    rack, other = racks("reverb group gain end")

    def tab_to(label):
        for _ in range(60):
            if rack.driver.switch_to.active_element.accessible_name == label:
                return
            rack.actions().send_keys(keys.TAB).perform()
        pytest.fail(f"Tab never reaches {label}")

    tab_to("reverb on")
    rack.press(" ")
    other.wait(lambda: other.values.get("reverb.bypass", {}).get("text") == "on")
    tab_to("reverb width")
    rack.press(keys.PAGE_DOWN, keys.LEFT)
    other.wait(lambda: other.values["reverb.width"]["number"] == 0.89)
    tab_to("reverb wet")
    rack.press(keys.HOME)
    other.wait(lambda: other.values["reverb.wet"]["text"] == "off")
    rack.press(keys.DELETE)
    rack.shows("reverb wet", "−12.0 dB")
    tab_to("Move reverb later")
    for want in (["group", ["reverb", "gain"]], ["group", ["gain", "reverb"]],
                 ["group", ["gain"], "reverb"]):
        rack.press("\n")
        other.wait(lambda: other.ids == want)
        rack.wait(lambda: rack.driver.execute_script(
            "return [...document.querySelectorAll('.module')].map(each => each.dataset.id + "
            "(each.closest('.group .row') ? '.' : '')).join(' ')") == " ".join(
                f"{'. '.join(item)}." if isinstance(item, list) else item for item in want))
    tab_to("Remove reverb")
    rack.press("\n")
    rack.holds("group", "gain")


def test_an_effect_is_dragged_to_another_place(racks):
    rack, _ = racks("gain eq limiter")
    first, _, last = rack.driver.find_elements(CSS, ".module h3")
    rack.actions().click_and_hold(first).move_by_offset(20, 0).move_to_element(last) \
        .move_by_offset(5, 0).release().perform()
    rack.holds("eq", "limiter", "gain")


def test_a_refusal_is_shown_and_the_control_goes_back(racks):
    rack, _ = racks("reverb")
    rack.type("reverb decay", "5 minutes")
    rack.wait(lambda: "decay takes 0.1 to 60 s" in rack.text("#notices"))
    assert rack["reverb decay, typed"].get_attribute("value") == "2 s"


def test_one_click_puts_the_edit_beside_the_saved_preset(racks, rig):
    Path("lib/flat.yaml").write_text("chain: [{effect: gain}]\n")
    rack, other = racks("--preset lib/flat.yaml")
    rig.feed(NOISE, 2)
    rack.type("gain level", "-6")
    rack.shows("gain level", "−6.0 dB")
    rack["Saved"].click()
    rack.wait(lambda: rack.text("#sides .b").endswith("−6.0 dB"))
    rack.driver.find_element(CSS, "#sides .b").click()
    other.wait(lambda: (other.status["compare"] or {}).get("heard") == 1)


def test_a_picked_control_learns_the_next_controller(racks):
    os.mkfifo("pedal")
    with open("pedal", "r+b", buffering=0) as pedal:
        rack, other = racks("--midi ./pedal reverb")
        rack["MIDI learn"].click()
        rack["Learn a controller for reverb width"].click()
        other.wait(lambda: (other.status["midi"] or {}).get("learning") == "reverb.width")
        pedal.write(bytes([0xb0, 21, 64]))
        rack["Forget cc21 for reverb width"]
        pedal.write(bytes([0xb0, 21, 0]))
        rack.shows("reverb width", "0")


def test_a_setlists_buttons_select_and_follow_their_entries(racks):
    rack, other = racks("--setlist slap-back,echo")
    rack["1echo"].click()
    other.wait(lambda: other.status["setlist_index"] == 1)
    other.do("save", name="mine")
    assert rack["1mine"].get_attribute("aria-pressed") == "true"


def test_names_stay_text(racks):
    name = "<img src=x onerror=alert(1)>"
    sound.write(f"lib/{name}.wav", sound.impulse(8))
    Path("lib/x.yaml").write_text(f"chain: [{{effect: convolve, ir: '{name}.wav'}}]\n")
    shutil.move("lib/x.yaml", f"lib/{name}.yaml")
    rack, _ = racks(f"--preset 'lib/{name}.yaml'")
    rack[f"convolve ir: {name}.wav"].click()
    assert rack[f"{name}.wav"].text == f"{name}.wav" and rack.text("#preset") == name
    assert not rack.driver.find_elements(CSS, "img")


@pytest.mark.parametrize("width", [360, 1400])
def test_every_control_has_a_name_and_fits_the_screen(racks, width):
    from browser import set_window

    sound.write("lib/ir.wav", sound.impulse(8))
    rack, _ = racks("tap bus=dry convolve ir=lib/ir.wav eq delay group reverb compressor "
                    "sidechain=dry end mix bus=dry limiter")
    set_window(rack.driver, width, 800)
    rack.driver.execute_script("document.querySelectorAll('details').forEach(d => d.open = true)")
    rack["reverb early"]
    nodes = rack.driver.execute_cdp_cmd("Accessibility.getFullAXTree", {})["nodes"]
    roles = {"button", "slider", "combobox", "textbox", "switch", "meter", "image"}
    controls = [node for node in nodes if not node["ignored"] and node["role"]["value"] in roles]
    assert len(controls) > 120 and all(node["name"]["value"] for node in controls)
    assert rack.driver.execute_script("return document.documentElement.scrollWidth") <= width
