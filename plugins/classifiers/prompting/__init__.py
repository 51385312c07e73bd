"""The prompts that `llm` and `local_llm` share: their options, examples and chat messages."""

from .examples import Example
from .options import PromptOptions, prompt_traits
from .prompter import Message, Prompted, Prompter

__all__ = ["Example", "Message", "PromptOptions", "Prompted", "Prompter", "prompt_traits"]
