"""Draws the results of a race, or the counts of many ranks."""

from pathlib import Path

import matplotlib.pyplot as plt

from bench.scaling import Counts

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


def draw_counts(counts: dict[str, dict[int, Counts]], path: Path) -> None:
    """`counts` is by table, then by the number of ranks."""
    titles = {"busiest": "Busiest rank, over an even share", "megabytes": "Sent, MB"}
    figure, all_axes = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained")
    ticks = sorted({ranks for by_ranks in counts.values() for ranks in by_ranks})
    for axes, (field, title) in zip(all_axes, titles.items(), strict=True):
        for (table, by_ranks), colour in zip(counts.items(), COLOURS, strict=False):
            values = [getattr(each, field) for each in by_ranks.values()]
            axes.plot(list(by_ranks), values, "o-", label=table, color=colour)
        axes.set(xscale="log", xlabel="ranks", title=title, ylim=0)
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    all_axes[0].legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=110)
