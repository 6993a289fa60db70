"""The rules in which the user's judgement overrides the data's, as the change log tells them."""

from rulegrove.models.policy import edits
from rulegrove.models.policy.policy import Policy


def hand_set_points(policy: Policy) -> tuple[str, ...]:
    """The rules whose present points the user typed. A refit leaves those alone."""
    return _present(policy, _by_hand(policy)[1])


def own_rules(policy: Policy) -> tuple[str, ...]:
    """Those, and all that the user wrote. An update leaves them alone."""
    written, typed = _by_hand(policy)
    return _present(policy, written | typed)


def _by_hand(policy: Policy) -> tuple[frozenset[str], frozenset[str]]:
    written = typed = frozenset[str]()
    versions = {}
    for change in policy.log:
        match change.edit:
            case edits.Adopt() | edits.Import():
                written = typed = frozenset()
            case edits.AddRule(rule=rule):
                written, typed = written | {rule.id}, typed | {rule.id}
            case edits.ChangeRule(rule=rule, sets_points=True):
                typed |= {rule.id}
            case edits.RefitPoints(kept=kept):
                typed &= frozenset(kept or ())
            case edits.SaveVersion(name=name):
                versions[name] = written, typed
            case edits.RestoreVersion(name=name):
                written, typed = versions.get(name, (written, typed))
    return written, typed


def _present(policy: Policy, names: frozenset[str]) -> tuple[str, ...]:
    return tuple(rule.id for rule in policy.rule_set.rules if rule.id in names)
