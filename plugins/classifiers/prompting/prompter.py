"""From a text to its chat messages."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, TypedDict, TypeVar

import harness

from ..training.options import by_label
from .examples import Example, NearestExamples, RandomExamples
from .options import PromptOptions

DEFAULT_INSTRUCTIONS = "Classify the text."
DEFAULT_PROMPT = (
    "Answer with exactly one of these labels, and nothing else:\n{labels}\n\nText: {text}\nLabel:"
)
_FILE = "examples.json"


class Message(TypedDict):
    role: Literal["user", "assistant"]
    content: str


class Prompter:
    """Builds prompts. Each example is a user's turn, which the assistant answers with its label.

    The instructions open the first turn, since some chat templates have no system role.
    """

    def __init__(self, options: PromptOptions, labels: Sequence[str]) -> None:
        self.options = options
        self._nearest = options.shots > 0 and options.shots_from == "nearest"
        self._kind = NearestExamples if self._nearest else RandomExamples
        self._pool: list[Example] = []
        self.examples: Callable[[str], list[Example]] = lambda text: []
        """The examples for a text, which are never that text or a copy of it."""

        meanings = by_label("descriptions", options.descriptions, labels)
        listed = "\n".join(
            f"- {label}: {meaning}" if (meaning := meanings.get(label)) else f"- {label}"
            for label in labels
        )
        # The template is cut up before anything is put in, so no value is read as a placeholder.
        before, after = (options.prompt or DEFAULT_PROMPT).split("{text}")
        opening, gap, before = before.rpartition("\n\n")
        self._opening, self._before, self._after = (
            part.replace("{labels}", listed) for part in (opening + gap, before, after)
        )
        if options.instructions or not options.prompt:
            self._opening = f"{options.instructions or DEFAULT_INSTRUCTIONS}\n\n{self._opening}"

    def fit(self, train: harness.Split, seed: int) -> None:
        self._use(self._kind.pool(train, self.options.shots, seed))

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(self._pool))

    def load(self, folder: Path) -> None:
        self._use([Example(*pair) for pair in json.loads((folder / _FILE).read_text())])

    def _use(self, pool: list[Example]) -> None:
        self._pool = pool
        self.examples = self._kind(pool, self.options.shots)

    def messages(self, text: str) -> list[Message]:
        return self.compose(self.examples(text), text)

    def compose(self, examples: Sequence[Example], text: str) -> list[Message]:
        """The messages for a text, with the examples given."""
        messages: list[Message] = []
        for example in examples:
            messages += [
                self._asking(example.text),
                {"role": "assistant", "content": example.label},
            ]
        messages.append(self._asking(text))
        messages[0]["content"] = self._opening + messages[0]["content"]
        return messages

    def _asking(self, text: str) -> Message:
        return {"role": "user", "content": self._before + text + self._after}

    @property
    def labels_seen(self) -> int:
        """The labelled rows that the prompts draw on: the shots or, for `nearest`, all of them."""
        return len(self._pool) if self._nearest else min(self.options.shots, len(self._pool))

    def template(self) -> list[Message]:
        """The messages, with a placeholder for whatever changes from text to text."""
        examples = self._pool[: self.options.shots]
        if self._nearest:
            ranks = range(len(examples), 0, -1)
            examples = [Example(f"{{neighbour {n}}}", f"{{label of neighbour {n}}}") for n in ranks]
        return self.compose(examples, "{text}")

    def shown(self) -> str:
        """`template` as text, for the model card."""
        return "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in self.template())


PromptOptionsT = TypeVar("PromptOptionsT", bound=PromptOptions)


class Prompted(harness.Classifier[PromptOptionsT]):
    """A classifier whose only fitted state is its prompter's examples."""

    def __init__(self, options: PromptOptionsT, context: harness.Context) -> None:
        super().__init__(options, context)
        self.prompter = Prompter(options, self.labels)

    def fit(self, train: harness.Split, dev: harness.Split | None, seed: int) -> None:
        self.prompter.fit(train, seed)

    def save(self, folder: Path) -> None:
        self.prompter.save(folder)

    def load(self, folder: Path) -> None:
        self.prompter.load(folder)
