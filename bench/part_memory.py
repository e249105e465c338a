"""The memory that files with very wide rows or very large parts take, with a budget of 512 MiB."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import HERE, Bench, Run, alternate, load, run, table

# The files of heavy.py.
LOADED = {
    "wide-250.parquet": "Parquet with PyArrow's defaults, 60,000 rows of 250 string columns",
    "wide-1000.parquet": "the same with 1,000 columns",
    "page-200.parquet": "Parquet with a page of 200 MB",
    "batch.arrow": "Arrow with one compressed batch of 40,000,000 rows",
}
REFUSED = {
    "page-500.parquet": "Parquet with a page of 500 MB",
    "list.parquet": "Parquet with a list of 100,000,000 numbers",
    "cell.xlsx": "a workbook with a cell of 400 MB",
}


def measure(bench: Bench) -> str:
    def job(file: Path, out: Path) -> Run:
        if file.name in LOADED:
            return load(bench, out, file, "--memory", "512MiB")
        script = '"$0" load "$1" --lake "$2" --table t --memory 512MiB 2>&1 | grep limit'
        return run(["sh", "-c", script, bench.lakeql, file, out], out)[0]

    rows = []
    for name, description in (LOADED | REFUSED).items():
        file = bench.data / name
        if not file.exists():
            subprocess.run([sys.executable, HERE / "heavy.py", file], check=True)
        result = alternate({name: partial(job, file)}, runs=1)[name]
        outcome = "loads" if name in LOADED else "refused"
        rows.append([description, outcome, f"{result.seconds:.2f}", f"{result.peak_mib:.0f}"])
    return table(["Input", "Result", "Seconds", "Peak MiB"], rows)
