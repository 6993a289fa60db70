"""What a policy's change log says about its exports."""

from rulegrove.models.policy.edits import (
    CountBatch,
    Export,
    Mine,
    SaveVersion,
    SetEconomics,
    SetOwner,
)
from rulegrove.models.policy.policy import Change, Policy
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.readiness import unworded_reasons
from rulegrove.services.rules.wording import describe_size
from rulegrove.services.runtime.phrases import counted, quoted

CHANGING_NO_RESULT = (Export, Mine, SaveVersion, CountBatch, SetEconomics, SetOwner)


def last_change(policy: Policy | None) -> Change | None:
    changes = reversed(policy.log if policy else ())
    return next((c for c in changes if not isinstance(c.edit, CHANGING_NO_RESULT)), None)


def exports(policy: Policy | None) -> list[tuple[Change, Export]]:
    """The latest first."""
    return [
        (c, c.edit) for c in reversed(policy.log if policy else ()) if isinstance(c.edit, Export)
    ]


def is_exported(policy: Policy | None) -> bool:
    """Whether it has been exported since its last change."""
    for change in reversed(policy.log if policy else ()):
        if isinstance(change.edit, Export) or not isinstance(change.edit, CHANGING_NO_RESULT):
            return isinstance(change.edit, Export)
    return False


def describe_readiness(policy: Deployed) -> str:
    """For rules that are up to date."""
    project, size = policy.project, describe_size(policy.rule_set)
    if policy.knock_outs:
        size += f", {counted(len(policy.knock_outs), 'knock-out')}"
    ready = f"The policy is ready to use: {size}."
    if unworded := unworded_reasons(policy):
        ready = f"The policy has {size}, and {counted(len(unworded), 'reason')} still to be worded."
    if not (done := exports(project.policy)):
        return ready
    change, export = done[0]
    if is_exported(project.policy):
        return f"{ready} It was exported as {quoted(export.version)} on {change.time:%Y-%m-%d}."
    return f"{ready} It has changed since {quoted(export.version)} was exported."
