"""PostgreSQL, MariaDB and Spark, each started here on loopback. Run with `pytest -m engines`."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pytest

from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.exporting.options import ExportOptions, find_dialect
from rulegrove.services.policy.exporting.sql.proof import count_mismatches
from rulegrove.services.policy.exporting.sql.query import policy_sql
from tests.exporting.test_column_types import BRANCHES, with_branches

pytestmark = pytest.mark.engines
LOOPBACK = "127.0.0.1"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as free:
        return free.getsockname()[1]


def storable(rows):
    """Without the numbers next to 0, by which these engines refuse to divide."""
    tiny = rows.select_dtypes(float).abs().apply(lambda size: size.between(0, 1e-300, "neither"))
    return rows[~tiny.any(axis=1)].reset_index(drop=True) if "job" in rows else rows


def declared(rows, quote, number, text, date):
    kinds = {"f": number, "M": date}
    names = (quote + name.replace(quote, quote * 2) + quote for name in rows)
    columns = (
        f"{n} {kinds.get(kind.kind, text)}" for n, kind in zip(names, rows.dtypes, strict=True)
    )
    return ", ".join(["position integer", *columns])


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
    port = free_port()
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


@pytest.fixture(scope="module")
def mariadb(tmp_path_factory):
    pymysql = pytest.importorskip("pymysql")
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        pytest.skip("MariaDB is not installed")
    folder, port = tmp_path_factory.mktemp("mariadb"), free_port()
    options = [f"--datadir={folder}", f"--socket={folder}/socket", f"--port={port}"]
    options += [f"--bind-address={LOOPBACK}", "--skip-grant-tables", f"--user={getpass.getuser()}"]
    with subprocess.Popen(
        [program, "--no-defaults", *options], stderr=subprocess.DEVNULL
    ) as server:
        try:
            while not (folder / "socket").exists():
                assert server.poll() is None
                time.sleep(0.1)
            with pymysql.connect(host=LOOPBACK, port=port, charset="utf8mb4") as link:
                link.query("CREATE DATABASE risk CHARACTER SET utf8mb4")
                link.select_db("risk")
                yield link
        finally:
            server.terminate()


def fetched(cursor):
    names = [column[0] for column in cursor.description]
    return pd.DataFrame(list(cursor.fetchall()), columns=names).sort_values("position")


def test_postgres_gives_the_same_answers(postgres, policy_and_rows):
    policy, rows = policy_and_rows[0], storable(policy_and_rows[1])
    columns = declared(rows, '"', "float8", "text", "timestamp")
    with postgres.transaction(force_rollback=True), postgres.cursor() as cursor:
        cursor.execute(f"CREATE TABLE applications ({columns})")
        with cursor.copy("COPY applications FROM STDIN") as copy:
            for row in numbered(rows):
                copy.write_row(row)
        cursor.execute(policy_sql(policy, ExportOptions("postgres")))
        assert count_mismatches(policy, rows, fetched(cursor)) == 0


@pytest.mark.parametrize("mode", ["TRADITIONAL", "ANSI,NO_BACKSLASH_ESCAPES"])
def test_mariadb_gives_the_same_answers(mariadb, policy_and_rows, mode):
    policy, rows = policy_and_rows[0], storable(policy_and_rows[1])
    cells = rows.astype(object).where(rows.notna(), None).reset_index().to_numpy().tolist()
    with mariadb.cursor() as cursor:
        cursor.execute(f"SET sql_mode = '{mode}'")
        columns = declared(rows, "`", "double", "text", "datetime")
        cursor.execute(f"CREATE OR REPLACE TABLE applications ({columns})")
        marks = ", ".join(["%s"] * len(cells[0]))
        cursor.executemany(f"INSERT INTO applications VALUES ({marks})", cells)
        cursor.execute(policy_sql(policy, ExportOptions("mysql", "risk.applications")))
        assert count_mismatches(policy, rows, fetched(cursor)) == 0


@pytest.mark.parametrize("dialect", ["spark", "hive"])  # Spark reads Hive's SQL, but is not Hive.
def test_spark_gives_the_same_answers(spark, policy_and_rows, dialect):
    policy, rows = policy_and_rows
    as_text = rows.astype(dict.fromkeys(rows.select_dtypes("datetime"), "str"))
    table = spark.createDataFrame(numbered(as_text), declared(as_text, "`", "double", "string", ""))
    table.createOrReplaceTempView("applications")
    result = spark.sql(policy_sql(policy, ExportOptions(dialect)))
    answer = pd.DataFrame(result.collect(), columns=result.columns)
    assert count_mismatches(policy, rows, answer.sort_values("position")) == 0


@pytest.mark.parametrize("engine", ["postgres", "mariadb", "spark"])
@pytest.mark.parametrize("places", [4, 18])
def test_decimal_codes_and_short_floats_match(request, engine, places, german_points):
    link, dialect = request.getfixturevalue(engine), find_dialect(engine)
    short = {"postgres": "REAL", "spark": "FLOAT", "mariadb": "DECIMAL(3,2)"}[engine]
    rows = " UNION ALL ".join(
        f"SELECT CAST({code} AS DECIMAL(30,{places})) AS branch, CAST(0.1 AS {short}) AS ratio"
        for code in BRANCHES
    )
    view = (
        f"CREATE OR REPLACE {'' if engine == 'mariadb' else 'TEMPORARY'} VIEW v{places} AS {rows}"
    )
    sql = policy_sql(deployed(with_branches(german_points)), ExportOptions(dialect, f"v{places}"))
    if engine == "spark":
        link.sql(view)
        scores = [row[2] for row in link.sql(sql).collect()]
    else:
        with link.cursor() as cursor:
            cursor.execute(view)
            cursor.execute(sql)
            scores = [row[2] for row in cursor.fetchall()]
    assert sorted(scores) == list(range(1, len(BRANCHES) + 1))
