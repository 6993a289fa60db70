"""The columns in which an outcome's values are marked as bad, good or left out."""

from collections.abc import Callable

from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.services.data.preparing.marking import BAD, GOOD, LEFT_OUT, mark_of, with_mark
from rulegrove.services.presenting.fields import Field, Tone, remarks
from rulegrove.services.runtime.phrases import counted, whole

TONES = {BAD: Tone.BAD, GOOD: Tone.GOOD}
TIP = (
    "Click to change. Leave out loans that have not ended: a current loan is not a good one. "
    "With no bad value, every value is a class of its own."
)


def outcome_fields(
    counts: dict[str, int],
    settings: DataSettings,
    on_changed: Callable[[DataSettings], None],
    on_refused: Callable[[InputError], None],
    is_narrow: bool = False,
) -> list[Field]:
    """In a narrow table, the rows are counted below each value, which then has room."""
    labels = list(counts)
    marks = [mark_of(label, settings) for label in labels]

    def mark(position: int, chosen: str) -> None:
        try:
            changed = with_mark(labels, settings, labels[position], chosen)
        except InputError as error:
            on_refused(error)
        else:
            on_changed(changed)

    values = [Field("Value", labels, wraps=True), Field("Rows", list(counts.values()), whole)]
    if is_narrow:
        rows = remarks([counted(n, "row") for n in counts.values()])
        values = [Field("Value", labels, wraps=True, below=rows)]
    return [
        *values,
        Field(
            "Counts as",
            marks,
            tip=TIP,
            tones=[TONES.get(own) for own in marks],
            on_edit=mark,
            choices=[BAD, GOOD, LEFT_OUT],
        ),
    ]
