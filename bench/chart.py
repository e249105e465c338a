"""Draw the chart: python chart.py OUT.svg '{"workload": {"tool": seconds}}'"""

import json
import sys

import matplotlib
from matplotlib.figure import Figure


def main(path: str, results: dict[str, dict[str, float]]) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "lakeql", "font.family": "sans-serif"})
    bars = [len(times) for times in results.values()]
    figure = Figure(figsize=(7.5, 0.24 * sum(bars) + 0.35 * len(bars)), layout="constrained")
    figure.suptitle("Seconds for each workload (shorter is better; each has its own scale)", fontsize=11)
    for axes, (workload, times) in zip(figure.subplots(len(bars), height_ratios=bars), results.items(), strict=True):
        colors = ["#1f6feb" if tool == "lakeql" else "#afb8c1" for tool in times]
        axes.bar_label(axes.barh(list(times), list(times.values()), color=colors), fmt="%.2f", padding=3, fontsize=9)
        axes.set_title(workload, loc="left", fontsize=10, fontweight="bold", pad=2)
        axes.set(xticks=[], xlim=(0, 1.1 * max(times.values())), frame_on=False)
        axes.tick_params(length=0, labelsize=9)
        axes.invert_yaxis()
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
