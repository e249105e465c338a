"""Every workload beside the peers, with the chart."""

import json
import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from compare import compare, fastest_peer
from harness import HERE, RUNS, Bench, table
from peers import INPUTS

TOOLS = {"lakeql": "lakeql", "duckdb": "DuckDB", "polars": "Polars", "pyiceberg": "PyIceberg"}


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{os.process_cpu_count()} cores of {model[1] if model else platform.machine()}, {platform.system()}"


def measure(bench: Bench) -> str:
    results = {workload: compare(bench, workload) for workload in INPUTS}
    seconds = {w: {TOOLS[tool]: run.seconds for tool, run in medians.items()} for w, medians in results.items()}
    subprocess.run(
        [sys.executable, HERE / "chart.py", HERE.parent / "docs/performance.svg", json.dumps(seconds)], check=True
    )
    rows = []
    for workload, medians in results.items():
        ours, peer = medians["lakeql"], fastest_peer(medians)
        cells = [f"{medians[t].seconds:.2f} ({medians[t].peak_mib:,.0f})" if t in medians else "" for t in TOOLS]
        size = "" if workload in ("export", "upsert") else f"{ours.parquet_mb / peer.parquet_mb:.2f}"
        rows.append([f"`{workload}`", *cells, f"**{peer.seconds / ours.seconds:.1f}**", size])
    peers = ", ".join(f"{name} {version(tool)}" for tool, name in TOOLS.items() if tool != "lakeql")
    return (
        table(["Workload", *TOOLS.values(), "Speed", "Size"], rows)
        + f"\n\nMedians of {RUNS} runs on {machine()}. {peers}."
    )
