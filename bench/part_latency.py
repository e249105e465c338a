"""Loads of objects from MinIO, with 30 ms added to each request and without. Needs `make up`."""

import os
import sys
import tempfile
import uuid
from functools import partial
from pathlib import Path

from delay import Counts, Delay
from harness import HERE, SCRATCH, Bench, Run, alternate, run, services, table

SERVICES = True
DELAY = 0.030
# What one connection to S3 downloads in a second.
RATE = 80e6
SCALE = float(os.environ.get("SCALE", "1"))
# Each job's folder, as objects.py fills it, and its flags.
JOBS = {
    "200 CSV objects of 600 KB": ("csv", []),
    "the same with `--once`": ("csv", ["--once"]),
    "100 Parquet objects of 1.4 MB": ("parquet", []),
    "2,000 tiny objects": ("tiny", []),
    "one CSV object of 395 MB, at 80 MB/s a connection": ("large", []),
}


def measure(bench: Bench) -> str | None:
    env = services()
    if "S3_BUCKET" not in env:
        return None
    prefix = f"{env['S3_BUCKET']}/bench/{uuid.uuid4().hex}"
    counts: dict[float, Counts] = {}
    rows = []
    with Delay(env["S3_ENDPOINT"]) as proxy, tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:

        def job(folder: str, flags: list[str], seconds: float, out: Path) -> Run:
            proxy.seconds, proxy.rate = seconds, RATE if seconds and folder == "large" else None
            command = [bench.lakeql, "load", f"s3://{prefix}/{folder}/", "--lake", out, "--table", "events", "--json"]
            result, _ = run([*command, "--s3-endpoint", proxy.url, *flags], out, env)
            counts[seconds] = proxy.take()
            return result

        run([sys.executable, HERE / "objects.py", prefix, bench.data, SCALE], Path(scratch), env)
        try:
            for name, (folder, flags) in JOBS.items():
                near, far = alternate({str(delay): partial(job, folder, flags, delay) for delay in (0, DELAY)}).values()
                seconds = [f"{each:.2f}" for each in (near.seconds, far.seconds, 1.5 * near.seconds + 1)]
                made = counts[DELAY]
                traffic = [made.requests, made.most_in_flight, f"{made.downloaded / 1e6:.0f}"]
                rows.append([name, *seconds, *traffic, f"{far.peak_mib:.0f}"])
        finally:
            run([sys.executable, HERE / "bucket.py", "remove", prefix, scratch], Path(scratch), env)
    return table(["Job", "No delay", "30 ms", "Goal", "Requests", "Most in flight", "MB read", "Peak MiB"], rows)
