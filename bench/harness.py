"""What the parts of the benchmark share: timing a process, loading a file, and making a table."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
RUNS = int(os.environ.get("RUNS", "3"))
# Output goes to memory where it can, so that the disk's noise stays out.
SCRATCH = "/dev/shm" if Path("/dev/shm").is_dir() else None


class Bench(NamedTuple):
    """The binary under test, and the folder that make_data.py filled."""

    lakeql: Path
    data: Path


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    parquet_mb: float
    parquet_files: float


Job = Callable[[Path], Run]


def run(command: Sequence[object], out: Path, env: Mapping[str, str] | None = None) -> tuple[Run, str]:
    """Time a process that writes below out, and return what it printed too."""
    words = [str(word) for word in command]
    start = time.perf_counter()
    child = subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env={**os.environ, **(env or {})})
    assert child.stdout
    printed = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {' '.join(words)}\n{printed}")
    sizes = [file.stat().st_size for file in out.rglob("*.parquet")]
    peak_mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(seconds, usage.ru_utime + usage.ru_stime, peak_mib, sum(sizes) / 1e6, len(sizes)), printed


def load(bench: Bench, out: Path, *arguments: object, before: Sequence[object] = ()) -> Run:
    """Time `lakeql load` into the table events of the lake out. before is a command to run it through."""
    result, printed = run(
        [*before, bench.lakeql, "load", "--lake", out, "--table", "events", "--json", *arguments], out
    )
    if json.loads(printed)["status"] != "committed":
        sys.exit(f"nothing was committed: {printed}")
    return result


def alternate(jobs: Mapping[str, Job], runs: int = RUNS) -> dict[str, Run]:
    """Run the jobs by turns, each time with a new folder to write to, and return their medians."""
    results: dict[str, list[Run]] = {name: [] for name in jobs}
    for _ in range(runs):
        for name, job in jobs.items():
            with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
                results[name].append(job(Path(scratch) / "out"))
    return {name: Run(*map(statistics.median, zip(*each, strict=True))) for name, each in results.items()}


def services() -> dict[str, str]:
    """The settings of the services that `make up` started; none if they are down."""
    path = HERE.parent / "testenv/.run/env"
    return dict(line.split("=", 1) for line in path.read_text().splitlines() if "=" in line) if path.exists() else {}


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table."""
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])
