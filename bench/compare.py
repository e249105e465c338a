"""Time lakeql beside its peers: python compare.py LAKEQL DATA_DIR [WORKLOAD...]

Runs alternate, and each figure is the median of RUNS (default 3). lakeql is timed as a whole process
with its commit; a peer without Python's start-up, except on `small`, where start-up is the cost.
`speed` is the fastest peer's time over lakeql's: above 1 is ahead.
"""

import sys
from functools import partial
from pathlib import Path

from harness import HERE, Bench, Job, Run, alternate, load, run
from peers import INPUTS

FILE_WRITERS = ["duckdb", "polars"]
PEERS = {
    "csv-partitioned": [*FILE_WRITERS, "pyiceberg"],
    "export": ["duckdb"],
    "small": ["pyiceberg"],
    "upsert": ["pyiceberg"],
}


def run_peer(peer: str, workload: str, bench: Bench, out: Path) -> Run:
    if workload == "export":
        load(bench, out, bench.data / INPUTS[workload])
    result, printed = run([sys.executable, HERE / "peers.py", peer, workload, bench.data, out], out)
    return result if workload == "small" else result._replace(seconds=float(printed.split()[-1]))


def run_lakeql(bench: Bench, workload: str, out: Path) -> Run:
    flags = ["--partition-by", "event_date"] if workload.endswith("-partitioned") else []
    if workload in ("export", "upsert"):
        load(bench, out, bench.data / INPUTS["csv"])
    if workload == "export":
        return run([bench.lakeql, "scan", "events", "--lake", out, "--output", "csv", "--to", out / "events.csv"], out)[0]
    if workload == "upsert":
        flags = ["--strategy", "upsert", "--key", "event_id"]
    return load(bench, out, bench.data / INPUTS[workload], *flags)


def compare(bench: Bench, workload: str) -> dict[str, Run]:
    jobs: dict[str, Job] = {"lakeql": partial(run_lakeql, bench, workload)}
    for peer in PEERS.get(workload, FILE_WRITERS):
        jobs[peer] = partial(run_peer, peer, workload, bench)
    return alternate(jobs)


def fastest_peer(medians: dict[str, Run]) -> Run:
    return min(result for name, result in medians.items() if name != "lakeql")


def main(bench: Bench, workloads: list[str]) -> None:
    for workload in workloads or INPUTS:
        medians = compare(bench, workload)
        for name, (seconds, cpu, peak_mib, parquet_mb, _) in medians.items():
            print(f"{workload:20} {name:10} {seconds:7.3f} s {peak_mib:6.0f} MiB {parquet_mb:7.1f} MB {cpu:6.2f} s CPU")
        print(f"{workload:20} speed {fastest_peer(medians).seconds / medians['lakeql'].seconds:.2f}", flush=True)


if __name__ == "__main__":
    main(Bench(Path(sys.argv[1]), Path(sys.argv[2]).resolve()), sys.argv[3:])
