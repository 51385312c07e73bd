from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from harness import Split, Traits
from harness.contract.predicted import Predicted
from tests.helpers.scenes import LABELS, answers, dataset_of, diagnosed, erring, labelled, sentences

TEXTS = sentences(900, np.random.default_rng(0))


def counts(audit):
    return {(o.split, o.source): (o.exact, o.near) for o in audit.overlaps}


def test_airline_has_the_published_leaks(corpus):
    found = counts(diagnosed(corpus("airline")).audit)
    assert (found["dev", "train"][0], found["test", "train"][0]) == (49, 62)


def test_leaked_rows_are_counted_and_scored_apart():
    test = labelled([TEXTS[0], TEXTS[1], TEXTS[2].upper() + "!", *TEXTS[100:116], TEXTS[100]])
    dataset = dataset_of(train=labelled(TEXTS[:100]), test=test)
    found = diagnosed(dataset, {"model": answers(test=erring(test, np.arange(20) >= 15))})
    assert counts(found.audit) == {("test", "train"): (2, 1), ("test", "test"): (1, 0)}
    pairs = found.audit.overlaps[0].examples
    assert [(row.id, match.id) for row, match in pairs] == [("0", "0"), ("1", "1"), ("2", "2")]
    (clean,) = found.audit.clean
    assert (clean.removed, clean.rows) == (3, 17)
    assert clean.scores["accuracy"].value == pytest.approx(12 / 17)
    assert found.findings[0].text == (
        "3 test rows (15%) repeat a text in train, 2 exactly and 1 nearly. "
        "Without the leaked rows, model's accuracy goes from 0.7500 to 0.7059."
    )
    exact_only = diagnosed(dataset, audit={"near_duplicates": False})
    assert counts(exact_only.audit)["test", "train"] == (2, 0)


def test_trained_on_leaks_for_its_classifier_alone():
    test = labelled(TEXTS[:20])
    fit = erring(test, False)
    models = {
        "some": answers(test=fit, trained_on=[TEXTS[500], TEXTS[3], TEXTS[4].title()]),
        "all": answers(test=fit, trained_on=TEXTS),
        "none": answers(test=fit, trained_on=[]),
    }
    audit = diagnosed(dataset_of(test=test), models).audit
    overlaps = [(o.classifier, o.exact, o.near) for o in audit.overlaps]
    assert overlaps == [("some", 1, 1), ("all", 20, 0)]
    scores = [(c.classifier, c.rows, c.scores["accuracy"].value) for c in audit.clean]
    assert scores == [("some", 18, 1), ("all", 0, None)]


def test_under_cross_validation_only_another_fold_leaks():
    test = labelled([*TEXTS[:8], TEXTS[0], TEXTS[1] + "."])
    dataset = dataset_of(test=test, folds=np.array([0, 1, 0, 1, 0, 1, 0, 1, 0, 0]))
    audit = diagnosed(dataset, {"model": answers(test=erring(test, False))}).audit
    assert counts(audit)["test", "other folds"] == (0, 2)
    assert audit.clean[0].removed == 2


def test_conflicts_and_empty_texts():
    train = Split(["same", "same", "other", " ", ""], [*LABELS, LABELS[0], *LABELS])
    test = Split(["other", "", "x" * 1000], [LABELS[1], LABELS[0], LABELS[0]])
    audit = diagnosed(dataset_of(train=train, test=test, live=Split(["x" * 1000]))).audit
    assert audit.conflicts == 2
    assert [(row.split, row.label) for row in audit.conflict_examples[1]] == [
        ("train", "negative"),
        ("test", "positive"),
    ]
    assert audit.empty == {"train": 2, "test": 1}
    assert max(len(row.text) for o in audit.overlaps for row, _ in o.examples) == 300


def test_texts_cut_at_a_limit_are_told_from_long_ones():
    random = np.random.default_rng(0)
    texts = [" ".join(TEXTS[at : at + 9])[: int(random.gamma(4, 20))] for at in range(800)]
    assert diagnosed(dataset_of(test=labelled(texts))).audit.cut_off == {}
    cut = diagnosed(dataset_of(test=labelled([text[:140] for text in texts]))).audit.cut_off
    assert cut == {"test": sum(len(text) >= 139 for text in texts)}


def test_a_shift_in_balance_agrees_with_scipy_and_respects_groups():
    train = labelled(TEXTS[:600])
    test = Split(TEXTS[600:800], [LABELS[row >= 60] for row in range(200)])
    (shift,) = diagnosed(dataset_of(train=train, test=test)).audit.shifts
    expected = chi2_contingency([[300, 300], [60, 140]], correction=False).pvalue
    assert shift.p_value == pytest.approx(expected)
    assert (shift.significant, shift.label, shift.share) == (True, "positive", 0.7)
    grouped = replace(test, groups=[str(row // 20) for row in range(200)])
    assert not diagnosed(dataset_of(train=train, test=grouped)).audit.shifts[0].significant


def noisy_labels(skills):
    """A split with 5% of its labels flipped, and models that never saw the flips."""
    random = np.random.default_rng(0)
    true, flipped = np.arange(900) % 2, random.random(900) < 0.05
    fits = []
    for skill in skills:
        second = 1 / (1 + np.exp(-2 * random.normal(skill * (2 * true - 1), 1)))
        fits.append(Predicted((second > 0.5).astype(int), np.column_stack([1 - second, second])))
    return Split(TEXTS, [LABELS[code] for code in true ^ flipped]), flipped, fits


def test_pooled_models_find_more_flipped_labels_than_one():
    test, flipped, fits = noisy_labels([0.9, 0.9, 0.9, 0.9, -0.2])

    def hits(chosen):
        models = {f"m{n}": answers(test=fit) for n, fit in enumerate(chosen)}
        audit = diagnosed(dataset_of(test=test), models).audit
        assert all(s.suggested != s.row.label for s in audit.suspects)
        top = [int(suspect.row.id) for suspect in audit.suspects[: flipped.sum()]]
        return flipped[top].mean(), audit.suspect_models

    pooled, used = hits(fits)
    assert pooled > max(0.8, hits(fits[:1])[0] + 0.15)
    assert used == ["m0", "m1", "m2", "m3"]
    assert hits([Predicted(fit.codes) for fit in fits])[0] > 0.6


def test_suspects_come_only_from_answers_on_unseen_rows():
    split, _, (fit,) = noisy_labels([2])
    other = labelled(["one", "two"])

    def suspects(dataset, model):
        return diagnosed(dataset, {"model": model}).audit.suspects

    assert suspects(dataset_of(test=split), answers(test=fit))
    assert not suspects(dataset_of(train=split, test=other), answers(train=fit))
    assert not suspects(dataset_of(train=split, test=split), answers(test=fit))
    assert not suspects(dataset_of(test=split), answers(test=fit, trained_on=TEXTS))
    pretrained = answers(Traits(trains=False, pretrained=True), test=fit)
    assert not suspects(dataset_of(test=split, made=("test",)), pretrained)
    constant = answers(test=Predicted(np.zeros(900, int), np.tile([0.9, 0.1], (900, 1))))
    assert not suspects(dataset_of(test=split), constant)


def test_clean_data_and_a_good_model_give_no_findings():
    test = labelled(TEXTS[500:])
    model = answers(test=erring(test, np.random.default_rng(0).random(400) < 0.1))
    assert (
        diagnosed(dataset_of(train=labelled(TEXTS[:500]), test=test), {"m": model}).findings == []
    )


def test_one_models_bare_mistakes_are_no_suspects():
    test, _, (fit,) = noisy_labels([1])
    assert not diagnosed(
        dataset_of(test=test), {"m": answers(test=Predicted(fit.codes))}
    ).audit.suspects
