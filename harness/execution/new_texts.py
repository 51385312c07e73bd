"""Labels new text with a classifier of a suite, fitted as in a run or taken from the cache."""

import shutil
from dataclasses import dataclass, replace
from typing import Any

from ..contract.classifier import Explanation
from ..contract.dataset import Split
from ..contract.predicted import Predicted
from ..suite.experiment import load_studies
from ..suite.loading import Suite, require_known
from ..support.errors import ClassifierFailed, UserError
from .collect import gather
from .plan import Planner, Target
from .session import Session
from .sweep import choose

NEW = "new text"


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    labels: tuple[str, ...]
    predicted: Predicted
    explanations: dict[int, Explanation]


def label_texts(
    suite: Suite,
    classifier: str,
    texts: list[str],
    source: Any,
    dataset: str | None,
    explain: bool,
    session: Session,
) -> Labelled:
    """`source`, unless None, is a file or a frame of further texts."""
    if (not texts and source is None) or not all(isinstance(text, str) for text in texts):
        raise UserError("Give one or more texts to label.")
    suite = suite.only([classifier])
    names = [name for name in suite.datasets if suite.classifiers_for(name)]
    if dataset is None and len(names) > 1:
        raise UserError(f"Say which dataset's {classifier} to use: {', '.join(names)}.")
    require_known([dataset or names[0]], names, f"{classifier} does not run on")
    study = next(s for s in load_studies(suite) if s.name == (dataset or names[0]))
    if study.candidates[classifier][0].traits.stored:
        raise UserError(f"{classifier} is a file of predictions, so it cannot label new text.")
    if source is not None:
        from ..reading import read_texts

        texts = texts + read_texts(source, study.dataset.text_columns, session.progress.note)
    planner = Planner(study, suite, session.cache, session.scratch)
    choice = choose(suite, planner, session, {classifier: classifier})[classifier]
    target = Target(NEW, Split(texts))
    part = planner.single(choice.candidate, classifier, [target], choice.candidate.seeds[0])
    shards = [
        replace(shard, key=f"{shard.key}-{session.scratch.root.name}", explain=explain * len(texts))
        for shard in part.job.shards
    ]
    part = replace(part, job=replace(part.job, shards=shards))
    try:
        if failure := choice.failure or session.execute([part.job]).get(classifier):
            raise ClassifierFailed(f"{classifier} failed: {failure.message}\n{failure.traceback}")
        gathered, _ = gather([part])
    finally:
        # The model is worth keeping; answers about the user's passing text are not.
        for shard in shards:
            shutil.rmtree(part.job.cache.path("predictions", shard.key), ignore_errors=True)
    predicted = gathered.splits[None][NEW][0]
    return Labelled(texts, study.dataset.labels, predicted, gathered.explanations(NEW))
