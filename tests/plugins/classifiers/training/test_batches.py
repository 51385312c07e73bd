import numpy as np

from harness_plugins.classifiers.training.batches import bucketed_batches


def test_batches_grouped_by_length_leave_little_padding():
    random = np.random.default_rng(0)
    lengths = random.integers(3, 60, size=1003)
    found = bucketed_batches(lengths, 16, 50, random)
    assert sorted(np.concatenate(found)) == list(range(1003))
    assert len(found) == 63
    assert sum(lengths[batch].max() * len(batch) for batch in found) < 1.05 * lengths.sum()
