"""Every command in the manual runs: here, page by page, or in what ELSEWHERE names."""

import json
import re
import shutil
from pathlib import Path

import pytest

import stock
from manual import PAGES, ROOT, blocks, commands, split
from reader import Reader

PYTEST = "/usr/bin/python3 -m pytest"
INSTALL_BUILD = "tests/install/conftest.py", "def built("
SLURM = "tests/cluster/test_cluster.py", "def test_a_slurm_array"
# These would build everything again, change the machine or the manual, or run the tests inside the
# tests. Each has the file, and the words in it, of what does the same work.
ELSEWHERE = {
    "./dev test": (".ci/run", '/dev" test'),
    "./dev package": INSTALL_BUILD,
    "sudo apt-get install ./build/package/warpfx_*.deb":
        ("tests/install/test_installed.py", "def test_the_package_depends_on"),
    "cmake -S . -B build/release -G Ninja": INSTALL_BUILD,
    "cmake --build build/release": INSTALL_BUILD,
    "sbatch --array=1-8 cluster/batch.sbatch 8 --out-dir wet dry --preset hall": SLURM,
    "sbatch --array=3 cluster/batch.sbatch 8 --out-dir wet dry --preset hall": SLURM,
    "./dev bench offline --job B": ("tests/bench/test_offline_bench.py", "def test_a_quick_run"),
    "./dev bench kernels --job multiply":
        ("tests/bench/test_kernels_bench.py", "def test_a_quick_run"),
    "ninja -C build/test-release && ctest --test-dir build/test-release -R NAME":
        ("scripts/test.sh", "run_ctest()"),
    f"WARPFX_BUILD=$PWD/build/test-release {PYTEST} -k NAME": ("scripts/test.sh", "run_pytest()"),
    f"WARPFX_BUILD=$PWD/build/test-release {PYTEST} tests/live -k NAME":
        ("scripts/test.sh", "run_pytest()"),
    f"WARPFX_BUILD=$PWD/build {PYTEST} tests/report": ("scripts/test.sh", "run_pytest()"),
    "/usr/bin/python3 scripts/screenshot.py --warpfx build/warpfx":
        ("tests/report/conftest.py", "start_browser"),
}
# The names that a page gives to the files that it shows.
SHOWN_FILES = {
    ("docs/presets.md", "yaml"): "hall.yaml",
    ("docs/batch.md", "json"): "training.jsonl",
}
# Their reader starts from a clone, and has warpfx on the PATH only if they say how.
FIRST_PAGES = ["README.md", "docs/install.md", "docs/library.md", "docs/writing-plugins.md"]


def runnable(lines):
    return [command for command in lines if command not in ELSEWHERE]


def follow(reader, page):
    for language, text in blocks(page):
        name = SHOWN_FILES.get((page, language), f"shown.{language}")
        if language == "sh":
            reader.follow(runnable(split(text)))
        elif language == "yaml":
            Path(name).write_text(text)
            reader.run(f"warpfx check --preset {name}")
        elif language == "json":
            Path(name).write_text(text)
            for value in text.splitlines() if name.endswith(".jsonl") else [text]:
                json.loads(value)


@pytest.fixture
def reader(rig, port):
    return Reader(rig, port)


def test_the_readme_needs_only_a_clone(warpfx, reader):
    stock.fresh_clone(warpfx)
    follow(reader, "README.md")


def test_the_library_and_a_plugin_build_against_the_users_own_prefix(warpfx, reader):
    stock.built_clone(warpfx)
    follow(reader, "docs/install.md")
    follow(reader, "docs/library.md")
    shutil.rmtree("build")
    stock.plugin_project()
    follow(reader, "docs/writing-plugins.md")


@pytest.mark.parametrize("page", [page for page in PAGES if page not in FIRST_PAGES and (
    runnable(commands(page)) or {"yaml", "json"} & dict(blocks(page)).keys())])
def test_a_page(warpfx, reader, page):
    stock.own_files()
    reader.env["PATH"] = f"{warpfx.build}:{reader.env['PATH']}"
    follow(reader, page)


def test_what_is_left_to_others_is_in_the_manual_and_is_covered():
    assert ELSEWHERE.keys() <= {command for page in PAGES for command in commands(page)}
    for file, words in ELSEWHERE.values():
        assert words in (ROOT / file).read_text()


def test_no_command_hides_in_another_kind_of_block():
    for page in PAGES:
        for language, text in blocks(page):
            assert language in {"sh", "yaml", "json", "c", "cmake", "text", ""}, page
            if language != "sh":
                for line in re.findall(r"^(?:\$ |warpfx |\./dev |sudo |cmake ).*", text, re.M):
                    assert re.search(r"\b[A-Z]{3,}\b|\w\|\w| A B ", line), f"{page}: not a synopsis"
