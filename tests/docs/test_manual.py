"""Every command in the manual runs: here, page by page, or in the test that ELSEWHERE names."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stock
from manual import ELSEWHERE, FENCED, PAGES, ROOT, blocks, commands, inline_commands, runnable
from reader import Reader

# Their reader starts from a clone, which a test of their own lays out.
FIRST_PAGES = ["README.md", "docs/tutorial.md", "docs/install.md", "docs/library.md",
               "docs/writing-plugins.md", "docs/recipes/daw.md", "docs/daw.md",
               "docs/internals/development.md", "docs/internals/web-pages.md",
               "docs/internals/gpu-backends.md"]
PROGRAMS = {"$", *(command.split()[0] for page in PAGES for command in commands(page))}


@pytest.fixture
def reader(rig, port):
    return Reader(rig, port)


def test_the_readme_and_the_tutorial_need_only_a_clone(warpfx, reader):
    stock.fresh_clone(warpfx)
    reader.read("README.md")
    reader.read("docs/tutorial.md")


def test_the_library_and_a_plugin_build_against_the_users_own_prefix(warpfx, reader):
    stock.built_clone(warpfx)
    reader.read("docs/install.md")
    reader.read("docs/library.md")
    shutil.rmtree("build")
    stock.plugin_project()
    reader.read("docs/writing-plugins.md")


def test_a_developer_repeats_single_tests_and_tries_the_benchmarks(warpfx, reader):
    stock.clone_with_tests(warpfx)
    # ./dev would install these peers, and the page's job runs none of them.
    for peer in "fconvolver", "brutefir":
        stock.pretend(peer, "exit 1")
    stock.pretend("ffmpeg", '[ "$*" = -version ] && echo ffmpeg version 9.0')
    reader.put_on_path("bin")
    reader.env["WARPFX_FFMPEG"] = "ffmpeg"
    reader.read("docs/internals/development.md")
    c_test, cli_test, named_folder, offline, kernels = reader.outputs
    assert "100% tests passed" in c_test
    assert " 1 passed" in cli_test and " 1 passed" in named_folder
    assert re.search(r"^\| short: .* warpfx .*\n\| +\| sox ", offline, re.M)
    assert len(re.findall(r"^\| .*ultiply.*% \|$", kernels, re.M)) == kernels.count("% |") == 1


def test_the_lv2_plugins_are_found_where_the_page_puts_them(warpfx, reader):
    stock.own_files()
    Path("build").symlink_to(warpfx.build)
    reader.read("docs/recipes/daw.md")
    assert "urn:warpfx:convolve" in "".join(reader.outputs)
    reader.read("docs/daw.md")


def test_the_stand_in_driver_renders_with_no_gpu(warpfx, reader):
    stock.own_files()
    stock.fresh_clone(warpfx)
    stock.pretend("nvcc", "exit 1")  # or ./dev might install one
    reader.put_on_path("bin")
    reader.put_on_path(warpfx.build)
    del reader.env["LD_LIBRARY_PATH"]
    reader.env["WFX_STANDIN_LOG"] = "driver.log"
    reader.read("docs/internals/gpu-backends.md")
    assert re.search(r" launches=[1-9]", Path("driver.log").read_text())


def test_the_reports_tests_pass_and_its_picture_is_remade(warpfx, reader):
    """This is the only run of tests/report that ./dev test extended makes."""
    stock.own_files()
    stock.clone_with_tests(warpfx)
    Path("docs").mkdir()
    Path("build/tests").symlink_to(warpfx.build / "tests")  # for the stand-in CUDA driver
    # `ab` plays the picture's phrase at a sound card's pace, so it gets only the first note.
    stock.pretend("warpfx", f"""
        [[ $2 == phrase.wav ]] || exec "{warpfx.build}/warpfx" "$@"
        sox -V1 "$2" note.wav trim 0 0.1
        exec "{warpfx.build}/warpfx" "$1" note.wav "${{@:3}}" --tail 0.1s""", "build")
    reader.put_on_path("build")
    reader.read("docs/internals/web-pages.md")
    *_, tests, _ = reader.outputs
    assert re.search(r"= \d+ passed in ", tests)
    made, shown = (Image.open(root / "docs/report.png") for root in (Path(), ROOT))
    # The height depends on the typeface.
    assert made.width == shown.width and made.height == pytest.approx(shown.height, rel=0.25)
    assert np.median(made.convert("L")) < 64 and len(made.getcolors()) > 200  # dark, with plots


@pytest.mark.parametrize("page", [page for page in PAGES if page not in FIRST_PAGES and (
    runnable(commands(page)) or {"yaml", "json"} & dict(blocks(page)).keys())])
def test_a_page(warpfx, reader, page):
    stock.own_files()
    reader.put_on_path(warpfx.build)
    reader.read(page)


def test_the_commands_in_the_text_and_tables(warpfx, reader):
    """One that is only named is asked for its help. test_dev.py has the rest of ./dev's."""
    stock.fresh_clone(warpfx)
    reader.put_on_path("build")
    reader.rig.server.run()  # so that there is a device to list
    Path(".ladspa").mkdir()
    shutil.copy("/usr/lib/ladspa/amp_1181.so", ".ladspa")
    for text in sorted({text for page in PAGES for text in inline_commands(page)}):
        text = text.replace("COMMAND", "render").replace("EFFECT", "plate")
        if re.fullmatch(r"warpfx \w+", text):
            reader.run(f"{text} --help")
        elif text == "./dev build" or not text.startswith("./dev "):
            reader.follow([text])
    assert all(reader.outputs[1:])  # the first made the program that the others ran
    assert re.search(r"^ladspa +1 +0 +0 +0$", "".join(reader.outputs), re.M)


@pytest.mark.parametrize("file", ELSEWHERE)
def test_what_is_left_to_another_test_is_taken_by_it(file):
    assert "] = handed_to(__file__)" in (ROOT / file).read_text()


def test_no_command_hides_in_another_kind_of_block():
    for page in PAGES:
        unread = re.sub(FENCED, "", (ROOT / page).read_text(), flags=re.M)
        assert not re.search("```|~~~|<pre|<code", unread), page
        for language, text in blocks(page):
            assert language in {"sh", "yaml", "json", "c", "cmake", "python", "text", ""}, page
            for line in text.splitlines() if language != "sh" else []:
                if line.lstrip().partition(" ")[0] in PROGRAMS:
                    assert re.search(r"\b[A-Z]{3,}\b|\w\|\w| A B ", line), f"{page}: not a synopsis"
