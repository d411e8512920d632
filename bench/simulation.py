"""Times a Session from memory to memory. The programs time themselves, so generating the input is excluded."""

import math
import os
import subprocess
import sys
from pathlib import Path

MIN_SPEEDUP = 2
MIN_SCALING_RATIO = 1 / 12
MAX_CALL_SECONDS = 0.002


def make_mpi_command(workload: str, count: int) -> list[str]:
    return ["mpirun", "-np", "2", f"{os.environ['FARO_BUILD']}/bench/simulation", workload, str(count)]


def make_numpy_command(workload: str, count: int) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name("simulation_peers.py")), workload, str(count)]


def measure_best_time(command: list[str], repeats: int) -> tuple[float, float]:
    """Returns the seconds and the checksum."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    outputs = [subprocess.check_output(command, env=environment).split() for _ in range(repeats)]
    return min((float(seconds), float(checksum)) for seconds, checksum in outputs)


def run_simulation_group(repeats: int) -> bool:
    """Prints a table, and returns whether all checksums agree."""
    print("\n| Workload | Faro, s | Peer | s | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    all_equal = True
    for workload in ("sort", "join", "deposit", "deposit-by-slab", "k-means"):
        count = 40_000_000 if workload == "sort" else 10_000_000
        peer, peer_command = (
            ("MPI_Alltoallv and std::sort", make_mpi_command("sort-by-hand", count))
            if workload == "sort"
            else ("NumPy, 2 processes", make_numpy_command(workload.removesuffix("-by-slab"), count))
        )
        seconds, checksum = measure_best_time(make_mpi_command(workload, count), repeats)
        peer_seconds, peer_checksum = measure_best_time(peer_command, repeats)
        if not math.isclose(checksum, peer_checksum, rel_tol=1e-5):
            peer += " DIFFERS"
            all_equal = False
        ratio = peer_seconds / seconds
        target = f"{MIN_SPEEDUP}{'' if ratio >= MIN_SPEEDUP else ' missed'}"
        print(f"| {workload} | {seconds:.3g} | {peer} | {peer_seconds:.3g} | **{ratio:.2f}** | {target} |", flush=True)
    large, tenth = (measure_best_time(make_mpi_command("sort", count), repeats)[0] for count in (40_000_000, 4_000_000))
    target = f"{MIN_SCALING_RATIO:.3g}{'' if tenth / large >= MIN_SCALING_RATIO else ' missed'}"
    print(
        f"| sort, ten times the input | {large:.3g} | Faro on a tenth | {tenth:.3g} | **{tenth / large:.2f}** | {target} |"
    )
    seconds, _ = measure_best_time(make_mpi_command("small-calls", 2000), repeats)
    target = f"{MAX_CALL_SECONDS} s{'' if seconds <= MAX_CALL_SECONDS else ' missed'}"
    print(f"| one call, 1,000 records per rank | {seconds:.3g} | | | | {target} |")
    return all_equal
