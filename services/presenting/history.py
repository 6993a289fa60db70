"""A policy's past: its change log, versions and exports, what differs, and a replay."""

from collections.abc import Sequence

from rulegrove.models.policy.policy import Change, Policy
from rulegrove.services.policy.adjusting.edit_wording import (
    Difference,
    describe_change,
    describe_cutoffs,
)
from rulegrove.services.policy.adjusting.editing import is_in_use
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.policy.exporting.history import exports
from rulegrove.services.presenting.fields import Field, Fields, Tone
from rulegrove.services.rules.wording import describe_size
from rulegrove.services.validation.replay import Replay

WHEN = "%Y-%m-%d %H:%M %z"


def log_fields(policy: Policy | None) -> Fields:
    log, scale = (policy.log, policy.scale) if policy else ((), None)
    guided = {id(change) for change in policy.edits_with_test_visible} if policy else set()
    tip = "Whether figures from test rows were on screen while the policy was edited by hand."
    return [
        Field("No.", range(1, len(log) + 1)),
        *_when_and_who(log),
        Field("Change", [describe_change(change, scale) for change in log], wraps=True),
        Field("Reason", [change.reason for change in log], wraps=True),
        Field("Test figures", ["on screen" * (id(change) in guided) for change in log], tip=tip),
    ]


def version_fields(policy: Policy) -> Fields:
    versions = policy.versions
    saves = [policy.log[version.change] for version in versions]
    return [
        Field("Name", [version.name for version in versions]),
        Field("In use", ["yes" * is_in_use(version, policy) for version in versions]),
        *_when_and_who(saves),
        Field("Method", [version.rule_set.combination.capitalize() for version in versions]),
        Field("Size", [describe_size(version.rule_set) for version in versions]),
        Field(
            "Cut-offs",
            [
                describe_cutoffs(v.cutoffs, ScoreUnits.on(v.rule_set, policy.scale))
                for v in versions
            ],
        ),
        Field("Knock-outs", [sum(k.enabled for k in v.knock_outs) for v in versions]),
        Field("Reason", [change.reason for change in saves], id="reason", wraps=True),
    ]


def export_fields(policy: Policy | None) -> Fields:
    done = exports(policy)
    traces = "It changes with anything that can change a score, a decision or a reason code."
    return [
        *_when_and_who([change for change, _ in done]),
        Field("Format", [export.format for _, export in done]),
        Field("Version", [export.version for _, export in done]),
        Field("Fingerprint", [export.fingerprint for _, export in done], tip=traces),
        Field("File", [export.file_name for _, export in done], wraps=True),
    ]


def _when_and_who(changes: Sequence[Change]) -> Fields:
    return [
        Field("When", [f"{change.time:{WHEN}}" for change in changes]),
        Field("By", [change.user for change in changes], id="user"),
    ]


def difference_fields(differences: Sequence[Difference]) -> Fields:
    return [
        Field("Rule", [one.subject for one in differences]),
        Field("Change", [one.change for one in differences]),
        Field("Before", [one.before for one in differences], wraps=True),
        Field("After", [one.after for one in differences], wraps=True),
    ]


def replay_fields(replay: Replay) -> Fields:
    checks = replay.checks
    tones = [None if check.reproduced else Tone.BAD for check in checks]
    return [
        Field("Same", ["yes" if check.reproduced else "NO" for check in checks], tones=tones),
        Field("Figure", [check.figure for check in checks]),
        Field("Saved", [check.saved for check in checks], wraps=True),
        Field("Rebuilt", [check.rebuilt for check in checks], wraps=True),
    ]


def describe_replay(replay: Replay) -> str:
    total, differing = len(replay.checks), sum(not check.reproduced for check in replay.checks)
    if differing:
        return f"{differing} of {total} figures are not reproduced."
    return f"Every figure is reproduced ({total} of {total})."
