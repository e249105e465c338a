"""What --sort-by costs a load, and what it saves a query in Trino. Needs `make up`."""

import json
import tempfile
import urllib.request
import uuid
from functools import partial
from pathlib import Path

from harness import HERE, Bench, Run, alternate, load, run, services, table

SERVICES = True
LAYOUTS = {"unsorted": [], "`--sort-by campaign_id`": ["--sort-by", "campaign_id"]}
QUERIES = ["*", "count(*), sum(spend)"]


def bytes_read(port: str, statement: str) -> int:
    """Run a statement by Trino's own protocol, and return how many bytes it read from storage."""
    headers = {"X-Trino-User": "bench"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}/v1/statement", statement.encode(), headers)
    while True:
        with urllib.request.urlopen(request, timeout=120) as response:
            reply = json.load(response)
        if "error" in reply:
            raise SystemExit(f"Trino: {reply['error']['message']}")
        if "nextUri" not in reply:
            return int(reply["stats"]["physicalInputBytes"])
        request = urllib.request.Request(reply["nextUri"], headers=headers)


def measure(bench: Bench) -> str | None:
    env = services()
    if "TRINO_PORT" not in env:
        return None
    events, schema = bench.data / "events.csv", f"bench_{uuid.uuid4().hex}"
    source = ["--config", HERE.parent / "testenv/.run/lakeql.yaml", "--source", "lake"]

    def job(flags: list[str], out: Path) -> Run:
        return load(bench, out, events, *flags)

    def queried(name: str, flags: list[str]) -> list[str]:
        """The megabytes that each query reads of a table on MinIO."""
        statements = [f"SELECT {what} FROM iceberg.{name} WHERE campaign_id = 'camp_2718'" for what in QUERIES]
        with tempfile.TemporaryDirectory() as scratch:
            run([bench.lakeql, "load", events, "--table", name, *flags, *source], Path(scratch), env)
            read = [bytes_read(env["TRINO_PORT"], statement) for statement in statements]
            run([bench.lakeql, "drop", name, "--yes", *source], Path(scratch), env)
        return [f"{count / 1e6:.2f}" for count in read]

    loads = alternate({name: partial(job, flags) for name, flags in LAYOUTS.items()})
    rows = []
    for i, (name, r) in enumerate(loads.items()):
        read = queried(f"{schema}.t{i}", LAYOUTS[name])
        rows.append([name, f"{r.seconds:.2f}", f"{r.peak_mib:.0f}", f"{r.parquet_mb:.0f}", *read])
    bytes_read(env["TRINO_PORT"], f"DROP SCHEMA iceberg.{schema}")
    return table(["", "Seconds to load", "Peak MiB", "MB written", *(f"MB read for `{q}`" for q in QUERIES)], rows)
