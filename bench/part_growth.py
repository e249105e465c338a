"""Whether a small load takes longer as its table gets older: 1,000 commands, and 10,000 loads from Go."""

import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import HERE, SCRATCH, Bench, run, table

SLOW = True
LOADS = 1000


def commands(bench: Bench) -> list[float]:
    """The milliseconds of each of many runs of `lakeql load` into one table."""
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        lake, rows = Path(scratch) / "lake", Path(scratch) / "rows.csv"
        rows.write_text("id,name\n" + "".join(f"{n},row\n" for n in range(100)))
        command = [bench.lakeql, "load", rows, "--lake", lake, "--table", "events", "--load-id"]
        # Nothing is below rows, so run spends no time on adding up the files.
        return [1000 * run([*command, n], rows)[0].seconds for n in range(LOADS)]


def go_benchmark(name: str) -> dict[str, str]:
    """The metrics of a benchmark of the Iceberg adapter, by what follows their "ms/"."""
    command = ["go", "test", "-run=^$", f"-bench={name}", "-benchtime=1x", "-timeout=1h", "./adapters/iceberg"]
    printed = subprocess.run(command, cwd=HERE.parent, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {metric: f"{float(value):.1f}" for value, metric in re.findall(r"([\d.]+) ms/(\S+)", printed)}


def measure(bench: Bench) -> str:
    times = commands(bench)
    library, writers = go_benchmark("ThousandLoads/^open"), go_benchmark("ThreeWriters")
    thousand = [
        ["`lakeql load`", f"{statistics.median(times[:21]):.1f}", f"{statistics.median(times[-21:]):.1f}"],
        ["`Lake.Load`", library["first"], library["last"]],
    ]
    fifths = range(1, 6)
    return "\n\n".join(
        [
            table(["1,000 loads, ms each", "Around the tenth", "The last"], thousand),
            table(
                ["10,000 loads", *(f"to {2000 * fifth:,}" for fifth in fifths)],
                [["three Go writers, ms each", *(writers[f"load-in-fifth-{fifth}"] for fifth in fifths)]],
            ),
        ]
    )
