"""The Python package, from a git URL and as a wheel, with its source gone.

pip builds the URL's commit once, unoptimised, and ./dev wheel takes that build from pip's cache.
"""

import importlib
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import soundfile

from commands import ROOT, commit_working_tree, run

sys.path.append(str(ROOT / "tests/docs"))
manual = importlib.import_module("manual")
handed_to = manual.handed_to

QUICKLY = {"SKBUILD_CMAKE_BUILD_TYPE": "None", "SKBUILD_CMAKE_DEFINE": "WFX_CUDA_SM=75"}
SYSTEM_LIBRARY = r"(ld-linux.*|lib(c|m|dl|pthread|rt|z|gcc_s|stdc\+\+))\.so"


def new_environment(folder):
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    [from_git, make_wheel, from_wheel] = handed_to(__file__)
    top = tmp_path_factory.mktemp("python")
    clone = top / "clone"
    commit_working_tree(clone)
    url = f"git+{clone.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=clone).strip()}"
    programs = {source: new_environment(top / source) for source in ("git", "wheel")}

    def type_in(command, source, **settings):
        # Debian's own programs, among which there is no CUDA Toolkit.
        run("bash", "-c", command, cwd=clone, PATH=f"{programs[source]}:/usr/bin:/bin",
            PIP_CACHE_DIR=top / "cache", PIP_NO_CACHE_DIR="", **settings)

    type_in(from_git.replace("pip install .", f"pip install {url}"), "git", **QUICKLY)
    # pip looks in its cache only for a requirement that has a name.
    type_in(f"{make_wheel} {url}#egg=warpfx", "wheel", **QUICKLY)
    type_in(from_wheel, "wheel")
    [wheel] = clone.glob("build/wheel/*.whl")
    wheel = wheel.rename(top / wheel.name)
    shutil.rmtree(clone)
    return SimpleNamespace(programs=programs, wheel=wheel)


def in_environment(installed, source, *words, **settings):
    """With no compiler, nor any other program, on the PATH."""
    folder = installed.programs[source]
    return run("/usr/bin/env", "-i", f"PATH={folder}", f"HOME={Path.cwd()}",
               *(f"{name}={value}" for name, value in settings.items()), *words)


@pytest.mark.parametrize("source", ["git", "wheel"])
def test_the_readmes_example_runs(installed, source):
    example = next(text for language, text in manual.blocks("README.md") if language == "python")
    Path("example.py").write_text(example)
    printed = in_environment(installed, source, "python", "-W", "error", "example.py")
    assert printed.splitlines() == re.findall(r"^print\(.*# (.*)", example, re.MULTILINE) != []


@pytest.mark.parametrize("source", ["git", "wheel"])
def test_it_has_the_program_with_cuda_and_its_types(installed, source):
    version = in_environment(installed, source, "python", "-c",
                             "import importlib.metadata as m, warpfx; print(warpfx.__version__);"
                             "assert m.version('warpfx') == warpfx.__version__;"
                             "assert 'warpfx/py.typed' in map(str, m.files('warpfx'))")
    assert version.strip() in in_environment(installed, source, "warpfx", "--version")
    standin = Path(os.environ.get("WARPFX_BUILD", ROOT / "build")).resolve() / "tests/cuda_driver"
    for driver in 12000, 13000:
        backends = in_environment(installed, source, "warpfx", "list", "backends",
                                  LD_LIBRARY_PATH=standin, WFX_STANDIN_VERSION=driver)
        assert "Stand-in GPU 0" in backends


def test_the_wheel_loads_only_its_own_libraries_and_the_systems(installed):
    """It resamples an IR in FLAC, which takes libFLAC and libsoxr."""
    soundfile.write("ir.flac", [0.0] * 100 + [0.5] + [0.0] * 99, 32000)
    script = ("import warpfx; print(warpfx.convolve([1.0], 'ir.flac', 48000).sum());"
              "print(open('/proc/self/maps').read())")
    gain, _, maps = in_environment(installed, "wheel", "python", "-c", script).partition("\n")
    assert float(gain) == pytest.approx(0.5, abs=1e-3)
    home = installed.programs["wheel"].parent
    [program] = home.glob("lib/*/site-packages/warpfx/bin/warpfx")
    [library] = home.glob("lib/*/site-packages/warpfx/libwarpfx.so")
    for path in re.findall(r"=> (\S+)", run("ldd", program, library)):
        assert path.startswith(str(home)) or re.match(SYSTEM_LIBRARY, Path(path).name), path
    assert not re.search(r" /(usr/)?lib/\S*lib(sndfile|soxr|gomp|FLAC)", maps)


def test_each_library_of_the_wheel_has_its_licence_and_none_is_gpl(installed):
    wheel = zipfile.ZipFile(installed.wheel)
    assert re.search(r"-py3-none-manylinux_\d", installed.wheel.name)
    licences = {Path(name).name: wheel.read(name).decode() for name in wheel.namelist()
                if "/licenses/" in name and not name.endswith("/")}
    assert "MIT" in licences["LICENSE"] and "LESSER GENERAL PUBLIC" in licences["LGPL-2.1"]
    libraries = {re.split(r"-[0-9a-f]{8}\.", Path(name).name)[0]: wheel.read(name)
                 for name in wheel.namelist() if name.startswith("warpfx.libs/lib")}
    assert b"GCC_" not in libraries["libgomp"] and len(libraries.pop("libgomp")) < 100000
    listed = re.findall(r"^(\S+): (\S+), from (\S+)=", licences["README.txt"], re.MULTILINE)
    assert {name for name, _, _ in listed} == set(libraries) > {"libsndfile", "libsoxr"}
    for _, licence, package in listed:
        assert not licence.startswith(("GPL", "AGPL")) and "opyright" in licences[f"{package}.txt"]
    assert "libmp3lame" in libraries and "https://lame.sourceforge.io" in licences["README.txt"]
    assert "GNU LIBRARY GENERAL PUBLIC" in licences["LGPL-2"] and "GPL-1" in licences
    [metadata] = [name for name in wheel.namelist() if name.endswith("/METADATA")]
    [declared] = re.findall(r"^License-Expression: (.*)", wheel.read(metadata).decode(), re.M)
    assert set(declared.split(" AND ")) == {"MIT", *(licence for _, licence, _ in listed)}
