"""How a project file holds text: a message by its name and values, and other text as it is."""

from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, SerializationInfo

from rulegrove.models.messages import Message, Value, Worded


def saved_form(text: Value) -> object:
    """The same in every language, unless the text is no message."""
    if isinstance(text, list):
        return [saved_form(item) for item in text]
    if not isinstance(text, Worded):
        return str(text) if isinstance(text, str) else int(text)
    return {"message": text.message.name, **{k: saved_form(v) for k, v in text.values.items()}}


def _read(saved: object) -> str:
    match saved:
        case str():
            return saved
        case {"message": str(name), **values}:
            try:
                return Message[name](**{str(k): _read_value(v) for k, v in values.items()})
            except (KeyError, TypeError):
                pass
    raise ValueError("expected text, or a known message with its values")


def _read_value(saved: object) -> Value:
    if isinstance(saved, list):
        return [_read(item) for item in saved]
    return saved if isinstance(saved, int) else _read(saved)


def _written(text: str, info: SerializationInfo) -> object:
    # Only a project file is written with a context. Other outputs are for people.
    return str(text) if info.context is None else saved_form(text)


# A message is worded anew on opening.
Text = Annotated[str, PlainValidator(_read), PlainSerializer(_written)]
