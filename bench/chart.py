"""The chart of docs/performance.md."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure


def draw(groups: Mapping[str, Mapping[str, float]], file: Path) -> None:
    """A bar for each compiler's milliseconds, in a panel for each group."""
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "oven"})
    figure = Figure((8, 2.2), layout="constrained")
    figure.suptitle("From source to PTX, in ms: the geometric mean of twelve kernels")
    for axes, (title, times) in zip(figure.subplots(1, len(groups)), groups.items(), strict=True):
        names = sorted(times, key=lambda name: -times[name])
        colours = ["#d9622b" if name == "Oven" else "#9aa5b1" for name in names]
        bars = axes.barh(names, [times[name] for name in names], color=colours)
        axes.bar_label(bars, fmt="%.1f", padding=3)
        axes.set(title=title, xticks=[], xlim=(0, 1.25 * max(times.values())), frame_on=False)
        axes.tick_params(length=0)
    figure.savefig(file, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    print(f"the chart is in {file}")
