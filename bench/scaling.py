#!/usr/bin/python3
"""Runs a strong and a weak scaling study of a Faro job, and writes a CSV table and an HTML page.

Example: faro scaling --ranks 1,2,4 -o study -- faro wordcount corpus

The strong series gives every rank count the same input. The weak series gives N ranks N copies of
the input. Give the job's inputs last, and no -o.
"""

import argparse
import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

try:
    from scaling_page import PHASES, Measurement, write_page
except ModuleNotFoundError as error:
    sys.exit(f"{sys.executable} has no module {error.name}; install it, or set FARO_PYTHON to another interpreter")

RUN_SBATCH = Path(__file__).resolve().parents[1] / "slurm/run.sbatch"
# Each MPI accepts different launcher options, but ignores the others' variables.
OVERSUBSCRIPTION_VARIABLES = {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
CORE_BINDING_VARIABLES = {
    "OMPI_MCA_hwloc_base_binding_policy": "core:overload-allowed",
    "PRTE_MCA_hwloc_default_binding_policy": "core:overload-allowed",
    "HYDRA_BINDING": "core",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="faro scaling", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--ranks",
        required=True,
        type=lambda text: sorted({int(count) for count in text.split(",")}),
        help="as in 1,2,4",
    )
    parser.add_argument("--repeats", type=int, default=3, help="timed runs per point (default 3)")
    parser.add_argument("--inputs", type=int, default=1, help="how many of the last arguments are inputs (default 1)")
    parser.add_argument(
        "--slurm", metavar="OPTIONS", help="submit each run with sbatch and these options, as in --slurm='-p short'"
    )
    parser.add_argument("-o", "--output", required=True, type=Path, help="a new directory for the study")
    parser.add_argument("job", nargs="+", help="the program, its options, then its inputs")
    arguments = parser.parse_args()
    if arguments.repeats < 1 or arguments.ranks[0] < 1 or not 0 < arguments.inputs < len(arguments.job):
        parser.error("--ranks, --repeats and --inputs must be at least 1, and the job needs an input")
    if shutil.which(arguments.job[0]) is None:
        parser.error(f"cannot find the program {arguments.job[0]}; give a whole command, as in: faro wordcount corpus")
    if shutil.which(launcher := "mpirun" if arguments.slurm is None else "sbatch") is None:
        parser.error(f"{launcher} is not on PATH")
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists")
    return arguments


def is_oversubscribed(report: dict[str, Any]) -> bool:
    """Whether some host has more ranks than CPUs that they may use."""
    cpus: dict[str, set[int]] = defaultdict(set)
    for rank in report["ranks"]:
        for cpu_range in rank["cpus"].split(","):
            bounds = [int(cpu) for cpu in cpu_range.split("-")]
            cpus[rank["host"]].update(range(bounds[0], bounds[-1] + 1))
    ranks = Counter(rank["host"] for rank in report["ranks"])
    return any(count > len(cpus[host]) for host, count in ranks.items())


def run_once(arguments: argparse.Namespace, ranks: int, copy_count: int) -> dict[str, Any]:
    result = arguments.output / "result"
    variables: dict[str, str] = {}
    if arguments.slurm is None:
        launcher = ["mpirun", "-np", str(ranks)]
        variables |= OVERSUBSCRIPTION_VARIABLES
        if ranks <= len(os.sched_getaffinity(0)):  # Open MPI's own policy changes above two ranks.
            variables |= CORE_BINDING_VARIABLES
    else:
        log = f"--output={arguments.output}/slurm-%j.log"
        launcher = ["sbatch", "--wait", "--quiet", "-n", str(ranks), log]
        launcher += [*shlex.split(arguments.slurm), str(RUN_SBATCH)]
    job = arguments.job + arguments.job[-arguments.inputs :] * (copy_count - 1)
    command = [*launcher, *job, "-o", str(result), "--quiet"]
    if subprocess.run(command, env=variables | dict(os.environ), check=False).returncode != 0:
        sys.exit(f"the run on {ranks} ranks failed")
    report: dict[str, Any] = json.loads((result / "_logs/report.json").read_text())
    shutil.rmtree(result)
    return report


def run_study(arguments: argparse.Namespace) -> list[Measurement]:
    run_once(arguments, arguments.ranks[-1], 1)  # Untimed: it brings the input into the page cache.
    measurements = []
    for series in ("strong", "weak"):
        for ranks in arguments.ranks:
            for repeat in range(1, arguments.repeats + 1):
                report = run_once(arguments, ranks, ranks if series == "weak" else 1)
                measurements.append(Measurement(series, ranks, is_oversubscribed(report), report))
                print(f"{series}, {ranks} ranks, run {repeat}: {report['seconds']:.2f} s", flush=True)
    return measurements


def write_table(path: Path, measurements: list[Measurement]) -> None:
    rows = []
    for measurement in measurements:
        report = measurement.report
        row = {
            "series": measurement.series,
            "ranks": measurement.ranks,
            "hosts": len({rank["host"] for rank in report["ranks"]}),
            "oversubscribed": measurement.oversubscribed,
            "peak_memory": report["peak_memory"]["max"],
        }
        row |= {name: report[name] for name in ("seconds", "checksum", "bytes_shuffled", "bytes_spilled")}
        row |= {
            f"{phase}_{kind}_{statistic}": measurement.get_seconds(phase, kind, statistic)
            for phase in PHASES
            for kind in ("working", "waiting")
            for statistic in ("min", "mean", "max")
        }
        rows.append(row)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def are_checksums_equal(measurements: list[Measurement]) -> bool:
    """Whether all runs that had the same input gave the same output."""
    checksums_by_copy_count = defaultdict(set)
    for measurement in measurements:
        checksums_by_copy_count[measurement.ranks if measurement.series == "weak" else 1].add(
            measurement.report["checksum"]
        )
    return all(len(checksums) == 1 for checksums in checksums_by_copy_count.values())


def main() -> None:
    arguments = parse_arguments()
    arguments.output.mkdir(parents=True)
    measurements = run_study(arguments)
    is_consistent = are_checksums_equal(measurements)
    write_table(arguments.output / "scaling.csv", measurements)
    write_page(arguments.output, shlex.join(arguments.job), measurements, is_consistent)
    print(f"wrote scaling.csv and scaling.html in {arguments.output}")
    if not is_consistent:
        sys.exit("the output checksums differ between runs on the same input")


if __name__ == "__main__":
    main()
