r"""A million rows into PostgreSQL, against psql's \copy of the same file. Needs `make up`."""

import itertools
import os
import shutil
import sys
import tempfile
import uuid
from functools import partial
from pathlib import Path

from harness import SCRATCH, Bench, Run, alternate, run, services, table

SERVICES = True
ROWS = 1_000_000


def measure(bench: Bench) -> str | None:
    url = services().get("POSTGRES_URL")
    if not url:
        return None
    beside_python = Path(sys.prefix).parent / "services/bin"
    program = shutil.which("psql", path=f"{beside_python}{os.pathsep}{os.environ['PATH']}")
    schema = f"bench_{uuid.uuid4().hex[:12]}"
    events = f"{schema}.events"

    def psql(out: Path, *commands: str) -> tuple[Run, str]:
        return run([program, url, "-XqAt", "-vON_ERROR_STOP=1", *(f"-c{command}" for command in commands)], out)

    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        folder = Path(scratch)
        rows, config = folder / "events.csv", folder / "lakeql.yaml"
        with (bench.data / "events.csv").open("rb") as source, rows.open("wb") as head:
            head.writelines(itertools.islice(source, ROWS + 1))
        config.write_text(f"sources:\n  default:\n    type: postgres\n    url: {url}\n")

        def lakeql(out: Path, name: str) -> Run:
            return run([bench.lakeql, "load", rows, "--config", config, "--table", name, "--json"], out)[0]

        def job(tool: str, exists: bool, out: Path) -> Run:
            if exists:
                psql(out, f"CREATE TABLE {events} (LIKE {schema}.model)")
            result = (
                lakeql(out, events) if tool == "lakeql" else psql(out, f"\\copy {events} FROM '{rows}' CSV HEADER")[0]
            )
            count = psql(out, f"SELECT count(*) FROM {events}", f"DROP TABLE {events}")[1]
            if int(count) != ROWS:
                sys.exit(f"{tool} loaded {count} rows")
            return result

        try:
            # psql gets the column types that lakeql infers.
            lakeql(folder, f"{schema}.model")
            psql(folder, f"TRUNCATE {schema}.model")
            medians = alternate(
                {
                    "`psql` `\\copy`": partial(job, "psql", True),
                    "lakeql, new table": partial(job, "lakeql", False),
                    "lakeql, existing table": partial(job, "lakeql", True),
                }
            )
        finally:
            psql(folder, "SET client_min_messages = warning", f"DROP SCHEMA IF EXISTS {schema} CASCADE")
    baseline = next(iter(medians.values())).seconds
    return table(
        ["1,000,000 rows", "Seconds", "Over `\\copy`"],
        ([name, f"{result.seconds:.2f}", f"{result.seconds / baseline:.2f}"] for name, result in medians.items()),
    )
