"""Hadoop Streaming commands."""

import os
import random
import shutil
import signal
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from harness import (
    HADOOP_FILES,
    format_counts,
    generate_input,
    is_running,
    join_lines,
    list_visible_files,
    make_command,
    read_concatenated,
    read_report,
    run_and_read_output,
    run_cat,
    run_expecting_error,
    run_faro,
    run_unchecked,
    split_words,
    start_process,
    take_snapshot,
    wait_until,
    write_file,
)

RANK_COUNTS = [1, 2, 5]

PYTHON_MAPPER = f"""#!{sys.executable}
import sys
for line in sys.stdin.buffer:
    for word in line.split():
        sys.stdout.buffer.write(word + b"\\t1\\n")
"""
PYTHON_REDUCER = """import itertools, sys
for word, pairs in itertools.groupby((line.split(b"\\t") for line in sys.stdin.buffer), lambda pair: pair[0]):
    sys.stdout.buffer.write(b"%s\\t%d\\n" % (word, sum(int(pair[1]) for pair in pairs)))
"""
AWK_MAPPER = """awk '{ for (i = 1; i <= NF; i++) print $i "\\t1" }'"""
AWK_REDUCER = (
    """awk '$1 "" != w { if (n) print w "\\t" n; w = $1; n = 0 } { n += $2 } END { if (n) print w "\\t" n }'"""
)


def run_streaming(*arguments, **options):
    return run_and_read_output("streaming", "-input", "in", *arguments, **options)


def run_streaming_expecting_error(*arguments, **options):
    return run_expecting_error("streaming", "-input", "in", "-output", "failed", *arguments, **options)


def sort_lines(output):
    return join_lines(sorted(output.splitlines()))


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_word_counts(ranks):
    expected = format_counts(split_words(generate_input("words", "1M")))
    write_file("code/mapper.py", PYTHON_MAPPER)
    write_file("code/reducer.py", PYTHON_REDUCER)
    python_arguments = [
        "-files",
        "code/mapper.py,code/reducer.py#r.py",
        "-mapper",
        "mapper.py",
        "-reducer",
        f"{sys.executable} r.py",
    ]
    assert sort_lines(run_streaming(*python_arguments, ranks=ranks)) == expected
    assert not os.access("code/mapper.py", os.X_OK)
    assert run_streaming("-mapper", "code/mapper.py", ranks=ranks) == run_streaming(*python_arguments[:4], ranks=ranks)
    awk_arguments = ["-mapper", AWK_MAPPER, "-combiner", AWK_REDUCER, "-reducer", AWK_REDUCER]
    assert run_streaming(*awk_arguments, "--partitioner", "range", "--memory", "4M", ranks=ranks) == expected
    assert read_report()["counters"]["reduce input records"] < read_report()["counters"]["map output records"]


def test_file_names_and_partitioning_match_hadoop():
    write_file(
        "mapper",
        PYTHON_MAPPER.replace("line.split()", "line.replace(b'\\v', b'\\0').split()").replace(
            "word + ", "word.replace(b'\\0', b'\\v') + "
        ),
    )
    run_faro(
        "streaming",
        "-reducer",
        AWK_REDUCER.replace("awk", "awk -F '\\t'"),
        "-output",
        "out",
        "-mapper",
        f"{sys.executable} mapper",
        "-input",
        f"file://{HADOOP_FILES}/words.txt",
        "-Dmapred.reduce.tasks=3",
        ranks=2,
    )
    assert [path.name for path in list_visible_files("out")] == ["part-00000", "part-00001", "part-00002"]
    assert [path.read_bytes() for path in list_visible_files("out")] == [
        path.read_bytes() for path in list_visible_files(HADOOP_FILES / "wordcount-3-reducers")
    ]


@pytest.mark.parametrize("ranks", RANK_COUNTS)
@pytest.mark.parametrize(
    "names",
    [
        (
            "mapreduce.map.output.key.field.separator",
            "mapreduce.partition.keypartitioner.options",
            "mapreduce.job.output.key.comparator.class",
            "mapreduce.partition.keycomparator.options",
        ),
        (
            "map.output.key.field.separator",
            "mapred.text.key.partitioner.options",
            "mapred.output.key.comparator.class",
            "mapred.text.key.comparator.options",
        ),
    ],
)
def test_secondary_sort(names, ranks):
    rng = random.Random(1)
    rows = [(f"é{rng.randrange(40)}", rng.randint(-50, 500), i) for i in range(5000)]
    write_file("in", "".join(f"{name}.{number}.{i}\n" for name, number, i in rows))
    values = (".", "-k1,1", "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator", "-k1,1 -k2,2nr")
    run_streaming(
        "-mapper",
        "cat",
        "-reducer",
        "cat",
        "-numReduceTasks",
        4,
        "-partitioner",
        "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner",
        "-D",
        "stream.map.output.field.separator=.",
        "-D",
        "stream.num.map.output.key.fields=2",
        *(f"-D{name}={value}" for name, value in zip(names, values, strict=True)),
        ranks=ranks,
    )

    def compute_partition(name):
        hash_code = 0
        for byte in name.encode():
            hash_code = hash_code * 31 + (byte - 256 if byte > 127 else byte)
        return (hash_code & 0x7FFFFFFF) % 4

    rows.sort(key=lambda row: (row[0].encode(), -row[1]))
    for index, path in enumerate(list_visible_files("out")):
        assert path.read_text() == "".join(
            f"{name}.{number}\t{i}\n" for name, number, i in rows if compute_partition(name) == index
        )


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_aggregate(ranks):
    keys = [
        "LongValueSum:a",
        "longvaluemax:b",
        "LongValueMin:c",
        "DoubleValueSum:d",
        "StringValueMax:e",
        "StringValueMin:f",
        "UniqValueCount:g",
        "ValueHistogram:h",
    ]
    write_file(
        "in",
        "".join(f"{key}\t{value}\n" for value in [10, 9, 9, -3] * 500 for key in keys)
        + "DoubleValueSum:i\t0.1\n" * 3000,
    )
    output = run_streaming("-mapper", "cat", "-reducer", "aggregate", "-numReduceTasks", 1, ranks=ranks).decode()
    assert output.splitlines() == [
        "d\t12500.0",
        "i\t300.0",
        "c\t-3",
        "a\t12500",
        "e\t9",
        "f\t-3",
        "g\t3",
        "h\t3\t500\t500\t1000\t666.6666666666666\t235.70226039551585",
        "b\t10",
    ]
    write_file("in", "Sum:a\t1\n")
    assert "does not start with a type" in run_streaming_expecting_error(
        "-mapper", "cat", "-reducer", "aggregate", ranks=ranks
    )


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_aggregate_sums_are_exact_when_partial_sums_overflow(ranks):
    rng = random.Random(2)
    integers = [rng.randrange(2**62, 2**63) for _ in range(40)]
    integers += [5, *(-integer for integer in integers)]
    doubles = [rng.uniform(1e308, 1.7e308) for _ in range(40)]
    doubles += [5e-324, *(-double for double in doubles)]
    write_file(
        "in",
        "".join(
            f"LongValueSum:a\t{integer}\nDoubleValueSum:b\t{double}\nValueHistogram:c\tx\t{integer}\n"
            for integer, double in zip(integers, doubles, strict=True)
        )
        + "DoubleValueSum:d\t-1e308\n" * 100
        + "DoubleValueSum:d\tInfinity\n",
    )
    job = ["-mapper", "cat", "-reducer", "aggregate", "--split-size", 1000]
    results = dict(line.split("\t", 1) for line in run_streaming(*job, ranks=ranks).decode().splitlines())
    assert int(results["a"]) == sum(integers)
    assert float(results["b"]) == float(sum(map(Fraction, doubles)))
    assert results["c"] == "1\t5\t5\t5\t5.0\t0.0"
    assert results["d"] == "Infinity"


@pytest.mark.parametrize("prefix", ["LongValueSum:k", "ValueHistogram:k\titem"])
def test_an_aggregate_sum_above_64_bits_is_an_error(prefix):
    write_file("in", f"{prefix}\t{2**63 - 1}\n{prefix}\t1\n")
    assert f"the sum {2**63} overflows" in run_streaming_expecting_error("-mapper", "cat", "-reducer", "aggregate")


def test_aggregate_separates_keys_that_the_comparator_finds_equal():
    write_file("in", "LongValueSum:a\t1\nLongValueSum:b\t2\n" * 2)
    comparator = [
        "-Dmapred.output.key.comparator.class=KeyFieldBasedComparator",
        "-Dmapred.text.key.comparator.options=-n",
    ]
    assert run_streaming("-mapper", "cat", "-reducer", "aggregate", *comparator) == b"a\t2\nb\t4\n"


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    "settings, expected_lengths",
    [
        ([], [6000, 3000]),
        (["mapreduce.job.maps=3"], [3000, 3000, 3000]),
        (["mapreduce.input.fileinputformat.split.maxsize=2900"], [2900, 3100, 3000]),
        (["mapred.max.split.size=10", "mapred.min.split.size=4000"], [4000, 2000, 3000]),
        (["mapred.map.tasks=9", f"mapreduce.input.fileinputformat.split.minsize={2**63 - 1}"], [6000, 3000]),
        (["fs.local.block.size=5000"], [5000, 1000, 3000]),
    ],
)
def test_splits_follow_hadoops_formula_at_any_rank_count(settings, expected_lengths, ranks):
    write_file("in/a", "123456789\n" * 600)
    write_file("in/b", "123456789\n" * 300)
    mapper = "sh -c 'echo $mapreduce_task_partition $mapreduce_map_input_length $(wc -c)'"
    output = run_streaming(
        "-mapper", mapper, "-reducer", "NONE", *(f"-D{setting}" for setting in settings), ranks=ranks
    )
    assert output.decode() == "".join(f"{i} {length} {length}\t\n" for i, length in enumerate(expected_lengths))


def test_idle_ranks_are_reported():
    assert b"idle" in run_faro("streaming", write_file("in", "a\n"), "-mapper", "cat", "-o", "out", ranks=2).stderr


def test_a_script_failure_names_its_input():
    write_file("in/a", "good\n")
    write_file("in/b", "good\n" * 20 + "bad!\n" + "good\n" * 39)
    script = "awk '/bad/ { exit 3 }'"
    for role in ("mapper", "combiner"):
        message = run_streaming_expecting_error(f"-{role}", script, "--split-size", 100, ranks=2)
        assert f"the {role}" in message and "in/b (from byte 100 to byte 200) exited with status 3" in message
    assert "for partition 0 exited" in run_streaming_expecting_error("-reducer", script)


@pytest.mark.parametrize("prefix", ["file:", "file://", "FILE://localhost"])
def test_file_uris(prefix):
    write_file("in", "a\n")
    write_file("table", "b\n")
    uri = prefix + os.getcwd()
    run_faro(
        "streaming", "-input", f"{uri}/in", "-output", f"{uri}/out", "-files", f"{uri}/table#t", "-mapper", "cat - t"
    )
    assert read_concatenated("out") == b"a\t\nb\t\n"


@pytest.mark.parametrize("mode", [0o644, 0o755])
@pytest.mark.parametrize("byte_order_mark", ["", "\ufeff"])
def test_a_python_script_with_crlf_line_ends_runs(mode, byte_order_mark):
    write_file("in", "a\n")
    os.chmod(write_file("mapper.py", byte_order_mark + PYTHON_MAPPER.replace("\n", "\r\n")), mode)
    assert run_streaming("-files", "mapper.py", "-mapper", "mapper.py") == b"a\t1\n"


@pytest.mark.parametrize(
    "mapper, first_line",
    [("./mapper", "#!/usr/bin/env bash"), ("sh -e mapper", ""), ("sh -c './mapper | sort'", "#!/usr/bin/perl")],
)
def test_a_shell_script_with_crlf_line_ends_is_rejected(mapper, first_line):
    write_file("in", "a\n")
    os.chmod(write_file("mapper", f"{first_line}\r\ngrep -v a\r\n"), 0o755)
    assert "mapper has CRLF" in run_streaming_expecting_error("-mapper", mapper)


def test_programs_without_execute_permission():
    write_file("in", "a\n")
    shutil.copyfile("/bin/cat", "binary")
    assert run_streaming("-files", "binary", "-mapper", "binary") == b"a\t\n"
    # A script is not copied, so it also runs where TMPDIR is mounted noexec.
    write_file("code/script", "#!/bin/sh -e\necho $0")
    assert run_streaming("-files", "code#lib", "-mapper", "lib/script").decode() == f"{os.getcwd()}/code/script\t\n"


def test_pythonunbuffered_is_set_only_by_cmdenv(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    write_file("in", "a\n")
    mapper = ["-mapper", "sh -c 'echo ${PYTHONUNBUFFERED:-unset}'"]
    assert run_streaming(*mapper) == b"unset\t\n"
    assert run_streaming(*mapper, "-cmdenv", "PYTHONUNBUFFERED=2") == b"2\t\n"


def test_a_crlf_that_spans_two_reads_is_one_line_end():
    write_file("in", "a\n")
    mapper = r"""sh -c 'printf "a\r"; sleep 0.1; printf "\nb\r"; sleep 0.1; printf "c\r"'"""
    assert run_streaming("-mapper", mapper) == b"a\t\nb\t\nc\t\n"


def test_two_files_with_one_link_name_are_rejected():
    files = f"{write_file('a/table', '')},{write_file('b/table', '')}"
    assert "two files have the name" in run_streaming_expecting_error("-files", files, status=2)


def test_identities_separators_and_formats():
    write_file("in", "b:1:x\na\n")
    assert run_streaming("-numReduceTasks", 0) == b"0\tb:1:x\n6\ta\n"
    assert run_streaming("-mapper", r"printf 'b\t1\r\na\rc'") == b"a\t\nb\t1\nc\t\n"
    assert (
        run_streaming(
            "-inputformat",
            "KeyValueTextInputFormat",
            "-D",
            "key.value.separator.in.input.line=:",
            "-mapper",
            "cat",
            "-D",
            "mapred.textoutputformat.separator==>",
        )
        == b"a=>\nb=>1:x\n"
    )
    run_streaming(
        "-mapper",
        "cat",
        "-reducer",
        "NONE",
        "-D",
        "mapred.output.compress=true",
        "-D",
        "mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec",
    )
    assert os.path.exists("out/part-00000.gz") and run_cat("out") == b"b:1:x\t\na\t\n"


def test_environment_and_counters():
    write_file("in/a", "1\n")
    write_file("in/b", "2\n")
    script = "echo $map_input_file $mapreduce_task_ismap $my_setting $GREETING ${OMPI_COMM_WORLD_RANK:-none}; echo reporter:counter:G,N,21 >&2"
    process = run_faro(
        "streaming",
        "-input",
        "in/a,in/b",
        "-output",
        "out",
        "-reducer",
        "NONE",
        "-mapper",
        f"sh -c '{script}'",
        "-cmdenv",
        "GREETING=$(hi) there",
        "-D",
        "my.setting=5",
        "-D",
        "mapreduce.map.memory.mb=4096",
        "-D",
        "mapred.job.queue.name=q",
        ranks=2,
    )
    assert read_concatenated("out") == b"in/a true 5 $(hi) there none\t\nin/b true 5 $(hi) there none\t\n"
    assert read_report()["counters"]["G.N"] == 42
    assert process.stderr.count(b"ignored") == 1 and b"mapred.job.queue.name mapreduce.map.memory.mb" in process.stderr


@pytest.mark.parametrize(
    "flag",
    [
        ("-D", "textinputformat.record.delimiter=;"),
        ("-D", "mapreduce.input.lineinputformat.linespermap=2"),
        ("-io", "typedbytes"),
        ("-archives", "a.zip"),
        ("-inputformat", "com.example.Mine"),
        ("-input", "hdfs://name/data"),
        ("-input", "hdfs:/data"),
        ("-input", "file://name/data"),
    ],
)
def test_unsupported_options_are_rejected_by_name(flag):
    assert flag[1].split("=")[0] in run_streaming_expecting_error("-mapper", "cat", *flag, status=2)


@pytest.mark.parametrize("option", [("--header", "yes"), ("--separator", ",")])
def test_csv_options_are_rejected(option):
    write_file("in", "a\n")
    assert option[0] in run_streaming_expecting_error("-mapper", "cat", *option, status=2)


@pytest.mark.parametrize("ranks", [1, 2])
def test_script_failures_and_early_exits(ranks):
    text = generate_input("words", "6M")
    message = run_streaming_expecting_error("-mapper", "cat", "-reducer", "sh -c 'seq 100 >&2; exit 7'", ranks=ranks)
    assert "the reducer" in message and "exited with status 7" in message and "| 100" in message
    assert "killed by signal 11" in run_streaming_expecting_error("-mapper", "sh -c 'kill -SEGV $$'", ranks=ranks)
    assert "status 127" in run_streaming_expecting_error("-mapper", "no-such-program", ranks=ranks)
    assert run_streaming("-mapper", "head -n 1", ranks=ranks).count(b"\n") == 1
    delayed_mapper = "bash -c 'exec > >(sleep 0.3; cat); head -n 1'"
    assert run_streaming("-mapper", delayed_mapper, ranks=ranks).count(b"\n") == 1
    assert run_streaming("-mapper", "true", "-reducer", "cat", ranks=ranks) == b""
    assert run_streaming(
        "-mapper", "sh -c 'cat; exit 1'", "-reducer", "tac", "-D", "stream.non.zero.exit.is.failure=false", ranks=ranks
    ).count(b"\n") == text.count(b"\n")
    flood = run_faro("streaming", "-input", "in", "-output", "flood", "-mapper", "sh -c 'cat >&2'", ranks=ranks)
    assert len(flood.stderr) < 10_000
    assert read_report("flood")["counters"]["script stderr lines not shown"] == text.count(b"\n") - 20


def stop_after_one_task(*arguments):
    """Leaves a checkpoint with one finished map task, and returns the command that resumes it."""
    job = ["streaming", write_file("in", "a\n"), *arguments, "-o", "out", "--checkpoint", "saved"]
    process = run_unchecked(*job, "--time-limit", 0)
    assert process.returncode == 75, process.stderr
    return job


@pytest.mark.parametrize(
    "mapper",
    [
        "awk -f lib/code",
        "awk -flib/code",
        "grep -v --file=lib/code",
        """awk '{ getline < "lib/code"; print }'""",
        "sh -c 'cat|awk -f lib/code;true'",
        """bash -o pipefail -ec 'cd lib && awk -f "code"'""",
        "sh -c 'cat lib/*'",
        "sh -c 'awk -f $LIBRARY/code'",
    ],
)
def test_resume_rejects_a_change_in_a_file_that_the_command_names(mapper, monkeypatch):
    monkeypatch.setenv("LIBRARY", os.path.abspath("lib"))
    write_file("lib/code", '{ print "old" }')
    job = stop_after_one_task("-mapper", mapper)
    write_file("lib/code", '{ print "changed" }')
    assert "lib/code has changed" in run_expecting_error(*job)


def test_resume_rejects_a_changed_program_in_the_search_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.abspath('bin')}:{os.environ['PATH']}")
    os.chmod(write_file("bin/reducer", "#!/bin/sh\ncat"), 0o755)
    job = stop_after_one_task("-mapper", "cat", "-reducer", "reducer")
    write_file("bin/reducer", "#!/bin/sh\nsort")
    assert "bin/reducer has changed" in run_expecting_error(*job)


def test_a_script_may_write_to_a_file_that_its_command_names():
    for name in ("log", "copy"):
        write_file(name, "")
    run_faro(*stop_after_one_task("-mapper", "sh -c 'echo >> log; tee -a copy'", "-reducer", "tee -a copy"))
    assert run_streaming("-mapper", "sed -n 'p;w copy'") == b"a\t\n"
    assert run_streaming("-mapper", "sort -o copy") == b""


@pytest.mark.parametrize(
    "arguments",
    [
        ("-mapper", "cat out/part-00000"),
        ("-mapper", "sh -c 'grep --file=link'"),
        ("-mapper", "cat", "-files", "out/part-00000#table"),
        ("-mapper", "cat", "-files", "out"),
    ],
)
def test_overwrite_does_not_delete_a_file_that_a_script_reads(arguments):
    write_file("in", "a\tb\n")
    run_streaming("-mapper", "cat")
    os.symlink("out/part-00000", "link")
    expected = take_snapshot("out")
    process = run_unchecked("streaming", "in", *arguments, "-o", "out", "--overwrite")
    assert process.returncode != 0 and b"--overwrite" in process.stderr
    assert take_snapshot("out") == expected


def test_secret_values_are_not_stored_but_resume_detects_a_change():
    def is_secret_stored():
        return any(b"example-secret" in path.read_bytes() for path in Path().rglob("*") if path.is_file())

    arguments = ["-mapper", "cat", "--format", "hdf5", "-cmdenv", "A=example-secret", "-Ddb.password=example-secret"]
    job = stop_after_one_task(*arguments)
    assert not is_secret_stored()
    for name in ("A", "-Ddb.password"):
        changed_job = [f"{name}=other" if argument == f"{name}=example-secret" else argument for argument in job]
        assert "cmdenv" in run_expecting_error(*changed_job)
    run_faro(*job)
    assert read_report()["resumed"] and not is_secret_stored()


@pytest.mark.parametrize("killed", [False, True])
def test_no_child_outlives_the_job(killed):
    write_file("in", "a\n")
    mapper = f"sh -c 'sleep 600 > /dev/null & echo $! > pid.new; mv pid.new pid; {'wait' if killed else 'cat'}'"
    with start_process(make_command("streaming", "-input", "in", "-output", "out", "-mapper", mapper)) as job:
        wait_until(Path("pid").exists)
        if killed:
            job.send_signal(signal.SIGKILL)
    assert job.returncode == (-signal.SIGKILL if killed else 0)
    wait_until(lambda: not is_running(int(Path("pid").read_text())), seconds=10)


def test_a_background_process_that_floods_stderr_does_not_block_the_job():
    assert run_and_read_output("streaming", write_file("in", "a\n"), "-mapper", "sh -c 'yes >&2 & cat'") == b"a\t\n"


def test_resume_rejects_a_changed_file_in_a_files_directory():
    write_file("lib/helper.sh", "cat")
    write_file("lib/table", "old")
    job = stop_after_one_task("-mapper", "sh lib/helper.sh", "-files", "lib")
    write_file("lib/table", "changed")
    assert "lib/table has changed" in run_expecting_error(*job)
