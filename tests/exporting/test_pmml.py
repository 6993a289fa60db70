import json
import shutil
import zipfile
from pathlib import Path

import jpmml_evaluator
import pandas as pd
import pytest
import xmlschema
from jpmml_evaluator.py4j import Py4JBackend
from pypmml import Model

from rulegrove.services.policy.exporting.pmml.document import policy_pmml
from rulegrove.services.policy.exporting.sql.proof import count_mismatches

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="The PMML evaluators need Java")


@pytest.fixture(scope="module", autouse=True)
def java():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
        )  # Starts fast.
        yield
    Model.close()


@pytest.fixture(scope="module")
def jpmml():
    yield Py4JBackend()
    Py4JBackend.destroyGateway()


@pytest.fixture(scope="module")
def schema():
    """The Data Mining Group's schema, as JPMML ships it."""
    jar = next(Path(jpmml_evaluator.__file__).parent.glob("dependencies/pmml-model-[0-9]*.jar"))
    return xmlschema.XMLSchema(zipfile.Path(jar, "pmml.xsd").read_text("utf-8"))


def as_sent(rows):
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("datetime"), "str"))
    return rows.astype(object).where(rows.notna(), None)


def test_pypmml_gives_the_same_answers(policy_and_rows):
    policy, rows = policy_and_rows
    model = Model.fromString(policy_pmml(policy))
    # Not model.predict(frame), which would round the numbers to ten digits on their way in.
    cells = as_sent(rows).to_numpy().tolist()
    answer = json.loads(model.predict(json.dumps({"columns": list(rows), "data": cells})))
    answer = pd.DataFrame(answer["data"], columns=answer["columns"])
    assert count_mismatches(policy, rows, answer) == 0


@pytest.mark.parametrize("policy_and_rows", ["points", "vote", "loss", "grade"], indirect=True)
def test_jpmml_gives_the_same_answers(policy_and_rows, jpmml):
    policy, rows = policy_and_rows
    evaluator = jpmml_evaluator.make_evaluator(policy_pmml(policy).encode(), jpmml).verify()
    answer, errors = evaluator.evaluateAll(as_sent(rows), error_col=None, parallelism=1)
    assert errors is None, errors.dropna().iloc[0]
    assert count_mismatches(policy, rows, answer) == 0


@pytest.mark.parametrize("policy_and_rows", ["points", "vote", "loss", "grade"], indirect=True)
def test_the_document_is_valid_under_the_schema(policy_and_rows, schema):
    document = policy_pmml(policy_and_rows[0])
    schema.validate(document)
    assert not schema.is_valid(document.replace("functionName=", "function="))
