"""Write the start of the sample in every format that RuleGrove reads, for its self-test.

The files are kept in resources/self_test, so this is run only when a format is added. It needs
writers that RuleGrove does not ship: `pip install xlwt odfpy pyxlsbwriter`, and the program
`readstat`, which Debian and Ubuntu have under that name.
"""

import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pyreadstat
import xlwt
from pyxlsbwriter import XlsbWriter

RESOURCES = Path(__file__).resolve().parent.parent / "resources"
COLUMNS = ["duration_in_month", "purpose", "credit_amount", "creditability"]
ROWS = 20


def write_all(rows, stem):
    rows.to_csv(f"{stem}.csv", index=False, sep=";", encoding="utf-8-sig")
    rows.to_csv(f"{stem}.txt", index=False, sep="\t", encoding="utf-16")
    rows.to_csv(f"{stem}.csv.gz", index=False)
    rows.to_csv(f"{stem}.csv.zip", index=False)
    rows.to_parquet(f"{stem}.parquet", index=False)
    rows.to_excel(f"{stem}.xlsx", index=False, engine="xlsxwriter")
    rows.to_excel(f"{stem}.ods", index=False, engine="odf")
    cells = [COLUMNS, *rows.to_numpy().tolist()]
    write_xls(cells, f"{stem}.xls")
    with XlsbWriter(f"{stem}.xlsb") as workbook:
        workbook.add_sheet("Loans")
        workbook.write_sheet(cells)
    write_arff(rows, Path(f"{stem}.arff"))
    write_sas(rows, Path(f"{stem}.sas7bdat"))
    pyreadstat.write_sav(rows, f"{stem}.sav")
    pyreadstat.write_dta(rows, f"{stem}.dta")
    pyreadstat.write_xport(rows, f"{stem}.xpt")


def write_xls(cells, name):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Loans")
    for row, values in enumerate(cells):
        for column, value in enumerate(values):
            sheet.write(row, column, value)
    workbook.save(name)


def write_arff(rows, path):
    lines = ["@relation loans"]
    for name, values in rows.items():
        is_number = pd.api.types.is_numeric_dtype(values)
        kind = "numeric" if is_number else f"{{{','.join(map(repr, values.unique()))}}}"
        lines.append(f"@attribute {name} {kind}")
    lines += ["@data", *(",".join(map(repr, row)) for row in rows.to_numpy().tolist())]
    path.write_text("\n".join(lines) + "\n", "utf-8")


def write_sas(rows, path):
    """By way of Stata's format, which pandas writes and readstat converts."""
    path.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        stata = Path(folder, "loans.dta")
        # pandas cuts short the last text that readstat writes, so let that be a label.
        rows.to_stata(stata, write_index=False, variable_labels={COLUMNS[-1]: "How the loan ended"})
        subprocess.run(["readstat", stata, path], check=True)


if __name__ == "__main__":
    (RESOURCES / "self_test").mkdir(exist_ok=True)
    sample = pd.read_csv(RESOURCES / "german_credit.csv", usecols=COLUMNS, nrows=ROWS)
    write_all(sample, RESOURCES / "self_test" / "loans")
