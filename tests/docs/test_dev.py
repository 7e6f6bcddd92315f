"""./dev for a user who is not root, on a machine that has no compiler."""

import shutil
import subprocess
from pathlib import Path

import pytest

import stock

INSTALL = "install -y --no-install-recommends gcc libc6-dev cmake ninja-build "


def pretend(program, script):
    Path("bin", program).write_text(f"#!/bin/sh\n{script}\n")
    Path("bin", program).chmod(0o755)


@pytest.fixture
def last_words(warpfx):
    stock.fresh_clone(warpfx)
    Path("bin").mkdir()
    for program in "bash", "dirname", "env", "flock", "mkdir", "readlink", "realpath":
        Path("bin", program).symlink_to(shutil.which(program))
    pretend("apt-get", 'echo "$*" >>asked; exit 100')

    def run():
        # bash takes EUID from the environment.
        env = {"PATH": Path("bin").absolute(), "EUID": "1000"}
        done = subprocess.run(["./dev", "run"], env=env, capture_output=True, text=True)
        assert done.returncode == 1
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
