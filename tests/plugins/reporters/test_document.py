"""Blocks as Markdown, read back by an independent parser."""

from hypothesis import example, given
from hypothesis import strategies as st

import harness
from harness import wording
from harness_plugins.reporters.document import (
    Bullets,
    Cell,
    Code,
    Facts,
    Section,
    Table,
    as_markdown,
)
from tests.helpers.markdown import PARSER, read, references

PIECES = [*"\\`*_[]()<>|&~$#{}!-+=.:1a \n\x1b", "```", "&amp;", "<b>", "[1, 2]", "1. ", "好"]
PIECES += ["@", "@a", "#1", "GH-1"]
AWKWARD = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


@given(AWKWARD.filter(str.strip))
@example("[1, 2](x) ![1, 2](x) _a_ a__b__c")
@example("[1, 2]: x")
@example("a\\|b `` \\")
@example("---")
def test_any_text_reads_back_from_markdown(text):
    table = Table([text, "x"], [[Cell(text, quoted=True), "y"]])
    line = wording.one_line(text)
    assert read(as_markdown([text, Bullets([text]), table])) == [line, line, line, "x", line, "y"]
    (fence,) = PARSER.parse(as_markdown([Code(text)]))
    assert fence.content.rstrip() == harness.printable(text).rstrip()


@given(AWKWARD)
@example("@a@b #1#2 好@a _@a a/b#12 gh-3 @org/team")
def test_no_text_is_a_mention_or_an_issue_link(text):
    blocks = [
        Section(text, [text, Bullets([text]), Facts([(text, text)]), Table([text], [[text]])])
    ]
    assert references(as_markdown(blocks)) == []
