"""Each form of merge and delete beside the plain upsert, or beside a rewrite of the whole table."""

import csv
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import SCRATCH, Bench, Job, Run, alternate, load, run, table

LIMIT_MIB = 512
PLAIN, REWRITE = "plain upsert", "full rewrite (`maintain` after the upsert)"
UPSERT = ["--strategy", "upsert", "--key", "event_id"]
SCD2 = ["--strategy", "scd2", "--key", "event_id", "--missing-keys", "keep"]
COPIES = ["--table-property", "write.merge.mode=copy-on-write"]


def keep_columns(source: Path, target: Path, names: Sequence[str]) -> None:
    with source.open(newline="") as whole, target.open("w", newline="") as part:
        writer = csv.DictWriter(part, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(csv.DictReader(whole))


def measure(bench: Bench) -> str:
    events, changes = bench.data / "events.csv", bench.data / "changes.csv"
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        # A lake's files name their own place, so each job gets its copy back where the lake was made.
        lake, narrow = Path(scratch) / "lake", Path(scratch) / "narrow.csv"
        keep_columns(changes, narrow, ["event_id", "impressions"])

        def save(name: str) -> Path:
            return Path(shutil.copytree(lake, Path(scratch) / name))

        def job(saved: Path, *arguments: object) -> Job:
            def timed(_: Path) -> Run:
                shutil.rmtree(lake)
                shutil.copytree(saved, lake)
                return run([bench.lakeql, *arguments, "--lake", lake], lake)[0]

            return timed

        load(bench, lake, events, *SCD2)
        history = save("history")
        shutil.rmtree(lake)
        load(bench, lake, events)
        plain = save("plain")
        run([bench.lakeql, "alter", "events", "--lake", lake, *COPIES], lake)
        copying = save("copying")
        into = ["load", "--table", "events"]
        upsert = [*into, changes, *UPSERT]
        job(plain, *upsert)(lake)
        upserted = save("upserted")

        delete = ["delete", "events", "--where", "impressions < 100"]
        merges = {
            PLAIN: job(plain, *upsert),
            "`--deleted-when`": job(plain, *upsert, "--deleted-when", "clicks IS NULL"),
            "`--newest-by`": job(plain, *upsert, "--newest-by", "occurred_at"),
            "`--partial`, with 2 of the 12 columns": job(plain, *into, narrow, *UPSERT, "--partial"),
            "`scd2 --missing-keys keep`": job(history, *into, changes, *SCD2),
            "`delete --where`, of 1% of the rows": job(plain, *delete),
        }
        rewrites = {
            REWRITE: job(upserted, "maintain", "events"),
            "upsert with `copy-on-write`": job(copying, *upsert),
            "`delete --where … --erase`": job(plain, *delete, "--erase", "--yes"),
        }
        medians = alternate(merges | rewrites)
    rows = []
    for name, result in medians.items():
        ratio = result.seconds / medians[PLAIN if name in merges else REWRITE].seconds
        against = f"{ratio:.1f} {'upserts' if name in merges else 'rewrites'}" if name not in (PLAIN, REWRITE) else ""
        rows.append([name, f"{result.seconds:.2f}", f"{result.cpu_seconds:.2f}", f"{result.peak_mib:.0f}", against])
    figures = table(["Change", "Seconds", "CPU seconds", "Peak MiB", "As long as"], rows)
    if max(result.peak_mib for result in medians.values()) > LIMIT_MIB:
        sys.exit(f"more than {LIMIT_MIB} MiB:\n{figures}")
    return figures
