"""Arguments, input listing, errors, progress and the report."""

import gzip
import os
import pty
import re
from pathlib import Path

import pytest
from harness import (
    UNPRIVILEGED,
    generate_input,
    make_command,
    make_shell_wrapper,
    read_concatenated,
    read_report,
    run_and_read_output,
    run_expecting_error,
    run_faro,
    run_unchecked,
    start_process,
    take_snapshot,
    write_file,
)


def test_help_and_version():
    assert b"wordcount" in run_faro("--help").stdout
    assert run_faro("--version", ranks=2).stdout == run_faro("sort", "--version", ranks=2).stdout == b"Faro 0.1.0\n"
    assert b"-D k=INT" in run_faro("kmer-count", "--help").stdout
    assert b"no job named" in run_unchecked("wordcont").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "out"], "INPUT... is missing"),
        (["in"], "-o DIR"),
        (["in", "-o", "out", "-D", "tpo=1"], 'no parameter "tpo"; it has top'),
        (["in", "-o", "out", "--reducers", "0"], "from 1 to"),
        (["in", "-o", "out", "--memory", "1K"], "too small"),
        (["in", "-o", "out", "--compress", "zip"], "zip not in {gzip,"),
        (["in", "-o", "out", "--encoding", "klingon"], "unknown encoding"),
        (["in", "-o", "out", "--time-limit", "5m"], "requires --checkpoint"),
        (["in", "-o", "out", "--checkpoint", "out/saved"], "cannot be inside"),
        (["in", "-o", "out", "--format", "hdf5", "--compress", "lz4"], "only with gzip"),
        (["in", "-o", "out", "--frobnicate"], "--frobnicate"),
    ],
)
def test_usage_errors(arguments, message):
    write_file("in", "a\n")
    assert message in run_expecting_error("wordcount", *arguments, status=2, ranks=2)
    assert not Path("out").exists()


def test_inputs_are_files_directories_globs_and_lists():
    for name in ("d/b", "d/a/z", "d/_logs/x", "d/.hidden", "g1.txt", "g2.txt", "odd[1]", "listed"):
        write_file(name, f"w\n{name[0]}")
    write_file("d/empty", "")
    write_file("list", "\ufefflisted\r\n\r\n")
    output = run_and_read_output("word-index", "g{2,1}.t?t", "d", "@list", "odd[1]", ranks=3)
    assert b"w\tg1.txt:0 g2.txt:0 d/a/z:0 d/b:0 listed:0 odd[1]:0\n" in output


def test_ten_thousand_small_files():
    for i in range(10_000):
        write_file(f"in/{i}", f"w{i % 3}")
    assert (
        run_and_read_output("wordcount", "in", ranks=3, wrapper=make_shell_wrapper("ulimit -n 128"))
        == b"w0\t3334\nw1\t3333\nw2\t3333\n"
    )


@pytest.mark.parametrize("ranks", [1, 3])
def test_bad_inputs_are_named_and_leave_no_files(ranks):
    write_file("short", "x" * 250)
    write_file("compressed", gzip.compress(b"text"))
    write_file("long", "a\n" + "x" * 300_000)
    os.mkfifo("pipe")
    Path("loop").mkdir()
    Path("loop/link").symlink_to(".")
    expected_snapshot = take_snapshot(".")
    for arguments, message in [
        (["sort", "short", "missing"], "missing: No such file"),
        (["sort", "no*"], "no input matches no*"),
        (["sort", "pipe"], "pipe or device"),
        (["sort", "loop"], "link to a directory that contains it"),
        (["sort", "/proc/version"], "does not report its size"),
        (["sort", "compressed"], "rename it to end in .gz"),
        (["sort", "long", "--memory", "1M"], "long, line 2: the line is longer than the limit of 128 KiB"),
        (["terasort", "short"], "short, byte 200: the last record is short"),
        (["sort", "short", "--scratch", "missing"], "scratch file in missing"),
    ]:
        assert message in run_expecting_error(*arguments, "-o", "out", ranks=ranks)
        assert take_snapshot(".") == expected_snapshot


def test_an_unreadable_input_is_an_error():
    Path(write_file("unreadable", "a\n" * 1000)).chmod(0)
    assert "unreadable: Permission denied" in run_expecting_error(
        "sort", "unreadable", "-o", "out", ranks=2, wrapper=UNPRIVILEGED
    )


@pytest.mark.parametrize("mode", [0o000, 0o400])
def test_a_directory_that_a_glob_cannot_read_is_an_error(mode):
    for name in ("1", "2", "_hidden"):
        write_file(f"d/{name}/sub/in", "a\n")
    Path("links").mkdir()
    for name in ("1", "2"):
        Path("links", name).symlink_to(f"../d/{name}/sub")
    patterns = ["d/*/sub/in", "d/*/sub/i*", "d/*/*/in", "d/{1,2}/sub/in", "d/?/sub", "links/*/in", "links/*/*"]
    Path("d/_hidden").chmod(mode)  # It would be skipped anyway.
    assert run_and_read_output("wordcount", *patterns, wrapper=UNPRIVILEGED) == b"a\t14\n"
    Path("d/2").chmod(mode)
    for pattern in patterns:
        assert re.search(
            r"/2\b.*Permission denied", run_expecting_error("sort", pattern, "-o", "other", wrapper=UNPRIVILEGED)
        )


def test_faros_own_files_are_never_input():
    run_and_read_output("sort", write_file("d/in", "a"))
    assert run_and_read_output("wordcount", "d", "--checkpoint", "d/saved") == b"a\t1\n"
    assert "no input matches" in run_expecting_error("sort", "out/*/*", "-o", "other")
    Path("out/_SUCCESS").rename("out/_faro-staging")
    assert "incomplete result" in run_expecting_error("sort", "out", "-o", "other")


def test_a_checkpoint_without_saved_tasks_accepts_another_command():
    Path("saved").mkdir()
    assert "No such file" in run_expecting_error("sort", "typo", "-o", "out", "--checkpoint", "saved")
    assert run_and_read_output("sort", write_file("in", "a"), "--checkpoint", "saved") == b"a\n"
    assert os.listdir("saved") == []


@pytest.mark.parametrize("ranks", [1, 3])
def test_bad_records_are_skipped_up_to_a_limit(ranks):
    write_file("in", "1,1,a\n13,1,b\n" + "2,2,c\n" * 2000 + "3,x,d\n")
    assert 'in, line 2: field 1, "13", is not a month' in run_expecting_error(
        "month-dow-sort", "in", "-o", "out", ranks=1
    )
    assert "records are bad" in run_expecting_error(
        "month-dow-sort", "in", "-o", "out", "--skip-bad-records", 1, ranks=ranks
    )
    assert run_and_read_output("month-dow-sort", "in", "--skip-bad-records", 2, ranks=ranks).count(b"\n") == 2001
    assert read_report()["counters"]["bad records skipped"] == 2
    skipped_records = "".join(path.read_text() for path in sorted(Path("out/_logs").glob("skipped-*")))
    assert [line.split("\t")[1] for line in skipped_records.splitlines()] == ["13,1,b", "3,x,d"]
    assert "in, line 2003: field 2" in skipped_records


def test_report_contents():
    write_file("in", "hot " * 5000 + "a b c\n" * 100)
    run_faro("word-index", "in", "-o", "one")
    summary = run_faro("word-index", "in", "-o", "out", ranks=3).stderr.decode()
    assert "memory per rank" in summary and "map output records" in summary
    run_report = read_report()
    assert run_report["faro_report_version"] == 1 and len(run_report["ranks"]) == 3
    assert run_report["checksum"] == read_report("one")["checksum"]
    assert run_report["counters"]["map output records"] == 5300
    assert run_report["stages"][0]["hot_keys"][0]["key"] == "hot"
    assert run_report["stages"][0]["partition_records"]["max"] >= 5000
    assert {file["path"]: file["bytes"] for file in run_report["files"]} == {
        path.name: path.stat().st_size for path in Path("out").glob("part-*")
    }
    assert set(run_report["phases"]["exchange"]["waiting"]) == {"min", "mean", "max"}
    assert "MPI" in run_report["mpi"]["library"] and run_report["bytes_shuffled"] > 0
    assert run_faro("sort", "in", "-o", "quiet", "--quiet", ranks=2).stderr == b""


def test_progress_is_a_bar_on_a_terminal_and_lines_in_a_log():
    generate_input("words", "1M")
    slow_job = ["streaming", "-input", "in", "-reducer", "NONE", "-mapper", "sh -c 'sleep 5.5'", "-output"]
    reader, terminal = pty.openpty()
    environment = {**os.environ, "OMPI_MCA_orte_tmpdir_base": str(Path.cwd())}  # See tests/CMakeLists.txt.
    with start_process(make_command(*slow_job, "bar", ranks=2), stderr=terminal, env=environment):
        log_output = run_faro(*slow_job, "log", ranks=2).stderr
    assert b"\nfaro: map: " in log_output and b" left\n" in log_output and b"\r" not in log_output
    assert b"\rmap [#" in os.read(reader, 1 << 16).replace(b"\x1b[K", b"")


@pytest.mark.parametrize("variable", ["SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"])
def test_unconnected_tasks_are_rejected(variable):
    job = ["sort", write_file("in", "a"), "-o", "out"]
    message = run_expecting_error(*job, wrapper=["env", f"{variable}=4"])
    assert "COMM_WORLD has size 1" in message and f"env -u {variable}" in message
    assert not Path("out").exists()


def test_the_rank_of_an_srun_task_with_pmi_1_is_detected():
    step = ["env", "SLURM_STEP_NUM_TASKS=2"]
    assert run_faro("sort", "--help", wrapper=[*step, "SLURM_PROCID=0"]).stdout != b""
    assert run_faro("sort", "--help", wrapper=[*step, "SLURM_PROCID=1"]).stdout == b""


def test_an_incomplete_result_is_rejected_as_input_unless_it_is_this_runs_output():
    Path("killed/_faro-staging/0123456789abcdef/_logs").mkdir(parents=True)
    assert "incomplete result" in run_expecting_error("sort", "killed", "-o", "next")
    run_faro("sort", Path(write_file("data/in", "b\na\n")).parent, "-o", "data/out")
    assert read_concatenated("data/out") == b"a\nb\n"


def test_a_result_with_a_missing_or_shortened_part_is_rejected_as_input():
    run_faro("sort", write_file("in", "a\nb\nc\nd\n"), "-o", "sorted", "--reducers", 2)
    Path("sorted/part-r-00001").write_text("c\n")
    assert "part-r-00001 with 4 bytes, but that file is shorter" in run_expecting_error("sort", "sorted", "-o", "out")
    Path("sorted/part-r-00001").unlink()
    assert "is missing" in run_expecting_error("sort", "sorted", "-o", "out")
    assert run_and_read_output("sort", "sorted/*") == b"a\nb\n"


@pytest.mark.parametrize("user_settings", [{}, {"btl": "self,tcp"}])
def test_ranks_on_one_host_use_no_network_unless_the_user_selects_one(user_settings):
    settings = {"btl_base_verbose": 100, "btl_tcp_if_include": "lo", **user_settings}
    variables = [f"OMPI_MCA_{name}={value}" for name, value in settings.items()]
    wrapper = ["env", "-u", "OMPI_MCA_pml", "-u", "OMPI_MCA_btl", *variables]
    log = run_faro("wordcount", write_file("in", "a\n"), "-o", "out", ranks=2, wrapper=wrapper).stderr
    mpi = read_report()["mpi"]
    if "Open MPI" not in mpi["library"]:
        pytest.skip("only Open MPI has these parameters")
    assert (b"component tcp" in log) == bool(user_settings)
    assert mpi["settings"].get("btl") == user_settings.get("btl")  # Faro has removed its own from the environment.
