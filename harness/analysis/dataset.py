"""The steps of the analysis, in order, and the record that they make."""

from collections import Counter

import numpy as np

from ..results import DatasetResult, Diagnostics, SplitInfo
from ..suite.answers import Models
from ..suite.experiment import Experiment
from .audit.duplicates import Duplicates
from .audit.summary import audit_data
from .behaviour import grade, summarise
from .cautions import find_cautions
from .checks import Checker
from .classifier import classifier_result, split_scores
from .exposure import find_exposures
from .findings import list_findings
from .learning import learning_curve, worth_in_labels
from .ranking import rank
from .samples import sample
from .savings import cascades
from .slices.scoring import score_slices
from .verdict import Verdict


def dataset_result(experiment: Experiment, models: Models) -> DatasetResult:
    dataset = experiment.dataset
    duplicates = Duplicates(experiment, models)
    exposures = find_exposures(experiment, models, duplicates)
    audit = audit_data(experiment, models, duplicates, exposures)

    scores = {name: split_scores(experiment, name, m, exposures) for name, m in models.items()}
    curves = {name: learning_curve(experiment, m, scores[name]) for name, m in models.items()}
    trained = {name: curves[name] for name, model in models.items() if not model.facts.prompt}
    cautions = {name: find_cautions(experiment, model) for name, model in models.items()}
    classifiers = [
        classifier_result(
            experiment,
            model,
            exposures,
            scores[name],
            curves[name],
            worth_in_labels(experiment, model, scores[name], trained),
            cautions[name],
        )
        for name, model in models.items()
    ]

    standings = {
        split: rank(experiment, models, split, exposures[split], scores)
        for split in experiment.scored
    }
    rankings = {
        split: standing.record(
            Verdict(experiment, split, standings, models, scores, exposures, cautions).sentences()
        )
        for split, standing in standings.items()
    }

    tests = [grade(probe, experiment, models) for probe in experiment.probes]
    behaviour = [summarise(test, dataset) for test in tests]
    slices = score_slices(experiment, models)
    headline = standings.get(experiment.headline or "")
    best = headline.best if headline else None
    diagnostics = Diagnostics(
        audit=audit,
        slices=slices,
        behaviour=behaviour,
        checks=Checker(experiment, models, exposures, tests).run(),
        findings=list_findings(experiment, models, best, scores, audit, slices, behaviour),
    )
    return DatasetResult(
        name=experiment.name,
        plugin=experiment.plugin,
        about=dataset.about,
        labels=list(dataset.labels),
        positive=dataset.positive,
        notes=list(dataset.notes),
        folds=None if dataset.folds is None else len(np.unique(dataset.folds)),
        submission=dataset.submission,
        splits={name: _split_info(experiment, name) for name in dataset.splits},
        metrics=[metric.name for metric in experiment.metrics],
        headline=experiment.headline,
        classifiers=classifiers,
        rankings=rankings,
        samples={split: sample(experiment, split, models) for split in experiment.scored},
        diagnostics=diagnostics,
        cascades=cascades(experiment, models, headline, exposures) if headline else [],
    )


def _split_info(experiment: Experiment, name: str) -> SplitInfo:
    dataset = experiment.dataset
    split = dataset.splits[name]
    counts = Counter(split.labels or ())
    return SplitInfo(
        rows=len(split),
        label_counts={label: counts[label] for label in dataset.labels} if counts else None,
        groups=None if split.groups is None else len(set(split.groups)),
        made=name in dataset.made,
        digest=split.digest,
    )
