"""Put the report together, and write it as HTML or PDF."""

from base64 import b64encode
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.release import VERSION
from rulegrove.services.presenting.history import WHEN
from rulegrove.services.presenting.report import (
    checks,
    origin,
    performance,
    policy,
    predictions,
    rules,
    teacher,
    terms,
    verdict,
)
from rulegrove.services.presenting.report.blocks import Block, Chart
from rulegrove.services.presenting.report.comparison import comparison
from rulegrove.services.presenting.report.evidence import Section, gather
from rulegrove.services.presenting.report.mining import mined_rules
from rulegrove.services.presenting.report.monitoring import monitoring
from rulegrove.services.presenting.report.opening import further_concerns, opening
from rulegrove.services.presenting.report.scorecard import scorecard
from rulegrove.services.presenting.report.templates import render
from rulegrove.services.presenting.report.vintages import vintages
from rulegrove.services.runtime.files import replacing
from rulegrove.services.runtime.progress import Progress

# From the report's HTML to a PDF's bytes. It needs Qt, so the caller supplies it.
PdfRenderer = Callable[[str, Progress], bytes]


# What a committee reads: the policy, then how well it does. A section that is empty is left out.
BODY: dict[str, Section] = {
    "Rule sheet": rules.sheet,
    "Further points for attention": further_concerns,
    "Decisions": policy.decisions,
    "Mined knock-outs": mined_rules,
    "Grades and outputs": terms.grades_and_outputs,
    "Reasons": policy.reasons,
    "Approval by group": policy.groups,
    "Gini and KS": performance.discrimination,
    "Comparison": comparison,
    "Calibration": performance.calibration,
    "Vintages and shift": vintages,
    "Monitoring": monitoring,
    "Limitations": verdict.limitations,
}
# What a validator looks up: how the policy came about.
APPENDIX: dict[str, Section] = {
    "Rule table": rules.table,
    "Scorecard": scorecard,
    "Data and exclusions": origin.data,
    "Settings": origin.settings,
    "Model": teacher.model,
    "Pruning": origin.pruning,
    "Front": origin.front,
    "Importance": checks.importance,
    "Stability": checks.stability,
    "Experiments": checks.experiments,
    "Change log": checks.change_log,
}


def write_report(
    project: Project, target: Path, progress: Progress, to_pdf: PdfRenderer | None = None
) -> None:
    """The target's suffix says in which form."""
    suffix = target.suffix.lower()
    if suffix not in (".pdf", ".html", ".htm"):
        raise InputError(f"A report is written as .pdf or .html, and {target.name} is neither.")
    if suffix != ".pdf":
        content = report_html(project, progress).encode()
    elif to_pdf is None:
        raise InputError("A PDF cannot be made from here. Write the report as .html.")
    else:
        content = to_pdf(report_html(project, progress, for_browser=False), progress)
    progress.raise_if_cancelled()
    with replacing(target) as temporary:
        temporary.write_bytes(content)


def report_html(project: Project, progress: Progress, for_browser: bool = True) -> str:
    """One file that refers to no other."""
    evidence, written = gather(project, progress), dict[str, list[Block]]()
    first_page, body, appendix = opening, BODY, APPENDIX
    if project.only_predicts:
        first_page, body, appendix = predictions.opening, predictions.BODY, predictions.APPENDIX
    sections = body | appendix
    for done, (title, blocks) in enumerate(sections.items()):
        progress.report("Writing the report", done, len(sections))
        written[title] = list(blocks(evidence))

    def numbered(part: dict[str, Section], prefix: str) -> list[tuple[str, str, list[Block]]]:
        titles = enumerate((title for title in part if written[title]), start=1)
        return [(f"{prefix}{number}", title, written[title]) for number, title in titles]

    return render(
        "report.html",
        subject=f"Rules for {project.settings.data.target}, from {project.table.name}",
        made=f"Made {datetime.now().astimezone():{WHEN}} by RuleGrove {VERSION}.",
        summary=list(first_page(evidence)),
        body=numbered(body, ""),
        appendix=numbered(appendix, "A"),
        as_url=_as_url,
        for_browser=for_browser,
    )


def _as_url(chart: Chart) -> str:
    return f"data:image/svg+xml;base64,{b64encode(chart.svg.encode()).decode()}"
