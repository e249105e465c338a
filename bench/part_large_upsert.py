"""An upsert far larger than memory: 30 million rows, in a scattered order, into 30 million."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Bench, load, run, table

SLOW = True
ROWS = 30_000_000
LIMIT_MIB = 512
# The inputs are made in a process of their own, as a child's peak memory starts from its parent's.
MAKE = "import duckdb, sys; duckdb.sql('SET enable_progress_bar = false'); duckdb.sql(sys.argv[1])"


def make_input(path: Path, ids: str, version: int) -> None:
    columns = f"id, 'camp_' || id % 5000 AS campaign, id % 1000 / 4 AS spend, {version} AS version"
    query = f"SELECT {columns} FROM (SELECT {ids} AS id FROM range({ROWS}) numbers(n))"
    subprocess.run([sys.executable, "-c", MAKE, f"COPY ({query}) TO '{path}'"], check=True)


def measure(bench: Bench) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        old, new, out = (Path(scratch) / name for name in ["old.csv", "new.csv", "out"])
        make_input(old, "n", 1)
        # Steps of a prime that does not divide the count visit every key once. Half are in the table.
        make_input(new, f"n * 15485863 % {ROWS} + {ROWS // 2}", 2)
        load(bench, out, old)
        flags = ["--lake", out, "--table", "events", "--json"]
        upsert, printed = run([bench.lakeql, "load", *flags, "--strategy", "upsert", "--key", "id", new], out)
        compaction, _ = run([bench.lakeql, "maintain", *flags[:2], "events"], out)
    result = json.loads(printed)
    if (result["rows_written"], result["rows_deleted"]) != (ROWS, ROWS // 2):
        sys.exit(f"the upsert went wrong: {printed}")
    runs = {"upsert, replacing 15 million": upsert, "`maintain` after it": compaction}
    figures = table(
        ["Step", "Seconds", "Peak MiB"], [[step, f"{r.seconds:.1f}", f"{r.peak_mib:.0f}"] for step, r in runs.items()]
    )
    if max(r.peak_mib for r in runs.values()) > LIMIT_MIB:
        sys.exit(f"more than {LIMIT_MIB} MiB:\n{figures}")
    return figures
