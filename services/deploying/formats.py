"""Every export format, and the one way to write any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.project import Project
from rulegrove.services.policy.deciding.deployed import Deployed, deployable
from rulegrove.services.policy.exporting.options import USUAL, ExportOptions
from rulegrove.services.policy.exporting.pmml.document import policy_pmml
from rulegrove.services.policy.exporting.rules_json import policy_json
from rulegrove.services.policy.exporting.sas import policy_sas
from rulegrove.services.policy.exporting.sql.proof import Proof, prove
from rulegrove.services.policy.exporting.sql.query import policy_sql
from rulegrove.services.presenting.workbook.contents import policy_workbook
from rulegrove.services.presenting.workbook.predictions import prediction_workbook
from rulegrove.services.runtime.files import replacing
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    purpose: str
    render: Callable[[Deployed, ExportOptions], str | bytes]
    is_sql: bool = False  # It takes a dialect and a table, and is proved before it is written.
    takes_table: bool = False


# The key is also the file's suffix.
FORMATS = {
    "sql": Format(
        "SQL", "One SELECT that scores a table in your database.", policy_sql, True, True
    ),
    "sas": Format("SAS", "A DATA step that scores a SAS data set.", policy_sas, takes_table=True),
    "pmml": Format("PMML 4.4", "For a decision engine.", lambda policy, _: policy_pmml(policy)),
    "xlsx": Format(
        Message.WORKBOOK(),
        "The rules with all their figures, to read and sign off.",
        lambda policy, _: (policy_workbook if policy.rule_set.decides else prediction_workbook)(
            policy
        ),
    ),
    "json": Format(
        "JSON",
        "For programs, and to import into another project.",
        lambda policy, _: policy_json(policy),
    ),
}


def export_policy(
    project: Project,
    format_key: str,
    target: Path,
    progress: Progress,
    options: ExportOptions = USUAL,
) -> Proof | None:
    """Write the working rules. SQL that fails its proof is not written."""
    if format_key not in FORMATS:
        known = listing([*FORMATS], "or")
        raise InputError(f"{quoted(format_key)} is no export format. Choose {known}.")
    policy, chosen = deployable(project), FORMATS[format_key]
    progress.report(f"Exporting {chosen.title}")
    content = chosen.render(policy, options)
    proof = prove(policy, progress) if chosen.is_sql else None
    if proof and proof.mismatches:
        raise InputError(f"The SQL failed its proof, so it was not written. {proof.summary}")
    progress.raise_if_cancelled()
    with replacing(target) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)
    return proof
