"""Whom the control page lets in, which files it touches, and what a bad client can do to it."""

import contextlib
import glob
import http.client
import json
import os
import re
import shutil
import signal
import socket
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
import websocket

import sound
from page_client import Page, open_socket, page_address

RACK = Path(__file__).resolve().parents[2] / "host/page/rack"
NOISE = sound.noise(4096)


def fetch(url, path, method="GET", **headers):
    """Always from the address in the URL, whatever the headers say."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return response.status, response.headers, response.read()


def socket_status(url, **options):
    try:
        open_socket(url, **options).shutdown()
    except websocket.WebSocketBadStatusException as refusal:
        return refusal.status_code
    return 101


def listening_addresses(port):
    """As the kernel writes them."""
    rows = [line.split() for table in Path("/proc/net").glob("tcp*")
            for line in table.read_text().splitlines()[1:]]
    return [row[1].split(":")[0] for row in rows
            if row[3] == "0A" and row[1].endswith(f":{port:04X}")]


def test_only_a_request_with_the_token_host_and_origin_is_served(pages):
    url = pages().url
    address = urlsplit(url)
    root, port = address.path, address.port
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", url)
    assert listening_addresses(port) == ["0100007F"]

    for file in RACK.glob("*.*s"):
        assert fetch(url, root + file.name)[2] == file.read_bytes()
    status, headers, body = fetch(url, root, Host=f"localhost:{port}")
    assert (status, body) == (200, (RACK / "index.html").read_bytes())
    assert "default-src 'self';" in headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert (headers["Referrer-Policy"], headers["Cache-Control"]) == ("no-referrer", "no-store")
    assert fetch(url, f"{root}dom.js")[1].get_content_type() == "text/javascript"

    Path("lib/a.js").write_text("mine")
    wrong_root = root[:-2] + ("1/" if root[-2] == "0" else "0/")
    for path in "/", "/dom.js", wrong_root, root[:-2], f"{root[:-1]}0/", f"{root}../lib/a.js":
        assert fetch(url, path)[0] == 403, path
    for path in "a.js", "lib/a.js", "socket":
        assert fetch(url, root + path)[0] == 404
    assert fetch(url, root, "POST")[0] == 403

    assert socket_status(url) == 101
    assert socket_status(url.replace(root, wrong_root)) == 403
    for host in f"other.test:{port}", f"localhost.other.test:{port}", "localhost", "127.0.0.1:1":
        assert fetch(url, root, Host=host)[0] == 403, host
        assert socket_status(url, host=host, origin=f"http://{host}") == 403
    for origin in "null", "http://other.test", "http://127.0.0.1:1", f"https://{address.netloc}", \
            f"http://{address.netloc}.other.test", "http://" + "a" * 2000:
        assert fetch(url, root, Origin=origin)[0] == 403, origin
        assert socket_status(url, origin=origin) == 403


def test_no_key_or_link_reaches_a_file_outside_the_library(pages, rig, warpfx):
    Path("lib-not").mkdir()
    secret = Path("lib-not/secret.wav").absolute()
    for path in secret, "lib/in.wav", "lib/.hidden.wav", "given.wav":
        sound.write(path, [0.5])
    Path("lib-not/secret.txt").write_text("Preamp: -3 dB\n")
    Path("lib/out.wav").symlink_to(secret)
    Path("lib/outside").symlink_to(secret.parent)
    Path("lib/alias.wav").symlink_to("in.wav")
    os.mkfifo("lib/pipe.wav")
    Path("lib/include.txt").write_text("Include: ../lib-not/secret.txt\n")
    Path("lib/convolution.txt").write_text("Convolution: out.wav\n")
    presets = {"ir": f"{{effect: convolve, ir: {secret}}}",
               "table": "{effect: convolve, paths: [{input: 1, output: 1, file: out.wav}]}",
               "nested": "{effect: group, bypass: on, chain: [{effect: apo, file: include.txt}]}"}
    for name, entry in presets.items():
        Path(f"lib/{name}.yaml").write_text(f"chain: [{entry}]")
    Path("lib-not/other.yaml").write_text("chain: []")
    page = pages("convolve ir=given.wav eq")
    listed = {item["name"] for item in page.latest["catalog"]["library"] if item["kind"] == "ir"}
    assert listed == {"in.wav", "alias.wav"}
    assert os.getcwd() not in json.dumps([page.latest, page.values])

    for name in (str(secret), "../lib-not/secret.wav", "lib-not/secret.wav", "out.wav", "pipe.wav",
                 "outside/secret.wav", "outside/absent.wav", ".hidden.wav", "given.wav", ""):
        for error in [page.refusal("set", key="convolve.ir", text=name),
                      page.refusal("set", key="convolve.ir", path=f"0:{name}"),
                      page.refusal("add", effect="convolve", index=0, path=name)]:
            assert f"'{name}' is not a file in the library" in error and "--library" in error
    assert "not a key" in page.refusal("set", key=f"convolve.ir={secret}", text="")
    assert "not a file in" in page.refusal("set", key="eq.file", text="include.txt")
    for name in "include.txt", "convolution.txt":
        assert "not a file in" in page.refusal("add", effect="apo", index=0, path=page.item(name))
    for path in [*(page.item(f"{name}.yaml") for name in presets), "lib-not/other.yaml",
                 "0:outside/other.yaml", "1:ir.yaml"]:
        assert "not a file in" in page.refusal("load", path=path), path
    assert page.ids == ["convolve", "eq"] and not page.status["can_undo"]

    # A file that the command line named may come back.
    page.do("save", name="start")
    page.do("set", key="convolve.ir", path=page.item("alias.wav"))
    page.do("load", path=page.item("start.yaml"))
    assert page.values["convolve.ir"]["text"] == "given.wav"


def test_saving_replaces_nothing_unasked_and_stays_in_the_library(pages):
    for name in "lib/mine.yaml", "outside.yaml":
        Path(name).write_text("mine")
    Path("lib/link.yaml").symlink_to("../outside.yaml")
    Path("lib/dangling.yaml").symlink_to("../new.yaml")
    page = pages("gain")
    for name in "mine", "mine.yaml":
        reply = page.ask("save", name=name)
        assert reply["exists"] and not reply["ok"]
    for name in "../outside", "../new", os.getcwd() + "/new", "", ".hidden", "a\nb", "a" * 300:
        assert "cannot name a file" in page.refusal("save", name=name, replace=True)
    for name in "link", "dangling":
        assert "is a link" in page.refusal("save", name=name, replace=True)
    assert Path("lib/mine.yaml").read_text() == Path("outside.yaml").read_text() == "mine"
    assert len(os.listdir("lib")) == 3 and not Path("new.yaml").exists()
    page.do("save", name="mine", replace=True)
    assert "effect: gain" in Path("lib/mine.yaml").read_text()


@pytest.mark.extended
def test_only_an_installed_plugin_is_loaded(pages, warpfx):
    installed = warpfx.build / "tests/plugins/good"
    warpfx.env["LADSPA_PATH"] = str(installed)
    shutil.copy(installed / "fixtures.so", "lib/pack.so")
    # Had it been opened, the loader would have said that this is no plugin.
    Path("lib/junk.so").write_text("junk")
    entries = ["ladspa, file: pack.so, label: delay", "ladspa, file: ./junk.so",
               "plugin, file: junk.so", f"clap, file: {os.getcwd()}/lib/junk.so",
               "ladspa, file: fixtures, label: delay"]
    for index, entry in enumerate(entries):
        Path(f"lib/{index}.yaml").write_text(f"chain: [{{effect: {entry}}}]")
    page = pages()
    for index in range(4):
        assert "is not installed" in page.refusal("load", path=page.item(f"{index}.yaml"))
    for effect in "ladspa", "plugin", "lib/pack.so":
        assert "unknown effect" in page.refusal("add", effect=effect, index=0,
                                                path=page.item("pack.so"))
    page.do("load", path=page.item("4.yaml"))
    assert "which plugin" in page.refusal("set", key="ladspa.file", text="pack.so")
    page.do("save", name="again")
    page.do("load", path=page.item("again.yaml"))


def install_only(warpfx, plugin):
    Path("installed").mkdir()
    shutil.copy(warpfx.build / "tests/plugins" / plugin, "installed")
    for variable in "LV2", "CLAP", "VST3", "WARPFX_PLUGIN":
        warpfx.env[f"{variable}_PATH"] = os.path.abspath("none")
    warpfx.env["LADSPA_PATH"] = os.path.abspath("installed")


@pytest.mark.extended
def test_a_plugin_is_added_only_by_its_id_in_the_scan(pages, warpfx):
    install_only(warpfx, "good/fixtures.so")
    Path("fixtures.so").write_text("A bare name would find this file first.")
    warpfx.run("list plugins")  # fills the cache, so that the page's scan is quick
    page = pages("gain")
    page.do("scan")
    page.wait(lambda: "plugins" in page.latest)
    listed = page.latest["plugins"]["plugins"]
    assert "fixtures.so" not in str(listed)
    for named in "fixtures.so", os.path.abspath("installed/fixtures.so"), "0":
        assert "not installed" in page.refusal("add", plugin=named, index=0)

    [delay] = [each for each in listed if each["name"] == "Test delay"]
    assert page.do("add", plugin=delay["id"], index=0)["id"] == "ladspa"
    first = page.latest["chain"]["entries"][0]
    assert page.ids == ["ladspa", "gain"] and first["title"] == delay["name"] and first["sandboxed"]
    page.do("undo")
    assert page.ids == ["gain"]


def open_files(process):
    files = set()
    for link in glob.glob(f"/proc/{process}/fd/*"):
        with contextlib.suppress(OSError):  # closed meanwhile
            files.add(os.readlink(link))
    return files


@pytest.mark.extended
def test_the_scan_holds_none_of_the_players_descriptors(pages, rig, warpfx):
    """libjack's sockets stay open across exec, and jackd keeps a client until they are closed."""
    install_only(warpfx, "bad/hangs.so")
    pages("gain").do("scan")
    rig.wait(lambda: os.path.exists("helper.pid") and Path("helper.pid").read_text(), "the scan")
    helper = int(Path("helper.pid").read_text())
    shared = open_files(helper) & open_files(rig.process.pid)
    with contextlib.suppress(ProcessLookupError):  # the scan ends it after 5 s
        os.kill(helper, signal.SIGKILL)
    assert shared <= {os.devnull}


@pytest.mark.extended
def test_with_no_library_nothing_is_read_or_written_and_each_run_has_its_own_token(rig, port):
    urls = []
    for _ in range(2):
        rig.start(f"--ui localhost:{port} gain")
        urls.append(page_address(rig.messages))
        page = Page(urls[-1])
        assert not page.latest["catalog"]["can_write"]
        assert all(item["builtin"] for item in page.latest["catalog"]["library"])
        assert "--library DIR" in page.refusal("save", name="a")
        assert "--library DIR" in page.refusal("record", on=True)
        rig.interrupt()
    assert urls[0] != urls[1] and urls[1].startswith(f"http://localhost:{port}/")


@pytest.mark.extended
@pytest.mark.parametrize("host, listed", [("127.0.0.2", "0200007F"), ("0.0.0.0", "00000000")])
def test_a_named_host_is_listened_on_with_the_same_guards(rig, host, listed):
    rig.start(f"--ui={host}:0")
    printed = urlsplit(page_address(rig.messages))
    assert listening_addresses(printed.port) == [listed] and printed.hostname != "0.0.0.0"
    url = f"http://127.0.0.2:{printed.port}{printed.path}"
    assert socket_status(url) == 101 and fetch(url, "/")[0] == 403
    assert fetch(url, printed.path, Host=f"other.test:{printed.port}")[0] == 403
    by_name = fetch(url, printed.path, Host=f"{socket.gethostname()}.local:{printed.port}")
    assert by_name[0] == (200 if host == "0.0.0.0" else 403)
    rig.interrupt()


@pytest.mark.extended
def test_a_bad_address_or_folder_is_refused(warpfx, server):
    server.run()
    Path("file").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        warpfx.refuses(f"live --ui={taken.getsockname()[1]}", "--ui", "in use")
    warpfx.refuses("live --ui=65536", "--ui", "0 to 65535", status=2)
    warpfx.refuses("live --ui --library absent", "--library absent", "No such file")
    warpfx.refuses("live --ui --library file", "--library file", "Not a directory")
    warpfx.refuses("live --library .", "add --ui", status=2)


@pytest.mark.extended
def test_malformed_requests_are_answered_and_oversized_ones_end_the_connection(pages, rig):
    page = pages("gain")
    for text in ["", "{", "[]", "7", "{}", '{"do": 1}', '{"do": "set\\u0000"}', "[" * 8000]:
        page.socket.send(text)
        assert "malformed request" in page.next("reply")["error"], text
    good = {"key": "gain.level", "number": 1, "effect": "gain", "index": 0, "id": "gain",
            "name": "a", "on": False, "bpm": 100, "side": 0, "path": "hall", "what": "saved"}
    for action in "set add remove move load select save bypass tempo record compare hear learn " \
                  "forget".split():
        for wrong in [], -1e300, -1:
            assert page.refusal(action, **dict.fromkeys(good, wrong)), action
    assert "did you mean 'undo'" in page.refusal("unod")
    assert "takes -144 to 96 dB" in page.refusal("set", key="gain.level", number=1e300)
    assert page.ids == ["gain"] and not page.status["edited"]

    request = json.dumps({"do": "set", "key": "gain.level", "number": -3})
    page.socket.send_frame(websocket.ABNF.create_frame(request[:9], websocket.ABNF.OPCODE_TEXT, 0))
    page.socket.send_frame(websocket.ABNF.create_frame(request[9:], websocket.ABNF.OPCODE_CONT))
    assert page.next("reply")["ok"]

    for payload, opcode in [(" " * 9000, websocket.ABNF.OPCODE_TEXT),
                            (b"{}", websocket.ABNF.OPCODE_BINARY)]:
        other = Page(page.url)
        other.socket.send(payload, opcode)
        with pytest.raises((json.JSONDecodeError, ConnectionError, websocket.WebSocketException)):
            other.next("reply")
    page.do("set", key="gain.level", number=-6)
    rig.interrupt()


@pytest.mark.extended
def test_idle_stalled_and_flooding_clients_touch_neither_the_sound_nor_other_pages(pages, rig):
    page = pages("gain level=-6dB")
    rig.feed(NOISE, 2)
    rig.settle()
    start, address = rig.position, urlsplit(page.url)
    idle = [socket.create_connection((address.hostname, address.port)) for _ in range(200)]
    for connection in idle[-20:]:
        connection.send(b"GET / HTTP/1.1\r\nHost: ")
    assert fetch(page.url, address.path)[0] == 200

    # It never reads, so warpfx must stop taking its requests, and its own writes then block.
    small = [(socket.SOL_SOCKET, option, 4096) for option in (socket.SO_RCVBUF, socket.SO_SNDBUF)]
    flooder, slow = Page(page.url, sockopt=small), Page(page.url, sockopt=small)
    request = json.dumps({"do": "set", "key": "gain.level", "number": -6})
    burst = websocket.ABNF.create_frame(request, websocket.ABNF.OPCODE_TEXT).format() * 1000
    flooder.socket.settimeout(1)
    with pytest.raises(TimeoutError):
        for _ in range(1000):
            flooder.socket.sock.sendall(burst)

    for index in range(1, 31):
        page.do("add", effect="tap", index=index)
    slow.wait(lambda: slow.ids == page.ids and slow.values == page.values)
    others = [Page(page.url) for _ in range(13)]
    assert socket_status(page.url) == 503
    for other in others:
        other.close()
    page.wait(lambda: socket_status(page.url) == 101)

    fed, heard = rig.take()
    sound.assert_same(heard[start:], np.hstack([fed, fed])[start:] * sound.factor(-6))
    assert rig.interrupt()["late_blocks"] == 0


@pytest.mark.extended
def test_a_dead_connection_is_closed_and_a_quiet_page_stays(pages):
    page = pages("gain")
    address = urlsplit(page.url)
    dead = open_socket(page.url).sock
    idle = socket.create_connection((address.hostname, address.port))

    def is_closed(connection):
        """It takes what comes, but answers no ping."""
        try:
            return not connection.recv(1 << 20, socket.MSG_DONTWAIT)
        except (BlockingIOError, ConnectionError) as error:
            return isinstance(error, ConnectionError)

    dead.setblocking(False)
    page.wait(lambda: is_closed(dead) and is_closed(idle))
    page.do("set", key="gain.level", number=-3)
