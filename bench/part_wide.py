"""Memory at the limits: 1,000 columns, rows of 1 MiB, and 10,000 partitions."""

import random
import tempfile
from pathlib import Path

from harness import SCRATCH, Bench, load, table

INPUT_BYTES = 600 << 20


def write(path: Path, columns: int, cell_bytes: int) -> None:
    """Rows of random hexadecimal cells, after a column id that counts them."""
    chance = random.Random(1)
    with path.open("w") as out:
        out.write(",".join(["id", *(f"c{n}" for n in range(1, columns))]) + "\n")
        for row in range(INPUT_BYTES // ((columns - 1) * (cell_bytes + 1))):
            digits = chance.randbytes((columns - 1) * (cell_bytes // 2)).hex(",", cell_bytes // 2)
            out.write(f"{row},x{digits.replace(',', ',x')}\n")


def measure(bench: Bench) -> str:
    rows = []
    shapes = [("1,000 columns", 1000, 31, [0, 30, 10_000]), ("rows of 1 MiB", 2, (1 << 20) - 16, [0, 300])]
    for name, columns, cell_bytes, counts in shapes:
        with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
            source = Path(scratch) / "input.csv"
            write(source, columns, cell_bytes)
            for count in counts:
                flags = ["--partition-by", f"bucket(id, {count})"] if count else []
                run = load(bench, Path(scratch) / str(count), source, *flags)
                layout = f"`{flags[1]}`" if count else "none"
                rows.append([name, layout, f"{run.seconds:.1f}", f"{run.peak_mib:.0f}", f"{run.parquet_files:,.0f}"])
    return table(["600 MiB of CSV", "Partitioning", "Seconds", "Peak MiB", "Files"], rows)
