"""The lag of a mirror that follows 5,000 changes a second for ten minutes. Needs `make up`."""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time

from harness import Bench, run, services, table
from part_mirror import Shop, new_shop, psql

SERVICES = True
SLOW = True
SECONDS = int(os.environ.get("FOLLOW_SECONDS", "600"))
PER_SECOND = 5_000


def work(shop: Shop) -> float:
    """Updates rows all over the table at a steady rate, and returns the rate that the server reached."""
    ids = f"SELECT floor(random() * {shop.rows})::bigint FROM generate_series(1, {PER_SECOND // 10})"
    workload = f"""DO $$ DECLARE start timestamptz := clock_timestamp(); BEGIN
        FOR i IN 1..{SECONDS * 10} LOOP
            UPDATE events SET clicks = clicks + 1 WHERE event_id = ANY (ARRAY({ids})); COMMIT;
            PERFORM pg_sleep_until(start + i * interval '0.1 s'); COMMIT;
        END LOOP; END $$"""
    start = time.perf_counter()
    psql(shop.url, "SET synchronous_commit = off", workload)
    return SECONDS * PER_SECOND / (time.perf_counter() - start)


def follow(shop: Shop) -> str:
    with tempfile.TemporaryFile("w+") as lines:
        child = subprocess.Popen(
            [*map(str, shop.command("replicate")), "--follow", "--commit-every", "5s"], stdout=lines
        )
        try:
            rate = work(shop)
        finally:
            child.send_signal(signal.SIGTERM)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit("replicate --follow failed")
        lines.seek(0)
        lags = [step["lag_seconds"] for step in map(json.loads, lines) if step["tables"]]
    fifths = [lags[len(lags) * i // 5 : len(lags) * (i + 1) // 5] for i in range(5)]
    rows = [[i + 1, f"{statistics.mean(part):.1f}", f"{max(part):.1f}"] for i, part in enumerate(fifths) if part]
    return (
        f"{rate:,.0f} updates a second, all over {shop.rows:,} rows, for {SECONDS} s with `--commit-every 5s`, "
        f"in {usage.ru_maxrss / 2**10:.0f} MiB:\n\n"
    ) + table(["Fifth of the run", "Mean lag after a commit, s", "Highest, s"], rows)


def measure(bench: Bench) -> str | None:
    server = services().get("POSTGRES_URL")
    if not server:
        return None
    with new_shop(bench, server) as shop:
        run(shop.command("replicate"), shop.lake)
        figures = follow(shop)
        for name in ("replicate", "verify"):
            run(shop.command(name), shop.lake)
    return figures
