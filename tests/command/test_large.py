"""The cases that are too large for CI. They need 40 GB of disk and 12 GB of memory."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import (
    FARO,
    HDF5_JOBS,
    list_rank_pids,
    list_visible_files,
    make_command,
    make_shell_wrapper,
    read_report,
    run_faro,
    run_program,
    start_process,
    wait_until,
)

pytestmark = [pytest.mark.large, pytest.mark.timeout(1800)]

BUDGET = ["--memory", "256M"]
OPEN_FILE_LIMIT = make_shell_wrapper("ulimit -n 128")


@pytest.fixture(autouse=True)
def remove_test_files(tmp_path):
    yield
    shutil.rmtree(tmp_path)


def check_within_budget():
    peak_mib = read_report()["peak_memory"]["max"] >> 20
    print(f"{read_report()['seconds']:.1f} s, peak {peak_mib} MiB, spilled {read_report()['bytes_spilled'] >> 20} MiB")
    assert peak_mib <= 256 + 40


def test_terasort_of_10_gb():
    run_faro("teragen", "100m", "-o", "in", ranks=2)
    checksum = subprocess.run(make_command("teravalidate", "in", ranks=2), capture_output=True).stdout
    run_faro("terasort", "in", "-o", "out", *BUDGET, ranks=2, wrapper=OPEN_FILE_LIMIT)
    check_within_budget()
    assert run_faro("teravalidate", "out", ranks=2).stdout == checksum != b""


def test_100_million_distinct_words():
    run_program("sh", "-c", "seq 100000000 199999999 | rev > in")
    run_faro("wordcount", "in", "-o", "out", *BUDGET, ranks=2, wrapper=OPEN_FILE_LIMIT)
    check_within_budget()
    run_program("bash", "-c", r"cat out/part-* | cmp - <(seq -f '%08.0f1' 0 99999999 | sed 's/$/\t1/')")


def test_one_word_100_million_times():
    run_program("sh", "-c", "yes a | head -n 100000000 > in")
    run_faro("word-index", "in", "-o", "out", *BUDGET, ranks=2, wrapper=OPEN_FILE_LIMIT)
    check_within_budget()
    run_program("bash", "-c", r"cat out/part-* | tr '\t ' '\n' | cmp - <(echo a; seq 0 2 199999998 | sed 's/^/in:/')")


@pytest.mark.parametrize("compression", [(), ("--compress", "gzip")])
def test_a_float_grid_of_1024_cubed(compression):
    run_faro("dense-grid", 1024, 1024, 1024, "-o", "out", *BUDGET, *compression, ranks=2, program=HDF5_JOBS)
    check_within_budget()
    with h5py.File("out/result.h5") as file:
        for plane in range(1024):
            assert np.array_equal(file["density"][plane].ravel(), np.arange(plane << 20, (plane + 1) << 20) % 1009)


def test_more_than_4_gib_from_one_rank_to_another():
    run_faro("teragen", "50m", "-o", "in", ranks=2)
    checksum = subprocess.run(make_command("teravalidate", "in", ranks=2), capture_output=True).stdout
    # With one reducer, the second rank sends all of its map output, which is one copy of the input.
    run_faro("terasort", "in", "in", "-o", "out", "--reducers", 1, "--memory", "4G", ranks=2)
    assert read_report()["bytes_shuffled"] > 4 << 30
    assert list_visible_files("out") == [Path("out/part-r-00000")]
    assert int(run_faro("teravalidate", "out", ranks=2).stdout.split()[1], 16) == 2 * int(checksum.split()[1], 16)


def run_killed_and_resumed(*arguments):
    """Kills a rank once the checkpoint has 1 GB, and runs the command again."""
    command = [*arguments, "-o", "out", "--checkpoint", "saved", *BUDGET]
    with start_process(make_command(*command, ranks=2), stderr=subprocess.DEVNULL) as launcher:
        wait_until(lambda: get_directory_size("saved") > 10**9, seconds=900)
        os.kill(list_rank_pids(launcher.pid)[-1], signal.SIGKILL)
        assert launcher.wait(timeout=60) != 0
    assert b"resuming" in run_faro(*command, ranks=2, wrapper=OPEN_FILE_LIMIT).stderr
    check_within_budget()


def get_directory_size(path):
    time.sleep(0.2)
    return int(subprocess.run(["du", "-sb", path], capture_output=True).stdout.partition(b"\t")[0] or 0)


def test_group_by_with_100_million_groups():
    run_program("sh", "-c", "{ echo key; seq 100000000 199999999 | rev; } > in")
    run_killed_and_resumed("group-by", "in", "--by", "key", "--types", "key:int64", "--agg", "count,sum(key)")
    run_program(
        "bash",
        "-c",
        f"{FARO} cat out | tail -n +2 | cmp - <(paste -d, <(seq 1 10 999999991) <(seq -f 1,%.0f 1 10 999999991))",
    )


def test_join_of_5_gb_by_5_gb():
    padding = "x" * 90
    for name, step in [("left", 7919), ("right", 104_729)]:
        program = (
            f'BEGIN {{ print "key,{name}"; for (i = 0; i < 5e7; i++) printf "%d,{padding}\\n", i * {step} % 5e7 }}'
        )
        run_program("sh", "-c", f"awk '{program}' > {name}")
    run_killed_and_resumed("join", "left", "right", "--on", "key", "--compress", "zstd")
    expected = f"awk 'BEGIN {{ for (i = 0; i < 5e7; i++) printf \"%d,{padding},{padding}\\n\", i }}'"
    run_program("bash", "-c", f"{FARO} cat out | tail -n +2 | cmp - <({expected})")
