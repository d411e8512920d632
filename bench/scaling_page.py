"""Draws a scaling study as one self-contained HTML page."""

import base64
import html
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

PHASES = ["start-up", "plan", "map", "splitters", "exchange", "reduce", "write"]
# Student's t at 97.5%, by degrees of freedom; the last is also used for higher degrees.
T_VALUES = [0, 12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26]
STYLE = """body { font: 15px/1.5 sans-serif; max-width: 76em; margin: 2em auto; padding: 0 1em }
img { width: 100% } td, th { padding: 0.2em 1em; text-align: right; border-bottom: 1px solid #ddd }
table { border-collapse: collapse } .oversubscribed { color: #777 } dt { font-weight: bold }"""


@dataclass
class Measurement:
    series: str
    ranks: int
    oversubscribed: bool
    report: dict[str, Any]

    def get_seconds(self, phase: str, kind: str, statistic: str = "mean") -> float:
        phases = self.report["phases"]
        return float(phases[phase][kind][statistic]) if phase in phases else 0.0


class Point:
    """The runs at one rank count, relative to those at the series' smallest rank count."""

    def __init__(self, runs: list[Measurement], baseline: list[Measurement]) -> None:
        self.runs, self.ranks = runs, runs[0].ranks
        self.oversubscribed = any(run.oversubscribed for run in runs)
        times = [float(run.report["seconds"]) for run in runs]
        self.seconds = statistics.mean(times)
        deviation = statistics.stdev(times) if len(times) > 1 else 0
        self.confidence_interval: float = T_VALUES[min(len(times), len(T_VALUES)) - 1] * deviation / len(times) ** 0.5
        self.ideal_speed_up = self.ranks / baseline[0].ranks
        ratio = statistics.mean(float(run.report["seconds"]) for run in baseline) / self.seconds
        self.speed_up = ratio * (self.ideal_speed_up if runs[0].series == "weak" else 1)
        self.efficiency = self.speed_up / self.ideal_speed_up

    def get_seconds(self, phase: str, kind: str, statistic: str = "mean") -> float:
        return statistics.mean(run.get_seconds(phase, kind, statistic) for run in self.runs)

    def format_seconds(self) -> str:
        """One run gives no confidence interval."""
        return f"{self.seconds:.2f}" + (f" ± {self.confidence_interval:.2f}" if len(self.runs) > 1 else "")

    def compute_load_balance(self) -> float:
        return sum(self.get_seconds(phase, "working") for phase in PHASES) / sum(
            self.get_seconds(phase, "working", "max") for phase in PHASES
        )


def make_points(measurements: list[Measurement], series: str) -> list[Point]:
    runs = [run for run in measurements if run.series == series]
    groups = [[run for run in runs if run.ranks == ranks] for ranks in sorted({run.ranks for run in runs})]
    return [Point(group, groups[0]) for group in groups]


def draw_curve(axes: Any, points: list[Point], values: list[float], ideal: list[float], title: str) -> None:
    axes.plot([point.ranks for point in points], ideal, "--", color="silver", label="ideal")
    for is_oversubscribed, style, colour, label in (
        (False, "o-", "C0", "measured"),
        (True, "x", "grey", "oversubscribed: not scaling data"),
    ):
        plotted_points = [
            (point.ranks, value, value * point.confidence_interval / point.seconds)
            for point, value in zip(points, values, strict=True)
            if point.oversubscribed == is_oversubscribed
        ]
        if plotted_points:
            ranks, means, errors = zip(*plotted_points, strict=True)
            axes.errorbar(
                ranks, means, errors if any(errors) else None, fmt=style, color=colour, capsize=3, label=label
            )
    axes.set_xscale("log", base=2)
    axes.set_xticks([point.ranks for point in points], [str(point.ranks) for point in points])
    axes.minorticks_off()
    axes.set(title=title, xlabel="ranks", ylim=(0, 1.2 * max(values + ideal)))
    axes.legend(fontsize="small")


def draw_phases(axes: Any, points: list[Point]) -> None:
    labels = [f"{point.ranks}{'*' if point.oversubscribed else ''}" for point in points]
    layers = {phase: [point.get_seconds(phase, "working") for point in points] for phase in PHASES}
    layers["waiting"] = [sum(point.get_seconds(phase, "waiting") for phase in PHASES) for point in points]
    bottoms = [0.0] * len(points)
    for name, heights in layers.items():
        axes.bar(labels, heights, bottom=bottoms, label=name)
        bottoms = [bottom + height for bottom, height in zip(bottoms, heights, strict=True)]
    axes.set(title="Seconds by phase, mean over ranks", xlabel="ranks (* oversubscribed)")
    axes.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))


def draw_figure(points: list[Point], path: Path) -> None:
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    speed_up, efficiency, phases = figure.subplots(1, 3)
    draw_curve(
        speed_up, points, [point.speed_up for point in points], [point.ideal_speed_up for point in points], "Speed-up"
    )
    draw_curve(efficiency, points, [point.efficiency for point in points], [1.0] * len(points), "Efficiency")
    draw_phases(phases, points)
    figure.savefig(path, dpi=110)


def render_section(directory: Path, series: str, points: list[Point]) -> str:
    image_path = directory / f"{series}.png"
    draw_figure(points, image_path)
    rows = "".join(
        f"<tr class='{'oversubscribed' if point.oversubscribed else ''}'><td>{point.ranks}<td>{point.format_seconds()}"
        f"<td>{point.speed_up:.2f}<td>{point.efficiency:.0%}<td>{point.compute_load_balance():.0%}<td>{point.runs[0].report['checksum']}"
        f"<td>{'oversubscribed: not scaling data' if point.oversubscribed else ''}"
        for point in points
    )
    return (
        f"<h2>{series.capitalize()} scaling</h2>"
        f"<img alt='Plots of the table below' src='data:image/png;base64,{base64.b64encode(image_path.read_bytes()).decode()}'>"
        f"<table><tr><th>Ranks<th>Seconds<th>Speed-up<th>Efficiency<th>Load balance<th>Output checksum<th>{rows}</table>"
    )


def write_page(directory: Path, job: str, measurements: list[Measurement], are_checksums_equal: bool) -> None:
    report = measurements[-1].report
    strong = make_points(measurements, "strong")
    run_count = len(strong[0].runs)
    method = (
        f"Mean of {run_count} runs after one warm-up, with 95% intervals."
        if run_count > 1
        else "One run per point after one warm-up, so there are no confidence intervals."
    )
    properties = {
        "Job": job,
        "Checksums": "agree" if are_checksums_equal else "DIFFER between runs on the same input",
        "Software": f"Faro {report['faro_version']}; {report['mpi']['library'].splitlines()[0]}",
        "Largest run": f"{len(report['ranks'])} ranks on {len({rank['host'] for rank in report['ranks']})} host(s); rank 0 on CPUs {report['ranks'][0]['cpus']}",
        "Method": f"{method} Elapsed time is measured on rank 0, from the start of the program, "
        f"through MPI start-up and all I/O, to the commit. The baseline is {strong[0].ranks} rank(s). Weak scaling gives N ranks the input N times. "
        "Load balance is mean over maximum working time.",
    }
    listing = "".join(f"<dt>{name}<dd>{html.escape(text)}" for name, text in properties.items())
    sections = render_section(directory, "strong", strong) + render_section(
        directory, "weak", make_points(measurements, "weak")
    )
    page = f"<!doctype html><html lang=en><meta charset=utf-8><title>Faro scaling study</title><style>{STYLE}</style><h1>Faro scaling study</h1><dl>{listing}</dl>{sections}"
    (directory / "scaling.html").write_text(page, encoding="utf-8")
