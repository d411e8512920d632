"""The workloads of simulation.cpp in NumPy, on two processes that share their input and output arrays."""

import mmap
import sys
import time
from collections.abc import Callable
from multiprocessing import get_context
from typing import Any

import numpy as np

PROCESS_COUNT = 2
SLICE_ROWS = 1 << 14
SIDE = 256
CLUSTER_COUNT = 16
FORK = get_context("fork")


def mix_bits(x: Any) -> Any:
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB
    return x ^ (x >> 31)


def make_positions(seeds: Any) -> Any:
    bits = mix_bits(seeds + 1)
    return np.stack([(bits >> shift & 0xFFFFF).astype(np.float32) / 2**20 for shift in (0, 20, 40)], 1)


def make_shared_array(shape: tuple[int, ...], dtype: Any) -> Any:
    return np.ndarray(shape, dtype, mmap.mmap(-1, int(np.prod(shape)) * np.dtype(dtype).itemsize))


def make_slices(positions: Any, rank: int) -> list[Any]:
    local = np.array_split(positions, PROCESS_COUNT)[rank]
    return [local[start : start + SLICE_ROWS] for start in range(0, len(local), SLICE_ROWS)]


def measure(work: Callable[[int, Callable[[], int]], Any], compute_checksum: Callable[[Any], float]) -> None:
    """Calls `work(rank, wait_at_barrier)` in each process, and prints the time and the sum of the checksums."""
    barrier = FORK.Barrier(PROCESS_COUNT)
    figures = make_shared_array((PROCESS_COUNT, 2), float)

    def run_rank(rank: int) -> None:
        barrier.wait()
        start = time.perf_counter()
        result = work(rank, barrier.wait)
        barrier.wait()
        figures[rank] = time.perf_counter() - start, compute_checksum(result)

    processes = [FORK.Process(target=run_rank, args=(rank,)) for rank in range(PROCESS_COUNT)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    print(figures[0, 0], figures[:, 1].sum())


def run_join(indices: Any) -> None:
    count = len(indices)
    snapshots = [
        (mix_bits(indices), make_positions(indices)),
        (mix_bits(indices * 1_000_003 % count), make_positions(count + indices)),
    ]

    def sort_partition(ids: Any, positions: Any, rank: int) -> Any:
        rows = np.flatnonzero(ids >> 63 == rank)
        rows = rows[np.argsort(ids[rows])]
        return ids[rows], positions.take(rows, 0)

    def join(rank: int, _: Any) -> Any:
        (ids, before), (later_ids, after) = (sort_partition(*snapshot, rank) for snapshot in snapshots)
        return after.take(np.searchsorted(later_ids, ids), 0) - before

    measure(join, lambda displacements: float(np.abs(displacements[:, 0]).sum(dtype=float)))


def run_deposit(indices: Any) -> None:
    positions = make_positions(indices)
    grids = make_shared_array((PROCESS_COUNT, SIDE**3), np.float32)

    def deposit(rank: int, wait_at_barrier: Any) -> Any:
        grid = np.zeros(SIDE**3, np.float32)
        for rows in make_slices(positions, rank):
            scaled = rows.T.copy() * SIDE
            lower = scaled.astype(np.int32)
            fractions = scaled - lower.astype(np.float32)
            cells, weights = (lower, (lower + 1) & (SIDE - 1)), (1 - fractions, fractions)
            for i, j, k in np.ndindex(2, 2, 2):
                flat_cells = (cells[i][0] * SIDE + cells[j][1]) * SIDE + cells[k][2]
                np.add.at(grid, flat_cells, weights[i][0] * weights[j][1] * weights[k][2])
        grids[rank] = grid
        wait_at_barrier()
        return np.array_split(grids, PROCESS_COUNT, 1)[rank].sum(0)

    measure(deposit, lambda slab: float(np.square(slab, dtype=float).sum()))


def run_k_means(indices: Any) -> None:
    positions = make_positions(indices)
    round_count = 10
    sums = make_shared_array((round_count, PROCESS_COUNT, 4, CLUSTER_COUNT), float)

    def cluster(rank: int, wait_at_barrier: Any) -> Any:
        centers = positions[:CLUSTER_COUNT]
        for round_sums in sums:
            for rows in make_slices(positions, rank):
                scores = rows @ (-2 * centers.T)
                scores += np.square(centers).sum(1)
                nearest = scores.argmin(1)
                round_sums[rank] += [np.bincount(nearest, weights, CLUSTER_COUNT) for weights in (*rows.T, None)]
            wait_at_barrier()
            totals = round_sums.sum(0)
            centers = (totals[:3] / totals[3]).T.astype(np.float32)
        return centers

    measure(cluster, lambda centers: float(np.square(centers[:, 0], dtype=float).sum() / PROCESS_COUNT))


if __name__ == "__main__":
    run_workload = {"join": run_join, "deposit": run_deposit, "k-means": run_k_means}[sys.argv[1]]
    run_workload(np.arange(int(sys.argv[2]), dtype=np.uint64))
