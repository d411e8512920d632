"""Random tables in random dialects give the reference result or an error, never another result."""

import csv
import io
import itertools
import math
import os
import random

import pytest
from harness import read_concatenated, run_unchecked, write_file

CASE_COUNT = int(os.environ.get("FARO_CSV_CASES", "120"))
MAX_ERROR_SHARE = 0.1
MISSING_VALUES = ["", "NA", "\\N", "null", "N/A"]
TEXTS = ["Ann", "Bo Wu", "José", "张三", "Lee, Ann", "Lee; jr", "a|b", 'say "hi"', '5" disk', "two\nlines", "K1A", "x"]
TITLES = ["Results", "Results, term 1", "# exported 2024-01-31", "Sales; north"]


def write_table(rng, directory, header, rows, separator):
    """Saves a table as one to three files. It has a header in every file, in the first only, or in none."""
    header_mode = rng.choice(["all", "all", "all", "first"]) if header else "none"
    style = {"delimiter": separator, "lineterminator": rng.choice(["\n", "\r\n"])}
    quoting = csv.QUOTE_ALL if rng.random() < 0.2 else csv.QUOTE_MINIMAL
    title = rng.choice(TITLES) if header and rng.random() < 0.3 else None
    is_padded = rng.random() < 0.5
    bounds = [0, *sorted(rng.choices(range(len(rows) + 1), k=rng.randrange(3))), len(rows)]
    for index, (begin, end) in enumerate(itertools.pairwise(bounds)):
        order = list(range(len(rows[0])))
        if header_mode == "all" and index > 0 and rng.random() < 0.5:
            rng.shuffle(order)
        text = io.StringIO()
        text.write("\ufeff" if rng.random() < 0.1 else "")
        writer = csv.writer(text, quoting=quoting, **style)
        if header_mode == "all" or (header_mode == "first" and index == 0):
            if title:
                writer.writerow([title] + [""] * (len(order) - 1) * is_padded)
            writer.writerow([header[column] for column in order])
        for row in rows[begin:end]:
            writer.writerow([row[column] for column in order])
            if rng.random() < 0.05:
                writer.writerow([""] * len(order) * is_padded)
        contents = text.getvalue()
        write_file(f"{directory}/{index}.csv", contents.rstrip("\r\n") if rng.random() < 0.2 else contents)
    return directory


def make_average_scores_case(rng, directory):
    has_header = rng.random() < 0.7
    subjects = ["math", "english", "physics"]
    if has_header:
        names = ["2019", "2020", "2021"] if rng.random() < 0.04 else ["art", "Q1", "生物", "unit 2", "law, civil"]
        subjects = rng.sample(names, rng.randint(1, 3))
    separator = rng.choice(",,;\t|")
    decimal_mark = "," if separator != "," and rng.random() < 0.5 else "."
    missing_share, missing_value = rng.choice([0, 0.2]), rng.choice(MISSING_VALUES)
    scores = {subject: [] for subject in subjects}
    rows = []
    for index in range(rng.choice([1, 3, 10, 150])):
        rows.append([rng.choice(TEXTS)])
        for subject in subjects:
            score = round(rng.uniform(0, 100), rng.choice([None, 1, 2]))
            is_missing = index > 0 and rng.random() < missing_share
            scores[subject] += [] if is_missing else [score]
            rows[-1].append(missing_value if is_missing else str(score).replace(".", decimal_mark))
    rng.shuffle(rows)
    write_table(rng, directory, ["name", *subjects] if has_header else None, rows, separator)
    means = [f"{subject}\t{math.fsum(values) / len(values)}\n" for subject, values in sorted(scores.items())]
    return ["average-scores", directory], "".join(means)


def make_join_case(rng, directory):
    keys = rng.choice([list(map(str, range(30))), [f"k{i}" for i in range(30)], [*map(str, range(30)), "abc", "K1A"]])
    tables = []
    for side in ("left", "right"):
        missing_share, missing_value = rng.choice([0, 0.2]), rng.choice(MISSING_VALUES)
        has_text = rng.random() < 0.7
        rows = [
            [rng.choice(keys), missing_value if rng.random() < missing_share else str(rng.randrange(500))]
            + [rng.choice(TEXTS)] * has_text
            for _ in range(rng.choice([2, 5, 30, 120]))
        ]
        header = ["id", f"{side} amount", "note"] if rng.random() < 0.7 else None
        write_table(rng, f"{directory}/{side}", header, rows, rng.choice(",,;\t|"))
        tables.append(rows)
    joined = [left + right[1:] for right in tables[1] for left in tables[0] if left[0] == right[0]]
    expected = io.StringIO()
    csv.writer(expected, lineterminator="\n").writerows(sorted(joined, key=lambda row: row[0]))
    return ["join", f"{directory}/left", f"{directory}/right"], expected.getvalue()


@pytest.mark.parametrize("make_case", [make_average_scores_case, make_join_case])
def test_a_random_table_gives_the_reference_result_or_an_error(make_case):
    errors = []
    for seed in range(CASE_COUNT):
        rng = random.Random(seed)
        job, expected = make_case(rng, f"in{seed}")
        process = run_unchecked(*job, "--split-size", rng.choice([64, 1000, "1M"]), "-o", f"out{seed}")
        if process.returncode == 0:
            assert read_concatenated(f"out{seed}").decode() == expected, f"seed {seed}"
        else:
            assert process.returncode == 1 and b"faro: error: " in process.stderr, f"seed {seed}"
            errors.append(process.stderr.decode())
    print(f"{len(errors)} of {CASE_COUNT} runs gave an error:\n{''.join(errors)}")
    assert len(errors) <= MAX_ERROR_SHARE * CASE_COUNT
