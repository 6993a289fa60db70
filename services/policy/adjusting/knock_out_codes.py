"""Tie a knock-out or an output to a project's columns and to their special codes."""

from dataclasses import replace

from rulegrove.models.bins import NumberBins
from rulegrove.models.derived import LANGUAGE
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.services.data.preparing.formula_codes import codes_in_formulas
from rulegrove.services.policy.deciding.knock_outs import ByFormula, bound


def bound_in(term: ByFormula, project: Project, policy: Policy) -> ByFormula:
    """A condition that is in force keeps its meaning, whatever else about it is changed."""
    for old in policy.knock_outs:
        if isinstance(term, KnockOut) and (old.id, old.formula) == (term.id, term.formula.strip()):
            return replace(term, formula=old.formula, columns=old.columns, language=old.language)
    new = bound(replace(term, columns=(), language=LANGUAGE), project.table)
    settings = project.settings.data
    codes = codes_in_formulas(project.table, settings, [column.name for column in new.columns])
    for bins in policy.front.dataset.bins:  # The rules' own, which were found among all columns.
        if isinstance(bins, NumberBins) and bins.column not in settings.special_codes:
            codes[bins.column] = bins.special_codes
    columns = (replace(c, special_codes=codes.get(c.name, ())) for c in new.columns)
    return replace(new, columns=tuple(columns))
