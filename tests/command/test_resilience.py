"""Small budgets, skew, full disks, SIGKILL and checkpoints."""

import glob
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    FARO,
    format_counts,
    generate_input,
    join_lines,
    list_rank_pids,
    list_visible_files,
    make_command,
    make_shell_wrapper,
    read_concatenated,
    read_report,
    run_and_read_output,
    run_cat,
    run_expecting_error,
    run_faro,
    run_unchecked,
    split_lines,
    split_words,
    start_process,
    take_snapshot,
    wait_until,
    write_file,
)

MIB = 1 << 20


@pytest.mark.parametrize("job", ["sort", "wordcount", "word-index"])
def test_a_small_budget_does_not_change_the_result(job):
    generate_input("words", "40M")
    expected = run_and_read_output(job, "in", ranks=2)
    Path("scratch").mkdir()
    assert (
        run_and_read_output(
            job, "in", "--memory", "4M", "--scratch", "scratch", ranks=3, wrapper=make_shell_wrapper("ulimit -n 128")
        )
        == expected
    )
    assert read_report()["bytes_spilled"] > 0 and not os.listdir("scratch")
    if "ASAN_OPTIONS" not in os.environ:
        assert read_report()["peak_memory"]["max"] < (4 + 40) * MIB


@pytest.mark.parametrize("distribution", ["uniform", "sorted", "reversed", "zipf", "equal", "one large shard"])
def test_sort_is_balanced_on_16_ranks(distribution):
    rng = random.Random(1)
    keys = [rng.randrange(10**9) for _ in range(200_000)]
    if distribution == "zipf":
        keys = [int(1e6 ** rng.random()) for _ in keys]
    elif distribution == "equal":
        keys = [7] * len(keys)
    elif distribution != "uniform":
        keys.sort(reverse=distribution == "reversed")
    lines = [b"%09d" % key for key in keys]
    if distribution == "one large shard":
        run_faro("sort", write_file("large_shard", join_lines(lines[100:])), "-o", "in", "--compress", "gzip")
    write_file("in/remainder", join_lines(lines[:100] if distribution == "one large shard" else lines))
    assert run_and_read_output("sort", "in", ranks=16) == join_lines(sorted(lines))
    sizes = [path.stat().st_size for path in list_visible_files("out")]
    assert max(sizes) < 1.05 * sum(sizes) / 16


@pytest.mark.parametrize(
    "options", [["--format", "text"], ["--format", "hdf5"], ["--format", "hdf5", "--compress", "gzip"]]
)
def test_a_file_size_limit_on_one_rank_fails_the_job(options):
    generate_input("tera", "80M")  # The limit must exceed the size of MPI's shared memory files.
    limit_wrapper = make_shell_wrapper('if [ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 1 ]; then ulimit -f 20000; fi')
    assert "File too large" in run_expecting_error(
        "terasort", "in", "-o", "out", *options, ranks=3, wrapper=limit_wrapper
    )
    assert not Path("out").exists()


def run_on_small_disk(*arguments):
    """Runs a job with `small` as a 2 MB file system, and lists the files that remain in it."""
    Path("small").mkdir()
    script = 'mount -t tmpfs -o size=2m none small || exit 77; "$@"; status=$?; ls -A small; exit $status'
    process = subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *make_command(*arguments, ranks=3)],
        capture_output=True,
        text=True,
    )
    if process.returncode == 77 or process.stderr.startswith("unshare:"):
        pytest.skip("cannot mount a small file system here")
    return process


@pytest.mark.parametrize(
    "options",
    [
        ["-o", "small/out"],
        ["-o", "small/out", "--format", "hdf5"],
        ["-o", "small/out", "--format", "hdf5", "--compress", "gzip"],
        ["-o", "out", "--memory", "1M", "--scratch", "small"],
    ],
)
def test_a_full_disk_fails_the_job_and_leaves_no_files(options):
    generate_input("tera", "10M")
    process = run_on_small_disk("terasort", "in", *options)
    assert process.returncode == 1 and process.stderr.count("faro: error") == 1 and "No space left" in process.stderr, (
        process.stderr
    )
    assert process.stdout == "" and not Path("out").exists()


def test_an_input_truncated_during_the_run_is_an_error():
    generate_input("words", "8M")
    truncating_mapper = "sh -c 'truncate -s 3M in; cat'"
    assert "in shrank while" in run_expecting_error(
        "streaming", "-input", "in", "-output", "out", "-mapper", truncating_mapper
    )


def test_a_failure_does_not_wait_for_an_unresponsive_rank():
    write_file("in/a", "a\n" * 5000)
    write_file("in/b", "b\n" * 5000)
    mapper = "sh -c 'if [ $mapreduce_task_partition = 0 ]; then kill -STOP $PPID; else sleep 0.5; exit 9; fi'"
    assert "status 9" in run_expecting_error("streaming", "-input", "in", "-output", "out", "-mapper", mapper, ranks=2)


STOP_AFTER_EACH_TASK = ["--checkpoint", "saved", "--split-size", "100K", "--reducers", 7, "--time-limit", 0]


@pytest.mark.parametrize(
    "job",
    [["wordcount-by-letter", "--compress", "gzip"], ["wordcount", "--format", "hdf5"], ["wordcount", "-D", "top=50"]],
)
def test_a_repeatedly_resumed_job_matches_an_uninterrupted_one(job):
    generate_input("words", "1M")
    run_faro(*job, "in", "-o", "uninterrupted", "--reducers", 7)
    stop_count = 0
    while (
        process := run_unchecked(*job, "in", "-o", "out", *STOP_AFTER_EACH_TASK, ranks=1 + stop_count % 3)
    ).returncode == 75:
        assert b"the same command resumes" in process.stderr and not Path("out").exists()
        stop_count += 1
    assert process.returncode == 0 and stop_count > 3, process.stderr
    assert run_cat("out") == run_cat("uninterrupted") and not Path("saved").exists()
    actual, expected = (
        [stage["counters"] for stage in read_report(name)["stages"]] for name in ("out", "uninterrupted")
    )
    for name in ("map input records", "reduce output records"):
        assert [stage[name] for stage in actual] == [stage[name] for stage in expected]
    # The top-N stage selects candidates per partition, so its group count depends on the splitters.
    assert actual[0]["reduce input groups"] == expected[0]["reduce input groups"]


def test_pagerank_resumes_between_stages():
    generate_input("edges", "20K")
    job = ["pagerank", "in", "-D", "rounds=2"]
    expected = run_and_read_output(*job)
    stop_count = 0
    while (
        run_unchecked(
            *job, "-o", "resumed", "--checkpoint", "saved", "--time-limit", 0, ranks=3 - stop_count % 3
        ).returncode
        == 75
    ):
        stop_count += 1
    assert stop_count > 3 and read_concatenated("resumed") == expected


@pytest.mark.parametrize("stop_signal", [signal.SIGUSR1, signal.SIGTERM])
def test_a_signal_to_one_rank_stops_the_job_resumably(stop_signal):
    text = generate_input("words", "400K")
    job = ["streaming", "-input", "in", "-output", "out", "-reducer", "NONE", "--checkpoint", "saved"]
    job += [
        "--split-size",
        "70K",
        "-mapper",
        "sh -c 'echo >> calls; if [ $mapreduce_task_partition = 5 ]; then until [ -e proceed ]; do sleep 0.05; done; fi; cat'",
    ]
    with start_process(make_command(*job, ranks=2)) as launcher:
        wait_until(lambda: len(list(Path("saved").glob("*/stage-0-map-?"))) == 5)
        os.kill(list_rank_pids(launcher.pid)[0], stop_signal)
    assert launcher.returncode == 75
    Path("proceed").mkdir()  # A new regular file that the command names would invalidate the checkpoint.
    Path("calls").unlink()
    run_faro(*job, ranks=3)
    assert read_concatenated("out") == text.replace(b"\n", b"\t\n")
    assert Path("calls").read_text() == "\n"


@pytest.mark.parametrize(
    "signal_name, exit_command", [("TERM", "kill -TERM $$"), ("INT", "kill -INT $$"), ("TERM", "exit 143")]
)
@pytest.mark.parametrize("is_status_checked", ["true", "false"])
def test_a_stop_signal_that_reaches_the_script_first_is_resumable(signal_name, exit_command, is_status_checked):
    """Slurm signals a job's processes individually, in an unspecified order."""
    write_file(
        "mapper",
        f"#!/bin/sh\n[ -e second_attempt ] && exec cat\n(sleep 0.2; kill -{signal_name} $PPID) >&- 2>&- &\n{exit_command}",
    )
    job = ["streaming", write_file("in", "a\tb\n"), "-mapper", "./mapper", "--checkpoint", "saved"]
    job += ["-D", f"stream.non.zero.exit.is.failure={is_status_checked}"]
    assert run_unchecked(*job, "-o", "out").returncode == 75
    write_file("second_attempt", "")
    assert run_and_read_output(*job) == b"a\tb\n"


def test_the_warning_signal_does_not_terminate_a_pipeline():
    write_file("mapper", "#!/bin/sh\nsh -c 'kill -USR1 $$; cat' | cat")
    assert (
        run_and_read_output("streaming", write_file("in", "a\tb\n"), "-mapper", "./mapper", "--checkpoint", "saved")
        == b"a\tb\n"
    )


def test_a_checkpoint_with_another_identity_is_rejected_and_unmodified():
    generate_input("words", "1M")
    job = ["wordcount", "in", "-o", "out", *STOP_AFTER_EACH_TASK]
    for _ in range(3):
        assert run_unchecked(*job).returncode == 75
    expected_snapshot = take_snapshot("saved")
    assert "different job" in run_expecting_error("sort", *job[1:])
    assert 'different parameter top: "0" in the checkpoint, "3" in this run' in run_expecting_error(*job, "-D", "top=3")
    assert "different --format" in run_expecting_error(*job, "--format", "seq")
    assert "--reducers 7" in run_expecting_error(*job, "--reducers", 8)
    Path(write_file("other", FARO.read_bytes() + b"changed")).chmod(0o755)
    assert b"different executable" in subprocess.run(["./other", *map(str, job)], capture_output=True).stderr
    assert take_snapshot("saved") == expected_snapshot

    for name in ("identity", "stage-0-input-0", "stage-0-map-1", "stage-0-map-1.blocks"):
        path = Path("saved/_faro-checkpoint", name)
        path.write_bytes(expected_snapshot[path][:20] + b"\xff\xff" + expected_snapshot[path][22:])
        assert "checksum" in run_expecting_error(*job), name
        path.write_bytes(expected_snapshot[path])
    os.utime("in")
    assert "in has changed" in run_expecting_error(*job)


def run_kill_loop(target_kill_count, seed):
    """Sends SIGKILL to a random rank at a random time, then checks the output directory and a rerun."""
    rng = random.Random(seed)
    text = generate_input("words", "2M")
    expected_outputs = {"sort": join_lines(sorted(split_lines(text))), "wordcount": format_counts(split_words(text))}
    kill_count = run_count = 0
    while kill_count < target_kill_count:  # A kill after the job has exited is not counted.
        run_count += 1
        assert run_count < 10 * target_kill_count, "too many jobs exit before SIGKILL is sent"
        if rng.random() < 0.3:
            shutil.rmtree("out", ignore_errors=True)
        previous_output = read_concatenated("out") if Path("out").exists() else None
        name = rng.choice(list(expected_outputs))
        job = [name, "in", "-o", "out", "--overwrite", "--quiet"]
        job += ["--reducers", 24, "--memory", "2M", "--split-size", "300K"]
        job += rng.choice([[], ["--checkpoint", "saved"]])
        ranks = rng.choice([2, 3])
        with start_process(make_command(*job, ranks=ranks), stderr=subprocess.DEVNULL) as launcher:
            kill_count += kill_random_rank(launcher, rng)
            launcher.wait(timeout=30)
        if previous_output is not None or Path("out/_SUCCESS").exists():
            assert Path("out/_SUCCESS").exists() and read_concatenated("out") in (
                previous_output,
                expected_outputs[name],
            )
        run_faro(*job, ranks=rng.choice([1, 2, 3]))
        assert read_concatenated("out") == expected_outputs[name]
        assert {path.name for path in Path().iterdir()} <= {"in", "in.parts", "out", "saved"}
        assert {path.name for path in Path("out").glob("_*")} == {"_SUCCESS", "_logs"}


def kill_random_rank(launcher, rng):
    """Returns whether the job failed. Half of the calls wait for the commit, which a random delay would miss."""
    is_during_commit = rng.random() < 0.5
    patterns = [
        f"{directory}/*/_logs{'/report.json' if is_during_commit else ''}"
        for directory in ("out/_faro-staging", ".out.faro-staging")
    ]
    rank_pids = []
    while launcher.poll() is None and not any(glob.glob(pattern) for pattern in patterns):
        rank_pids = list_rank_pids(launcher.pid)
    time.sleep(rng.uniform(0, 0.002 if is_during_commit else 0.08))
    try:
        os.kill(rank_pids[0] if is_during_commit else rng.choice(rank_pids), signal.SIGKILL)
    except (ProcessLookupError, IndexError):
        return False
    return launcher.wait(timeout=30) != 0


def test_random_kills():
    run_kill_loop(16, seed=1)


@pytest.mark.large
@pytest.mark.timeout(1800)
def test_200_random_kills():
    run_kill_loop(200, seed=2)
