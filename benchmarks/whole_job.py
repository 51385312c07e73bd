"""Start-up, each command and reporter, and a cold `sst2` run against a plain script."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import harness
from harness.suite.loading import bundled_suites
from harness.suite.registry import Registry
from harness.support.cache import Cache

from .commands import Workspace
from .timing import Case

EXACT = ("majority", "handnet", "distilbert")
NO_AUDIT = "[audit]\nnear_duplicates = false\nsuspects = 0\nfind_slices = false\n"


def cases(quick: bool) -> Iterator[Case]:
    space = Workspace()
    yield Case("`harness --help`", partial(space.command, "--help"), {}, repeats=5)
    yield Case("`harness list`", partial(space.command, "list"), {}, repeats=3)
    yield Case("quickstart, cold", partial(space.run, "quickstart", "--no-cache"), {})
    call = "import harness; harness.run('quickstart', cache=False)"
    yield Case("quickstart, cold, from Python", partial(space.python, "-c", call), {})
    if not quick:
        yield from _suite_cases(space, "banking77", {})
    suite = "quickstart" if quick else "sst2"
    yield from _suite_cases(space, suite, {} if quick else {"plain script": _plain_script})
    bare = space.folder / "bare.toml"
    bare.write_text(bundled_suites()[suite].read_text().partition("[behaviour")[0] + NO_AUDIT)
    name = f"{suite}, cold, without behavioural tests or the audit's searches"
    yield Case(name, partial(space.run, bare, "--no-cache"), {})


def _plain_script() -> dict[str, Any]:
    script = [sys.executable, "-m", "benchmarks.plain_script"]
    return json.loads(subprocess.check_output(script, stderr=subprocess.DEVNULL))


def _suite_cases(space: Workspace, suite: str, peers: dict[str, Any]) -> Iterator[Case]:
    run = partial(space.run, suite)

    def agreement(_: None, theirs: dict[str, Any] | None) -> str:
        size = f"report {(space.out / 'report.html').stat().st_size / 1e6:.1f} MB"
        if theirs is None:
            return size
        ours = harness.load(space.out).leaderboard.set_index("classifier").accuracy
        assert all(abs(ours[name] - theirs["accuracy"][name]) < 1e-9 for name in EXACT)
        worst = min(ours[name] - accuracy for name, accuracy in theirs["accuracy"].items())
        parts = ", ".join(f"{part} {seconds:.0f} s" for part, seconds in theirs["seconds"].items())
        return f"{size}; our accuracy is at worst {worst:+.3f}; the script's {parts}"

    yield Case(f"{suite}, cold", run, peers, agreement)
    yield Case(f"{suite}, unchanged", run, {}, repeats=3)
    longer = space.folder / "longer.toml"
    longer.write_text(bundled_suites()[suite].read_text() + '[classifiers.new]\nplugin = "mlp"\n')
    yield Case(f"{suite}, with an `mlp` added", partial(space.run, longer), {})
    label = partial(space.command, "predict", suite, "logreg", "not bad at all", "--explain")
    yield Case(f"{suite}, `harness predict`", label, {})
    yield Case(f"{suite}, `harness report`", partial(space.command, "report", space.out), {})
    compare = partial(space.command, "compare", space.out, space.out)
    yield Case(f"{suite}, `harness compare`", compare, {})
    if space.out.exists():
        yield from _reporter_cases(space, suite)


def _reporter_cases(space: Workspace, suite: str) -> Iterator[Case]:
    results = harness.load(space.out)
    for name, reporter in Registry.load().reporters.items():
        if not reporter.prints:
            folder = Path(space.folder, suite, name)
            folder.mkdir(parents=True)
            destination = harness.Destination(folder, Cache(folder / "cache"))
            work = partial(reporter.write, results, destination)
            yield Case(f"{suite}, the `{name}` reporter, cold", work, {})
