"""One conclusion over several datasets: mean ranks, wins and ties, and a test across them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .. import stats
from ..results import DatasetResult, MetricInfo, Overall, OverallRank, Ranking
from ..wording import counted, p_phrase, series


def overall(datasets: Sequence[DatasetResult], metrics: Mapping[str, MetricInfo]) -> Overall | None:
    """Over the classifiers that are ranked on the held-out headline split of every dataset.

    None where there are not two such datasets and two such classifiers.
    """
    unranked = [d.name for d in datasets if d.headline in (None, "train") or not _ranking(d).leader]
    datasets = [data for data in datasets if data.name not in unranked]
    rankings = [_ranking(data) for data in datasets]
    everyone = list(dict.fromkeys(model.name for data in datasets for model in data.classifiers))
    names = [name for name in everyone if all(name in ranking.ranked for ranking in rankings)]
    if len(datasets) < 2 or len(names) < 2:
        return None
    scores = np.array([[_merit(data, name, metrics) for name in names] for data in datasets])
    test = stats.rank_across(scores)
    tops = [_top(ranking, names) for ranking in rankings]
    ranks = [
        OverallRank(
            classifier=name,
            mean_rank=mean_rank,
            wins=tops.count([name]),
            ties=sum(name in top and len(top) > 1 for top in tops),
        )
        for name, mean_rank in zip(names, test.mean_ranks, strict=True)
    ]
    ranks.sort(key=lambda rank: rank.mean_rank)
    left_out = [name for name in everyone if name not in names]
    return Overall(
        datasets=[data.name for data in datasets],
        ranks=ranks,
        method=test.method,
        p_value=test.p_value,
        verified=test.leader_verified,
        verdict=list(_sentences(ranks, len(datasets), test, left_out, unranked)),
    )


def _ranking(data: DatasetResult) -> Ranking:
    return data.rankings[str(data.headline)]


def _top(ranking: Ranking, names: list[str]) -> list[str]:
    """The best of `names`, and those of them that cannot be told apart from it."""
    best = next(name for name in ranking.ranked if name in names)
    level = [pair.second for pair in ranking.pairs if pair.first == best and not pair.significant]
    return [best, *(name for name in level if name in names)]


def _merit(data: DatasetResult, name: str, metrics: Mapping[str, MetricInfo]) -> float:
    value = data.ranking_score(str(data.headline), name).value
    assert value is not None
    return value if metrics[data.metrics[0]].higher_is_better else -value


def _sentences(
    ranks: list[OverallRank],
    datasets: int,
    test: stats.OverallTest,
    left_out: list[str],
    unranked: list[str],
) -> Iterator[str]:
    first = ranks[0]
    level = [rank.classifier for rank in ranks if rank.mean_rank == first.mean_rank]
    over = f"Over {counted(datasets, 'dataset')}"
    if left_out:
        over += f", and leaving out {series(left_out)}"
    if len(level) > 1:
        yield f"{over}, {series(level)} share the best mean rank, {first.mean_rank:.2f}."
    else:
        record = f"{counted(first.wins, 'win')} and {counted(first.ties, 'tie')}"
        yield f"{over}, {level[0]} has the best mean rank, {first.mean_rank:.2f}, with {record}."
    if test.p_value is None:
        yield "There are too few datasets for a test across them."
    else:
        figures = f"({test.method}, {p_phrase(test.p_value)})"
        if test.leader_verified:
            yield f"Its lead holds across datasets {figures}."
        elif test.p_value < stats.ALPHA:
            yield f"The classifiers differ across datasets {figures}, but none is clearly the best."
        else:
            yield f"The classifiers cannot be told apart across datasets {figures}."
    if left_out:
        yield f"{series(left_out)} could not be ranked on every dataset."
    if unranked:
        yield f"No classifier is ranked on held-out rows of {series(unranked)}, left out here."
