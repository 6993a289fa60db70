import os
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from html import unescape
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.settings.pipeline import ForestSettings
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.monitoring.feedback import feed_back, usual_choices
from rulegrove.services.policy.monitoring.outcome_file import read_outcome_file
from rulegrove.services.presenting.report.charts import BLUE, Axis, Series, bars, plot
from rulegrove.services.presenting.report.document import report_html, write_report
from rulegrove.services.projects.grove import save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN

MAIN = Path(__file__).parents[2] / "main.py"
ON_SCREEN = "Test figures were on screen while rules were edited by hand"


def words(project):
    body = report_html(project, Progress()).split("<body>")[1]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def switched_off(project, **how):
    return edit_project(
        project, edits.SwitchRule(project.working_rules.rule_set.rules[-1].id, False), **how
    )


def test_gini_and_ks_are_those_of_independent_tools(german_points):
    working = german_points.working_rules
    rows = working.dataset.test_rows
    score = score_rows(working.rule_set, german_points.table.frame).score[rows]
    bad = working.dataset.outcome[rows] == 1
    gini, ks = 2 * roc_auc_score(bad, score) - 1, ks_2samp(score[bad], score[~bad]).statistic
    text = words(german_points)
    assert f"Gini {gini:.3f} KS {ks:.3f}" in text
    assert "Measured on 250 test rows" in text
    assert "No real outcomes have been imported" in text


def test_the_html_stands_alone_and_users_text_stays_text(german_points):
    html = report_html(switched_off(german_points, reason="<script>x</script>"), Progress())
    assert "<script" not in html and "&lt;script&gt;x" in html
    links = re.findall(r'(?:src|href)="([^"]*)"', html)
    charts = [link for link in links if not link.startswith("#")]
    assert len(charts) >= 6
    for chart in charts:
        ElementTree.fromstring(b64decode(chart.removeprefix("data:image/svg+xml;base64,")))


def test_any_column_name_leaves_a_chart_well_formed():
    chart = bars("", Axis(""), [("<a&b>\x01", 1.0, 0.1)])
    assert "<a&b>" in "".join(ElementTree.fromstring(chart.svg).itertext())


def test_it_says_when_test_figures_may_have_guided_an_edit(german_points):
    assert ON_SCREEN in words(switched_off(german_points, test_visible=True))
    assert ON_SCREEN not in words(switched_off(german_points, test_visible=False))


def test_a_vote_share_is_never_called_a_probability(german_vote):
    assert not re.search("(?<!crossover )probabilit|predicted", words(german_vote), re.IGNORECASE)


def test_outcomes_that_were_fed_back_are_reported(german_points):
    file = read_outcome_file(GERMAN, german_points.table)
    fed = feed_back(german_points, file, usual_choices(german_points, file), Progress()).project
    assert re.search(r"All live cases 1,000 \S+ 1,000 \S+ 30.0%", words(fed))


def test_a_few_live_cases_are_not_called_a_shift(german_points, tmp_path):
    scores = score_rows(german_points.working_rules.rule_set, german_points.table.frame).score
    pd.read_csv(GERMAN).iloc[scores.argsort()[-40:]].to_csv(few := tmp_path / "40.csv", index=False)
    file = read_outcome_file(few, german_points.table)
    fed = feed_back(german_points, file, usual_choices(german_points, file), Progress()).project
    text = words(fed)
    assert "too few to judge" in text and "has shifted (" not in text


def test_points_that_miss_the_bad_rate_are_pointed_out(german_points):
    rule = replace(german_points.working_rules.rule_set.rules[0], weight=90.0, predicts_bad=True)
    assert "refit the points" in words(edit_project(german_points, edits.ChangeRule(rule)))
    assert "refit the points" not in words(german_points)


def test_month_names_on_an_axis_keep_apart():
    months = [f"2011-{month:02}" for month in range(1, 13)]
    series = [Series("", range(12), range(12), BLUE)]
    drawn = ElementTree.fromstring(plot("", Axis("", names=months), Axis(""), series).svg)
    places = [float(part.get("x")) for part in drawn.iter() if part.text in months]
    assert len(places) > 2 and all(right - left > 55 for left, right in pairwise(places))


def test_without_test_rows_it_says_so(german):
    data = german.settings.data.changed(holdout=0)
    settings = german.settings.changed(data=data, forest=ForestSettings(n_trees=10))
    text = words(build_rules(replace(german, settings=settings), Progress()))
    assert "There are no test rows" in text
    assert "Measured on 1,000 training rows" in text


def test_without_customer_data_it_shows_the_kept_figures(german_points):
    text = words(without_customer_data(german_points, Progress()))
    assert "saved without customer data" in text
    assert re.search(r"Gini \S+ KS \S+", words(german_points))[0] in text


def test_a_policy_with_every_rule_off_is_still_reported(german_points):
    project = switched_off(german_points)
    rule_set = project.policy.rule_set
    idle = replace(rule_set, rules=tuple(replace(r, enabled=False) for r in rule_set.rules))
    assert "AUC 0.500" in words(replace(project, policy=replace(project.policy, rule_set=idle)))


def test_another_suffix_is_refused(german_points, tmp_path):
    with pytest.raises(InputError, match="neither"):
        write_report(german_points, tmp_path / "report.docx", Progress())


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler to read the PDF")
def test_the_command_prints_a_pdf_without_a_display(german_points, tmp_path):
    save_project(german_points, saved := tmp_path / "p.grove")
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    bare = {name: value for name, value in os.environ.items() if name not in hidden}
    pdf = tmp_path / "r.pdf"
    subprocess.run([sys.executable, MAIN, "report", saved, "--out", pdf], env=bare, check=True)
    text = subprocess.check_output(["pdftotext", "-layout", pdf, "-"], encoding="utf-8")
    pages = [" ".join(page.split()) for page in text.split("\f")]
    contents = re.findall(r"\b(A?\d+\. [A-Za-z ]+), page (\d+)", " ".join(pages))
    for title, page in contents:
        assert f"{title} " in pages[int(page) - 1]
    titles = [title.split(". ")[1] for title, _ in contents]
    assert contents[0] == ("1. Rule sheet", "2")
    assert "Role Name Decision Date Signature" in pages[0]
    assert titles.index("Limitations") < titles.index("Settings") < titles.index("Front")
    assert not {"Experiments", "Monitoring", "Change log"} & set(titles)
