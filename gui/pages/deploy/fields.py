"""The columns of the Deploy page's preview of a scored file."""

import pandas as pd

from rulegrove.services.policy.deciding.reasons import (
    BETWEEN_REASONS,
    CODE_COLUMNS,
    SENTENCE_COLUMNS,
)
from rulegrove.services.presenting.decisions import decision_field
from rulegrove.services.presenting.fields import Field
from rulegrove.services.runtime.phrases import figure, percent

SHORT_TEXT = 45
FIRST = ("decision", "scaled_score", "score", "probability", "risk_grade", "knock_outs", "reasons")
TITLES = {"scaled_score": "Score", "knock_outs": "Knock-outs", "probability": "Probability of bad"}
TIPS = {
    "scaled_score": "On your scale: higher is safer. The file calls it scaled_score.",
    "score": "Higher is riskier.",
}


def preview_fields(added: pd.DataFrame) -> list[Field]:
    """The verdict first. The file also has each reason and its code in a column of its own."""
    if "model_verdict" in added:
        sentences = added[[f"model_{name}" for name in SENTENCE_COLUMNS]].to_numpy()
        added = added.assign(
            model_reasons=[BETWEEN_REASONS.join(filter(None, s)) for s in sentences]
        )
    names = dict.fromkeys([*(name for name in FIRST if name in added), *added])
    hidden = (*CODE_COLUMNS, *SENTENCE_COLUMNS, *["score"] * ("scaled_score" in added))
    shown = [name for name in names if name.removeprefix("model_") not in hidden]
    filled = [name for name in shown if (added[name].notna() & (added[name] != "")).any()]
    row = Field("Row", range(1, len(added) + 1), tip="Counted from 1, below the header.")
    return [row, *(_field(name, added[name]) for name in filled)]


def _field(name: str, values: pd.Series) -> Field:
    title = TITLES.get(name) or name.replace("_", " ").capitalize()
    if name in ("decision", "model_verdict"):
        return decision_field(title, pd.Categorical(values))
    if "probability" in name and values.dtype.kind == "f":
        return Field(title, values, percent)
    if name in ("reasons", "model_reasons"):
        return Field(title, values, lambda text: text.replace(BETWEEN_REASONS, "\n"), wraps=True)
    if values.dtype.kind == "f" and (values % 1).any():
        return Field(title, values, figure, tip=TIPS.get(name, ""))
    is_long = name in ("rules", "warnings") and values.str.len().max() > SHORT_TEXT
    return Field(title, values, tip=TIPS.get(name, ""), wraps=is_long)
