"""Every link of the manual leads somewhere, and its contents list every page."""

import re

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """Each (file, anchor) that the page links to within the project."""
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose(page)):
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def test_every_link_leads_to_a_file_and_a_heading():
    assert [f"{page.name}: {file.name}#{anchor}" for page in PAGES for file, anchor in links(page)
            if not file.exists() or anchor and anchor not in anchors(file)] == []


def test_the_contents_list_every_page():
    listed = {file for file, _ in links(ROOT / "docs/README.md")}
    assert [page.name for page in PAGES if page not in listed and page.name != "README.md"] == []
