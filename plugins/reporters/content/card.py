"""A classifier's model card, for the page and for Markdown alike."""

from harness.results import ClassifierResult, DatasetResult, Results
from harness.wording import counted, number, series

from ..document import Block, Bullets, Code, Facts, Section, Table
from ..formatting import ABSENT, duration, significant_digits
from . import audit, diagnostics, scores
from .model import calibration_sentence, decision_sections, option_text, weakest_classes

MAX_FINDINGS = 8


def card(results: Results, data: DatasetResult, model: ClassifierResult) -> list[Section]:
    reproduce = Section("How to reproduce", _reproduction(results, data, model))
    if failure := model.failure:
        trace = Code(failure.traceback, "text")
        return [Section("Failure", [f"{model.name} failed: {failure.message}", trace]), reproduce]
    checks = diagnostics.checks(data, model.name)
    behaviour = diagnostics.behaviour(data, model.name)
    return [
        Section("Model", _description(model)),
        Section("Prompt", [Code(model.prompt, "text")]),
        Section("Results", _results(results, data, model)),
        Section("Calibration", [Bullets(_calibration(data, model))]),
        Section("Recommended settings", decision_sections(model.decisions)),
        Section("Measured weaknesses", [Bullets(_weaknesses(data, model)), behaviour, checks]),
        Section("Data", [*audit.about(data), audit.splits(data)]),
        reproduce,
    ]


def _description(model: ClassifierResult) -> list[Block]:
    cost = model.cost
    speed = None
    if cost.rows_per_second:
        source = ", from the cache" if cost.cached else ""
        speed = f"{significant_digits(cost.rows_per_second)} ({scores.ran_on(model)}{source})"
    facts = [
        ("Plugin", model.plugin),
        ("Base model", model.base_model),
        ("Labels seen", "not known" if model.labels_seen is None else f"{model.labels_seen:,}"),
        ("Non-zero parameters", None if model.parameters is None else f"{model.parameters:,}"),
        ("Seeds", ", ".join(map(str, model.seeds))),
        ("Epoch kept", None if model.best_epoch is None else str(model.best_epoch)),
        ("Fit time", None if cost.fit_seconds is None else duration(cost.fit_seconds)),
        ("Rows per second", speed),
        *((name, figure) for name, figure in scores.usage(model).items() if figure != ABSENT),
        ("Saved in", model.exported),
    ]
    return [model.description or model.summary, Facts(facts), *model.notes, *scores.worth(model)]


def _results(results: Results, data: DatasetResult, model: ClassifierResult) -> list[Block]:
    splits = scores.splits_of(data, model)
    if not splits:
        return ["It predicted no labelled split, so it has no scores."]
    tags = {split: scores.training_tags(model.splits[split]) for split in splits}
    head = [f"{s} ({', '.join([counted(data.splits[s].rows, 'row'), *tags[s]])})" for s in splits]
    scored = [model.splits[split] for split in splits]
    shown = [m for m in data.metrics if any(scores.has_metric(result, m) for result in scored)]
    rows = [
        [scores.metric_heading(results, m), *(scores.metric_cell(result, m) for result in scored)]
        for m in shown
    ]
    absent = [split for split in data.rankings if split not in splits]
    seeds = f"Means over {len(model.seeds)} seeds" if len(model.seeds) > 1 else "Scores"
    note = " ".join(
        [
            f"{seeds}, with 95% intervals.{scores.direction_note(results, shown)}",
            scores.explain_tags([tag for split in splits for tag in tags[split]]),
            f"Not provided: {', '.join(absent)}." if absent else "",
        ]
    )
    return [_rank_sentence(data, model), Table(["Metric", *head], rows, note=note)]


def _rank_sentence(data: DatasetResult, model: ClassifierResult) -> str:
    """Where it stands on the leaderboard."""
    split = data.headline
    if split is None or model.name not in data.rankings[split].order:
        return ""
    result, metric, ranking = model.splits[split], data.metrics[0], data.rankings[split]
    # Results in format 1 may not list the unranked.
    ranked = [name for name in ranking.ranked if data.ranking_score(split, name).value is not None]
    sentences = []
    if model.name in ranking.unverified:
        sentences.append(
            f"It is not ranked on {split}: it {scores.TAG_MEANINGS[scores.UNVERIFIED]}."
        )
    elif model.name not in ranked:
        sentences.append(f"It is not ranked on {split}: it has no {metric}.")
    elif len(ranked) > 1:
        by = scores.clean_heading(data) if ranking.removed else metric
        sentence = (
            f"By {by} on {split} it is number {ranked.index(model.name) + 1} of {len(ranked)}"
        )
        if model.name in ranking.tied:
            sentence += f"; it {scores.TAG_MEANINGS[scores.TIED]}"
        if model.name == ranking.leader and ranking.tied:
            sentence += f", but cannot be told apart from {series(ranking.tied)}"
        sentences.append(f"{sentence}.")
    if len(by_seed := result.by_seed.get(metric, [])) > 1:
        sentences.append(f"Its {metric} by seed: {', '.join(map(number, by_seed))}.")
    return " ".join(sentences)


def _calibration(data: DatasetResult, model: ClassifierResult) -> list[str]:
    return [
        calibration_sentence(calibration, split)
        for split in scores.splits_of(data, model)
        if not model.splits[split].seen
        and (calibration := model.splits[split].breakdown.calibration)
    ]


def _weaknesses(data: DatasetResult, model: ClassifierResult) -> list[str]:
    findings = [
        finding.text
        for finding in data.diagnostics.findings
        if finding.classifier == model.name
        or (finding.classifier is None and finding.severity >= diagnostics.SERIOUS)
    ][:MAX_FINDINGS]
    for split in scores.splits_of(data, model)[:1]:
        result = model.splits[split]
        if mistakes := scores.mistakes(result):
            worst, weakest = mistakes[0], weakest_classes(result)[0]
            mistake = f"give no answer for “{worst.truth}”"
            if worst.predicted:
                mistake = f"call “{worst.truth}” “{worst.predicted}”"
            findings += [
                f"Its weakest class on {split} is “{weakest.label}”, with F1 "
                f"{number(weakest.f1.value, 3)} on {counted(weakest.support, 'row')}.",
                f"Its most common mistake there is to {mistake}: "
                f"{worst.count:,} of {counted(scores.mistake_count(result), 'mistake')}.",
            ]
    return findings


def _reproduction(results: Results, data: DatasetResult, model: ClassifierResult) -> list[Block]:
    options = [
        f"{name} = {option_text(value)}"
        for name, value in model.options.items()
        if value not in (None, [], {}) or (name, value) == ("trained_on", [])
    ]
    versions = ", ".join(f"{name} {v}" for name, v in results.provenance.versions.items())
    digests = ", ".join(f"{name} {info.digest[:12]}" for name, info in data.splits.items())
    facts = [
        ("Options", "; ".join(options)),
        ("Data digests", digests),
        ("Versions", versions),
        ("Hardware", results.provenance.hardware),
    ]
    return [Code(results.provenance.command, "sh"), Facts(facts)]
