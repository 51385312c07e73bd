"""Tokens, the lexicon format, and the bundled word lists."""

import hashlib
from importlib import resources

import pytest

from harness_plugins.classifiers.handnet.inflection import FORMS
from harness_plugins.classifiers.handnet.lexicon import Lexicon, listings, parse
from harness_plugins.classifiers.handnet.tokens import tokenise


def read_files(folder):
    files = (resources.files("harness_data") / "handnet" / folder).iterdir()
    return dict(sorted((file.name, file.read_text(encoding="utf-8")) for file in files))


@pytest.mark.parametrize(
    ("raw", "split"),
    [
        ("It doesn't work!", "it does n't work !"),
        ("It DOESN’T work", "it does n't work"),
        ("I can't, won't, cannot.", "i ca n't , wo n't , can not ."),
        ("It's (almost) good...", "it 's -LRB- almost -RRB- good ..."),
        ("“Good”, they'd say…", "`` good '' , they 'd say ..."),
        ("a 'classic' dud", "a ` classic ' dud"),
        ("dull—very dull", "dull -- very dull"),
        ("writer/director", r"writer\/director"),
        ("well-acted cliché", "well acted cliche"),
        ("shouldn't've", "should n't 've"),
    ],
)
def test_raw_text_gives_the_tokens_of_its_split_form(raw, split):
    assert tokenise(raw) == tokenise(split)


def test_clitics_and_punctuation_are_tokens():
    assert tokenise("It's NOT good, isn't it?") == (
        ["it", "'s", "not", "good", ",", "is", "n't", "it", "?"]
    )


@pytest.mark.parametrize(
    ("kind", "word", "forms"),
    [
        ("adjective", "funny", {"funnily", "funniness", "funnier", "funniest"}),
        ("adjective", "flat", {"flatly", "flatness", "flatter", "flattest"}),
        ("adjective", "terrible", {"terribly", "terribleness"}),
        ("verb", "bore", {"bores", "bored", "boring"}),
        ("verb", "satisfy", {"satisfies", "satisfied", "satisfying"}),
        ("verb", "drag", {"drags", "dragged", "dragging"}),
        ("noun", "mess", {"messes"}),
    ],
)
def test_regular_forms(kind, word, forms):
    assert set(FORMS[kind](word)) == forms


def test_a_listed_word_outranks_a_generated_form():
    entries = parse(["[negator 0.8, negative 1]\nfixed: hardly", "[negative 2]\nadjective: hard"])
    assert entries[("hardly",)] == (0, 1, 0.8, 0, 0, 0)
    assert entries[("hardness",)] == (0, 2, 0, 0, 0, 0)


def test_braces_expand_to_every_choice():
    entries = parse(["# A comment.\n[hedge 1]\nfixed: {a|one}_{|little}_bit"])
    assert set(map(" ".join, entries)) == {"a bit", "one bit", "a little bit", "one little bit"}


def test_two_weights_for_one_entry_are_refused():
    with pytest.raises(ValueError, match="'fine' is listed with two"):
        parse(["[positive 1]\nfixed: fine\n[negative 1]\nfixed: fine"])


@pytest.mark.parametrize(
    ("text", "rows", "ends"),
    [
        ("waste of time", [2], [3]),
        ("waste of space", [1, 0, 0], [1, 2, 3]),
        ("a waste of", [0, 1, 0], [1, 2, 3]),
    ],
)
def test_the_longest_whole_entry_is_matched(text, rows, ends):
    lexicon = Lexicon(parse(["[negative 3]\nfixed: waste waste_of_time"]))
    assert lexicon.match(text.split()) == (rows, ends)


@pytest.mark.parametrize("folder", ["blind", "revised"])
def test_bundled_entries_can_be_matched_and_are_in_range(folder):
    contents = [text for name, text in read_files(folder).items() if name.endswith(".txt")]
    assert contents
    for content in contents:
        for _, entry, vector in listings(content):
            assert tuple(tokenise(" ".join(entry))) == entry
            assert min(vector) >= 0 and max(vector[:2]) <= 3 and max(vector[2:]) <= 1, entry


def test_the_blind_files_are_frozen():
    """An edit made after the corpora were opened would no longer be blind."""
    written = "".join(read_files("blind").values())
    assert hashlib.sha256(written.encode()).hexdigest().startswith("ae042dcd4c1c4f6d")
