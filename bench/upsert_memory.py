"""Measure an upsert that is far larger than memory: python upsert_memory.py LAKEQL [ROWS]

Loads ROWS rows (default 30 million), then upserts as many in a scattered order, half of them with keys
that the table has. Prints the upsert's time and the process's peak memory, and fails above 512 MiB.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LIMIT_MIB = 512
# The inputs are made in a process of their own: a child's peak memory starts from its parent's.
MAKE = "import duckdb, sys; duckdb.sql('SET enable_progress_bar = false'); duckdb.sql(sys.argv[1])"


def make_input(path: Path, ids: str, rows: int, version: int) -> None:
    query = f"""SELECT id, 'camp_' || id % 5000 AS campaign, id % 1000 * 0.25::DOUBLE AS spend, {version} AS version
                FROM (SELECT {ids} AS id FROM range({rows}) numbers(n))"""
    subprocess.run([sys.executable, "-c", MAKE, f"COPY ({query}) TO '{path}'"], check=True)


def main(lakeql: str, rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_input(folder / "old.csv", "n", rows, 1)
        # A prime that does not divide the count visits every key once.
        make_input(folder / "new.csv", f"n * 15485863 % {rows} + {rows // 2}", rows, 2)
        load = [lakeql, "load", "--lake", str(folder / "lake"), "--table", "events", "--json"]
        subprocess.run([*load, str(folder / "old.csv")], check=True, stdout=subprocess.DEVNULL)

        start = time.perf_counter()
        with (folder / "result.json").open("w") as out:
            child = subprocess.Popen([*load, "--strategy", "upsert", "--key", "id", str(folder / "new.csv")], stdout=out)
            _, status, usage = os.wait4(child.pid, 0)
        seconds, peak = time.perf_counter() - start, usage.ru_maxrss / 1024
        result = json.loads((folder / "result.json").read_text())

    if status or (result["rows_written"], result["rows_deleted"]) != (rows, rows - rows // 2):
        sys.exit(f"the upsert went wrong: {result}")
    print(f"upsert of {rows:,} rows into {rows:,}: {seconds:.1f} s, {peak:.0f} MiB")
    if peak > LIMIT_MIB:
        sys.exit(f"that is more than {LIMIT_MIB} MiB")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 30_000_000)
