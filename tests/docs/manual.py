"""Reads the blocks and commands of every Markdown page, for the tests that run them."""

import re
import subprocess
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [page for page in subprocess.check_output(
    ["git", "ls-files", "-z", "-co", "--exclude-standard", "*.md"], cwd=ROOT, text=True).split("\0")
    if (ROOT / page).is_file()]

# Commands that need what another test has set up, by its file. It gets them from handed_to().
ELSEWHERE = {
    "tests/install/conftest.py": r"cmake .*(-B|--build) build/release|\./dev package",
    "tests/install/test_installed.py": r"sudo ",
    "tests/install/test_wheel.py": r"pip install |\./dev wheel",
    "tests/cluster/test_cluster.py": r"sbatch |parallel ",
    "tests/live/test_live_measure.py": r"warpfx measure (room|reverb)\.wav",
    "tests/docs/test_dev.py": r"\./dev test",
}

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


def inline_commands(page):
    """What the text and tables quote of the project's own programs."""
    text = re.sub(FENCED, "", (ROOT / page).read_text(), flags=re.MULTILINE)
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]
    return [span for span in spans if re.match(r"(warpfx|\./dev|scripts/\S+) ", span)]


def runnable(lines):
    return [line for line in lines if not re.match("|".join(ELSEWHERE.values()), line)]


def handed_to(file):
    """The caller unpacks them, so that it fails if the manual gains one or loses one."""
    pattern = ELSEWHERE[str(Path(file).resolve().relative_to(ROOT))]
    return [command for page in PAGES for command in commands(page) if re.match(pattern, command)]
