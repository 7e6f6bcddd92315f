"""Reads the blocks and commands of README.md and docs/."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))]

FENCED = r"^ *```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?) *```$"
INDENTED = r"(?<=\n\n)(?P<indented>(?: {4}.*\n)+)"


def blocks(page):
    """The language and text of each block, in order. An indented block counts as `sh`."""
    for found in re.finditer(f"{FENCED}|{INDENTED}", (ROOT / page).read_text(), re.MULTILINE):
        language = "sh" if found["indented"] else found["language"]
        yield language, textwrap.dedent(found["indented"] or found["fenced"])


def split(script):
    """One line for each command, with no comments."""
    lines = re.sub(r"\\\n *", "", script).splitlines()
    return [command for line in lines if (command := re.sub(r"(^| +)#.*", "", line))]


def commands(page):
    return [line for language, text in blocks(page) if language == "sh" for line in split(text)]
