"""Reading a report as GitHub and a browser would."""

import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

HOSTILE = (
    *("$(rm x)", "[bold]", "<script>alert(1)</script>", "`a` ``b`` `", "a | b", "@octocat"),
    *("![x](http://example.com/x.png)", "[x](y)", "Closes #12", "fixes GH-7", "www.example.com"),
    *("**loud** _soft_ ~~gone~~", "&commat;you", "<!--", ":tada:", "$a$", "\\"),
)
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_OWN = {"paragraph", "heading", "bullet_list", "list_item", "inline", "strong", "text"}
_ACTED_ON_BY_GITHUB = re.compile(
    r"@\w|#\d|gh-\d|://|www\.|(?<![\w:]):tada:|\$(?!\d)", re.IGNORECASE
)


def tokens(markdown):
    return [t for block in _MARKDOWN.parse(markdown) for t in (block, *(block.children or ()))]


def shown(markdown):
    return "".join(t.content for t in tokens(markdown) if t.type in ("text", "code_inline"))


def assert_inert(markdown):
    for token in tokens(markdown):
        assert re.sub("_(open|close)$", "", token.type) in {*_OWN, "code_inline"}, markdown
        assert token.type != "text" or not _ACTED_ON_BY_GITHUB.search(token.content), markdown


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data

    def assert_passive(self):
        assert not self.tags & {"script", "link", "img", "iframe", "a", "form"}
        assert not [name for name in self.attributes if re.match("style|src|href|on", name)]
        assert not re.search(r"url\(|@import", self.text)
