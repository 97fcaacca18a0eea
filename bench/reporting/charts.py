"""Bar and roofline charts, as SVG."""

import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .records import Result, Series, Timing, group
from .tables import three_digits

WIDTH_INCHES = 10
PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6d31", "#7f7f7f"]
MARKERS = {"f32": "o", "f16": "^", "bf16": "s", "tf32": "v", "f64": "p", "i8": "h", "q8_0": "<", "q4_0": ">"}


def colours_for(all_series: list[Series]) -> dict[Series, str]:
    return {series: PALETTE[position % len(PALETTE)] for position, series in enumerate(all_series)}


def literal(text: str) -> str:
    """matplotlib reads what stands between dollar signs as a formula."""
    return text.replace("$", r"\$")


def new_axes(height_inches: float) -> Axes:
    axes = Figure(figsize=(WIDTH_INCHES, height_inches)).subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    return axes


def finish(axes: Axes, legend: list[tuple[object, str]]) -> bytes:
    handles, labels = [handle for handle, _ in legend], [literal(label) for _, label in legend]
    axes.legend(handles, labels, loc="lower left", bbox_to_anchor=(0, 1), frameon=False, fontsize=9)
    svg = io.BytesIO()
    axes.figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return svg.getvalue()


def draw_bar(axes: Axes, result: Result, timing: Timing, y: float, colour: str) -> None:
    axes.barh(y, timing.figure, height=0.9, color=colour)
    end, label = timing.figure, three_digits(timing.figure)
    if result.peer:
        axes.vlines(result.peer.timing.figure, y - 0.45, y + 0.45, color="black", linewidth=2)
        end = max(end, result.peer.timing.figure)
        label += f"  {result.ratio:.2f}x {literal(result.peer.name)}"
    axes.annotate(label, (end, y), xytext=(5, 0), textcoords="offset points", va="center", fontsize=8)


def bars(results: list[Result], unit: str, colours: dict[Series, str]) -> bytes:
    """The results are all timed, in this unit."""
    cases = group(results, lambda result: f"{result.case} {result.type}")
    axes = new_axes(0.6 + 0.19 * (len(results) + len(cases)))
    y, ticks = 0, []
    for of_case in cases.values():
        ticks.append(y + (len(of_case) - 1) / 2)
        for result in of_case:
            assert result.timing
            draw_bar(axes, result, result.timing, y, colours[result.series])
            y += 1
        y += 1
    axes.set_yticks(ticks, [literal(case) for case in cases], fontsize=9)
    axes.set_ylim(y - 1, -1)
    axes.margins(x=0.2)
    axes.set_xlabel(f"{unit} ({'less' if unit == 'µs' else 'more'} is better)")
    axes.grid(axis="x", color="#e4e4e4")
    legend: list[tuple[object, str]] = [
        (Patch(color=colours[series]), series.title) for series in group(results, lambda result: result.series)
    ]
    if any(result.peer for result in results):
        legend.append((Line2D([], [], color="black", marker="|", mew=2, ls=""), "the fastest peer in the same run"))
    return finish(axes, legend)


def timings(results: list[Result]) -> list[Timing]:
    ours = [result.timing for result in results if result.timing]
    return ours + [result.peer.timing for result in results if result.peer]


def has_intensity(timing: Timing | None) -> bool:
    return timing is not None and timing.flops > 0 and timing.bytes > 0


def draw_roofs(axes: Axes, results: list[Result]) -> None:
    bandwidth = max(timing.bytes / timing.seconds for timing in timings(results)) / 1e12
    intensities = [timing.flops / timing.bytes for timing in timings(results) if has_intensity(timing)]
    left, right = min(intensities) / 2, max(intensities) * 2
    peaks = []
    for type_name, of_type in group(results, lambda result: result.type).items():
        if rates := [timing.figure for timing in timings(of_type) if has_intensity(timing)]:
            peaks.append(f"{literal(type_name)} {three_digits(max(rates))}")
            corners = [left, max(rates) / bandwidth, right]
            axes.plot(corners, [min(max(rates), bandwidth * x) for x in corners], color="#999999", lw=1, zorder=1)
    axes.set_xlabel(
        "operations per byte\n"
        f"roofs, the best measured: {three_digits(bandwidth * 1e3)} GB/s; {', '.join(peaks)} TFLOP/s"
    )


def roofline(results: list[Result], colours: dict[Series, str]) -> bytes:
    """The results are one device's, and at least one has an intensity."""
    axes = new_axes(4.5)
    draw_roofs(axes, results)
    plotted = [result for result in results if has_intensity(result.timing)]
    for result in plotted:
        assert result.timing
        intensity, marker = result.timing.flops / result.timing.bytes, MARKERS.get(result.type, "D")
        axes.plot(intensity, result.timing.figure, marker, color=colours[result.series], alpha=0.85)
        if result.peer:
            axes.plot(intensity, result.peer.timing.figure, marker, color="black", fillstyle="none", mew=0.6)
    axes.set(xscale="log", yscale="log", ylabel="TFLOP/s")
    axes.grid(color="#e4e4e4")
    legend: list[tuple[object, str]] = [
        (Patch(color=colours[series]), series.title) for series in group(plotted, lambda result: result.series)
    ]
    for type_name in group(plotted, lambda result: result.type):
        marker = MARKERS.get(type_name, "D")
        legend.append((Line2D([], [], color="#555555", marker=marker, ls=""), f"{type_name} (hollow: the peer)"))
    return finish(axes, legend)
