"""Reads Markdown back with an independent parser."""

from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read(text):
    """The words that a Markdown document shows, a string for each block or cell."""
    inline = [token.children for token in PARSER.parse(text) if token.type == "inline"]
    return ["".join(part.content for part in parts) for parts in inline]
