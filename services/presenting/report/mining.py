"""The section on knock-outs that were mined."""

from collections.abc import Iterator
from itertools import takewhile

from rulegrove.models.policy import edits
from rulegrove.services.presenting.mining import MinedView
from rulegrove.services.presenting.report.blocks import Block, Text, small, subheading
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.runtime.phrases import counted, percent


def mined_rules(evidence: Evidence) -> Iterator[Block]:
    """Those still in force. Before the latest adoption, other rows may have been the test rows."""
    project, policy = evidence.project, evidence.project.policy
    if policy is None or evidence.sample is None:
        return
    in_force = {k.formula: k for k in policy.knock_outs if k.enabled}
    since = takewhile(lambda c: not isinstance(c.edit, edits.Adopt), reversed(policy.log))
    for edit in (change.edit for change in since if isinstance(change.edit, edits.Mine)):
        if not (rules := [in_force.pop(one) for one in edit.formulas if one in in_force]):
            continue
        view = MinedView.measured(project, edit.request, rules, edit.retained)
        if not view.fairest.among.rows:
            continue
        yield subheading(f"For a budget of {percent(edit.request.budget)}")
        yield Text(" ".join(view.sentences()))
        yield view.fields(view.fairest)
        if periods := view.period_fields():
            yield periods
        yield small(
            f"Picked from {counted(edit.n_candidates, 'candidate')} on the training rows. "
            f"In cross-validation, such rules kept {percent(edit.retained, 0)} of their lead over "
            "the average."
        )
