"""What every export says about itself, so that a running copy can be traced to its policy."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from datetime import date

from rulegrove.models.release import VERSION
from rulegrove.services.data.derived import formulas_needed
from rulegrove.services.policy.adjusting.editing import current_version
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.exporting.history import last_change

FINGERPRINT_DIGITS = 16


@dataclass(frozen=True, slots=True)
class Stamp:
    version: str  # The name of the saved version that this is, or "" if none is.
    changed: date | None  # The policy's last change.
    exported: date
    fingerprint: str
    program: str = f"RuleGrove {VERSION}"

    @property
    def version_title(self) -> str:
        return self.version or "not saved as a version"

    @property
    def facts(self) -> dict[str, str]:
        return {
            "Policy version": self.version_title,
            **({"Last changed": str(self.changed)} if self.changed else {}),
            "Exported": str(self.exported),
            "Fingerprint": self.fingerprint,
            "Written by": self.program,
        }

    @property
    def lines(self) -> list[str]:
        return [f"{title}: {value}" for title, value in self.facts.items()]


def stamp_of(policy: Deployed) -> Stamp:
    own = policy.project.policy
    version = current_version(own) if own else None
    changed = change.time.date() if (change := last_change(own)) else None
    return Stamp(version.name if version else "", changed, date.today(), fingerprint(policy))


def fingerprint(policy: Deployed) -> str:
    """The start of a SHA-256 of all that sets a result column."""
    formulas = formulas_needed(policy.project.table, policy.all_columns)
    # Formulas of the first language know no special codes.
    meanings = [[c.special_codes for c in k.columns] for k in policy.knock_outs if k.language > 1]
    derived = [c for c in policy.project.table.derived if c.name in formulas and c.language > 1]
    content: dict[str, object] = {
        "combination": policy.rule_set.combination,
        "base": policy.rule_set.base,
        "rules": [
            [list(map(asdict, r.conditions)), r.predicts_bad, r.weight] for r in policy.rules
        ],
        "cutoffs": asdict(policy.cutoffs),
        "knock_outs": [[k.formula, k.decision] for k in policy.knock_outs],
        "scale": asdict(policy.scale) if policy.scale else None,
        "derived": {name: formula.text for name, formula in formulas.items()},
        "special_codes": [meanings, {c.name: c.special_codes for c in derived}],
    }
    if (rule_set := policy.rule_set).decides:
        content["reasons"] = [
            [r.code, [t.amount for t in (*r.terms, *r.shortfall)], [t.weight for t in r.triggers]]
            for r in policy.reasons.reasons
        ]
    else:
        content["classes"] = [rule_set.classes, rule_set.class_bases]
        content["class_points"] = [rule.class_points for rule in policy.rules]
        content["bounds"] = rule_set.bounds
    if policy.grades:
        content["grades"] = asdict(policy.grades)
    if policy.outputs:
        content["outputs"] = list(map(asdict, policy.outputs))
    # Read back as floats, so that 20 and 20.0 are one number.
    text = json.dumps(json.loads(json.dumps(content), parse_int=float), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:FINGERPRINT_DIGITS]


def comment(text: str) -> str:
    """Without any sign that could end a comment, or that a client program would act on."""
    return re.sub(r"[^\w .,:()-]", "_", text)
