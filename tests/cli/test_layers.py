"""The code keeps to the table of folders in docs/internals/architecture.md."""

import graphlib
import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ABI = "host/include"

INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", re.DOTALL
)
PRINTING = re.compile(
    r"\b(stdout|stderr|STDOUT_FILENO|STDERR_FILENO)\b"
    r"|(?<![\w.>])(v?printf|puts|putchar|perror|v?(warn|err)x?)\s*\("
)
FLAG = re.compile(r"(?<![\w-])--[a-z]")
STREAM_USERS = {
    "host/io/sink.c": {"STDOUT_FILENO"},  # the output "-"
    "host/page/plugin_list.c": {"STDOUT_FILENO", "STDERR_FILENO"},  # a child's
    "host/plugins/lv2/stderr_capture.c": {"stderr", "STDERR_FILENO"},  # for what lilv prints
    "host/plugins/sandbox/child.c": {"STDOUT_FILENO", "STDERR_FILENO"},  # a child's, to a pipe
}


@pytest.fixture(scope="module")
def table():
    """What each folder may include, in the order of the page."""
    page = (ROOT / "docs/internals/architecture.md").read_text()
    rows = page.split("| Folder | Job | May include |\n")[1].split("\n\n")[0].splitlines()[1:]
    cells = [row.split("|") for row in rows]
    return {cell[1].strip(" `"): re.findall(r"`(.+?)`", cell[3]) for cell in cells}


@pytest.fixture(scope="module")
def sources():
    return {
        str(path.relative_to(ROOT)): path.read_text()
        for folder in ("host", "effects", "kernels")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".c", ".h", ".cl", ".cpp")
    }


@pytest.fixture(scope="module")
def includes(sources):
    """The project's own files that each source includes, however it spells them."""
    found = {}
    for source, text in sources.items():
        places = (os.path.dirname(source), "", ABI)
        paths = (Path(place, name) for name in INCLUDE.findall(text) for place in places)
        found[source] = {os.path.normpath(path) for path in paths if (ROOT / path).is_file()}
    assert "host/cli/command.h" in found["host/cli/main.c"]
    return found


def within(path, places):
    return [place for place in places if f"{path}/".startswith(f"{place}/")]


def test_every_source_is_in_one_row(table, sources):
    assert [source for source in sources if len(within(source, table)) != 1] == []


def test_the_table_points_down(table):
    folders = list(table)
    assert [
        (folder, place)
        for row, folder in enumerate(folders)
        for place in table[folder]
        if not within(place, folders[row + 1:])
    ] == []


def test_every_include_is_in_the_table(table, includes):
    assert [
        (source, header)
        for source, headers in includes.items()
        for folder in within(source, table)
        for header in headers
        if not within(header, [folder, ABI, *table[folder]])
    ] == []


def test_the_table_allows_nothing_that_is_not_used(table, includes):
    used = {
        (folder, place)
        for source, headers in includes.items()
        for folder in within(source, table)
        for header in headers
        for place in within(header, table[folder])
    }
    assert {(folder, place) for folder in table for place in table[folder]} == used


def test_no_files_include_each_other_in_a_circle(includes):
    """x.c and x.h count as one file."""
    graph = {}
    for source, headers in includes.items():
        own = os.path.splitext(source)[0]
        graph.setdefault(own, set()).update({os.path.splitext(path)[0] for path in headers} - {own})
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as cycle:
        pytest.fail(" is included by ".join(cycle.args[1]))


def test_only_the_program_prints(sources):
    uses = {
        source: {use[0] for use in PRINTING.finditer(COMMENT_OR_LITERAL.sub(" ", text))}
        for source, text in sources.items()
        if not within(source, ["host/cli"])
    }
    assert {source: names for source, names in uses.items() if names} == STREAM_USERS


def test_only_the_program_names_flags(sources):
    """A message of the library says option 'tail', which the program prints as --tail."""
    def flags(text):
        literals = (found[0] for found in COMMENT_OR_LITERAL.finditer(text))
        return [literal for literal in literals if literal[0] == '"' and FLAG.search(literal)]

    assert flags(sources["host/cli/options.c"])
    assert {
        source: flags(text)
        for source, text in sources.items()
        if flags(text) and not within(source, ["host/cli"])
    } == {}
