"""The direct and the two-level exchange."""

from pathlib import Path

import pytest
from harness import (
    format_counts,
    generate_input,
    join_lines,
    make_shell_wrapper,
    read_concatenated,
    read_report,
    run_and_read_output,
    run_expecting_error,
    run_faro,
    run_unchecked,
    split_lines,
    split_words,
    write_file,
)

TWO_LEVEL = ["--exchange", "two-level", "--ranks-per-node", 3]


def get_exchange_mode():
    return read_report()["stages"][0]["exchange"]


def count_data_pairs_between_nodes(mode, rank_count, ranks_per_node):
    """Runs terasort under Open MPI's monitoring, and counts the ordered pairs of ranks that carry data between nodes."""
    # Each rank has about 20 KB for each other rank. The limit separates that from progress reports of 16 bytes.
    min_data_bytes = 8192
    run_faro("teragen", 200 * rank_count**2, "-o", "in", "--overwrite")
    Path(mode).mkdir()
    variables = {"pml": "ob1,monitoring", "pml_monitoring_enable": 2, "pml_monitoring_enable_output": 3}
    variables["pml_monitoring_filename"] = f"{mode}/rank"
    wrapper = ["env", *(f"OMPI_MCA_{name}={value}" for name, value in variables.items())]
    job = ["terasort", "in", "--schedule", "static", "--exchange", mode, "--ranks-per-node", ranks_per_node]
    records = read_concatenated("in")
    expected = b"".join(sorted(records[offset : offset + 100] for offset in range(0, len(records), 100)))
    assert run_and_read_output(*job, ranks=rank_count, wrapper=wrapper) == expected
    rows = [line.split() for path in Path(mode).iterdir() for line in path.read_text().splitlines()]
    if not rows:
        pytest.skip("this MPI has no pml_monitoring")
    return sum(
        int(row[1]) // ranks_per_node != int(row[2]) // ranks_per_node and int(row[3]) >= min_data_bytes
        for row in rows
        if row[:1] == ["E"]  # Point-to-point messages: E, source, destination, bytes.
    )


@pytest.mark.parametrize("job", [["word-index"], ["sort", "--reducers", 20], ["wordcount", "--partitioner", "hash"]])
def test_two_level_output_equals_direct_output_on_uneven_nodes(job):
    generate_input("words", "600K")
    expected = run_and_read_output(*job, "in", "--exchange", "direct", ranks=7)
    assert get_exchange_mode() == "direct"
    assert run_and_read_output(*job, "in", *TWO_LEVEL, "--memory", "1M", ranks=7) == expected
    assert get_exchange_mode() == "two-level"


@pytest.mark.parametrize(
    ("size", "options", "expected_mode"),
    [
        ("100K", ["--ranks-per-node", 2], "two-level"),
        ("4M", ["--ranks-per-node", 2], "direct"),
        ("100K", ["--ranks-per-node", 1], "direct"),
        ("100K", [], "direct"),
    ],
)
def test_auto_chooses_two_level_for_small_messages_between_nodes(size, options, expected_mode):
    generate_input("words", size)
    run_faro("sort", "in", "-o", "out", *options, ranks=4)
    assert get_exchange_mode() == expected_mode


def test_two_level_memory_is_bounded_when_one_rank_receives_everything():
    run_faro("teragen", 400_000, "-o", "in")
    peak_bytes = {}
    for mode in ("direct", "two-level"):
        options = ["--reducers", 1, "--memory", "4M", "--exchange", mode, "--ranks-per-node", 3]
        run_faro("terasort", "in", "-o", "out", "--overwrite", *options, ranks=5)
        peak_bytes[mode] = read_report()["peak_memory"]["max"]
    assert peak_bytes["two-level"] < peak_bytes["direct"] + (4 << 20)


def test_a_failure_during_a_two_level_exchange_ends_every_rank():
    run_faro("teragen", 250_000, "-o", "in")
    # The spill file of rank 0, which receives all 25 MB, exceeds the limit. MPI's shared memory files do not.
    wrapper = make_shell_wrapper('if [ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ]; then ulimit -f 20000; fi')
    job = ["terasort", "in", "-o", "out", "--reducers", 1, "--memory", "4M", *TWO_LEVEL]
    assert "File too large" in run_expecting_error(*job, ranks=5, wrapper=wrapper)
    assert not Path("out/_SUCCESS").exists()


def test_the_mode_may_change_when_a_job_resumes():
    text = generate_input("words", "500K")
    job = ["wordcount", "in", "--checkpoint", "saved"]
    assert run_unchecked(*job, "-o", "out", "--overwrite", "--time-limit", "0s", ranks=2).returncode == 75
    assert run_and_read_output(*job, *TWO_LEVEL, ranks=5) == format_counts(split_words(text))
    assert read_report()["resumed"]


@pytest.mark.parametrize("option", [["--exchange", "ring"], ["--ranks-per-node", 0], ["--ranks-per-node", "x"]])
def test_invalid_routing_options_are_rejected(option):
    assert option[0] in run_expecting_error("sort", write_file("in", "a\n"), "-o", "out", *option, status=2)


def test_a_rank_sends_data_to_one_rank_per_node():
    assert count_data_pairs_between_nodes("two-level", 6, 3) == 6


@pytest.mark.large
def test_32_ranks_in_4_nodes_have_96_data_pairs():
    assert count_data_pairs_between_nodes("direct", 32, 8) == 768
    assert count_data_pairs_between_nodes("two-level", 32, 8) == 96


@pytest.mark.large
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("mode", ["direct", "two-level"])
def test_256_ranks(mode):
    text = generate_input("words", "2M")
    job = ["sort", "in", "--split-size", "8K", "--memory", "8M", "--exchange", mode, "--ranks-per-node", 24]
    assert run_and_read_output(*job, ranks=256) == join_lines(sorted(split_lines(text)))
    assert get_exchange_mode() == mode
