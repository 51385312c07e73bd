"""The options of every model that reads a text as a bag of n-grams."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

import harness

MAX_NGRAM_LENGTH = 10

TokenRule = Literal["words", "sklearn", "spaces"]


def _checked_lengths(value: Any) -> Any:
    if value is False:
        return value
    is_pair = isinstance(value, list | tuple) and list(map(type, value)) == [int, int]
    if is_pair and 1 <= value[0] <= value[1] <= MAX_NGRAM_LENGTH:
        return value
    raise ValueError(
        f"expected the shortest and longest length, from 1 to {MAX_NGRAM_LENGTH}, as in [1, 2], "
        f"or false for none; not {value!r}."
    )


Lengths = Annotated[tuple[int, int] | Literal[False], BeforeValidator(_checked_lengths)]
CharacterLengths = Annotated[
    Lengths,
    Field(description="Shortest and longest run of characters within a word; false for none."),
]
Weighting = Annotated[
    Literal["tfidf", "counts", "binary"],
    Field(
        description="A feature's value. With `tfidf`, a text's word and character features are "
        "each L2-normalised."
    ),
]


class TokenOptions(harness.Options):
    lowercase: bool = Field(True, description="Lowercase the text first.")
    tokens: TokenRule = Field(
        "words",
        description="`words`: words, and each punctuation mark, emoji or character of a script "
        "that has no spaces. `sklearn`: scikit-learn's, two or more letters or digits. "
        "`spaces`: whatever stands between white space.",
    )


class FeatureOptions(TokenOptions):
    word_ngrams: Lengths = Field(
        (1, 2), description="Shortest and longest run of tokens; false for none."
    )
    char_ngrams: CharacterLengths = (2, 5)
    weighting: Weighting = "tfidf"
    sublinear: bool = Field(
        True, description="With `tfidf`, replace a term frequency n by 1 + ln n."
    )
    min_count: int = Field(
        1, ge=1, description="Leave out n-grams that occur fewer times than this in training."
    )
    max_ngrams: int = Field(
        250_000, ge=1, description="Keep this many n-grams of each length, the most frequent."
    )

    @model_validator(mode="after")
    def _has_features(self) -> Self:
        if not self.word_ngrams and not self.char_ngrams:
            raise ValueError("word_ngrams and char_ngrams are both false; give lengths for one.")
        return self
