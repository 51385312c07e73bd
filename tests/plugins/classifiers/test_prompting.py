from collections import Counter
from random import Random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import harness
from harness.contract.options import validate
from harness_plugins.classifiers.prompting import Prompter, PromptOptions, prompt_traits

LABELS = ("bad", "good", "rare")
WORDS = [f"word{number}" for number in range(40)]
RNG = Random(0)
TRAIN = harness.Split(
    [" ".join(RNG.choices(WORDS, k=RNG.randint(4, 9))) for _ in range(61)],
    ["bad"] * 45 + ["good"] * 15 + ["rare"],
)
BOTH = pytest.mark.parametrize("source", ["random", "nearest"])


def fitted(train=TRAIN, seed=0, **options):
    prompter = Prompter(PromptOptions(**options), LABELS)
    prompter.fit(train, seed)
    return prompter


def traits(labels=LABELS, **options):
    dataset = harness.Dataset({"train": TRAIN}, labels)
    return prompt_traits(validate(PromptOptions, options), dataset, harness.Traits())


def test_the_default_prompt_lists_the_labels_with_their_descriptions():
    [message] = fitted(instructions="Sort it.", descriptions={"rare": "odd"}).messages("hello")
    assert message["content"].startswith("Sort it.\n\n")
    assert "- bad\n- good\n- rare: odd\n" in message["content"]
    assert "hello" in message["content"]


def test_the_opening_is_sent_once_and_no_value_is_read_as_a_placeholder():
    prompter = fitted(
        harness.Split(["{labels}"], ["good"]),
        prompt='Say {"label": ...}\n{labels}\n\n<{text}>?',
        descriptions={"bad": "{text}"},
        shots=1,
    )
    assert [message["content"] for message in prompter.messages("{text} {0} {")] == [
        'Say {"label": ...}\n- bad: {text}\n- good\n- rare\n\n<{labels}>?',
        "good",
        "<{text} {0} {>?",
    ]


def test_random_examples_cover_the_classes_evenly_and_vary_by_seed():
    draws = [fitted(seed=seed, shots=7).examples("new") for seed in range(5)]
    assert len(set(map(frozenset, draws))) == 5
    assert fitted(seed=4, shots=7).examples("other") == draws[4]
    for draw in draws:
        assert Counter(example.label for example in draw) == {"bad": 3, "good": 3, "rare": 1}
        assert set(draw) <= set(zip(TRAIN.texts, TRAIN.labels, strict=True))


@BOTH
def test_a_text_never_gets_itself_or_a_copy(source):
    copies = [f" {text.upper()}" for text in TRAIN.texts]
    train = harness.Split(TRAIN.texts + copies, TRAIN.labels * 2)
    prompter = fitted(train, shots=6, shots_from=source)
    for text in TRAIN.texts:
        shown = [e.text.lower().strip() for e in prompter.examples(text.replace(" ", "  "))]
        assert len(set(shown)) == 6
        assert text not in shown


def test_nearest_examples_are_those_of_highest_cosine_with_the_nearest_last():
    vectoriser = TfidfVectorizer(sublinear_tf=True).fit(TRAIN.texts)
    text = "word1 word2 word3 word3 word30"
    cosines = (vectoriser.transform(TRAIN.texts) @ vectoriser.transform([text]).T).toarray()[:, 0]
    found = fitted(shots=4, shots_from="nearest").examples(text)
    assert [e.text for e in found] == [TRAIN.texts[row] for row in np.argsort(cosines)[-4:]]


def test_nearest_examples_in_a_script_without_spaces():
    train = harness.Split(["这部电影很好", "天气太差了", "我要退款"], ["good", "bad", "rare"])
    assert fitted(train, shots=1, shots_from="nearest").examples("请给我退款")[0].label == "rare"


@BOTH
def test_save_and_load(source, tmp_path):
    saved = fitted(seed=3, shots=4, shots_from=source)
    saved.save(tmp_path)
    loaded = Prompter(saved.options, LABELS)
    loaded.load(tmp_path)
    assert all(loaded.messages(text) == saved.messages(text) for text in ["", *TRAIN.texts])
    assert loaded.labels_seen == (4 if source == "random" else 61)


@BOTH
def test_more_shots_than_rows(source):
    prompter = fitted(TRAIN.take([0, 50]), shots=8, shots_from=source)
    assert (len(prompter.examples("new")), prompter.labels_seen) == (2, 2)
    assert len(prompter.examples(TRAIN.texts[0])) == 1


def test_the_card_shows_the_prompt_as_it_is_sent():
    prompter = fitted(shots=2)
    assert prompter.template() == prompter.messages("{text}")
    assert all(message["content"] in prompter.shown() for message in prompter.template())


@pytest.mark.parametrize(
    ("options", "trains", "random"),
    [
        ({}, False, False),
        ({"shots": 2}, True, True),
        ({"shots": 2, "shots_from": "nearest"}, True, False),
    ],
)
def test_traits(options, trains, random):
    assert (traits(**options).trains, traits(**options).random) == (trains, random)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt": "No place."}, "exactly once"),
        ({"prompt": "{examples} {text}"}, "holds {examples}, but only"),
        ({"prompt": "{text}", "descriptions": {"bad": "poor"}}, "which `prompt` lacks"),
        ({"descriptions": {"goood": "fine"}}, "no label 'goood'"),
        ({"labels": ("0", "1")}, "mean nothing to a model"),
    ],
)
def test_bad_options_are_refused_before_the_run(options, message):
    with pytest.raises(harness.UserError, match=message):
        traits(**options)
