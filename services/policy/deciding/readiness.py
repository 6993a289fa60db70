"""What stands between a policy's reasons and a letter."""

from rulegrove.models.policy.reasons import Reference
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.kept_applicants import RememberedApplicants
from rulegrove.services.policy.deciding.reason_basis import as_cut, kept_applicants
from rulegrove.services.runtime.phrases import counted, listing, quoted

MAX_LISTED = 8


def unworded_reasons(policy: Deployed) -> dict[str, list[str]]:
    """By column, the sentences that would be made from its raw name."""
    letters = policy.letters
    unnamed = (name for name in policy.columns if not letters.sentences(name).has_name)
    found = {name: [s.text for s in letters.possible(name) if s.is_draft] for name in unnamed}
    return {name: drafts for name, drafts in found.items() if drafts}


def describe_unworded(policy: Deployed) -> str:
    """Empty if every reason has a wording."""
    if not (unworded := unworded_reasons(policy)):
        return ""
    example = next(iter(unworded.values()))[0]
    return (
        f"Not ready for letters: {counted(len(unworded), 'reason')} without a wording "
        f"({listing([*unworded], most=MAX_LISTED)}). Applicants would read drafts such as "
        f"{quoted(example)}. Give each column a business name in the data dictionary."
    )


def describe_estimates(policy: Deployed) -> str:
    """Empty unless the reasons are only approximate."""
    columns = estimated_columns(policy)
    if not columns:
        return ""
    return (
        f"Reasons are approximate for {listing(columns, most=MAX_LISTED)}. The project was saved "
        "without customer data, and has had to estimate how many applicants meet their "
        "conditions. Scores and decisions are exact. For exact reasons, use the copy with the rows."
    )


def estimated_columns(policy: Deployed) -> list[str]:
    group = policy.reference_group
    if not isinstance(group, RememberedApplicants) or not policy.reasons.reasons:
        return []
    now = as_cut(policy.rule_set, policy.cutoffs.refer_above)
    if policy.reference is Reference.CUTOFF and kept_applicants(policy.project).cut_by != now:
        return list(policy.conditions)
    return list(group.estimated)


def reason_cautions(policy: Deployed) -> tuple[str, ...]:
    return tuple(filter(None, [describe_unworded(policy), describe_estimates(policy)]))
