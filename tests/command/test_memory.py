"""The default memory budget under per-process limits."""

import pytest
from harness import join_lines, make_shell_wrapper, read_report, run_and_read_output, run_faro, write_file

LIMIT_KIB = 400_000


@pytest.mark.parametrize("flag", ["-v", "-d"])
def test_the_default_budget_is_below_half_of_a_process_limit(flag):
    write_file("in", join_lines([b"b", b"a"]))
    assert run_and_read_output("sort", "in", wrapper=make_shell_wrapper(f"ulimit {flag} {LIMIT_KIB}")) == b"a\nb\n"
    settings = read_report()["settings"]
    assert f"ulimit {flag}" in settings["memory_origin"]
    assert 0 < settings["memory"] < LIMIT_KIB * 1024 // 2


def test_a_process_limit_is_not_divided_among_ranks():
    write_file("in", "a\n")
    run_and_read_output("sort", "in", ranks=3, wrapper=make_shell_wrapper(f"ulimit -d {LIMIT_KIB}"))
    assert read_report()["settings"]["memory"] > LIMIT_KIB * 1024 // 4


def test_an_input_larger_than_the_data_limit_is_spilled():
    run_faro("teragen", 1_200_000, "-o", "rows")
    run_faro("terasort", "rows", "-o", "out", wrapper=make_shell_wrapper("ulimit -d 100000"))
    assert read_report()["bytes_spilled"] > 0
    run_faro("teravalidate", "out", "-o", "validation")
