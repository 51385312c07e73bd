"""Reads Markdown back with an independent parser."""

import re

from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read(text):
    """The words that a Markdown document shows, a string for each block or cell."""
    inline = [token.children for token in PARSER.parse(text) if token.type == "inline"]
    return ["".join(part.content for part in parts) for parts in inline]


def references(text):
    """The mentions and issue references outside code, which GitHub would turn into links."""
    inline = [token.children for token in PARSER.parse(text) if token.type == "inline"]
    prose = " ".join(part.content for parts in inline for part in parts if part.type == "text")
    return re.findall(r"(?<!\w)@[a-z\d]+|#\d+|\bGH-\d+", prose, re.ASCII | re.IGNORECASE)
