"""Whether the 1,000th small load into a table takes longer than the tenth."""

import statistics
import tempfile
from pathlib import Path

from harness import SCRATCH, Bench, run, table

SLOW = True
LOADS = 1000


def measure(bench: Bench) -> str | None:
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        lake, rows = Path(scratch) / "lake", Path(scratch) / "rows.csv"
        rows.write_text("id,name\n" + "".join(f"{n},row\n" for n in range(100)))
        command = [bench.lakeql, "load", rows, "--lake", lake, "--table", "events", "--load-id"]
        # Nothing is below rows, so run spends no time on adding up the files.
        times = [1000 * run([*command, n], rows)[0].seconds for n in range(LOADS)]
    windows = {"1 to 20": times[:20], "91 to 110": times[90:110], "981 to 1,000": times[-20:]}
    figures = [[name, f"{statistics.median(each):.1f}", f"{max(each):.1f}"] for name, each in windows.items()]
    return table(["Loads", "Median (ms)", "Slowest (ms)"], figures)
