"""What a run was made from."""

from typing import Any

import tomli_w

from harness.results import Results
from harness.wording import series

from ..document import Block, Code, Facts, Section, Table
from ..formatting import count


def provenance(results: Results) -> list[Block]:
    run = results.provenance
    models = [model for data in results.datasets for model in data.classifiers]
    cached = list(dict.fromkeys(model.name for model in models if model.cost.cached))
    facts = [
        ("Command", run.command),
        ("Created", run.created),
        ("Hardware", run.hardware),
        ("Versions", ", ".join(f"{name} {version}" for name, version in run.versions.items())),
        ("Timings from the cache", series(cached) or "none"),
    ]
    digests = [
        [data.name, split, count(info.rows), info.digest]
        for data in results.datasets
        for split, info in data.splits.items()
    ]
    metrics = [(name, info.summary) for name, info in results.metric_info.items()]
    suite = tomli_w.dumps(_without_none(results.suite))
    return [
        Facts(facts),
        Code(suite, "toml", "The resolved suite, with every default filled in"),
        Section("Data digests", [Table(["Dataset", "Split", "Rows", "Digest"], digests, "llrl")]),
        Section("Metrics", [Facts(metrics)]),
    ]


def _without_none(value: Any) -> Any:
    """TOML has no null: an option that is not set is one that is not written."""
    if isinstance(value, dict):
        return {str(key): _without_none(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_without_none(item) for item in value if item is not None]
    return value
