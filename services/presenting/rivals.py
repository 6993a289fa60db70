"""The policy beside existing scores and kept candidates, on live outcomes."""

from collections.abc import Sequence

from rulegrove.models.policy.monitoring import Rival
from rulegrove.services.presenting.fields import Field, Fields, Tone, signed
from rulegrove.services.runtime.phrases import figure, quoted, whole

NO_RIVALS = (
    "Existing scores and the candidates kept on Compare appear here, once the live cases have "
    "their columns and enough outcomes."
)
LEAD_TIP = "Its Gini minus the policy's on the same cases, with the paired 95% interval."
EXPECTED_TIP = (
    "The same on test rows with these cases' scores. A score looks weaker among the loans that it "
    "chose, so a lead of this size is no news."
)


def rival_fields(rivals: Sequence[Rival]) -> Fields:
    spans = [f"{low:+.3f} to {high:+.3f}" for _, low, high in (rival.lead for rival in rivals)]
    tones = [Tone.WARNING if rival.is_better else None for rival in rivals]
    return [
        Field("Rival", [rival.name for rival in rivals], wraps=True),
        Field("Outcomes", [rival.cases for rival in rivals], whole),
        Field("Its Gini", [rival.gini for rival in rivals], figure),
        Field("The policy's", [rival.policy_gini for rival in rivals], figure),
        Field("Its lead", [rival.lead[0] for rival in rivals], signed, LEAD_TIP),
        Field("95% interval", spans, tip=LEAD_TIP),
        Field(
            "Its lead in\ndevelopment", [r.development_lead for r in rivals], signed, EXPECTED_TIP
        ),
        Field("It is", list(map(_standing, rivals)), tones=tones),
    ]


def describe_rivals(rivals: Sequence[Rival]) -> str:
    """Of the strongest, and empty without any."""
    if not rivals:
        return ""
    rival = max(rivals, key=lambda one: (one.is_better, one.lead[0]))
    name, (gini, policy_gini) = quoted(rival.name), map(figure, (rival.gini, rival.policy_gini))
    if rival.is_better:
        return (
            f"On live outcomes {name} is better than the policy: Gini {gini} against {policy_gini}."
        )
    if rival.is_ahead:
        return (
            f"On live outcomes {name} leads the policy, with a Gini of {gini} against "
            f"{policy_gini}. It leads about as much on test rows with such scores, as a score "
            "looks weaker among the loans that it lets through."
        )
    ginis = f"Gini {policy_gini} against {gini}"
    if rival.lead[2] < 0:
        caution = " A score that helped to choose these loans looks weaker on them."
        text = f"On live outcomes the policy is better than {name}: {ginis}."
        return text + caution * rival.is_selected
    return f"Live outcomes cannot tell whether the policy or {name} is better: {ginis}."


def _standing(rival: Rival) -> str:
    if rival.is_ahead:
        return "better" if rival.is_better else "ahead, as in development"
    return "worse" if rival.lead[2] < 0 else "cannot tell"
