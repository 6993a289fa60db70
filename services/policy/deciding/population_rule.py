"""The knock-out with which a policy starts, if its rules were learnt on filtered rows."""

from collections.abc import Sequence

from rulegrove.models.dataset import Dataset
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.table import Table
from rulegrove.services.data.formulas.evaluation import holds
from rulegrove.services.data.formulas.parsing import parse_condition
from rulegrove.services.policy.deciding.knock_outs import bound, forced_decisions, formula_of

POPULATION_RULE = "P1"


def population_rule(dataset: Dataset, table: Table) -> tuple[KnockOut, ...]:
    """It refers applicants of a kind that training never saw. There is one, or none."""
    if not dataset.outside:
        return ()
    return (bound(KnockOut(POPULATION_RULE, dataset.outside, "refer"), table),)


def refers_outsiders(knock_outs: Sequence[KnockOut], dataset: Dataset, table: Table) -> bool:
    """Whether these knock-outs, which are in force, stop all whom the row filter kept out."""
    # Late, since scoring a file needs none of the libraries behind it.
    from rulegrove.services.data.preparing.population import outside_population

    outside = dataset.outside or outside_population(table, dataset.settings)
    if not outside or any(knock_out.formula == outside for knock_out in knock_outs):
        return True
    is_outside = holds(parse_condition(outside, table), table.frame)
    on_data = [knock_out for knock_out in knock_outs if not formula_of(knock_out).results]
    return bool(len(table) and forced_decisions(on_data, table.frame)[is_outside].all())
