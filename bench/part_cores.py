"""One core against two, and how much of a load only one core can do."""

import os
import shutil
from functools import partial
from pathlib import Path

from harness import Bench, Run, alternate, load, table
from peers import INPUTS

WORKLOADS = ["csv", "csv-partitioned", "jsonl", "parquet-partitioned"]


def measure(bench: Bench) -> str | None:
    if not shutil.which("taskset") or len(os.sched_getaffinity(0)) < 2:
        return None

    def job(workload: str, count: int, out: Path) -> Run:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))
        flags = ["--partition-by", "event_date"] if workload.endswith("-partitioned") else []
        return load(bench, out, bench.data / INPUTS[workload], *flags, before=["taskset", "-c", cores])

    rows = []
    for workload in WORKLOADS:
        one, two = alternate({"one": partial(job, workload, 1), "two": partial(job, workload, 2)}).values()
        # While one core idles the other works alone, so the idle time bounds all serial stages together.
        alone = (2 * two.seconds - two.cpu_seconds) / two.cpu_seconds
        times = [f"{one.seconds:.2f}", f"{two.seconds:.2f}", f"{one.seconds / two.seconds:.2f}"]
        rows.append([f"`{workload}`", *times, f"{alone:.1%}"])
    return table(["Workload", "One core", "Two cores", "Speed-up", "Serial share"], rows)
