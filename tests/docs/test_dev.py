"""./dev for a user who is not root, on a machine that has no compiler."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import stock
from manual import PAGES, ROOT, handed_to, inline_commands
from stock import pretend

INSTALL = "install --no-install-recommends gcc g++ libc6-dev cmake ninja-build "


@pytest.fixture
def last_words(warpfx):
    stock.fresh_clone(warpfx)
    pretend("apt-get", 'echo "$*" >>asked; exit 100')
    for program in "bash", "dirname", "env", "flock", "mkdir", "readlink", "realpath":
        Path("bin", program).symlink_to(shutil.which(program))

    def run(command="./dev run"):
        # bash takes EUID from the environment.
        env = {"PATH": Path("bin").absolute(), "EUID": "1000"}
        done = subprocess.run(command.split(), env=env, capture_output=True, text=True)
        assert done.returncode == 1, done.stderr
        return done.stderr.splitlines()[-1]

    return run


@pytest.mark.parametrize("sudo, cause, apt_calls", [
    (None, "there is no sudo", 0),
    ("exit 1", "sudo refused", 0),
    ('[ "$1" = true ] || exec "$@"', "could not install the packages", 2),
])
def test_root_is_given_the_whole_command(last_words, sudo, cause, apt_calls):
    Path("asked").touch()
    if sudo:
        pretend("sudo", sudo)
    assert last_words().startswith(
        f"dev: {cause}; as root, run this and try again: apt-get update; apt-get {INSTALL}")
    assert len(Path("asked").read_text().splitlines()) == apt_calls


def test_each_package_is_named_once_and_none_is_removed(last_words):
    pretend("sudo", '[ "$1" = true ] || exec "$@"')
    words = last_words().partition("apt-get install")[2].split()
    assert "libvorbis-dev" in words and len(words) == len(set(words))
    assert "--no-remove" in Path("asked").read_text().splitlines()[-1].split()


@pytest.mark.parametrize("command", ["build", "run --version"])
def test_what_dev_has_built_can_be_installed(warpfx, command):
    stock.fresh_clone(warpfx)
    with open("CMakeLists.txt", "a") as project:
        project.write("""
            add_custom_target(library touch libwarpfx.so)
            add_dependencies(wfx_installed library)
            install(FILES ${CMAKE_BINARY_DIR}/libwarpfx.so DESTINATION lib)""")
    subprocess.run(["./dev", *command.split()], check=True,
                   env={**os.environ, "WARPFX_NVRTC": "OFF"})
    subprocess.run(["cmake", "--install", "build", "--prefix", "prefix"], check=True)
    assert Path("prefix/lib/libwarpfx.so").exists()


def dev_commands(pages):
    return {text for page in pages for text in inline_commands(page) if text.startswith("./dev ")}


def test_each_command_in_the_text_gets_as_far_as_what_the_machine_lacks(last_words):
    for command in {text.partition(" [")[0] for text in dev_commands(PAGES)}:
        assert re.search("there is no sudo|Debian or Ubuntu|needs an NVIDIA", last_words(command))


def test_the_table_of_commands_is_that_of_the_usage():
    usage = subprocess.check_output([ROOT / "dev", "help"], text=True)
    synopses = dict(re.findall(r"^  ([a-z-]+)((?: \[.*\])?)", usage, re.M))
    table = (ROOT / "docs/internals/development.md").read_text().partition("## Tiers")[0]
    rows = re.findall(r"^\| `\./dev ([a-z-]+)(.*?)` ", table, re.M)
    assert [name for name, _ in rows] == list(synopses)
    for name, words in rows:
        assert set(re.findall("[a-z-]+", words)) <= set(re.findall("[a-z-]+", synopses[name]))


def test_ci_runs_the_readmes_command_and_then_the_extended_tests(tmp_path, monkeypatch):
    [command] = handed_to(__file__)
    monkeypatch.chdir(tmp_path)
    pretend("dev", 'echo ./dev "$@"')
    shutil.copytree(ROOT / ".ci", "bin/.ci")
    assert subprocess.check_output("bin/.ci/run", text=True) == f"{command}\n{command} extended\n"
