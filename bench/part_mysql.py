"""A million rows into MySQL, against LOAD DATA of the same file. Needs `make up`."""

import itertools
import os
import sys
import tempfile
import uuid
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from harness import SCRATCH, Bench, Run, alternate, run, services, table

SERVICES = True
ROWS = 1_000_000


def measure(bench: Bench) -> str | None:
    url = services().get("MYSQL_URL")
    if not url:
        return None
    address = urlsplit(url)
    os.environ["MYSQL_PWD"] = address.password or ""
    client = [str(Path(sys.prefix).parent / "mysql/bin/mysql"), "--no-defaults", "--local-infile", "-N"]
    client += [f"-h{address.hostname}", f"-P{address.port}", f"-u{address.username}"]
    schema = f"bench_{uuid.uuid4().hex[:12]}"
    events = f"{schema}.events"

    def mysql(out: Path, *commands: str) -> tuple[Run, str]:
        return run([*client, "-e", "; ".join(commands)], out)

    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        folder = Path(scratch)
        rows, config = folder / "events.csv", folder / "lakeql.yaml"
        with (bench.data / "events.csv").open("rb") as source, rows.open("wb") as head:
            head.writelines(itertools.islice(source, ROWS + 1))
        config.write_text(f"sources:\n  default:\n    type: mysql\n    url: {url}\n")
        # The server would read `true` as 0, and no text as 0 too.
        load_data = f"LOAD DATA LOCAL INFILE '{rows}' INTO TABLE {events} CHARACTER SET utf8mb4 "
        load_data += "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' ESCAPED BY '' IGNORE 1 LINES (event_id, "
        load_data += "event_date, occurred_at, campaign_id, user_id, country, device, impressions, @clicks, spend, "
        load_data += "@converted, landing) SET clicks = NULLIF(@clicks, ''), converted = @converted = 'true'"

        def lakeql(out: Path, name: str) -> Run:
            return run([bench.lakeql, "load", rows, "--config", config, "--table", name, "--json"], out)[0]

        def job(tool: str, exists: bool, out: Path) -> Run:
            if exists:
                mysql(out, f"CREATE TABLE {events} LIKE {schema}.model")
            result = lakeql(out, events) if tool == "lakeql" else mysql(out, load_data)[0]
            count = mysql(
                out, f"SELECT count(*) FROM {events}", f"DROP TABLE {events}", f"DELETE FROM {schema}._lakeql_loads"
            )[1]
            if int(count) != ROWS:
                sys.exit(f"{tool} loaded {count} rows")
            return result

        try:
            # LOAD DATA gets the column types that lakeql infers.
            lakeql(folder, f"{schema}.model")
            mysql(folder, f"TRUNCATE {schema}.model")
            medians = alternate(
                {
                    "`LOAD DATA`": partial(job, "mysql", True),
                    "lakeql, new table": partial(job, "lakeql", False),
                    "lakeql, existing table": partial(job, "lakeql", True),
                }
            )
        finally:
            mysql(folder, f"DROP DATABASE IF EXISTS {schema}")
    baseline = next(iter(medians.values())).seconds
    return table(
        ["1,000,000 rows", "Seconds", "Over `LOAD DATA`"],
        ([name, f"{result.seconds:.2f}", f"{result.seconds / baseline:.2f}"] for name, result in medians.items()),
    )
