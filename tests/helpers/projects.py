"""A user's folder with generated data and a suite, for tests of whole runs."""

import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import tomli_w

import harness
import harness.analysis

TOYS = Path(__file__).with_name("toys.py")


def generated_rows(count, seed, labels=("bad", "good")):
    """Texts of cue words that lean towards their label, among words that say nothing."""
    rng = np.random.default_rng(seed)
    cues = ["down", "up", "level"]
    rows = []
    for _ in range(count):
        code = int(rng.integers(len(labels)))
        leaning = [code if rng.random() < 0.6 else rng.integers(len(labels)) for _ in range(3)]
        words = [f"{cues[c]}{rng.integers(12)}" for c in leaning]
        words += [f"w{rng.integers(300)}" for _ in range(4)]
        rows.append((" ".join(rng.permutation(words)), labels[code]))
    return rows


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "log.jsonl"
        self.out = folder / "out"
        self.data = {"plugin": "files", "positive": "good"}
        for seed, (split, count) in enumerate({"train": 300, "dev": 100, "test": 200}.items()):
            self.write_split(split, generated_rows(count, seed))

    def write_split(self, split, rows, header=("text", "label")):
        with (self.folder / f"{split}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        self.data[split] = f"{split}.csv"

    def toy(self, **options):
        return {"plugin": "toy", "log": str(self.log), **options}

    def suite(self, classifiers, **settings):
        defaults = {
            "plugins": [str(TOYS)],
            "metrics": ["accuracy"],
            "reporters": ["terminal", "csv"],
            "datasets": {"data": self.data},
        }
        path = self.folder / "suite.toml"
        path.write_text(tomli_w.dumps(defaults | settings | {"classifiers": classifiers}), "utf-8")
        return path

    def run(self, classifiers, options=None, **settings):
        options = {"out": self.out, "progress": False} | (options or {})
        return harness.run(self.suite(classifiers, **settings), **options)

    def events(self, kind):
        """What the toys logged since the last call."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return [event for event in map(json.loads, lines) if kind in event]


def command(*arguments):
    return [sys.executable, "-m", "harness", *map(str, arguments)]


def cli(*arguments, **environment):
    return subprocess.run(
        command(*arguments), capture_output=True, text=True, env=os.environ | environment
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def logged(project):
    return len(project.log.read_text().splitlines()) if project.log.exists() else 0


def spy_on_answers(monkeypatch):
    """A mapping that holds, by classifier, what the latest run handed to the analysis."""
    seen, analyse = {}, harness.analysis.analyse

    def spy(experiment, models, *rest):
        seen.update(models)
        return analyse(experiment, models, *rest)

    monkeypatch.setattr(harness.analysis, "analyse", spy)
    return seen
