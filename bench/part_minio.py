"""A load to MinIO against a local load and a plain upload of its files. Needs `make up`."""

import sys
import uuid
from functools import partial
from pathlib import Path

from harness import HERE, Bench, Run, alternate, load, run, services, table

SERVICES = True
LAYOUTS = {"csv": [], "csv-partitioned": ["--partition-by", "event_date"]}


def measure(bench: Bench) -> str | None:
    env, events = services(), bench.data / "events.csv"
    if "S3_BUCKET" not in env:
        return None

    def in_bucket(action: str, prefix: str, out: Path) -> Run:
        result, printed = run([sys.executable, HERE / "bucket.py", action, prefix, out], out, env)
        return result._replace(seconds=float(printed))

    def new_prefix() -> str:
        return f"{env['S3_BUCKET']}/bench/{uuid.uuid4().hex}"

    def local(flags: list[str], out: Path) -> Run:
        return load(bench, out, events, *flags)

    def upload(flags: list[str], out: Path) -> Run:
        local(flags, out)
        prefix = new_prefix()
        result = in_bucket("upload", prefix, out)
        in_bucket("remove", prefix, out)
        return result

    def remote(flags: list[str], out: Path) -> Run:
        out.mkdir()
        prefix = new_prefix()
        lake = [
            "--lake",
            f"s3://{prefix}",
            "--catalog",
            f"sqlite:{out}/catalog.db",
            "--s3-endpoint",
            env["S3_ENDPOINT"],
        ]
        result, _ = run([bench.lakeql, "load", events, "--table", "events", "--json", *lake, *flags], out, env)
        in_bucket("remove", prefix, out)
        return result

    rows = []
    for name, flags in LAYOUTS.items():
        medians = alternate({job.__name__: partial(job, flags) for job in (local, upload, remote)})
        here, copy, there = (result.seconds for result in medians.values())
        rows.append([f"`{name}`", f"{here:.2f}", f"{copy:.2f}", f"{there:.2f}", f"{there / (here + copy):.2f}"])
    return table(["Workload", "Local load", "Plain upload", "Load to MinIO", "Over their sum"], rows)
