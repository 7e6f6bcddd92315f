"""One unoptimised build of a git clone is installed and packed, and then deleted with its source.

These tests do not depend on how any other build was made, so they run once, by name.
"""

import os
import shutil
from types import SimpleNamespace

import pytest

from commands import ROOT, run


def commit_working_tree(folder):
    for name in run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", "-b", "main", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test", cwd=folder,
        GIT_CONFIG_GLOBAL=os.devnull)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    top = tmp_path_factory.mktemp("install")
    origin, build = top / "origin", top / "build"
    commit_working_tree(origin)

    # First as a project would take it that has no sound card libraries.
    run("cmake", "-S", ROOT / "tests/install/consumer", "-B", build, "-G", "Ninja",
        f"-DURL={origin.as_uri()}", "-DWFX_CUDA=OFF")
    default_cache = (build / "CMakeCache.txt").read_text()
    run("cmake", "-DWFX_PROGRAM=ON", "-DWFX_INSTALL=ON", build)
    run("ninja", "-C", build)
    fetched = {name: run(build / f"echo_{name}") for name in ["warpfx", "static"]}

    run("cmake", "--install", build, "--prefix", "/opt/first", DESTDIR=top / "stage")
    (top / "stage/opt/first").rename(top / "moved prefix")
    run("cpack", "-B", top / "packed", cwd=build)
    [deb] = (top / "packed").glob("*.deb")
    run("dpkg-deb", "--extract", deb, top / "unpacked")
    shutil.rmtree(origin)
    shutil.rmtree(build)
    return SimpleNamespace(prefix=top / "moved prefix", deb=deb, unpacked=top / "unpacked/usr",
                           stage=top / "stage", default_cache=default_cache, fetched=fetched)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS"]:
        monkeypatch.setenv(name, str(tmp_path))
