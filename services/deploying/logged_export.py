"""An export with its audit trail: a saved version, and a line in the change log."""

from dataclasses import dataclass
from pathlib import Path

from rulegrove.models.policy.edits import Export
from rulegrove.models.project import Project
from rulegrove.services.deploying.formats import FORMATS, export_policy
from rulegrove.services.policy.adjusting.editing import edit_project, with_state_kept
from rulegrove.services.policy.deciding.deployed import deployable
from rulegrove.services.policy.exporting.options import DIALECTS, EXECUTED, USUAL, ExportOptions
from rulegrove.services.policy.exporting.sql.proof import Proof
from rulegrove.services.policy.exporting.stamp import stamp_of
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.runtime.progress import Progress

STARTED = "These rules are now the project's policy."


@dataclass(frozen=True, eq=False)
class Exported:
    before: Project
    after: Project  # With the version saved and the export logged.
    entry: Export
    proof: Proof | None
    caution: str

    @property
    def remarks(self) -> list[str]:
        held = f"It holds {quoted(self.entry.version)}, fingerprint {self.entry.fingerprint}."
        started = STARTED if self.before.policy is None else ""
        if self.before.only_predicts:
            held, started = f"Its fingerprint is {self.entry.fingerprint}.", ""
        proved = self.proof.summary if self.proof else ""
        return [remark for remark in (held, started, proved, self.caution) if remark]

    def logged_in(self, project: Project) -> Project:
        """The project may have been edited while the file was written."""
        if self.before.only_predicts:
            return project
        return self.after if project is self.before else edit_project(project, self.entry)


def export_and_log(
    project: Project,
    format_key: str,
    target: Path,
    progress: Progress,
    options: ExportOptions = USUAL,
) -> Exported:
    """What is exported is first saved as a version, so that it can always be found again.

    Rules for a number or many classes have no policy, and so no versions and no log.
    """
    kept = project if project.only_predicts else with_state_kept(project)
    proof = export_policy(kept, format_key, target, progress, options)
    stamp, chosen = stamp_of(deployable(kept)), FORMATS[format_key]
    title = f"SQL ({DIALECTS[options.dialect]})" if chosen.is_sql else chosen.title
    entry = Export(target.name, title, stamp.version, stamp.fingerprint)
    after = project if project.only_predicts else edit_project(kept, entry)
    return Exported(project, after, entry, proof, caution(format_key, options.dialect))


def caution(format_key: str, dialect: str) -> str:
    """For a form that has never been run on its own engine."""
    if format_key == "sas":
        engine = "SAS"
    elif format_key == "sql" and dialect not in EXECUTED:
        engine = DIALECTS[dialect]
    else:
        return ""
    return (
        f"RuleGrove's tests have not run this on {engine} itself. "
        "Compare a sample with a scored file before you rely on it."
    )
