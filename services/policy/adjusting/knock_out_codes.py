"""Tie a knock-out to a project's columns and to their special codes."""

from dataclasses import replace

from rulegrove.models.bins import NumberBins
from rulegrove.models.derived import LANGUAGE
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.services.data.preparing.formula_codes import codes_in_formulas
from rulegrove.services.policy.deciding.knock_outs import bound


def bound_in(knock_out: KnockOut, project: Project, policy: Policy) -> KnockOut:
    """A condition that is in force keeps its meaning, whatever else about it is changed."""
    for old in policy.knock_outs:
        if (old.id, old.formula) == (knock_out.id, knock_out.formula.strip()):
            kept = replace(knock_out, columns=old.columns, language=old.language)
            return bound(kept, project.table)
    new = bound(replace(knock_out, columns=(), language=LANGUAGE), project.table)
    settings = project.settings.data
    codes = codes_in_formulas(project.table, settings, [column.name for column in new.columns])
    for bins in policy.front.dataset.bins:  # The rules' own, which were found among all columns.
        if isinstance(bins, NumberBins) and bins.column not in settings.special_codes:
            codes[bins.column] = bins.special_codes
    columns = (replace(c, special_codes=codes.get(c.name, ())) for c in new.columns)
    return replace(new, columns=tuple(columns))
