"""The Python API: each command as one call."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from .execution.new_texts import label_texts
from .execution.session import open_session
from .output.reporting import show
from .results import Results, RunComparison, storage
from .runner import forecast_suite, run_suite
from .suite.loading import Source, load_suite
from .support.escaping import file_name

if TYPE_CHECKING:
    import pandas as pd

Folder = str | os.PathLike[str]


def run(
    suite: Source | None = None,
    *,
    out: Folder | None = None,
    only: Sequence[str] = (),
    cache: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    summary: bool = False,
    **settings: Any,
) -> Results:
    """Run a suite, write its report and return the results.

    A bad suite or bad data raises `UserError`. A classifier that fails does not: see
    `Results.status`.

    Args:
        suite: A suite file, a bundled suite's name or a mapping of a suite's keys.
        out: The folder to write. Default: `reports/<name>`.
        only: The names of the classifiers to run. Default: all.
        cache: Whether to read and write the cache.
        jobs: How many jobs run at once. Default: one for each core.
        scheduler: The address of a Dask scheduler to run the jobs on.
        progress: Whether to show progress on stderr.
        summary: Whether to print the leaderboard.
        **settings: Top-level keys of the suite, to set or replace. A dataset may be a DataFrame, or
            a mapping with one for each split. A classifier may be a function or a scikit-learn
            estimator.
    """
    only = [only] if isinstance(only, str) else only
    loaded = load_suite(*_expand_shorthand(suite, settings))
    inputs = loaded.paths()
    loaded = loaded.only(only) if only else loaded
    folder = Path("reports", file_name(loaded.name)) if out is None else Path(out)
    command = "# This run was made by a call to harness.run in Python."
    if isinstance(suite, str | os.PathLike) and not settings:
        typed = Path(suite).name if Path(suite).is_absolute() else str(suite)
        command = shlex.join(["harness", "run", typed, *(f"--only={name}" for name in only)])
    with open_session(cache, jobs, scheduler, progress) as session:
        results = run_suite(loaded, folder, session, command, inputs)
        if summary:
            show(results, loaded.reporters, results.folder or folder, session)
    return results


def dry_run(
    suite: Source | None = None,
    *,
    only: Sequence[str] = (),
    cache: bool = True,
    progress: bool = True,
    **settings: Any,
) -> pd.DataFrame:
    """The jobs that `run` would do, a row for each. No request is sent, and no report is written.

    The columns are `dataset`, `classifier`, `trial`, `seed`, `train_rows`, `rows` and `cached`,
    and for a paid classifier the estimated `requests` and `dollars`, and its `budget`.

    Args:
        suite: A suite file, a bundled suite's name or a mapping of a suite's keys.
        only: The names of the classifiers to run. Default: all.
        cache: Whether the run would read the cache.
        progress: Whether to show progress on stderr.
        **settings: Top-level keys of the suite, to set or replace, as for `run`.
    """
    import pandas as pd

    only = [only] if isinstance(only, str) else only
    loaded = load_suite(*_expand_shorthand(suite, settings))
    with open_session(cache, progress=progress) as session:
        forecasts = forecast_suite(loaded.only(only) if only else loaded, session)
    jobs = pd.DataFrame([line.summary() for found in forecasts.values() for line in found.lines])
    counts = dict.fromkeys(["trial", "train_rows", "requests"], "Int64")
    return jobs.astype(counts | {"dollars": "float", "budget": "float"})


def load(folder: Folder) -> Results:
    """The stored results of a run.

    Args:
        folder: The folder that the run wrote.
    """
    return storage.load(Path(folder))


def compare(
    base: Results | Folder,
    new: Results | Folder,
    metric: str | None = None,
    plugins: Sequence[Folder] = (),
) -> RunComparison:
    """Compare two runs on the same rows. The result's `regressed` says if the new one is worse.

    Args:
        base: The baseline run, or its folder.
        new: The run to judge, or its folder.
        metric: The metric that decides. Default: the one that ranks the classifiers.
        plugins: Plugin files that define that metric.
    """
    from .comparison.runs import compare_runs

    if not isinstance(new, Results):
        new = Path(new).parent if Path(new).name == storage.RESULTS_FILE else Path(new)
        if (new / storage.FAILED / storage.RESULTS_FILE).exists():
            new = new / storage.FAILED  # The parent folder holds an earlier run.
    first, second = (run if isinstance(run, Results) else load(run) for run in (base, new))
    return compare_runs(first, second, metric, [Path(file).resolve() for file in plugins])


def predict(
    suite: Source,
    classifier: str,
    texts: str | Sequence[str] | pd.DataFrame,
    *,
    dataset: str | None = None,
    explain: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Label new texts, as a DataFrame of `text`, `prediction` and any `p_<label>`.

    Args:
        suite: A suite file, a bundled suite's name or a mapping of a suite's keys.
        classifier: The classifier's name in the suite.
        texts: A text, several texts, or a DataFrame with a text column.
        dataset: The dataset to train on, if the suite has several.
        explain: Whether to add the column `explanation`, for a model that gives explanations.
        progress: Whether to show progress on stderr.
    """
    import pandas as pd

    frame: Any = None
    if _is_frame(texts):
        frame, listed = texts, []
    else:
        listed = [texts] if isinstance(texts, str) else list(cast(Sequence[str], texts))
    loaded = load_suite(*_expand_shorthand(suite, {}))
    with open_session(progress=progress) as session:
        found = label_texts(loaded, classifier, listed, frame, dataset, explain, session)
    labels = found.dataset.labels
    columns: dict[str, Any] = {
        "text": found.texts,
        "prediction": found.dataset.task.decode(found.predicted.codes, labels).tolist(),
    }
    if (probabilities := found.predicted.probabilities) is not None:
        columns |= {f"p_{label}": probabilities[:, i] for i, label in enumerate(labels)}
    if found.explanations:
        columns["explanation"] = [found.explanations[row] for row in range(len(found.texts))]
    return pd.DataFrame(columns)


def _expand_shorthand(
    suite: Source | None, settings: dict[str, Any]
) -> tuple[Source, dict[str, Any]]:
    """Replace DataFrames, functions and estimators by the suite tables that they stand for."""
    if suite is None or isinstance(suite, Mapping):
        suite, settings = {}, {**(suite or {}), **settings}
    datasets, classifiers = settings.get("datasets"), settings.get("classifiers")
    if _is_frame(datasets) or _holds_splits(datasets):
        datasets = {"data": datasets}
    if isinstance(datasets, Mapping):
        settings = settings | {"datasets": {k: _dataset_table(v) for k, v in datasets.items()}}
    if isinstance(classifiers, list | tuple) and all(isinstance(c, str) for c in classifiers):
        classifiers = {name: {} for name in classifiers}
    if isinstance(classifiers, Mapping):
        tables = {
            name: value if isinstance(value, Mapping) else {"plugin": "python", "object": value}
            for name, value in classifiers.items()
        }
        settings = settings | {"classifiers": tables}
    return suite, settings


def _is_frame(value: Any) -> bool:
    return hasattr(value, "columns")


def _holds_splits(value: Any) -> bool:
    keys = ("path", "train", "dev", "test")
    return isinstance(value, Mapping) and any(_is_frame(value.get(key)) for key in keys)


def _dataset_table(value: Any) -> Any:
    if _is_frame(value):
        return {"plugin": "files", "path": value}
    return {"plugin": "files", **value} if _holds_splits(value) else value
