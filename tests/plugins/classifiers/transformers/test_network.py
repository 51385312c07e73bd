import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness_plugins.classifiers.transformers import packing
from harness_plugins.classifiers.transformers.packing import FAMILY
from harness_plugins.classifiers.transformers.tokens import batches
from tests.helpers.checkpoints import (
    REVIEWS,
    TEXTS,
    build,
    unmodified,
)

OTHERS = ("albert", "bart", "convbert", "deberta-v2", "gpt2", "modernbert", "mpnet", "xlnet")


@pytest.mark.parametrize("kind", [*FAMILY, *OTHERS])
def test_probabilities_are_the_unmodified_models(kind, tiny):
    folder = tiny(kind)
    model = build("transformer", model=folder, device="cpu")
    model.network.budget = 64
    expected = unmodified(folder, TEXTS)
    assert model.network.packed == (kind in FAMILY)
    assert expected[:, 0].std() > 1e-3
    np.testing.assert_allclose(model.predict(TEXTS).probabilities, expected, atol=1e-5)
    for why in model.explain(TEXTS[:3]):
        assert np.isfinite(why.scores).all()
        assert any(why.scores)


def test_an_untested_version_of_transformers_gets_plain_batches(tiny, monkeypatch):
    folder = tiny()
    monkeypatch.setattr(packing.transformers, "__version__", "5.270.0")
    model = build("transformer", model=folder, device="cpu")
    assert not model.network.packed
    found = model.predict(TEXTS).probabilities
    np.testing.assert_allclose(found, unmodified(folder, TEXTS), atol=1e-5)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlnet"])
def test_padded_batches_as_on_a_gpu_agree_too(kind, tiny, monkeypatch):
    monkeypatch.setattr(
        "harness_plugins.classifiers.transformers.network.can_pack", lambda _: False
    )
    folder = tiny(kind)
    model = build("transformer", model=folder)
    monkeypatch.setattr(type(model.network), "pads", True)
    assert len(list(model.network.batches(model.network.reader.rows(TEXTS)))) == 1
    found = model.predict(TEXTS).probabilities
    np.testing.assert_allclose(found, unmodified(folder, TEXTS), atol=1e-5)


def test_texts_with_the_same_tokens_are_computed_once(tiny):
    model, seen = build("transformer", model=tiny()), []
    table = model.network.model.get_input_embeddings()
    table.register_forward_hook(lambda _, inputs, __: seen.append(inputs[0].numel()))
    answers = model.predict(["a film", "the book was", "A  FILM", "a film"]).probabilities
    assert sum(seen) == 4 + 5
    assert (answers[[2, 3]] == answers[0]).all()


@pytest.mark.parametrize(
    ("kind", "asked", "limit"),
    [("bert", None, 40), ("roberta", None, 38), ("bert", 12, 12), ("bert", 1000, 40)],
)
def test_long_texts_are_cut_and_counted(kind, asked, limit, tiny):
    folder = tiny(kind)
    long = ["so " * (limit - 2), "so " * (limit - 1), "awful film " * 300]
    output = build("transformer", model=folder, max_length=asked).predict(long)
    assert output.truncated.tolist() == [False, True, True]
    expected = unmodified(folder, long, truncation=True, max_length=limit)
    np.testing.assert_allclose(output.probabilities, expected, atol=1e-5)


def test_half_a_surrogate_pair_gets_an_answer(tiny):
    model = build("transformer", model=tiny())
    assert np.isfinite(model.predict(["a \ud83d film"]).probabilities).all()
    assert model.explain(["a \ud83d film"])[0].tokens[-1] == "film"


def test_a_missing_device_is_refused(tiny):
    with pytest.raises(harness.UserError, match="no device 'cuda:99'"):
        build("transformer", model=tiny(), device="cuda:99").predict(["a film"])


def test_the_libraries_say_nothing(tiny, tmp_path, capfd):
    folder = tiny(head=False)
    capfd.readouterr()
    model = build("finetune", model=folder, epochs=1)
    model.fit(REVIEWS.splits["dev"], None, 0)
    model.save(tmp_path)
    build("transformer", model=tmp_path).predict(["so " * 100])
    assert capfd.readouterr() == ("", "")


@given(
    st.lists(st.tuples(st.integers(1, 40), st.booleans()), max_size=40),
    st.integers(1, 100),
    st.booleans(),
)
def test_batches_hold_each_row_once_within_the_budget(rows, budget, padded):
    lengths, kinds = [length for length, _ in rows], [kind for _, kind in rows]
    found = list(batches(lengths, kinds, budget, padded))
    assert sorted(at for batch in found for at in batch) == list(range(len(rows)))
    for batch in found:
        sizes = [lengths[at] for at in batch]
        assert len(batch) == 1 or (max(sizes) * len(sizes) if padded else sum(sizes)) <= budget
        assert len({kinds[at] for at in batch}) == 1
