"""Tiny random language models, and the unmodified model's likelihoods as an oracle."""

import functools

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

import harness
from harness_plugins.classifiers import local_llm
from tests.helpers.checkpoints import REVIEWS, USUAL, save_tiny

LABELS = ("card", "card_arrival", "card_fee", "top up", "transfer not received by recipient")
TRAIN = harness.Split(REVIEWS.splits["train"].texts[:10], list(LABELS) * 2)
SPECIAL = ["<|im_start|>", "<pad>", "<|im_end|>"]
CHAT = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
ENCODER_DECODERS = ("t5", "mt5", "bart")


@functools.cache
def _trained():
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=340, special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator([*REVIEWS.splits["train"].texts, *LABELS * 20], trainer)
    return backend.to_str()


def save_language_model(kind, folder, chat=True, **settings):
    seq2seq = kind in ENCODER_DECODERS
    backend = Tokenizer.from_str(_trained())
    backend.post_processor = processors.TemplateProcessing(
        "$A <|im_end|>" if seq2seq else "<|im_start|> $A",
        special_tokens=[("<|im_start|>", 0), ("<|im_end|>", 2)],
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token=SPECIAL[0], pad_token=SPECIAL[1], eos_token=SPECIAL[2]
    )
    tokenizer.chat_template = CHAT if chat else None
    auto = transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
    sizes = {"vocab_size": len(tokenizer), "decoder_start_token_id": 1}
    if kind in ("t5", "mt5"):
        sizes |= {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
    if kind != "t5":
        sizes |= {"n_positions" if kind == "gpt2" else "max_position_embeddings": 400}
    if kind not in ("gpt2", *ENCODER_DECODERS):
        sizes |= {"num_key_value_heads": USUAL["num_attention_heads"], "head_dim": 8}
    settings = sizes | settings
    save_tiny(kind, folder, labels=(), saved_as=auto.from_config, tokenizer=False, **settings)
    tokenizer.save_pretrained(folder)
    return folder


def prompted(model, labels=LABELS, train=TRAIN, **options):
    found = local_llm.build(local_llm.LocalOptions(model=model, **options), harness.Context(labels))
    found.fit(train, None, 0)
    return found


def unmodified_steps(source, prompts, answers):
    """For each prompt and answer, the log probabilities of the whole vocabulary at each step."""
    seq2seq = transformers.AutoConfig.from_pretrained(source).is_encoder_decoder
    auto = transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
    model = auto.from_pretrained(source, dtype=torch.float32)

    @torch.inference_mode()
    def steps(prompt, answer):
        if seq2seq:
            logits = model(torch.tensor([prompt]), labels=torch.tensor([answer])).logits
        else:
            logits = model(torch.tensor([prompt + answer[:-1]])).logits[:, -len(answer) :]
        return logits[0].double().log_softmax(dim=1).numpy()

    return [[steps(list(prompt), list(answer)) for answer in answers] for prompt in prompts]


def likelihoods(steps, answers):
    return np.array(
        [[s[range(len(a)), a].sum() for s, a in zip(row, answers, strict=True)] for row in steps]
    )


def constrained(steps, answers):
    """The chance of each answer from a sampler that may only spell one of the answers."""

    def chance(by_step, answer):
        product = 1.0
        for at, token in enumerate(answer):
            allowed = list({other[at] for other in answers if other[:at] == answer[:at]})
            product *= np.exp(by_step[at, token]) / np.exp(by_step[at, allowed]).sum()
        return product

    return np.array([list(map(chance, row, answers)) for row in steps])
