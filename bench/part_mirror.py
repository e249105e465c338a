"""Copies from PostgreSQL, and a backlog of its changes, beside its own programs. Needs `make up`."""

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from harness import SCRATCH, Bench, Run, alternate, run, services, table

SERVICES = True
SLOW = True
UPDATES = 1_000_000
FOLLOW_SECONDS = int(os.environ.get("FOLLOW_SECONDS", "600"))
PER_SECOND = 5_000
PROGRAMS = Path(sys.prefix).parent / "services/bin"
Psql = Callable[..., str]


def psql_of(url: str) -> Psql:
    def psql(*commands: str) -> str:
        words = [str(PROGRAMS / "psql"), url, "-XqAt", "-vON_ERROR_STOP=1", *(f"-c{command}" for command in commands)]
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    return psql


def row(name: str, ours: Run, theirs: str, seconds: float) -> list[str]:
    return [name, f"{ours.seconds:.1f}", f"{ours.peak_mib:.0f}", theirs, f"{seconds:.1f}"]


def copy(bench: Bench, url: str) -> list[str]:
    def load(out: Path) -> list[object]:
        return [bench.lakeql, "load", "--lake", out, "--table", "events"]

    def piped(out: Path) -> Run:
        export = [str(PROGRAMS / "psql"), url, "-Xc", "COPY events TO STDOUT CSV HEADER"]
        return run(["sh", "-c", f"{shlex.join(export)} | {shlex.join(map(str, load(out)))} -"], out)[0]

    def direct(out: Path) -> Run:
        return run([*load(out), "--from", url, "--from-table", "events"], out)[0]

    medians = alternate({"direct": direct, "piped": piped})
    return row("copy 3,000,000 events", medians["direct"], "`psql` CSV piped into `load -`", medians["piped"].seconds)


def backlog(url: str, replicate: list[object], lake: Path) -> list[str]:
    psql = psql_of(url)
    slot = json.loads(run(replicate, lake)[1])["slot"]
    psql("SELECT pg_create_logical_replication_slot('discarded', 'pgoutput')")
    psql(f"UPDATE events SET clicks = clicks + 1 WHERE event_id % {3_000_000 // UPDATES} = 0", "CHECKPOINT")
    options = ["-o", "proto_version=1", "-o", f"publication_names={slot}", "-E", psql("SELECT pg_current_wal_lsn()")]
    theirs = run([PROGRAMS / "pg_recvlogical", "-d", url, "-S", "discarded", "--start", "-f", os.devnull, *options], lake)[0]
    psql("SELECT pg_drop_replication_slot('discarded')")
    return row("apply 1,000,000 updates", run(replicate, lake)[0], "`pg_recvlogical` discards them", theirs.seconds)


def follow(url: str, replicate: list[object]) -> str:
    """Updates rows all over the table at a steady rate, and compares the lag of the first and the last fifth."""
    psql = psql_of(url)
    ids = f"SELECT first + floor(random() * 3000000)::bigint FROM generate_series(1, {PER_SECOND // 10})"
    workload = f"""DO $$ DECLARE first bigint := min(event_id) FROM events; start timestamptz := clock_timestamp(); BEGIN
        FOR i IN 1..{FOLLOW_SECONDS * 10} LOOP
            UPDATE events SET clicks = clicks + 1 WHERE event_id = ANY (ARRAY({ids})); COMMIT;
            PERFORM pg_sleep_until(start + i * interval '0.1 s'); COMMIT;
        END LOOP; END $$"""
    with tempfile.TemporaryFile("w+") as lines:
        child = subprocess.Popen([*map(str, replicate), "--follow", "--commit-every", "5s"], stdout=lines)
        start = time.perf_counter()
        psql("SET synchronous_commit = off", workload)
        rate = FOLLOW_SECONDS * PER_SECOND / (time.perf_counter() - start)
        child.send_signal(signal.SIGTERM)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit("replicate --follow failed")
        lines.seek(0)
        lags = [step["lag_seconds"] for step in map(json.loads, lines) if step["tables"]][:-1]
    fifth = max(len(lags) // 5, 1)
    first, last = (sum(part) / len(part) for part in (lags[:fifth], lags[-fifth:]))
    return (
        f"Following {rate:,.0f} changes a second for {FOLLOW_SECONDS} s with `--commit-every 5s`, the mean lag after a commit was\n"
        f"{first:.1f} s in the first fifth and {last:.1f} s in the last, in {usage.ru_maxrss / 2**10:.0f} MiB."
    )


def measure(bench: Bench) -> str | None:
    server = services().get("POSTGRES_URL")
    if not server:
        return None
    name = f"bench_{uuid.uuid4().hex[:12]}"
    url = urlsplit(server)._replace(path=f"/{name}").geturl()
    psql_of(server)(f"CREATE DATABASE {name}")
    try:
        with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
            folder = Path(scratch)
            config, lake = folder / "lakeql.yaml", folder / "lake"
            config.write_text(f"sources:\n  default:\n    type: postgres\n    url: {url}\n")
            run([bench.lakeql, "load", bench.data / "events.csv", "--config", config, "--table", "events"], folder)
            psql_of(url)("ALTER TABLE events ADD PRIMARY KEY (event_id)", "VACUUM ANALYZE events", "CHECKPOINT")
            mirror: list[object] = ["--from", url, "--tables", "events", "--lake", lake, "--json"]
            replicate = [bench.lakeql, "replicate", *mirror]
            rows = [copy(bench, url), backlog(url, replicate, lake)]
            followed = follow(url, replicate)
            run(replicate, lake)
            rows.append([*row("verify the mirror", run([bench.lakeql, "verify", *mirror], lake)[0], "", 0)[:4], ""])
    finally:
        psql_of(server)(f"DROP DATABASE {name} WITH (FORCE)")
    return table(["Job", "Seconds", "Peak MiB", "Beside", "Its seconds"], rows) + f"\n\n{followed}"
