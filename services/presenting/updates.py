"""Whether a proposed update is better than the policy."""

import math
from collections.abc import Sequence

from rulegrove.services.policy.monitoring.trials import Trial
from rulegrove.services.presenting.cards import Card
from rulegrove.services.runtime.phrases import figure, percent


def trial_cards(trial: Trial) -> list[Card]:
    return [
        Card(
            f"Gini on {trial.rows:,} {trial.part.phrase}",
            " → ".join(map(figure, trial.ginis)),
            _describe_gain(trial),
        ),
        Card(
            "Approved, of loans that were booked" if trial.is_selected else "Approved",
            " → ".join(map(percent, trial.approval_rates)),
            f"{trial.newly_approved:,} newly approved, {trial.no_longer_approved:,} no longer",
        ),
        Card(
            "Bad rate of the approved",
            " → ".join(map(percent, trial.approved_bad_rates)),
            f"on the {trial.part.phrase}",
        ),
    ]


def _describe_gain(trial: Trial) -> str:
    low, high = (2 * bound for bound in trial.gain_interval)
    if math.isnan(low):
        return "too few outcomes to judge"
    word = "better" if trial.is_better else "worse" if trial.is_worse else "no clear difference"
    return f"{word}: {low:+z.3f} to {high:+z.3f} (95%)"


def describe_update(trials: Sequence[Trial]) -> str:
    """The first trial that can tell decides, so that two tries do not double the luck."""
    judged = [trial for trial in trials if not math.isnan(trial.gain_interval[0])]
    if not judged:
        verdict = "There are too few held-out outcomes to tell whether the update is better."
    elif judged[0].is_better and any(trial.is_worse for trial in judged):
        verdict = "The update ranks the new cases better, but the earlier test rows worse."
    elif judged[0].is_better and all(t.is_selected or not t.is_better for t in judged):
        verdict = (
            "The update ranks the booked cases better. But the present policy chose them, which "
            "flatters any other rules, and no other rows confirm the gain."
        )
    elif judged[0].is_better:
        verdict = f"The update is better on the {judged[0].part.phrase}, by more than chance."
    elif worse := [trial for trial in judged if trial.is_worse]:
        verdict = f"The update is worse on the {worse[0].part.phrase}, by more than chance."
    else:
        verdict = "The update is not clearly better: the difference could be chance."
    # Of booked loans, any change approves fewer.
    trial = next((trial for trial in trials if not trial.is_selected), None)
    if trial is None:
        return verdict
    before, after = map(percent, trial.approval_rates)
    return f"{verdict} It would approve {after} of the {trial.part.phrase}, against {before} now."
