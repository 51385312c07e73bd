"""OpenAI's chat format: the user's last message is the text, and the reply is the label."""

from ..flattening import Record
from .annotations import Export

NAME = "OpenAI's chat format"


def recognises(record: Record) -> bool:
    match record.get("messages"):
        case [{"role": str(), "content": _}, *_]:
            return "text" not in record
    return False


def read(records: list[Record]) -> Export:
    # Beside a `label` of the file's own, the replies are some model's predictions.
    reply_column = "prediction" if any("label" in record for record in records) else "label"
    rows: list[Record | str] = []
    several_turns = False
    for record in records:
        asked: list[str] = []
        reply = None
        for message in record["messages"]:
            if message["role"] == "assistant":
                # A reply of weight 0 is one that is not to be learned.
                reply = "" if message.get("weight") == "0" else _content(message)
            elif message["role"] == "user":
                if reply is not None:
                    asked, reply, several_turns = [], None, True
                asked.append(_content(message))
        others = {key: value for key, value in record.items() if key not in ("messages", "tools")}
        rows.append({**others, "text": "\n".join(asked), reply_column: reply})
    notes = ("Only the last turn of each conversation is read.",) if several_turns else ()
    return Export("openai chat", rows, notes=notes)


def _content(message: Record) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")
