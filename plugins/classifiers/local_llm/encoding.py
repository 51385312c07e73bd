"""Prompts and labels as token ids, through the model's chat template if it has one."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from jinja2 import TemplateError

import harness

from ..prompting import Example, Message, Prompter
from ..transformers.tokens import Row
from .tree import Tokens

# Unicode reserves these noncharacters for a program's internal use.
_ANSWER = "\ufdd0answer\ufdd0"
_CUT = "\ufdd0cut\ufdd0"
# Some chat templates state today's date, which would change the predictions every day.
_FIXED_DATE = "{% macro strftime_now(format) %}01 Jan 2025{% endmacro %}"


class PromptEncoder:
    def __init__(self, tokenizer: Any, prompter: Prompter, encoder_decoder: bool) -> None:
        self.tokenizer, self.prompter, self.encoder_decoder = tokenizer, prompter, encoder_decoder
        self.chat = bool(tokenizer.chat_template)
        self._control = _control_tokens(tokenizer)
        self._head, self._tail = ([], []) if self.chat else _added_around(tokenizer)

    def render(self, messages: Sequence[Message]) -> str:
        """What the model reads before it answers."""
        return self._around_answer(messages)[0].rstrip(" ")

    def _around_answer(self, messages: Sequence[Message]) -> tuple[str, str]:
        # A finished turn shows all that a template puts around an answer, such as empty reasoning.
        turns = [*messages, Message(role="assistant", content=_ANSWER)]
        whole = self._chat(turns) if self.chat else _plain(turns)
        before, _, after = whole.rpartition(_ANSWER)
        return before, after

    def _chat(self, turns: list[Message]) -> str:
        template = _FIXED_DATE + self.tokenizer.get_chat_template()
        try:
            return self.tokenizer.apply_chat_template(
                turns, tokenize=False, chat_template=template, enable_thinking=False
            )
        except TemplateError as error:
            raise harness.UserError(
                f"The model's chat template refuses the prompt ({error}). Set `tokenizer` to one "
                "whose template takes turns of a user and an assistant."
            ) from None

    def row(self, text: str, limit: int) -> Row:
        """The prompt for a text. If it is too long, its longest texts are cut to one length."""
        examples = self.prompter.examples(text)

        def within(characters: int | None) -> list[int]:
            shown = [Example(self._literal(e.text[:characters]), e.label) for e in examples]
            messages = self.prompter.compose(shown, self._literal(text[:characters]))
            ids = self._head + self._ids(self.render(messages))
            return ids + self._tail if self.encoder_decoder else ids

        ids = within(None)
        if truncated := len(ids) > limit:
            lengths = range(1, max([len(text), *(len(e.text) for e in examples)]))
            characters = bisect_left(lengths, True, key=lambda length: len(within(length)) > limit)
            if not characters:
                raise harness.UserError(
                    f"The prompt takes {len(within(0)):,} tokens without any text, and the limit "
                    f"is {limit:,}. Shorten it, use fewer `shots`, or raise `max_length` if the "
                    "model allows."
                )
            ids = within(characters)
        # A template of `{text}` alone can leave an empty text with nothing to read.
        return Row(np.array(ids or [self.tokenizer.eos_token_id or 0], np.int32), None, truncated)

    def answers(self, labels: Sequence[str]) -> list[Tokens]:
        """Each label's tokens and one that ends it, so that no answer is a prefix of another."""
        if self.encoder_decoder and not self.chat:
            end = self._tail or [self.tokenizer.eos_token_id]
            found = [(*self._head, *self._ids(self._literal(label)), *end) for label in labels]
        else:
            before, after = self._around_answer([Message(role="user", content="Label:")])
            context = before.rstrip(" ")
            space = before[len(context) :]
            # Line breaks are tokenised differently when a word follows them.
            ending = self._continuing(f"{before}label", f"{after}Text") if after else []
            end = ending[:1] or [self.tokenizer.eos_token_id]
            found = [
                (*self._continuing(context, space + self._literal(label)), *end) for label in labels
            ]
        _require_distinct(labels, found)
        return found

    def _continuing(self, context: str, more: str) -> list[int]:
        """The tokens of `more` after `context`, since many tokenizers mark the start of a text."""
        start, whole = self._ids(context), self._ids(context + more)
        return whole[len(start) :] if whole[: len(start)] == start else self._ids(more)

    def _literal(self, text: str) -> str:
        """Marks a cut inside each control token that the text spells, to keep it plain text.

        The library's `sanitize_control_tokens` would serve chat templates alone.
        """
        return self._control.sub(rf"\g<0>{_CUT}", text)

    def _ids(self, text: str) -> list[int]:
        # The tokenizer refuses half of a surrogate pair, which JSON files can hold.
        pieces = text.encode("utf-8", "replace").decode().split(_CUT)
        encoded = self.tokenizer(pieces, add_special_tokens=False, verbose=False)
        return [token for ids in encoded["input_ids"] for token in ids]


def _plain(turns: Sequence[Message]) -> str:
    parts = []
    for question, answer in zip(turns[::2], turns[1::2], strict=True):
        space = "" if question["content"][-1:].isspace() else " "
        parts.append(f"{question['content']}{space}{answer['content']}\n\n")
    return "".join(parts)


def _control_tokens(tokenizer: Any) -> re.Pattern[str]:
    """Matches the first character of a special token, or of one that the chat template uses."""
    template = str(tokenizer.chat_template or "")
    spellings = [
        token.content
        for token in tokenizer.added_tokens_decoder.values()
        if len(token.content.strip()) > 1 and (token.special or token.content in template)
    ]
    return re.compile(f"(?={'|'.join(map(re.escape, spellings)) or '(?!)'}).", re.DOTALL)


def _added_around(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The special tokens that the tokenizer puts before and after a text."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, added = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: added.index(0)], ids[len(ids) - added[::-1].index(0) :]


def _require_distinct(labels: Sequence[str], answers: Sequence[Tokens]) -> None:
    ordered = sorted(zip(answers, labels, strict=True))
    for (short, first), (long, second) in pairwise(ordered):
        if long[: len(short)] == short:
            raise harness.UserError(
                f"The model's tokenizer cannot tell the labels {first!r} and {second!r} apart. "
                "Rename them, or use a model that knows their script."
            )
