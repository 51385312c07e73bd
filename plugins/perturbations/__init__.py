"""Changes to a text that should leave its label as it is."""

import harness

from .names import swap_names
from .surface import add_typo, add_url, change_case, change_punctuation


@harness.hookimpl
def harness_perturbations() -> list[harness.Perturbation]:
    return [
        harness.Perturbation("typos", "Two neighbouring letters of a word are swapped.", add_typo),
        harness.Perturbation("case", "The text is put in upper, lower or title case.", change_case),
        harness.Perturbation(
            "punctuation", "A closing full stop is added or removed.", change_punctuation
        ),
        harness.Perturbation("url", "A link is added at the end.", add_url),
        harness.Perturbation(
            "names", "First names, places and @mentions are swapped for others.", swap_names
        ),
    ]
