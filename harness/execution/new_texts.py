"""Labels new text with a classifier of a suite, fitted as in a run or taken from the cache."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..contract.classifier import Explanation
from ..contract.dataset import Dataset, Split
from ..contract.predicted import Predicted
from ..results import Failure
from ..suite.experiment import Candidate, load_experiments
from ..suite.loading import Suite
from ..support.errors import ClassifierFailed, UserError, require_known
from .collect import collect
from .forecast import require_within_budget
from .job import Job
from .plan import PlannedJob, Planner, Target
from .session import Session
from .sweep import choose

NEW = "new text"


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    dataset: Dataset
    predicted: Predicted
    explanations: dict[int, Explanation]
    replies: Mapping[int, str]
    """The raw replies on the rows with no answer."""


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
    experiment = next(
        s for s in load_experiments(suite, session.traits_of) if s.name == (dataset or names[0])
    )
    if experiment.candidates[classifier][0].traits.stored:
        raise UserError(f"{classifier} is a file of predictions, so it cannot label new text.")
    if source is not None:
        from ..reading import read_texts

        data = experiment.dataset
        texts = texts + read_texts(source, data.text_columns, session.progress.note, data.encoding)
    planner = Planner(experiment, suite, session.cache, session.scratch)
    target = Target(NEW, Split(texts))

    def jobs_of(planner: Planner, candidate: Candidate) -> list[PlannedJob]:
        return [planner.single(candidate, [target], candidate.seeds[0])]

    require_within_budget([planner], session, jobs_of)
    choice = choose(planner, session)[classifier]
    (planned,) = jobs_of(planner, choice.candidate)
    shards = [
        replace(shard, key=f"{shard.key}-{session.scratch.root.name}", explain=explain * len(texts))
        for shard in planned.job.shards
    ]
    planned = replace(planned, job=replace(planned.job, shards=shards, incremental=False))
    try:
        if failure := choice.failure or session.execute([planned.job]).get(planned.job.owner):
            raise _failed(classifier, failure)
        answers = collect(choice.candidate, [planned])
    finally:
        _discard(planned.job)
    predicted = answers.splits[NEW][0]
    replies = answers.replies.get(NEW, {})
    return Labelled(texts, experiment.dataset, predicted, answers.explanations(NEW), replies)


def _failed(classifier: str, failure: Failure) -> ClassifierFailed:
    """With the traceback, unless the message was written for the user."""
    explained = f"{UserError.__name__}: {failure.message}" in (failure.traceback or "")
    details = "" if explained else f"\n{failure.traceback}"
    return ClassifierFailed(f"{classifier} failed: {failure.message}{details}")


def _discard(job: Job) -> None:
    """Answers about passing text are not worth keeping, nor is an unsaved fit made for them."""
    for fit in job.fits():
        entries = [shard.entry(fit) for shard in job.shards]
        if job.train and not job.missing_shards(fit) and not job.saved_model(fit):
            entries += job.fit_entries(fit)
        for entry in entries:
            shutil.rmtree(job.cache.path(*entry), ignore_errors=True)
