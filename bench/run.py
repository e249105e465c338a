"""Measure parts of the benchmark, and write their figures into the docs.

A part is a file part_NAME.py with a function measure(bench: harness.Bench) -> str | None. The Markdown
that it returns replaces what stands between <!-- bench:NAME --> and <!-- /bench --> in any page under
docs/. None means that it cannot run here. A part with SLOW = True runs only when it is named.
The test services would take time from the other parts, so they are started only for those with
SERVICES = True, which come last.
"""

import argparse
import importlib
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from harness import HERE, Bench

PARTS = {path.stem.removeprefix("part_"): importlib.import_module(path.stem) for path in sorted(HERE.glob("part_*.py"))}


def publish(name: str, figures: str) -> None:
    marked = re.compile(rf"(<!-- bench:{name} -->\n).*?(<!-- /bench -->)", re.DOTALL)
    for page in (HERE.parent / "docs").glob("*.md"):
        text, found = marked.subn(lambda match: f"{match[1]}{figures}\n{match[2]}", page.read_text())
        if found:
            page.write_text(text)


def main() -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    listing = "\n".join(f"  {name:12}{(part.__doc__ or '').splitlines()[0]}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"parts:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--lakeql", type=Path, default=HERE.parent / "bin/lakeql", help="the binary to time")
    parser.add_argument("--data", type=Path, default=cache / "lakeql/bench", help="the inputs, made if missing")
    parser.add_argument("--no-start", action="store_true", help="start no services")
    parser.add_argument("parts", nargs="*", choices=list(PARTS), metavar="PART")
    arguments = parser.parse_args()

    bench = Bench(arguments.lakeql.resolve(), arguments.data.resolve())
    if not all((bench.data / name).exists() for name in ("logs", "tickets.csv")):
        subprocess.run([sys.executable, HERE / "make_data.py", bench.data], check=True)
        os.sync()
    names = arguments.parts or [name for name, part in PARTS.items() if not getattr(part, "SLOW", False)]
    later = [name for name in names if getattr(PARTS[name], "SERVICES", False) and not arguments.no_start]
    for name in [name for name in names if name not in later]:
        start = time.perf_counter()
        figures = PARTS[name].measure(bench)
        print(f"\n{name} ({time.perf_counter() - start:.0f} s)\n{figures or 'skipped: it cannot run here'}", flush=True)
        if figures:
            publish(name, figures)
    if later:
        again = [sys.executable, __file__, "--no-start", "--lakeql", str(bench.lakeql), "--data", str(bench.data), *later]
        subprocess.run([str(HERE.parent / "testenv/testenv.sh"), "with", *again], check=True)


if __name__ == "__main__":
    main()
