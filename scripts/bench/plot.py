"""Draws the results of a race."""

from pathlib import Path

import matplotlib.pyplot as plt

COLOURS = ["#0072b2", "#d55e00", "#e69f00", "#cc79a7", "#999999"]


def draw(seconds: dict[str, dict[str, float]], path: Path) -> None:
    """`seconds` is by table, then by program."""
    programs = list(next(iter(seconds.values())))
    height = 0.8 / len(programs)
    figure, axes = plt.subplots(figsize=(8, 1.2 + 0.9 * len(seconds)), layout="constrained")
    for i, (program, colour) in enumerate(zip(programs, COLOURS, strict=False)):
        times = [by_program[program] for by_program in seconds.values()]
        places = [row - 0.4 + (i + 0.5) * height for row in range(len(times))]
        bars = axes.barh(places, times, height, label=program, color=colour)
        labels = [f"{time:,.1f}" if time < 10 else f"{time:,.0f}" for time in times]
        axes.bar_label(bars, labels, padding=3, fontsize=8)
    axes.set_yticks(range(len(seconds)), list(seconds))
    axes.set(xscale="log", xlabel="seconds (shorter is better; the scale is logarithmic)")
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(programs), frameon=False)
    figure.savefig(path, dpi=110)
