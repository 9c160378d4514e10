"""The manual's pages, as a Markdown parser reads them."""

from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]


def text(page):
    return (ROOT / page).read_text()


def tokens(page):
    """Those of blocks, each followed by those inside it."""
    parsed = MarkdownIt().enable("table").parse(text(page))
    return [token for block in parsed for token in (block, *(block.children or ()))]


def blocks(page, *languages):
    return [one.content for one in tokens(page) if one.type == "fence" and one.info in languages]
