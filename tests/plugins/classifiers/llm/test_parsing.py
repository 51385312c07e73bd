import pytest

from harness_plugins.classifiers.llm.parsing import Parser

SENTIMENT = Parser(["negative", "neutral", "positive"])


@pytest.mark.parametrize(
    "reply",
    [
        "negative",
        " Negative.\n",
        '"negative"',
        "**NEGATIVE**",
        "- negative",
        '{"label": "negative"}',
        '{"sentiment": "Negative"}',
        '{"reason": "not positive", "label": "negative"}',
        '{"label": "negative", "runner_up": {"label": "positive"}}',
        '{"label": "negative", "scores": {"positive": 0.1}}',
        '{"result": {"label": "negative"}}',
        'It is not kind. Here you are: {"label": "negative"}',
        "Negative. If it were kind, the label is positive.\nLabel: negative",
        "The start is positive.\nLabel: negative\nConfidence: high",
        '```json\n{"label": "negative"}\n```',
        "```\nnegative\n```",
        "<think>Is it positive? No.</think>\n\nnegative",
        "Label: negative",
        "Since the writer did not like it, the sentiment is negative.",
        "**Answer:** Negative",
        "The sentiment is negative.",
        "Negative. The writer did not like it.",
        "The start is positive. It is not kind at the end, so the answer is negative.",
        "The start is positive, but it sours.\n\nnegative",
    ],
)
def test_a_label_is_read(reply):
    assert SENTIMENT(reply).label == "negative"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "not positive",
        "It is not positive.",
        "It is far from positive.",
        "I don't think the answer is positive.",
        "I cannot classify this as positive.",
        "positive or negative",
        "positive, negative",
        "positive\nnegative",
        "Label: positive, negative",
        "Label: positive\nLabel: negative",
        "Positive. Or negative.",
        "Label: positive. Actually, it is negative.",
        "Label: positive\nWait, no.\nnegative",
        "negative\n\nThe second most likely label is positive.",
        "Negative. If it were kind, the answer is positive.",
        "I cannot say, however, that it is positive.",
        "Nothing here is positive.",
        "I doubt this is positive.",
        "The opposite label is positive.",
        'I cannot tell. An example of the format is {"label": "positive"}',
        'Not {"label": "positive"}',
        "positive?",
        "I'm sorry, I can't help with that.",
        "Please give me a positive integer.",
        "positively",
        "posit",
        "mixed",
        "<think>positive",
        '{"label": "mixed"}',
        '{"label": null}',
        '{"label": ["positive", "negative"]}',
        '{"label": "positive"} {"label": "negative"}',
        '{"label": "positive", "label": "negative"}',
        '{"label": "posi',
    ],
)
def test_anything_else_is_no_answer(reply):
    assert SENTIMENT(reply) is None


@pytest.mark.parametrize(
    ("labels", "reply", "expected"),
    [
        (["card", "card_arrival"], "card", "card"),
        (["card", "card_arrival"], "Card arrival.", "card_arrival"),
        (["card", "card_arrival"], "This is card_arrival.", "card_arrival"),
        (["card", "card_arrival"], "card_arriv", None),
        (["spam", "not spam"], "This is not spam.", "not spam"),
        (["spam", "ham"], "This is not spam.", None),
        (["yes", "no"], "No.", "no"),
        (["yes", "no"], "No, I cannot say.", None),
        (["1", "-1", "10"], "-1", "-1"),
        (["1", "-1", "10"], '{"label": 10}', "10"),
        (["1", "5"], "1.5", None),
        (["US", "us"], "us", "us"),
        (["US", "us"], "Us", None),
        (["差", "好"], "好。", "好"),
        (["差", "好"], "不好", None),
        (["差", "好"], '{"label": "\\u597d"}', "好"),
        (["a{b}", "c"], '{"label": "a{b}"}', "a{b}"),
        (["?", "!"], "!", "!"),
    ],
)
def test_labels_are_told_apart(labels, reply, expected):
    parsed = Parser(labels)(reply)
    assert (parsed and parsed.label) == expected
