"""Work stealing and split compressed input, in the jobs that only the command has."""

import bz2
import gzip
import random
from collections import Counter

import pytest
from harness import read_report, run_and_read_output, write_file

KMER_SIZE = 9
COMPLEMENTS = str.maketrans("ACGT", "TGCA")


def count_ranks_with(metric):
    return sum(rank[metric] > 0 for rank in read_report()["ranks"])


@pytest.mark.parametrize("name", ["in.txt", "in.gz"])
def test_streaming_gives_the_same_records_whichever_splits_are_slow(name):
    text = "".join(f"{index % 5}\t{index:05}\n" for index in range(3000)).encode()
    write_file(name, gzip.compress(text, compresslevel=0) if name.endswith(".gz") else text)
    # The mapper also writes the size of its split, and the reducer joins values in their order.
    write_file(
        "mapper.sh",
        'if [ $((mapreduce_map_input_start / 8000)) = "$1" ]; then sleep 0.04; fi\n'
        "awk '{ print } END { print \"size\\t\" NR }'\n",
    )
    write_file(
        "reducer.awk", '{ joined[$1] = joined[$1] " " $2 } END { for (key in joined) print key "\\t" joined[key] }'
    )
    arguments = ["streaming", "-input", name, "-reducer", "awk -f reducer.awk", "--reducers", 2, "--split-size", 1000]
    expected = run_and_read_output(*arguments, "-mapper", "sh mapper.sh none")
    for key in range(5):
        values = " ".join(f"{index:05}" for index in range(key, 3000, 5))
        assert f"{key}\t {values}\n".encode() in expected

    stealing_rank_count = 0
    for slow_third in range(3):
        assert run_and_read_output(*arguments, "-mapper", f"sh mapper.sh {slow_third}", ranks=3) == expected
        stealing_rank_count += count_ranks_with("steals")
    assert stealing_rank_count > 0


@pytest.mark.parametrize("name", ["in.fasta.bz2", "in.fastq.gz", "wrapped.fastq.gz"])
def test_kmer_count_splits_one_compressed_file(name):
    rng = random.Random(1)
    reads = ["".join(rng.choices("ACGT", k=rng.randint(80, 150))) for _ in range(1500)]
    counts: Counter[str] = Counter()
    for read in reads:
        kmers = (read[start : start + KMER_SIZE] for start in range(len(read) - KMER_SIZE + 1))
        counts.update(min(kmer, kmer.translate(COMPLEMENTS)[::-1]) for kmer in kmers)

    line_break = "" if name == "in.fastq.gz" else "\n"
    sequences = [read[:60] + line_break + read[60:] for read in reads]
    if name.endswith(".bz2"):
        write_file(name, bz2.compress("".join(f">read\n{bases}\n" for bases in sequences).encode(), compresslevel=1))
    else:
        to_qualities = str.maketrans("ACGT", "@+II")
        records = (f"@read\n{bases}\n+\n{bases.translate(to_qualities)}\n" for bases in sequences)
        write_file(name, gzip.compress("".join(records).encode()))

    expected = "".join(f"{kmer}\t{count}\n" for kmer, count in sorted(counts.items())).encode()
    assert run_and_read_output("kmer-count", name, "-D", f"k={KMER_SIZE}", "--memory", "1M", ranks=3) == expected
    assert sum(rank["tasks"] for rank in read_report()["ranks"]) > 3
