"""MkDocs's hooks, which let pages that are written for GitHub work unchanged in the site.

Headings get GitHub's anchors. A file outside docs/ that a page links to is put into the site, under
repository/, and the link is pointed there.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
OUTSIDE = "repository"
# The path of a relative link, up to its anchor.
LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")
# A browser cannot show these as text, so the site offers the file itself.
DOWNLOADS = {".ipynb", ".png"}


def github_anchor(title: str, separator: str) -> str:
    return re.sub(r"[^\w -]", "", title).lower().replace(" ", separator)


def place_in_site(path: Path) -> str:
    """The name by which MkDocs knows a file or a folder of the repository."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    place = f"{OUTSIDE}/{path.relative_to(ROOT).as_posix()}"
    if path.suffix == ".md" or path.suffix in DOWNLOADS:
        return place
    return f"{place}.md"


def place_in_repository(place: str) -> Path:
    """The inverse of `place_in_site`, for a Markdown file."""
    if place.startswith(f"{OUTSIDE}/"):
        return ROOT / place.removeprefix(f"{OUTSIDE}/")
    return DOCS / place


def linked_file(page: Path, link: str) -> Path | None:
    """What a link leads to. It is None for a broken link, which is left for MkDocs to report."""
    target = (page.parent / link).resolve()
    if target.exists() and target.is_relative_to(ROOT):
        return target
    return None


def listing(path: Path) -> str:
    """A page that shows a source file, or each file of a folder."""

    def code(file: Path) -> str:
        return f"````{file.suffix.removeprefix('.')}\n{file.read_text()}````\n"

    title = f"# `{path.relative_to(ROOT)}`\n\n"
    if path.is_file():
        return title + code(path)
    files = sorted(file for file in path.rglob("*") if file.is_file())
    return title + "\n".join(f"## `{file.relative_to(path)}`\n\n{code(file)}" for file in files)


def on_config(config: MkDocsConfig) -> None:
    config.mdx_configs["toc"]["slugify"] = github_anchor


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Adds each file outside docs/ that a page links to."""
    unread = list(DOCS.rglob("*.md"))
    while unread:
        page = unread.pop()
        for link in LINK.findall(page.read_text()):
            target = linked_file(page, link)
            if target is None or target.is_relative_to(DOCS):
                continue
            place = place_in_site(target)
            if files.get_file_from_path(place):
                continue
            content: str | bytes
            if target.suffix in DOWNLOADS:
                content = target.read_bytes()
            elif target.suffix == ".md":
                content = target.read_text()
                unread.append(target)
            else:
                content = listing(target)
            files.append(File.generated(config, place, content=content, inclusion=InclusionLevel.NOT_IN_NAV))


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Points links at their files' places in the site."""
    source = place_in_repository(page.file.src_uri)
    if not source.exists():
        return markdown  # a listing, which has no links

    def moved(link: re.Match[str]) -> str:
        target = linked_file(source, link[0])
        if target is None:
            return link[0]
        return os.path.relpath(place_in_site(target), Path(page.file.src_uri).parent)

    return LINK.sub(moved, markdown)


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Drops the backslash that GitHub needs before a bar in a table's code, and that MkDocs would show."""
    return re.sub(r"<td>.*</td>", lambda cell: cell[0].replace("\\|", "|"), html)
