"""One core against two, and how much of a load only one core can do."""

import os
import shutil
from functools import partial
from pathlib import Path

from harness import Bench, Run, alternate, load, run, table
from peers import INPUTS

WORKLOADS = ["csv", "csv-partitioned", "jsonl", "parquet-partitioned"]


def measure(bench: Bench) -> str | None:
    if not shutil.which("taskset") or len(os.sched_getaffinity(0)) < 2:
        return None

    def job(workload: str, count: int, out: Path) -> Run:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))
        flags = ["--partition-by", "event_date"] if workload.endswith("-partitioned") else []
        return load(bench, out, bench.data / INPUTS[workload], *flags, before=["taskset", "-c", cores])

    start = alternate({"start": lambda out: run([bench.lakeql, "version"], out)[0]})["start"].seconds
    rows = []
    for workload in WORKLOADS:
        one, two = alternate({"one": partial(job, workload, 1), "two": partial(job, workload, 2)}).values()
        # While one core idles the other works alone. It does so all through the program's start.
        alone = [start, 2 * two.seconds - two.cpu_seconds - start]
        times = [f"{one.seconds:.2f}", f"{two.seconds:.2f}", f"{one.seconds / two.seconds:.2f}"]
        rows.append([f"`{workload}`", *times, *(f"{seconds / two.cpu_seconds:.1%}" for seconds in alone)])
    return table(["Workload", "One core", "Two cores", "Speed-up", "Start", "Other waits"], rows)
