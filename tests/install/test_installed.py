"""What is installed and packed, used with no source or build left."""

import ctypes
import os
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import soundfile

from commands import ROOT, run
from manual import handed_to

EXAMPLE = ROOT / "examples/library"
# The click itself, and its echo 250 ms later at -20 dB.
ECHO = "0.000 s: 1.00\n0.250 s: 0.10\n"


def library(built, name):
    [path] = built.prefix.glob(f"lib*/**/{name}")
    return path


def pkg_config(built, *options):
    folder = library(built, "warpfx.pc").parent
    return shlex.split(run("pkg-config", *options, "warpfx", PKG_CONFIG_LIBDIR=folder))


def symbols(*options):
    return {row[2].split("@")[0] for row in map(str.split, run("nm", *options).splitlines())
            if len(row) == 3 and row[1] != "A"}


@pytest.mark.parametrize("place", ["prefix", "unpacked"])
def test_the_program_renders_a_built_in_preset(built, place):
    soundfile.write("click.wav", [0.5], 48000, "FLOAT")
    run(getattr(built, place) / "bin/warpfx", "render", "click.wav", "out.wav",
        "--preset", "slap-back")
    out = soundfile.read("out.wav")[0]
    # The preset has the dry sound at -1.1 dB, and one repeat after 110 ms.
    assert out[0] == pytest.approx(0.5 * 10 ** (-1.1 / 20))
    assert np.flatnonzero(out)[1] == 5280


@pytest.mark.parametrize("place", ["prefix", "unpacked"])
def test_a_host_finds_the_lv2_plugins_and_their_presets(built, place):
    folder = getattr(built, place) / "lib/lv2"
    soundfile.write("click.wav", np.pad([[0.5, 0.5]], [(0, 4800), (0, 0)]), 48000, "FLOAT")
    run("lv2apply", "-i", "click.wav", "-o", "out.wav", "urn:warpfx:reverb", LV2_PATH=folder)
    out = soundfile.read("out.wav")[0]
    assert out[0, 0] == pytest.approx(0.5) and out[2400:].any()
    assert symbols("-D", "--defined-only", folder / "warpfx.lv2/warpfx.so") == {"lv2_descriptor"}
    named = re.findall(r"<(presets/.*?)>", (folder / "warpfx.lv2/presets.ttl").read_text())
    assert named and all((folder / "warpfx.lv2" / name).is_file() for name in named)


def test_everything_lands_under_the_prefix_and_names_no_path(built):
    assert not [path for path in built.stage.rglob("*") if not path.is_dir()]
    presets = {path.name for path in (built.prefix / "share/warpfx/presets").iterdir()}
    assert presets == {path.name for path in (ROOT / "presets").iterdir()}
    assert (built.prefix / "share/doc/warpfx/copyright").read_text().startswith("MIT License")
    for path in [library(built, "warpfx.pc"), *built.prefix.rglob("*.cmake")]:
        assert not re.search(f"/opt/first|/usr/local/(lib|include)|{built.stage.parent}",
                             path.read_text()), path


@pytest.mark.parametrize("place", ["prefix", "unpacked"])
def test_the_installed_pages_lead_to_files_that_exist(built, place):
    """A path in the code or its tests describes the source tree, and is looked for there."""
    top = getattr(built, place) / "share/doc/warpfx"
    homes = dict.fromkeys(["cluster", "docs", "examples"], top) | {
        "presets": top.parents[1] / "warpfx"} | dict.fromkeys(
        ["cmake", "effects", "host", "kernels", "packaging", "scripts", "tests"], ROOT)
    wanted = set()
    for page in top.rglob("*.md"):
        text = page.read_text()
        links = re.findall(r"\]\((?!\w+:)([^)#]+)", text) + re.findall(r'src="([^":]+)"', text)
        wanted |= {(page.parent / link).resolve() for link in links}
        cited = re.findall(rf"(?<=[`\s])({'|'.join(homes)})/([\w./-]*\w)", text)
        wanted |= {homes[folder] / folder / rest for folder, rest in cited if "NAME" not in rest}
    assert {top / "examples/library/echo.c", (top / "cluster/batch.sbatch").resolve()} <= wanted
    assert [path for path in wanted if not path.exists()] == []


def test_the_package_depends_on_what_it_links_and_on_no_driver(built):
    depends = run("dpkg-deb", "--field", built.deb, "Depends")
    for package in ["libc6", "libsndfile1", "libsoxr0", "libportaudio2", "liblilv-0-0"]:
        assert package in depends
    assert not re.search("opencl|warpfx|-dev", depends)
    relations = run("dpkg-deb", "--field", built.deb, "Depends", "Recommends", "Suggests")
    assert "libopencl1" in relations and not re.search("nvidia|cuda", relations)


def test_apt_would_install_the_package_as_the_manual_says(built):
    """apt only simulates, and knows of no packages but this one and the machine's own."""
    [command] = handed_to(__file__)
    Path("build/package").mkdir(parents=True)
    Path("build/package", built.deb.name).symlink_to(built.deb)
    Path("apt.conf").write_text("""
        APT::Get::Simulate "true";
        Dir::Etc { sourcelist "-"; sourceparts "-"; };
        Dir::Cache { pkgcache ""; srcpkgcache ""; };
        """)
    # The real sudo would drop APT_CONFIG, and nothing but apt-get heeds it.
    sudo = 'sudo() { [[ $1 == apt-get ]] && "$@"; }'
    plan = run("bash", "-c", f"{sudo}; {command}", APT_CONFIG=Path("apt.conf").absolute())
    assert re.findall(r"^(Inst|Remv) (\S+)", plan, re.M) == [("Inst", "warpfx")]


def test_a_build_with_cuda_links_no_driver_either():
    build = Path(os.environ.get("WARPFX_BUILD", ROOT / "build"))
    for name in ["warpfx", "libwarpfx.so"]:
        needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", build / name))
        assert "libc.so.6" in needed
        assert not re.search("cuda|libnv|OpenCL", " ".join(needed))


def test_the_shared_library_exports_its_header_and_no_more(built):
    header = run("cc", "-E", "-P", *pkg_config(built, "--cflags"), EXAMPLE / "echo.c")
    declared = set(re.findall(r"^(?!static|typedef)\w.*?\b(wfx_\w+)\(.*[,;]$", header, re.M))
    shared = library(built, "libwarpfx.so")
    assert symbols("-D", "--defined-only", shared) == declared
    headers = run("objdump", "-p", shared)
    assert re.search(r"SONAME +libwarpfx.so.0\n", headers)
    assert not re.search("portaudio|liblo", headers)


def test_the_library_has_no_way_to_print_exit_or_catch_a_signal(built):
    used = set(re.findall(r" U (\w+)", run("nm", "-D", library(built, "libwarpfx.so"))))
    assert "vsnprintf" in used
    assert not used & {"exit", "abort", "printf", "puts", "perror", "stdout", "signal", "sigaction",
                       "setlocale"}


def test_the_static_library_keeps_to_its_prefix(built):
    names = symbols("-g", "--defined-only", library(built, "libwarpfx.a"))
    assert "wfx_processor_process" in names
    assert not [name for name in names if not name.startswith("wfx_")]


@pytest.mark.parametrize("language", ["cc -std=c99", "c++ -std=c++11 -x c++"])
def test_pkg_config_links_the_shared_library(built, language):
    run(*language.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", EXAMPLE / "echo.c",
        *pkg_config(built, "--cflags", "--libs"))
    assert run("./a.out", LD_LIBRARY_PATH=library(built, "libwarpfx.so").parent) == ECHO


def test_pkg_config_links_the_static_library(built):
    flags = pkg_config(built, "--cflags", "--libs", "--static")
    run("cc", EXAMPLE / "echo.c", *[flag.replace("-lwarpfx", "-l:libwarpfx.a") for flag in flags])
    assert run("./a.out") == ECHO


def test_find_package_gives_both_libraries(built):
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(both C)
        add_subdirectory("{EXAMPLE}" example)
        find_package(warpfx REQUIRED)
        add_executable(alone "{EXAMPLE}/echo.c")
        target_link_libraries(alone warpfx::static warpfx::effect)""")
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={built.prefix}")
    run("ninja", "-C", "build")
    assert run("build/example/echo") == run("build/alone") == ECHO
    assert "libwarpfx" not in run("objdump", "-p", "build/alone")


def test_fetch_content_gives_both_libraries_and_leaves_the_project_alone(built):
    assert built.fetched == {"warpfx": ECHO, "static": ECHO}
    assert "CMAKE_BUILD_TYPE:STRING=\n" in built.default_cache
    assert "WFX_INSTALL:BOOL=OFF" in built.default_cache
    assert "PORTAUDIO" not in built.default_cache


def test_the_library_loads_at_run_time_and_all_state_its_version(built):
    version = ctypes.CDLL(str(library(built, "libwarpfx.so"))).wfx_version
    version.restype = ctypes.c_char_p
    assert run(built.prefix / "bin/warpfx", "--version") == f"warpfx {version().decode()}\n"
    assert pkg_config(built, "--modversion") == [version().decode()]
    assert run("dpkg-deb", "--field", built.deb, "Version").strip() == version().decode()
