"""The Python programs of the benchmark: python_jobs.py NAME [ARGUMENT...]. Each imports only what it needs."""

import sys
from collections.abc import Iterator


def map_line(line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


def count_words_with_faro() -> None:
    import faro

    faro.run(map=map_line, combine="sum")


def print_pairs_for_streaming() -> None:
    write = sys.stdout.write
    for line in sys.stdin:
        for word, count in map_line(line):
            write(f"LongValueSum:{word}\t{count}\n")


def count_words_with_dask() -> None:
    import dask.bag

    words = dask.bag.read_text(sys.argv[1], blocksize="32MiB").map(str.split).flatten()
    counts = words.frequencies().compute(scheduler="processes", num_workers=2)
    with open("out", "w") as output:
        output.writelines(f"{word}\t{count}\n" for word, count in sorted(counts))


def sum_batches_with_faro() -> None:
    import faro

    with faro.Session() as session:
        table = session.read(sys.argv[1], columns=["id6", "v2"])
        buckets = table.map_batches(lambda batch: {"bucket": batch["id6"] // 3600, "v2": batch["v2"]})
        buckets.group_by("bucket", aggregates="sum(v2)").write("out")


def sum_batches_with_dask() -> None:
    import dask.dataframe

    table = dask.dataframe.read_csv(sys.argv[1], usecols=["id6", "v2"])
    sums = table.assign(bucket=table.id6 // 3600).groupby("bucket").v2.sum().compute(num_workers=2)
    sums.sort_index().to_csv("out", header=["sum(v2)"])


def start_python() -> None:
    import faro

    print(faro.Session)


if __name__ == "__main__":
    globals()[sys.argv.pop(1)]()
