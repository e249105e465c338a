"""The INSERT path against INSERT ... VALUES, and against files at small sizes. Needs `make up`."""

import csv
import itertools
import json
import statistics
import tempfile
import time
import urllib.request
import uuid
from pathlib import Path

from harness import HERE, RUNS, Bench, run, services, table

SERVICES = True
ROWS = 50_000
# Planning takes nearly all of a VALUES batch's time, so a few batches give the rate of many.
VALUES_BATCH, VALUES_BATCHES = 500, 4
SIZES = {"1 row": 0, "64 KiB": 64 << 10, "256 KiB": 256 << 10, "1 MiB": 1 << 20}


def execute(port: str, statement: str) -> list[list[str]]:
    """Run a statement by Trino's own protocol, and return its rows."""
    headers = {"X-Trino-User": "bench"}
    rows: list[list[str]] = []
    request = urllib.request.Request(f"http://127.0.0.1:{port}/v1/statement", statement.encode(), headers)
    while True:
        with urllib.request.urlopen(request, timeout=120) as response:
            reply = json.load(response)
        if "error" in reply:
            raise SystemExit(f"Trino: {reply['error']['message']}")
        rows += reply.get("data", [])
        if "nextUri" not in reply:
            return rows
        request = urllib.request.Request(reply["nextUri"], headers=headers)


def literal(value: str, kind: str) -> str:
    if not value:
        return "NULL"
    if kind in ("bigint", "boolean"):
        return value
    prefix = "" if kind == "varchar" else kind.partition("(")[0]
    return prefix + " '" + value.replace("'", "''") + "'"


def values_rate(port: str, name: str, lines: list[str]) -> float:
    """Rows a second of VALUES batches into an existing table, after one batch to warm the server."""
    kinds = [column[1] for column in execute(port, f"DESCRIBE {name}")]
    rows = ["(" + ", ".join(map(literal, row, kinds)) + ")" for row in csv.reader(lines)]
    seconds = []
    for start in range(0, VALUES_BATCH * (VALUES_BATCHES + 1), VALUES_BATCH):
        began = time.perf_counter()
        execute(port, f"INSERT INTO {name} VALUES " + ", ".join(rows[start : start + VALUES_BATCH]))
        seconds.append(time.perf_counter() - began)
    return VALUES_BATCH / statistics.median(seconds[1:])


def measure(bench: Bench) -> str | None:
    env = services()
    if "TRINO_PORT" not in env:
        return None
    port, schema = env["TRINO_PORT"], f"bench_{uuid.uuid4().hex}"
    with (bench.data / "events.csv").open() as events:
        header, *lines = itertools.islice(events, ROWS + 1)

    def seconds(name: str, strategy: str, count: int) -> float:
        """The median time of the whole command, appending the first rows to a table."""
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch) / "rows.csv"
            file.write_text(header + "".join(lines[:count]))
            source = ["--config", HERE.parent / "testenv/.run/lakeql.yaml", "--source", "trino"]
            load = [bench.lakeql, "load", file, "--table", f"{schema}.{name}", "--write-strategy", strategy, *source]
            return statistics.median(run(load, Path(scratch), env)[0].seconds for _ in range(RUNS))

    ours = seconds("events", "insert", ROWS)
    theirs = values_rate(port, f"iceberg.{schema}.events", lines)
    ends = list(itertools.accumulate(map(len, lines)))
    counts = {size: max(sum(end <= limit for end in ends), 1) for size, limit in SIZES.items()}
    sizes = [
        [size, count, *(f"{seconds('events', strategy, count):.2f}" for strategy in ("insert", "storage"))]
        for size, count in counts.items()
    ]
    for [name] in execute(port, f"SHOW TABLES FROM iceberg.{schema}"):
        execute(port, f'DROP TABLE iceberg.{schema}."{name}"')
    execute(port, f"DROP SCHEMA iceberg.{schema}")

    rates = [
        [f"lakeql, {ROWS:,} rows in {ours:.1f} s", f"{ROWS / ours:,.0f}", f"{ROWS / ours / theirs:.1f}"],
        [f"`INSERT ... VALUES`, {VALUES_BATCHES} batches of {VALUES_BATCH} rows", f"{theirs:,.0f}", "1"],
    ]
    return "\n\n".join(
        [
            table(["", "Rows a second", "Times as fast"], rates),
            table(["Input", "Rows", "Seconds by `insert`", "Seconds by `storage`"], sizes),
        ]
    )
