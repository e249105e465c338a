"""Run one peer on one workload: python peers.py PEER WORKLOAD DATA_DIR OUT_DIR

PEER      duckdb | polars (Parquet files only, no table commit) | pyiceberg (SQLite catalog)
WORKLOAD  a key of INPUTS; upsert is for pyiceberg only, and export, which writes CSV, for duckdb

Every peer writes zstd Parquet into a new OUT_DIR. The last line printed is the seconds the work
took without the interpreter's start and the imports, so Python's start-up is not held against it.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

INPUTS = {
    "csv": "events.csv",
    "csv-partitioned": "events.csv",
    "jsonl": "events.jsonl",
    "parquet-partitioned": "events.parquet",
    "tickets": "tickets.csv",
    "csv-gzip": "events.csv.gz",
    "many-files": "logs/*.jsonl.gz",
    "export": "events.csv",
    "small": "small.csv",
    "upsert": "changes.csv",
}
Job = Callable[[], object]


def duckdb_job(source: Path, out: Path, partitioned: bool) -> Job:
    import duckdb

    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.sql("SET preserve_insertion_order = false")
    target, extra = (out / "t", ", PARTITION_BY (event_date)") if partitioned else (out / "t.parquet", "")
    return lambda: db.sql(f"COPY (FROM '{source}') TO '{target}' (FORMAT parquet, COMPRESSION zstd{extra})")


def export_job(out: Path) -> Job:
    """Write the files of the lake that is in out as CSV, in their order."""
    import duckdb

    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    return lambda: db.sql(f"COPY (FROM '{out}/**/*.parquet') TO '{out / 'events.csv'}'")


def polars_job(source: Path, out: Path, partitioned: bool) -> Job:
    import polars as pl

    times: dict[str, pl.DataType] = {"event_date": pl.Date(), "occurred_at": pl.Datetime("us")}
    scans: dict[str, Callable[[], pl.LazyFrame]] = {
        ".csv": lambda: pl.scan_csv(source, try_parse_dates=True),
        ".jsonl": lambda: pl.scan_ndjson(source, schema_overrides=times),
        ".parquet": lambda: pl.scan_parquet(source),
    }
    scan = scans[source.suffixes[0]]
    target = pl.PartitionBy(out / "t", key="event_date") if partitioned else out / "t.parquet"
    return lambda: scan().sink_parquet(target, compression="zstd", mkdir=True, maintain_order=False)


def pyiceberg_job(source: Path, out: Path, partitioned: bool) -> Job:
    from pyarrow import csv, json, parquet, timestamp
    from pyiceberg.catalog.sql import SqlCatalog
    from pyiceberg.table import Table

    micros = csv.ConvertOptions(column_types={"occurred_at": timestamp("us")})
    readers: dict[str, Callable[[Path], Any]] = {
        ".csv": lambda path: csv.read_csv(path, convert_options=micros),
        ".jsonl": json.read_json,
        ".parquet": parquet.read_table,
    }

    def load(path: Path) -> Table:
        rows = readers[path.suffix](path)
        catalog = SqlCatalog("bench", uri=f"sqlite:///{out}/catalog.db", warehouse=f"file://{out}")
        catalog.create_namespace("bench")
        table = catalog.create_table("bench.events", schema=rows.schema)
        if partitioned:
            table.update_spec().add_identity("event_date").commit()
        table.append(rows)
        return table

    if source.name == INPUTS["upsert"]:
        table = load(source.with_name("events.csv"))
        return lambda: table.upsert(readers[".csv"](source), join_cols=["event_id"])
    return lambda: load(source)


def main(peer: str, workload: str, data: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    prepare = {"duckdb": duckdb_job, "polars": polars_job, "pyiceberg": pyiceberg_job}[peer]
    job = export_job(out) if workload == "export" else prepare(data / INPUTS[workload], out, "partitioned" in workload)
    start = time.perf_counter()
    job()
    print(f"{time.perf_counter() - start:.3f}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]).resolve(), Path(sys.argv[4]).resolve())
