"""Links lead to a file and a heading, and every page can be reached from the README."""

import re

from manual import FENCED, PAGES, ROOT


def prose(path):
    return re.sub(FENCED, "", path.read_text(), flags=re.M)


def links(path):
    """The file and the anchor of each link that stays in the project."""
    for file, anchor in re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"#]*)#?([^)"]*)', prose(path)):
        yield (path.parent / file).resolve() if file else path, anchor


def anchors(path):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(path), re.M)}


def test_each_link_has_its_file_and_heading():
    assert [f"{page}: {file}#{anchor}" for page in PAGES for file, anchor in links(ROOT / page)
            if not file.exists() or anchor and anchor not in anchors(file)] == []


def test_the_readme_leads_to_every_page():
    reached = [ROOT / "README.md"]
    for path in reached:
        reached += {file for file, _ in links(path) if file.suffix == ".md"} - set(reached)
    assert [page for page in PAGES if page.startswith("docs/") and ROOT / page not in reached] == []
