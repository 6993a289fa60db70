"""PostgreSQL and Spark, each started here on loopback. Run with `pytest -m engines`."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from rulegrove.services.policy.exporting.options import ExportOptions
from rulegrove.services.policy.exporting.proof import count_mismatches
from rulegrove.services.policy.exporting.sql import policy_sql

pytestmark = pytest.mark.engines
LOOPBACK = "127.0.0.1"


def numbered(rows):
    """Gaps in numbers are NULL in one row and NaN in the next, as both occur in warehouses."""
    cells = rows.astype(object).where(rows.notna(), None)
    for name in rows.select_dtypes(float):
        cells.loc[cells.index[::2], name] = rows[name][::2]
    return [[number, *row] for number, row in enumerate(cells.to_numpy().tolist())]


@pytest.fixture(scope="module")
def postgres():
    psycopg = pytest.importorskip("psycopg")
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-h {LOOPBACK} -p {port} -k {folder}", "start")
        try:
            with psycopg.connect(
                host=LOOPBACK, port=port, user="tester", dbname="postgres"
            ) as link:
                yield link
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    builder = pytest.importorskip("pyspark.sql").SparkSession.builder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", LOOPBACK)
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.bindAddress": LOOPBACK,
            "spark.driver.host": LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
        session = builder.master("local[1]").config(map=settings).getOrCreate()
        yield session
        session.stop()


def test_postgres_gives_the_same_answers(postgres, policy_and_rows):
    policy, rows = policy_and_rows
    columns = [
        '"{}" {}'.format(name.replace('"', '""'), "float8" if kind == "float64" else "text")
        for name, kind in rows.dtypes.items()
    ]
    with postgres.transaction(force_rollback=True), postgres.cursor() as cursor:
        cursor.execute(f"CREATE TABLE applications (position integer, {', '.join(columns)})")
        with cursor.copy("COPY applications FROM STDIN") as copy:
            for row in numbered(rows):
                copy.write_row(row)
        cursor.execute(policy_sql(policy, ExportOptions("postgres")))
        answer = pd.DataFrame(cursor.fetchall(), columns=[c.name for c in cursor.description])
    assert count_mismatches(policy, rows, answer.sort_values("position")) == 0


def test_spark_gives_the_same_answers(spark, policy_and_rows):
    policy, rows = policy_and_rows
    columns = [f"`{n}` {'double' if k == 'float64' else 'string'}" for n, k in rows.dtypes.items()]
    table = spark.createDataFrame(numbered(rows), f"position int, {', '.join(columns)}")
    table.createOrReplaceTempView("applications")
    result = spark.sql(policy_sql(policy, ExportOptions("spark")))
    answer = pd.DataFrame(result.collect(), columns=result.columns)
    assert count_mismatches(policy, rows, answer.sort_values("position")) == 0
