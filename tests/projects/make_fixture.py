"""Write the fixture of the present format version: python -m tests.projects.make_fixture

Run it once for each new version. The fixture of a version that was released is never written again.
"""

import os
import sys
import tempfile
from pathlib import Path

from rulegrove.services.projects.grove import FORMAT_VERSION, save_project
from tests.projects.full_project import full_project, predicting, scores_of

FIXTURES = Path(__file__).resolve().parent / "fixtures"

if __name__ == "__main__":
    path = FIXTURES / f"version-{FORMAT_VERSION}.grove"
    if path.exists():
        sys.exit(f"{path} exists. Delete it first, and only if that version was never released.")
    os.environ["LOGNAME"] = "analyst"  # The change log names the user.
    FIXTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        projects = {
            path: full_project(Path(folder)),
            path.with_stem(f"{path.stem}-number"): predicting("credit_amount"),
            path.with_stem(f"{path.stem}-classes"): predicting("housing"),
        }
        for path, project in projects.items():
            scores_of(project, Path(folder)).to_csv(path.with_suffix(".csv"), index=False)
            save_project(project, path)
            print(f"Wrote {path} and its scores.")
