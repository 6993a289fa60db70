import json
import shutil

import pandas as pd
import pytest
from pypmml import Model

from rulegrove.services.policy.exporting.pmml import policy_pmml
from rulegrove.services.policy.exporting.proof import count_mismatches

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="pypmml needs Java")


@pytest.fixture(scope="module", autouse=True)
def java():
    yield
    Model.close()


def test_pypmml_gives_the_same_answers(policy_and_rows):
    policy, rows = policy_and_rows
    model = Model.fromString(policy_pmml(policy))
    # Not model.predict(frame), which would round the numbers to ten digits on their way in.
    cells = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
    answer = json.loads(model.predict(json.dumps({"columns": list(rows), "data": cells})))
    assert (
        count_mismatches(policy, rows, pd.DataFrame(answer["data"], columns=answer["columns"])) == 0
    )
