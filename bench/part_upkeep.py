"""Whether a table stays quick through 1,000 small upserts with no `maintain`. Needs `make up`."""

import os
import statistics
import tempfile
import time
import uuid
from pathlib import Path

from events import UPSERT, Events
from harness import HERE, Bench, run, services, table
from part_trino import execute

SERVICES = True
UPSERTS, ROWS_EACH = int(os.environ.get("UPSERTS", "1000")), 20
TABLES = {"10,000 events": 10_000, "all events": None}
WARM_UPS, QUERIES = 10, 7


def trino_seconds(port: str, name: str, rows: int, warm_ups: int) -> float:
    """The median time of a query that reads every row."""
    seconds = []
    for _ in range(warm_ups + QUERIES):
        began = time.perf_counter()
        [[count, _]] = execute(port, f"SELECT count(event_id), sum(spend) FROM iceberg.{name}")
        seconds.append(time.perf_counter() - began)
        if int(count) != rows:
            raise SystemExit(f"Trino counts {count} rows of {rows}")
    return statistics.median(seconds[warm_ups:])


def upserted(bench: Bench, env: dict[str, str], name: str, rows: int | None) -> list[str]:
    port, source = env["TRINO_PORT"], ["--config", HERE.parent / "testenv/.run/lakeql.yaml", "--source", "lake"]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        events = Events(bench.data, rows, scratch)

        def load(*arguments: object) -> float:
            return run([bench.lakeql, "load", "--table", name, *source, *arguments], scratch, env)[0].seconds

        load(events.file)
        seconds = [load(events.changes(ROWS_EACH), *UPSERT)]
        first = trino_seconds(port, name, events.rows, WARM_UPS)
        seconds += [load(events.changes(ROWS_EACH), *UPSERT) for _ in range(UPSERTS - 1)]
        last = trino_seconds(port, name, events.rows, 2)
    early, late = statistics.mean(seconds[: UPSERTS // 10]), statistics.mean(seconds[-(UPSERTS // 10) :])
    reads = [f"{first:.2f}", f"{last:.2f}", f"{last / first:.2f}"]
    return [*reads, f"{1000 * early:.0f}", f"{1000 * late:.0f}", f"{late / early:.2f}"]


def measure(bench: Bench) -> str | None:
    env = services()
    if "TRINO_PORT" not in env:
        return None
    schema, rows = f"bench_{uuid.uuid4().hex}", []
    for label, count in TABLES.items():
        rows.append([label, *upserted(bench, env, f"{schema}.events", count)])
        execute(env["TRINO_PORT"], f"DROP TABLE iceberg.{schema}.events")
    execute(env["TRINO_PORT"], f"DROP SCHEMA iceberg.{schema}")
    reads = ["Trino's read after 1 upsert, s", f"After {UPSERTS:,}", "Ratio"]
    return table(["Table", *reads, f"First {UPSERTS // 10} upserts, ms each", "The last", "Ratio"], rows)
