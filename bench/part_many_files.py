"""What tables of very many data files cost: a one-row upsert, and `maintain`."""

import os
import tempfile
from pathlib import Path

from events import NO_UPKEEP, UPSERT, Events
from harness import SCRATCH, Bench, Run, load, run, table

FILES = int(os.environ.get("FILES", "100000"))
LOADS = 10


def measure(bench: Bench) -> str:
    def row(job: str, files: int, result: Run) -> list[str]:
        each = f"{1000 * result.cpu_seconds / files:.2f}"
        return [job, f"{files:,}", f"{result.seconds:.1f}", each, f"{result.peak_mib:.0f}"]

    rows = []
    for files in (FILES, FILES // 20, FILES // 2):
        with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
            scratch = Path(folder)
            lake, events = scratch / "lake", Events(bench.data, 2 * files // LOADS, scratch)
            # Each load adds a file of two rows to each partition.
            load(bench, lake, events.file, "--partition-by", "truncate(event_id, 2)", *NO_UPKEEP)
            for _ in range(LOADS - 1):
                run([bench.lakeql, "load", events.file, "--lake", lake, "--table", "events"], events.file)
            if files == FILES:
                rows.append(row("upsert of one row", files, load(bench, lake, events.changes(1), *UPSERT)))
            else:
                rows.append(
                    row("`maintain`", files, run([bench.lakeql, "maintain", "events", "--lake", lake], lake)[0])
                )
    return table(["Job", "Data files", "Seconds", "CPU ms for each file", "Peak MiB"], rows)
