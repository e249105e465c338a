"""Ten times the input, and thousands of partitions."""

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

from harness import Bench, Run, alternate, load, table

LAYOUTS = {"unpartitioned": [], "30 partitions": ["--partition-by", "event_date"]}


def repeat_rows(source: Path, target: Path, times: int) -> None:
    with source.open("rb") as rows, target.open("wb") as out:
        header = rows.readline()
        out.write(header)
        for _ in range(times):
            rows.seek(len(header))
            shutil.copyfileobj(rows, out, 1 << 20)
        out.flush()
        os.fsync(out.fileno())  # or the kernel would write it out during the runs


def cells(run: Run) -> list[str]:
    return [f"{run.seconds:.2f}", f"{run.peak_mib:.0f}", f"{run.parquet_files:,.0f}"]


def measure(bench: Bench) -> str:
    def job(source: Path, flags: list[str], out: Path) -> Run:
        return load(bench, out, source, *flags)

    events, rows = bench.data / "events.csv", []
    with tempfile.TemporaryDirectory(dir=bench.data) as folder:
        tenfold = Path(folder) / "tenfold.csv"
        repeat_rows(events, tenfold, 10)
        for name, flags in LAYOUTS.items():
            once, ten = alternate({"once": partial(job, events, flags), "ten": partial(job, tenfold, flags)}).values()
            rows.append([name, *cells(once), ""])
            rows.append([f"{name}, ten times the rows", *cells(ten), f"{ten.seconds / once.seconds:.1f}"])
    (many,) = alternate({"many": partial(job, events, ["--partition-by", "campaign_id"])}).values()
    rows.append(["5,000 interleaved partitions", *cells(many), ""])
    return table(["`events.csv`", "Seconds", "Peak MiB", "Files", "Times as long"], rows)
