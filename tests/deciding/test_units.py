import pandas as pd

from rulegrove.services.cli.parser import run_command
from rulegrove.services.projects.grove import save_project
from tests.data_files import GERMAN


def test_a_file_in_another_unit_is_scored_only_on_request(german_points, tmp_path, capsys):
    save_project(german_points, tmp_path / "p.grove")
    rows, out = pd.read_csv(GERMAN), tmp_path / "scored.csv"
    score = ["score", *map(str, (tmp_path / "p.grove", tmp_path / "new.csv", "--out", out))]
    rows.assign(duration_in_month=30 * rows.duration_in_month).to_csv(score[2], index=False)
    assert run_command(score) == 2 and not out.exists()
    error = capsys.readouterr().err
    assert '"duration_in_month" lies far above' in error and "--accept-shift" in error
    assert run_command([*score, "--accept-shift"]) == 0 and len(pd.read_csv(out)) == 1000
    rows.assign(duration_in_month=600).to_csv(score[2], index=False)  # A what-if, not a unit.
    assert run_command(score) == 0
