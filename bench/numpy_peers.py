"""The HDF5 workloads in h5py and NumPy, in slices that stay in cache, on two processes."""

import sys
from multiprocessing import Pool
from typing import Any

import h5py
import numpy as np

SLICE_ROWS = 1 << 18
PROCESS_COUNT = 2


def make_slices(dataset: Any, process_index: int) -> list[slice]:
    return [
        slice(start, start + SLICE_ROWS)
        for start in range(process_index * SLICE_ROWS, len(dataset), PROCESS_COUNT * SLICE_ROWS)
    ]


def compute_stats(process_index: int) -> Any:
    """Unlike h5-stats, this assumes that the keys are small integers."""
    counts, sums, minima, maxima = (np.zeros(1000), np.zeros(1000), np.full(1000, np.inf), np.full(1000, -np.inf))
    with h5py.File("particles.h5") as file:
        keys, values = file["particles/halo"], file["particles/mass"]
        for rows in make_slices(keys, process_index):
            key, value = keys[rows].astype(np.intp), values[rows].astype(float)
            counts += np.bincount(key, minlength=1000)
            sums += np.bincount(key, value, 1000)
            np.minimum.at(minima, key, value)
            np.maximum.at(maxima, key, value)
    return counts, sums, minima, maxima


def compute_histogram(process_index: int) -> Any:
    counts = np.zeros(64**3, int)
    with h5py.File("particles.h5") as file:
        positions = file["particles/position"]
        for rows in make_slices(positions, process_index):
            cells = (positions[rows] * 64).astype(np.int32)
            counts += np.bincount((cells[:, 0] * 64 + cells[:, 1]) * 64 + cells[:, 2], minlength=counts.size)
    return counts


def print_stats(partial_results: Any) -> None:
    counts, sums, minima, maxima = np.swapaxes(partial_results, 0, 1)
    for key, row in enumerate(zip(counts.sum(0), sums.sum(0), minima.min(0), maxima.max(0), strict=True)):
        print(key, int(row[0]), row[1] / row[0], row[2], row[3], sep="\t")


def print_histogram(partial_results: Any) -> None:
    counts = enumerate(np.sum(partial_results, 0).tolist())
    sys.stdout.writelines(f"{cell >> 12}\t{cell >> 6 & 63}\t{cell & 63}\t{count}\n" for cell, count in counts if count)


if __name__ == "__main__":
    compute, print_result = (
        (compute_stats, print_stats) if sys.argv[1] == "stats" else (compute_histogram, print_histogram)
    )
    if "--parallel" in sys.argv:
        with Pool(PROCESS_COUNT) as pool:
            print_result(pool.map(compute, range(PROCESS_COUNT)))
    else:
        print_result([compute(process_index) for process_index in range(PROCESS_COUNT)])
