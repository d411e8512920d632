"""`faro sort` against GNU sort."""

import os
import random

import pytest
from harness import join_lines, run_and_read_output, run_expecting_error, run_program, write_file

FIELDS = ["", " ", "0", "-0", "7", "007", "-7", "10", "9.50", "9.5", ".5", "-.5", "-", "+3", "1e3", "12abc", " 12"]
FIELDS += ["\t3", "a", "ab", "B", "é", "\0", "\1", "9" * 130, "9" * 131, "-" + "9" * 130, "0.001", "100", "99", "1."]


def make_key_position(rng, letters, is_end):
    character = f".{rng.randint(0 if is_end else 1, 3)}" if rng.random() < 0.3 else ""
    return f"{rng.randint(1, 4)}{character}" + "".join(letter for letter in letters if rng.random() < 0.2)


@pytest.mark.parametrize("seed", range(8))
def test_random_options(seed):
    rng = random.Random(seed)
    numeric_letter = "ng"[seed % 2]
    letters = f"b{numeric_letter}r"
    for iteration in range(30):
        separator = rng.choice([",", "\t", " ", None])
        lines = [
            (separator or rng.choice([" ", "  ", "\t"])).join(rng.choices(FIELDS, k=rng.randint(0, 4)))
            for _ in range(400)
        ]
        write_file("in", join_lines(line.encode() for line in ["first", *lines]))
        options = [flag for flag in (f"-{numeric_letter}", "-r", "-u") if rng.random() < 0.3] + (
            [f"-t{separator}"] if separator else []
        )
        for _ in range(rng.randint(0, 3)):
            options.append(
                "-k"
                + make_key_position(rng, letters, is_end=False)
                + ("," + make_key_position(rng, letters, is_end=True) if rng.random() < 0.7 else "")
            )
        expected = run_program("sort", "-s", *options, "in", env={**os.environ, "LC_ALL": "C"})
        assert run_and_read_output("sort", *options, "in", ranks=3 if iteration % 10 == 0 else 1) == expected, options


@pytest.mark.parametrize("ranks", [1, 3])
def test_general_numeric_order_equals_gnu_sort(ranks):
    rng = random.Random(1)
    lines = [f"{rng.choice('+- ')}{rng.random() * 10:.{rng.randrange(22)}f}E{rng.randint(-9, 9)}" for _ in range(3000)]
    lines += [str(2**63 + rng.randrange(9)) for _ in range(20)]
    lines += ["inf", "-Infinity", "nan", "x", "", "1e400", "1e5000", "-1e-4940", "-0", "0", "0x1p-1", "+-3", "1e"]
    write_file("in", join_lines(line.encode() for line in lines))
    for option in ("-g", "-gr", "-gu"):
        expected = run_program("sort", "-s", option, "in", env={**os.environ, "LC_ALL": "C"})
        assert run_and_read_output("sort", option, "in", ranks=ranks) == expected, option


def test_options_may_be_combined_or_separate():
    write_file("in", "a,2\nb,10\n")
    assert (
        run_and_read_output("sort", "-t", ",", "-k", "2", "-nr", "in")
        == run_and_read_output("sort", "in", "-rnt,", "-k2")
        == b"b,10\na,2\n"
    )


@pytest.mark.parametrize("option", ["-k0", "-k1.0", "-k1,", "-k1M", "-t::", "-gn"])
def test_invalid_options_are_usage_errors(option):
    assert option[:2] in run_expecting_error("sort", write_file("in", "a"), "-o", "out", option, status=2)
