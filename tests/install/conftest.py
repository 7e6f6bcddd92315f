"""One unoptimised build of a git clone is installed and packed, and then deleted with its source.

These tests do not depend on how any other build was made, so they run once, by name.
"""

import importlib
import shutil
import sys
from types import SimpleNamespace

import pytest

from commands import ROOT, commit_working_tree, run

sys.path.append(str(ROOT / "tests/docs"))
handed_to = importlib.import_module("manual").handed_to


def start_project(project):
    """The manual's commands are typed in the consumer, so that one build serves them all.

    Its objects lie outside its two build folders, and those share ninja's log by being one.
    """
    shutil.copytree(ROOT / "tests/install/consumer", project)
    shutil.copytree(ROOT / "scripts", project / "scripts")
    shutil.copy(ROOT / "dev", project)
    (project / "build").mkdir()
    (project / "build/package").symlink_to("release")
    commit_working_tree(project / "origin")


def type_in(project, command, **settings):
    """The manual's commands have no -D, so the settings come in a toolchain file."""
    settings |= {"URL": (project / "origin").as_uri(), "WFX_CUDA": "OFF",
                 "FETCHCONTENT_BASE_DIR": project / "fetched"}
    toolchain = project / "settings.cmake"
    toolchain.write_text("".join(f'set({name} "{value}" CACHE STRING "")\n'
                                 for name, value in settings.items()))
    run("bash", "-c", command, cwd=project, CMAKE_TOOLCHAIN_FILE=toolchain, WARPFX_NVRTC="OFF")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    [package, configure, compile_all] = handed_to(__file__)
    top = tmp_path_factory.mktemp("install")
    project, build = top / "project", top / "project/build/release"
    start_project(project)

    # First as a project would take it that has no sound card libraries.
    type_in(project, f"{configure} && {compile_all}")
    default_cache = (build / "CMakeCache.txt").read_text()
    fetched = {name: run(build / f"echo_{name}") for name in ["warpfx", "static"]}

    type_in(project, package, WFX_PROGRAM="ON", WFX_LV2="ON", WFX_INSTALL="ON")
    # What ./dev build makes must be enough to install.
    for made in [*project.rglob("libwarpfx*"), *project.rglob("warpfx.1.gz"),
                 *project.rglob("warpfx.so")]:
        made.unlink()
    run("ninja", "-C", project / "build/package", "wfx_installed")
    run("cmake", "--install", build, "--prefix", "/opt/first", DESTDIR=top / "stage")
    (top / "stage/opt/first").rename(top / "moved prefix")
    [deb] = (project / "build/package").glob("*.deb")
    deb = deb.rename(top / deb.name)
    run("dpkg-deb", "--extract", deb, top / "unpacked")
    shutil.rmtree(project)
    return SimpleNamespace(prefix=top / "moved prefix", deb=deb, unpacked=top / "unpacked/usr",
                           stage=top / "stage", default_cache=default_cache, fetched=fetched)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS"]:
        monkeypatch.setenv(name, str(tmp_path))
