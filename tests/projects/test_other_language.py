"""A project that is saved in one language and opened in another."""

import re
from dataclasses import replace
from string import Formatter

import pytest

from rulegrove.models.messages import Message
from rulegrove.models.policy import edits
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.services.data.preparing.leakage import Leak, with_leaks_set_aside
from rulegrove.services.data.preparing.roles import assign_roles
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.data.reading.with_schema import append_test_file, without_test_file
from rulegrove.services.data.sample import sample_project
from rulegrove.services.policy.adjusting.edit_wording import describe_change
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN
from tests.projects.make_fixture import FIXTURES


@pytest.fixture
def reopened_in_chinese(monkeypatch, tmp_path):
    def reopened(project):
        save_project(project, tmp_path / "english.grove")
        monkeypatch.setattr(Message.TEST_FILE_NOTE, "_value_", "测试文件：{note}")
        monkeypatch.setattr(Message.SUSPECTED_LEAK, "_value_", "疑似泄漏：{reason}")
        monkeypatch.setattr(Message.TELLS_ALONE, "_value_", "单列 AUC 为 {auc}")
        monkeypatch.setattr(Message.BY_VALUES, "_value_", "{columns} 列的值")
        return open_project(tmp_path / "english.grove")

    return reopened


def test_reasons_are_worded_anew_and_notes_are_still_recognised(reopened_in_chinese):
    project = sample_project()
    data = with_leaks_set_aside(
        project.settings.data, {"job": Leak(Message.TELLS_ALONE(auc="0.95"))}
    )
    table = append_test_file(project.table, GERMAN, project.table.options, Progress())
    opened = reopened_in_chinese(
        replace(project, table=table, settings=project.settings.changed(data=data))
    )
    given = assign_roles(opened.table, opened.settings.data)["job"]
    assert (given.role, given.reason) == (Role.IGNORED, "疑似泄漏：单列 AUC 为 0.95")
    assert opened.table.notes[-1].startswith("测试文件：")
    assert without_test_file(opened.table).notes == project.table.notes


def test_the_notes_of_reading_a_file_are_worded_anew(tmp_path, monkeypatch):
    rows = "".join(f"{n},{'n/k?' if n % 20 == 3 else n * 7},{n % 9}.5%\n" for n in range(200))
    (tmp_path / "loans.csv").write_text(f"Loans of May\n\nid,income,rate\n{rows}Total,,\n")
    table = read_table(tmp_path / "loans.csv")
    save_project(Project(table), tmp_path / "english.grove")
    assert len(table.notes) >= 4 and any("and 5 more" in note for note in table.notes)
    assert open_project(tmp_path / "english.grove").table.notes == table.notes

    for message in Message:
        fields = [field for _, field, _, _ in Formatter().parse(message.value) if field]
        monkeypatch.setattr(message, "_value_", "、".join(f"{{{field}}}" for field in fields))
    notes = " ".join(open_project(tmp_path / "english.grove").table.notes)
    assert "Loans of May" in notes and not re.search("[A-Za-z]", re.sub('"[^"]*"', "", notes))


@pytest.mark.parametrize(
    "saved", [{"message": "NO_SUCH"}, {"message": "MOSTLY_EMPTY"}, {"message": "EMPTY", "x": {}}, 3]
)
def test_a_damaged_message_is_refused(saved):
    with pytest.raises(ValueError, match="known message"):
        DataSettings(leak_reasons={"job": saved})


def test_live_cases_of_format_1_are_recognised_in_any_language(reopened_in_chinese):
    opened = reopened_in_chinese(open_project(FIXTURES / "version-1.grove"))
    assert opened.policy.live.batches[0].recognised_by == "20 列的值"


def test_the_log_is_worded_from_its_edits():
    log = open_project(FIXTURES / "version-2.grove").policy.log
    shown = [
        describe_change(replace(change, text="另一种语言"), change.context.scale) for change in log
    ]
    assert len(log) > 15 and shown == [change.text for change in log]


def test_a_log_of_format_1_reads_as_before_and_goes_on():
    old = open_project(FIXTURES / "version-1.grove")
    *earlier, latest = edit_project(old, edits.RemoveRule("U1")).policy.log
    assert [*(describe_change(change, None) for change in earlier)] == [
        change.text for change in old.policy.log
    ]
    assert describe_change(replace(latest, text=""), None).startswith("Removed U1: IF ")
