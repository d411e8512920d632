"""The Python package, beside Streaming, Dask and C++."""

from workloads import Peer, Workload, make_faro_command, make_mpirun_command

# The package is built for the system's Python, and the peers are in their own environment.
FARO_SCRIPT = "$FARO_PYTHON $BENCH/python_jobs.py"
DASK_SCRIPT = "$PYTHON $BENCH/python_jobs.py"
STREAMING_ARGUMENTS = (
    f'streaming -input words-small -mapper "{FARO_SCRIPT} print_pairs_for_streaming" -reducer aggregate'
)
WORD_COUNT = make_mpirun_command(f"{FARO_SCRIPT} count_words_with_faro words-small")
BATCH_JOB = make_mpirun_command(f"{FARO_SCRIPT} sum_batches_with_faro groups.csv")
CPP_BATCH_JOB = f"{make_mpirun_command('bucket_sums groups.csv')}; {FARO_SCRIPT} start_python"

PYTHON = [
    Workload(
        "Python word count",
        ["words-small"],
        WORD_COUNT,
        [Peer("Streaming", make_faro_command(STREAMING_ARGUMENTS), "faro cat out | sort")],
    ),
    Workload(
        "Python word count",
        ["words-small"],
        WORD_COUNT,
        [Peer("Dask Bag", f"{DASK_SCRIPT} count_words_with_dask words-small")],
        3,
    ),
    Workload("Python batches", ["groups.csv"], BATCH_JOB, [Peer("C++, and Python's start-up", CPP_BATCH_JOB)], 1 / 1.3),
    Workload(
        "Python batches",
        ["groups.csv"],
        BATCH_JOB,
        [Peer("Dask DataFrame", f"{DASK_SCRIPT} sum_batches_with_dask groups.csv")],
        2,
    ),
]
