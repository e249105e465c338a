"""full_load_append, which writes two tables, against append."""

from functools import partial
from pathlib import Path

from harness import Bench, Run, alternate, load, table

LAYOUTS = {
    "none": [],
    "`day(_loaded_at)`": ["--partition-by", "day(_loaded_at)"],
    "`event_date`": ["--partition-by", "event_date"],
}


def measure(bench: Bench) -> str:
    def job(strategy: str, flags: list[str], out: Path) -> Run:
        return load(bench, out, bench.data / "events.csv", "--strategy", strategy, *flags)

    rows = []
    for name, flags in LAYOUTS.items():
        stamp = ["--loaded-at"] if "_loaded_at" in name else []
        jobs = {"one": partial(job, "append", flags + stamp), "both": partial(job, "full_load_append", flags)}
        one, both = alternate(jobs).values()
        rows.append([name, f"{one.seconds:.2f}", f"{both.seconds:.2f}", f"{both.seconds / one.seconds:.2f}"])
    return table(["Partitioning", "`append`", "`full_load_append`", "Times as long"], rows)
