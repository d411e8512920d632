"""--format csv and jsonl, and -o -."""

import csv
import io
import json
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    generate_input,
    join_lines,
    list_visible_files,
    run_and_read_output,
    run_cat,
    run_expecting_error,
    run_faro,
    split_words,
    write_file,
)

WORDS = ["plain", "a,b", 'say"so"', '"', "back\\slash", "张三", "😀", "\x01", "007", "x" * 40 + ","]


def parse_csv(text):
    return list(csv.reader(io.StringIO(text.decode(), newline="")))


@pytest.mark.parametrize("compression", [[], ["--compress", "gzip"], ["--compress", "lzo"]])
def test_each_csv_part_has_a_header_that_cat_prints_once(compression):
    write_file("in", " ".join(WORDS * 2))
    run_faro("wordcount", "in", "--format", "csv", "--reducers", 20, *compression, "-o", "out", ranks=2)
    assert parse_csv(run_cat("out")) == [["key", "value"], *([word, "2"] for word in sorted(WORDS))]
    parts = list_visible_files("out")
    assert len(parts) == 20
    assert parts[0].name.startswith("part-r-00000.csv")
    assert run_cat(parts[-1]).startswith(b"key,value\n")


def test_cat_prints_every_row_of_csv_files_that_are_not_a_result():
    assert run_cat(write_file("a.csv", "x,y\n1,2\n"), write_file("b.csv", "x,y\n3,4\n")) == b"x,y\n1,2\nx,y\n3,4\n"


def test_a_csv_result_is_read_with_its_header():
    write_file("in", "a;b c;d c;d\n")
    run_faro("wordcount", "in", "--format", "csv", "--reducers", 3, "-o", "counts")
    assert run_and_read_output("average-scores", "counts") == b"value\t1.5\n"


def test_json_lines_have_one_object_per_record():
    write_file("in", " ".join(WORDS))
    lines = run_and_read_output("wordcount", "in", "--format", "jsonl", ranks=2).splitlines()
    assert [json.loads(line) for line in lines] == [{"key": word, "value": 1} for word in sorted(WORDS)]
    assert Path("out/part-r-00001.jsonl").exists()


def test_json_lines_reject_invalid_utf8():
    write_file("in", b"caf\xe9\n")
    message = run_expecting_error("wordcount", "in", "--format", "jsonl", "-o", "out")
    assert r'"caf\xe9"' in message
    assert "--encoding" in message


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_printed_result_is_in_order(ranks):
    text = generate_input("words", "2M")
    files_before = set(Path().iterdir())
    options = ["-o", "-", "--reducers", 7, "--round-size", "4K"]
    assert run_faro("sort", "in", *options, ranks=ranks).stdout == join_lines(sorted(text.splitlines()))
    rows = parse_csv(run_faro("wordcount", "in", "--format", "csv", *options, ranks=ranks).stdout)
    counts = sorted(Counter(split_words(text)).items())
    assert rows == [["key", "value"], *([word.decode(), str(count)] for word, count in counts)]
    assert set(Path().iterdir()) == files_before


def test_an_empty_printed_result_has_a_header():
    assert run_faro("wordcount", write_file("in", ""), "--format", "csv", "-o", "-").stdout == b"key,value\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["wordcount", "--format", "hdf5"], "-o - prints only text, csv and jsonl"),
        (["wordcount", "--compress", "gzip"], "--compress has no effect"),
        (["wordcount-by-letter"], "the output directory is missing"),
    ],
)
def test_files_require_an_output_directory(arguments, expected):
    assert expected in run_expecting_error(*arguments, write_file("in", "a b\n"), "-o", "-", status=2)
