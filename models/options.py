"""The base of all settings. The window's forms are built from these fields."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

NO_LIMIT = {0: "No limit"}


class Options(BaseModel):
    # Validators are built on first use: most commands need few, and all start sooner.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def changed(self, **values: object) -> Self:
        """A validated copy with some fields replaced."""
        return self.model_validate({**dict(self), **values})


def setting(
    default: Any,
    title: str,
    description: str,
    *,
    advanced: bool = False,
    labels: dict[Any, str] | None = None,
    enabled_by: str = "",
    **limits: Any,
) -> Any:
    """A field with its label and tooltip. `labels` words its choices, or its lowest number.

    `enabled_by` names a boolean field without which this one has no effect.
    """
    extra: dict[str, Any] = {"advanced": advanced, "labels": labels or {}, "enabled_by": enabled_by}
    return Field(default, title=title, description=description, json_schema_extra=extra, **limits)
