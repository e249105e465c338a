"""Commands on a table in a bucket, with and without 30 ms added to each request. Needs `make up`."""

import os
import sys
import tempfile
import uuid
from pathlib import Path

from delay import Delay
from events import NO_UPKEEP, UPSERT, Events
from harness import HERE, Bench, run, services, table

SERVICES = True
DELAY, FILES = 0.030, 500
ROWS, UPSERTS = int(os.environ.get("ROWS", "500000")), int(os.environ.get("UPSERTS", "300"))


def measure(bench: Bench) -> str | None:
    env = services()
    if "S3_BUCKET" not in env:
        return None
    prefix, rows = f"{env['S3_BUCKET']}/bench/{uuid.uuid4().hex}", []
    with tempfile.TemporaryDirectory() as folder, Delay(env["S3_ENDPOINT"]) as proxy:
        scratch = Path(folder)
        events = Events(bench.data, ROWS, scratch)

        def lakeql(*arguments: object, endpoint: str = env["S3_ENDPOINT"]) -> float:
            command = [bench.lakeql, *arguments, "--lake", f"s3://{prefix}", "--s3-endpoint", endpoint]
            return run(command, scratch, env)[0].seconds

        def compare(job: str, near: list[object], far: list[object]) -> None:
            proxy.seconds = 0
            quick = lakeql(*near, endpoint=proxy.url)
            proxy.take()
            proxy.seconds = DELAY
            slow, counts = lakeql(*far, endpoint=proxy.url), proxy.take()
            seconds = [f"{each:.2f}" for each in (quick, slow, 1.5 * quick + 1)]
            rows.append([job, *seconds, f"{counts.requests:,}", counts.most_in_flight])

        for name in ("near", "far"):
            lakeql("load", events.file, "--table", name, "--partition-by", f"bucket(event_id, {FILES})")
        jobs: dict[str, list[object]] = {
            f"upsert of 1,000 rows into {FILES} files": ["load", events.changes(1000), *UPSERT, "--table"],
            f"`maintain` of {FILES} partitions": ["maintain"],
            f"`alter --type` of {FILES} files": ["alter", "--type", "user_id=string"],
        }
        for job, command in jobs.items():
            compare(job, [*command, "near"], [*command, "far"])

        for name, flags, note in (("kept", [], ""), ("unkept", NO_UPKEEP, ", with upkeep off")):
            lakeql("load", events.file, "--table", name, *flags)
            for _ in range(UPSERTS):
                lakeql("load", events.changes(20), *UPSERT, "--table", name)
            scan: list[object] = ["scan", name, "--output", "csv"]
            compare(f"`scan` after {UPSERTS} upserts{note}", scan, scan)
        run([sys.executable, HERE / "bucket.py", "remove", prefix, scratch], scratch, env)
    return table(["Job", "Seconds", "With 30 ms added", "Limit", "Requests", "Most in flight"], rows)
