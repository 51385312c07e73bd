"""Two small runs, made once, and a real browser to open their reports."""

import json
import shutil
from random import Random

import pytest

import harness

HOSTILE = [
    "</script><script>window.hacked=1</script>",
    '"><img src=x onerror="window.hacked=1">',
    "{{7*7}} =1+1 $x^$ [red] `a|b` *c* [d](e) &amp; '\\",
    "\x1b[31m 好 " + "w" * 150,
]
LABELS = ["<b>a</b> $x^$ |", "{{b}}`</script>", "[red]好\x1b[0m"]
LINEAR = "<i>lin|ear</i> $x^$ ../'`"

PLUGINS = '''
import harness

class Broken(harness.Classifier):
    def predict(self, texts):
        raise RuntimeError("<u>kaput</u> ```")

class Guess(harness.Classifier):
    """Labels alone, correct unless the text's length is a multiple of four."""
    def predict(self, texts):
        own = [next((i for i in range(len(self.labels)) if f"cue{i}x" in t), 0) for t in texts]
        return [self.labels[(i + (len(t) % 4 == 0)) % len(self.labels)] for i, t in zip(own, texts)]

@harness.hookimpl
def harness_classifiers():
    traits = harness.Traits(trains=False)
    return [
        harness.ClassifierPlugin("broken", "Raises.", Broken, traits=traits),
        harness.ClassifierPlugin("guess", "Guesses.", Guess, traits=traits),
    ]
'''


def write_rows(path, labels, rows, seed, hostile=False):
    """Texts with a cue for their class, which some of the labels then contradict."""
    random = Random(seed)
    lines = []
    for row in range(rows):
        code = row % len(labels)
        words = [f"w{random.randrange(60)}" for _ in range(random.randrange(3, 9))]
        text = " ".join([f"cue{code}x", *words, HOSTILE[row % len(HOSTILE)] * hostile]).strip()
        label = random.choice(labels) if random.random() < 0.3 else labels[code]
        lines.append(json.dumps({"text": text, "label": label}))
    path.write_text("\n".join(lines))
    return str(path)


@pytest.fixture(scope="session")
def hostile_run(tmp_path_factory):
    """Hostile rows, labels and names; a failure, a failed check, a sweep and a learning curve."""
    folder = tmp_path_factory.mktemp("hostile")
    (folder / "extra.py").write_text(PLUGINS)
    labels = sorted(LABELS)
    splits = {
        name: write_rows(folder / f"{name}.jsonl", labels, rows, seed, hostile=True)
        for seed, (name, rows) in enumerate({"train": 180, "dev": 90, "test": 150}.items())
    }
    return harness.run(
        {
            "name": "</title><script>window.hacked=1</script>",
            "plugins": [str(folder / "extra.py")],
            "train_sizes": [30],
            "target_accuracy": 0.7,
            "datasets": {"<data>": {"plugin": "files", **splits}},
            "classifiers": {
                "majority": {},
                LINEAR: {"plugin": "logreg", "char_ngrams": False, "sweep": {"C": [0.5, 2.0]}},
                "guess": {},
                "broken": {},
            },
            "behaviour": {"typos": {}},
            "checks": [{"classifier": "majority", "metric": "accuracy", "min": 0.9}],
        },
        out=folder / "out",
        jobs=1,
        progress=False,
    )


@pytest.fixture(scope="session")
def wide_run(tmp_path_factory):
    """Several datasets: many classes, cross-validation, an unlabelled test, and only failures."""
    folder = tmp_path_factory.mktemp("wide")
    (folder / "extra.py").write_text(PLUGINS)
    (folder / "blind.jsonl").write_text('{"text": "cue0x w1"}\n{"text": "cue1x w2"}')
    many, two = [f"intent_number_{code:02}" for code in range(30)], ["no", "yes"]
    train, test = (write_rows(folder / f"many{seed}.jsonl", many, 450, seed) for seed in (0, 1))
    small = write_rows(folder / "two.jsonl", two, 120, 2)
    return harness.run(
        {
            "name": "wide",
            "plugins": [str(folder / "extra.py")],
            "datasets": {
                "many": {"plugin": "files", "train": train, "test": test},
                "folded": {"plugin": "files", "path": small, "folds": 3},
                "blind": {"plugin": "files", "train": small, "test": str(folder / "blind.jsonl")},
                "doomed": {"plugin": "files", "test": small},
            },
            "classifiers": {
                "logreg": {"char_ngrams": False, "datasets": ["many", "folded"]},
                "guess": {"datasets": ["many", "blind"]},
                "broken": {"datasets": ["doomed"]},
            },
        },
        out=folder / "out",
        jobs=1,
        progress=False,
    )


@pytest.fixture(scope="module")
def browser(unavailable):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        executable = shutil.which("chromium") or shutil.which(playwright.chromium.executable_path)
        if executable is None:
            unavailable("Neither chromium nor Playwright's own browser is installed.")
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page logs an error or asks for anything else."""
    contexts, problems = [], []

    def open_page(path, address="", width=1280, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        own = ("data:", "blob:", path.as_uri())
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda asked: asked.url.startswith(own) or problems.append(asked.url))
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
