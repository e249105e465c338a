"""Copies from PostgreSQL, and a backlog of its changes, beside its own programs. Needs `make up`."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from harness import SCRATCH, Bench, Run, alternate, run, services, table

SERVICES = True
PROGRAMS = Path(sys.prefix).parent / "services/bin"


def psql(url: str, *commands: str) -> str:
    words = [str(PROGRAMS / "psql"), url, "-XqAt", "-vON_ERROR_STOP=1", *(f"-c{command}" for command in commands)]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Shop(NamedTuple):
    """A database whose table events has the ids from 0 up to rows, and the lake for its mirror."""

    bench: Bench
    url: str
    rows: int
    lake: Path

    def command(self, name: str) -> list[object]:
        mirror: list[object] = ["--from", self.url, "--tables", "events", "--lake", self.lake]
        return [self.bench.lakeql, name, *mirror, "--memory", "512MiB", "--json"]


@contextmanager
def new_shop(bench: Bench, server: str) -> Iterator[Shop]:
    name = f"bench_{uuid.uuid4().hex[:12]}"
    url = urlsplit(server)._replace(path=f"/{name}").geturl()
    psql(server, f"CREATE DATABASE {name}")
    try:
        with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
            config = Path(scratch) / "lakeql.yaml"
            config.write_text(f"sources:\n  default:\n    type: postgres\n    url: {url}\n")
            run(
                [bench.lakeql, "load", bench.data / "events.csv", "--config", config, "--table", "events"],
                Path(scratch),
            )
            psql(url, "ALTER TABLE events ADD PRIMARY KEY (event_id)", "VACUUM ANALYZE events", "CHECKPOINT")
            yield Shop(bench, url, int(psql(url, "SELECT max(event_id) + 1 FROM events")), Path(scratch) / "lake")
    finally:
        psql(server, f"DROP DATABASE {name} WITH (FORCE)")  # and with it, its slots


def row(name: str, ours: Run, theirs: str = "", seconds: float = 0) -> list[str]:
    return [name, f"{ours.seconds:.1f}", f"{ours.peak_mib:.0f}", theirs, f"{seconds:.1f}" if theirs else ""]


def copy(shop: Shop) -> list[str]:
    def load(out: Path) -> list[object]:
        return [shop.bench.lakeql, "load", "--lake", out, "--table", "events", "--memory", "512MiB"]

    def piped(out: Path) -> Run:
        export = [str(PROGRAMS / "psql"), shop.url, "-Xc", "COPY events TO STDOUT CSV HEADER"]
        return run(["sh", "-c", f"{shlex.join(export)} | {shlex.join(map(str, load(out)))} -"], out)[0]

    def direct(out: Path) -> Run:
        return run([*load(out), "--from", shop.url, "--from-table", "events"], out)[0]

    medians = alternate({"direct": direct, "piped": piped})
    return row(
        f"copy {shop.rows:,} events", medians["direct"], "`psql` CSV piped into `load -`", medians["piped"].seconds
    )


def backlog(shop: Shop) -> list[str]:
    """Updates every third row, in one transaction."""
    slot = json.loads(run(shop.command("replicate"), shop.lake)[1])["slot"]
    psql(shop.url, "SELECT pg_create_logical_replication_slot('discarded', 'pgoutput')")
    psql(shop.url, "UPDATE events SET clicks = clicks + 1 WHERE event_id % 3 = 0", "VACUUM events", "CHECKPOINT")
    end = psql(shop.url, "SELECT pg_current_wal_lsn()")
    options = [
        "-S",
        "discarded",
        "-f",
        os.devnull,
        "-o",
        "proto_version=1",
        "-o",
        f"publication_names={slot}",
        "-E",
        end,
    ]
    theirs = run([PROGRAMS / "pg_recvlogical", "-d", shop.url, "--start", *options], shop.lake)[0]
    ours, printed = run(shop.command("replicate"), shop.lake)
    updates = json.loads(printed)["tables"][0]["rows_written"]
    return row(f"apply {updates:,} updates", ours, "`pg_recvlogical` discards them", theirs.seconds)


def measure(bench: Bench) -> str | None:
    server = services().get("POSTGRES_URL")
    if not server:
        return None
    with new_shop(bench, server) as shop:
        rows = [copy(shop), backlog(shop), row("verify the mirror", run(shop.command("verify"), shop.lake)[0])]
    return table(["Job", "Seconds", "Peak MiB", "Beside", "Its seconds"], rows)
