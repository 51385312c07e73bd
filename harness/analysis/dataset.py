"""Assembles one dataset's record."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..contract.preprocessing import STRIPPING
from ..results import DatasetResult, SplitInfo
from ..suite.experiment import Study
from ..suite.loading import Suite
from .classifier import classifier_result
from .diagnostics import diagnose
from .evidence import Answers, Evidence
from .leaks import with_seen
from .learning import with_worth
from .ranking import rankings
from .runs import ModelRun
from .samples import sample


def dataset_result(suite: Suite, study: Study, runs: Sequence[ModelRun]) -> DatasetResult:
    dataset = study.dataset
    evidence = _evidence(study, runs)
    target = suite.settings.target_accuracy
    classifiers = with_worth([classifier_result(study, run, target) for run in runs], study)
    diagnostics = diagnose(suite.settings, evidence, study.metrics, suite.registry)
    classifiers = [with_seen(study, model, diagnostics.audit) for model in classifiers]
    return DatasetResult(
        name=study.name,
        plugin=study.plugin,
        about=dataset.about,
        labels=list(dataset.labels),
        positive=dataset.positive,
        notes=list(dataset.notes),
        folds=None if dataset.folds is None else len(np.unique(dataset.folds)),
        submission=dataset.submission,
        splits={name: _split_info(study, name) for name in dataset.splits},
        metrics=[metric.name for metric in study.metrics],
        headline=study.headline,
        classifiers=classifiers,
        rankings=rankings(study, evidence, classifiers, diagnostics.audit),
        samples={split: sample(study, split, runs) for split in study.scored},
        diagnostics=diagnostics,
    )


def _evidence(study: Study, runs: Sequence[ModelRun]) -> Evidence:
    models = {
        run.name: Answers(
            run.candidate.traits,
            run.gathered.splits[None],
            run.gathered.probes,
            run.gathered.truncated,
            study.trained_on.get(run.name),
            [step for step in run.candidate.entry.common.preprocess if step in STRIPPING],
        )
        for run in runs
        if run.gathered
    }
    truths = {split: study.truths[split] for split in study.scored}
    failed = [run.name for run in runs if not run.gathered]
    return Evidence(study.name, study.dataset, truths, study.headline, models, failed)


def _split_info(study: Study, name: str) -> SplitInfo:
    split = study.dataset.splits[name]
    counts = Counter(split.labels or ())
    return SplitInfo(
        rows=len(split),
        label_counts={label: counts[label] for label in study.dataset.labels} if counts else None,
        groups=None if split.groups is None else len(set(split.groups)),
        made=name in study.dataset.made,
        digest=split.digest,
    )
