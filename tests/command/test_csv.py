"""The CSV jobs, and the rules by which they read their input."""

import csv
import io
import math
import random
import sqlite3
from collections import defaultdict
from pathlib import Path

import pytest
from harness import (
    generate_input,
    join_lines,
    read_report,
    run_and_read_output,
    run_cat,
    run_expecting_error,
    run_faro,
    split_lines,
    write_file,
)

RANK_COUNTS = [1, 2, 5]
CITIES = "id,city\n1,Oslo\n2,Rome\n3,Lima\n"


def parse_numbers(output):
    return {key: float(value) for key, value in (line.split("\t") for line in output.decode().splitlines())}


def write_input(name, contents):
    """Writes one file or, for a list of texts, a directory of files."""
    if isinstance(contents, str):
        return write_file(name, contents)
    for index, text in enumerate(contents):
        write_file(f"{name}/{index}", text)
    return name


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_average_scores_worked_example(ranks):
    write_file("in", "张三,78,80,85\n李四,86,92,91\n王五,90,87,94\n")
    expected = b"english\t86.33333333333333\nmath\t84.66666666666667\nphysics\t90.0\n"
    assert run_and_read_output("average-scores", "in", ranks=ranks) == expected


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_average_scores_follows_each_files_header(ranks):
    rng = random.Random(2)
    scores = defaultdict(list)
    for name, subjects in (("in/a", ["art", "math"]), ("in/b", ["math", "生物", "art", "law"])):
        rows = [[round(rng.uniform(0, 100), 2) for _ in subjects] for _ in range(20_000)]
        write_file(
            name, "name," + ",".join(subjects) + "\n" + "".join(f"n,{','.join(map(str, row))}\n" for row in rows)
        )
        for subject, column in zip(subjects, zip(*rows, strict=True), strict=True):
            scores[subject] += column
    assert parse_numbers(run_and_read_output("average-scores", "in", ranks=ranks)) == {
        key: math.fsum(samples) / len(samples) for key, samples in scores.items()
    }
    assert read_report()["counters"]["CSV header rows skipped"] == 2


def test_mixed_mean_is_exact_at_any_rank_count():
    rng = random.Random(3)
    rows = [(f"k{rng.randrange(20)}", rng.choice([-1, 1]) * 10 ** rng.uniform(-9, 15)) for _ in range(50_000)]
    write_file("in", "".join(f'{i},"t,{i}",{value!r},{key}\n' for i, (key, value) in enumerate(rows)))
    values = defaultdict(list)
    for key, value in rows:
        values[key].append(value)
    (output,) = {run_and_read_output("mixed-mean", "in", ranks=ranks) for ranks in (1, 2, 3, 5)}
    assert parse_numbers(output) == {key: math.fsum(samples) / len(samples) for key, samples in values.items()}


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_month_dow_sort(ranks):
    rows = sorted(
        split_lines(generate_input("flights", "1M")),
        key=lambda row: (int(row.split(b",")[0]), -int(row.split(b",")[1])),
    )
    assert run_and_read_output("month-dow-sort", "in", ranks=ranks) == join_lines(rows)
    assert run_and_read_output("month-dow-sort", "in", "-D", "comparator=true", ranks=ranks) == join_lines(rows)
    assert run_and_read_output(
        "month-dow-sort", "in", "--partitioner", "hash", "--reducers", 12, ranks=ranks
    ) == join_lines(rows)
    assert {row[:3] for row in split_lines(Path("out/part-r-00011").read_bytes())} == {b"12,"}


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_join_equals_sql(ranks):
    rng = random.Random(5)
    left = [(f"k{rng.randrange(500)}", i) for i in range(2000)] + [("hot", i) for i in range(150_000)]
    right = [(i, f"k{rng.randrange(700)}", f"r{i}") for i in range(2000)] + [(1, "hot", "x"), (2, "hot", "y")]
    write_file("left", "id,amount\n" + "".join(f"{key},{amount}\n" for key, amount in left))
    write_file("right", "".join(f'{number};"{key}";{text}\r\n' for number, key, text in right))
    database = sqlite3.connect(":memory:")
    database.executescript("create table l (k, a); create table r (n, k, t)")
    database.executemany("insert into l values (?, ?)", left)
    database.executemany("insert into r values (?, ?, ?)", right)
    rows = database.execute("select k, a, n, t from l join r using (k) order by k, r.rowid, l.rowid")
    expected = "".join(",".join(map(str, row)) + "\n" for row in rows)
    assert (
        run_and_read_output("join", "left", "right", "-D", "right_key=2", "--memory", "1M", ranks=ranks).decode()
        == expected
    )


def test_join_quotes_fields_with_special_characters():
    write_file("left", 'k;v\n"a,b";"say ""hi"""\n;empty key\n')
    write_file("right", 'k,w\n"a,b","two\nlines"\n,too\n')
    assert "--header" in run_expecting_error("join", "left", "right", "-o", "out")
    assert run_and_read_output("join", "left", "right", "--header", "yes") == b'"a,b","say ""hi""","two\nlines"\n'


def test_join_with_a_header_on_one_side():
    job = ["join", write_file("left", "name,city\nann,Oslo\nbob,Rome\n"), write_file("right", "ann|1\nbob|2\n")]
    assert "-D left_header=yes" in run_expecting_error(*job, "-o", "out")
    assert run_and_read_output(*job, "-D", "left_header=yes") == b"ann,Oslo,1\nbob,Rome,2\n"
    assert run_and_read_output(*job, "--header", "yes", "-D", "right_header=no") == b"ann,Oslo,1\nbob,Rome,2\n"


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ("n,math,art\na,1,\nb,3,4\nc,NA,6\nd,\\N,null\n", {"art": 5, "math": 2}),
        ("a,NA,,N/A\nb,1,2,3\n", {"math": 1, "english": 2, "physics": 3}),
        ("a,1,2,3\nb,3,4,5\n", {"math": 2, "english": 3, "physics": 4}),
        ("a;NA;1,5;2\nb;1;2,5;NA\n", {"math": 1, "english": 2, "physics": 2}),
        ('name,math\nann,"1,055.5"\nbo,20.5\n', {"math": 538}),
        ("name;math\nann;1\u00a0055,5\nbo;20,5\n", {"math": 538}),
        ("name;math\nann;1'055.5\nbo;20.5\n", {"math": 538}),
        ("name,a,b\nann,1,2,\nbo,3,4,\n", {"a": 2, "b": 3}),
        ("name,a,,b,,\nann,1,,2,,\n", {"a": 1, "b": 2}),
        (["name;a;b\nx;1;2\n", "b;name;a\n4,5;y;3,5\n"], {"a": 2.25, "b": 3.25}),
        ("year,NA,EU,US\nx,1,2,3\n", {"NA": 1, "EU": 2, "US": 3}),
        (["n,physics,art,math\na,1,10,100\n", "b,3,30,300\n"], {"art": 20, "math": 200, "physics": 2}),
        (["n,a,b\n", "", "n,a,b\nx,1,10\n", "B,N,A\n30,y,3\n"], {"a": 2, "b": 20}),
    ],
)
def test_average_scores_needs_no_option(contents, expected):
    assert parse_numbers(run_and_read_output("average-scores", write_input("in", contents))) == expected


@pytest.mark.parametrize(
    ("contents", "option", "expected"),
    [
        ("country,2019,2020,2021\nfr,1,2,3\nde,3,4,5\n", "--header yes", {"2019": 2, "2020": 3, "2021": 4}),
        ("land,2010,2015,2020\nfr,1,2,3\n", "--header yes", {"2010": 1, "2015": 2, "2020": 3}),
        (",0,1,2\nann,80,90,70\nbo,60,70,90\n", "--header yes", {"0": 70, "1": 80, "2": 80}),
        ("pupil,1,2,3\nann,80,90,70\n", "--header yes", {"1": 80, "2": 90, "3": 70}),
        ("Student,101,102,205\nann,80,90,70\n", "--header yes", {"101": 80, "102": 90, "205": 70}),
        ("city,2024-01,2024-02\nOslo,1,2\n", "--header yes", {"2024-01": 1, "2024-02": 2}),
        (["land,2019\nfr,1\n", "land,2020\nfr,2\n"], "--header yes", {"2019": 1, "2020": 2}),
        ("name,math\nann,10\nbo,20\nTotal,30\n", "--skip-footer 1", {"math": 15}),
        ("name,math\nann,10\nbo,20\nClass average,15\nMax,20\n\n", "--skip-footer 2", {"math": 15}),
        ("name,math\nann,10\nbo,20\n,30\n", "--skip-footer 1", {"math": 15}),
        ("姓名,math\n张三,10\n李四,20\n合计,30\n", "--skip-footer 1", {"math": 15}),
        ("name,math\nann,10\nSum Yung,20\n", "--skip-footer 0", {"math": 15}),
        ("name,math\nTotal,5\n" + "ann,5\n" * 9, "--skip-footer 0", {"math": 5}),
        ("name;a\nbob;1,200\ncy;900\n", "-D decimal_mark=point", {"a": 1050}),
        ("Term 1\nann,1,5,3\n", "--skip-title 1", {"math": 1, "english": 5, "physics": 3}),
        ('name,a\n"Ann,1\nBo,3\n', "--quote none", {"a": 2}),
    ],
)
def test_average_scores_names_the_option_that_it_needs(contents, option, expected):
    write_input("in", contents)
    assert option in run_expecting_error("average-scores", "in", "-o", "out")
    assert parse_numbers(run_and_read_output("average-scores", "in", *option.split())) == expected


@pytest.mark.parametrize("row", ["ann,,absent,", "ann,#REF!,,", "ann,<5,<6,<7", "ann,NA,absent,"])
def test_a_first_row_with_invalid_scores_is_not_a_header(row):
    assert "--header" in run_expecting_error("average-scores", write_file("in", f"{row}\nbo,1,5,3\n"), "-o", "out")


@pytest.mark.parametrize(
    ("left", "expected"),
    [
        (["id,name,age\n1,ann,30\n", "age,id,name\n2,3,bo\n"], "1,ann,30,Oslo\n3,bo,2,Lima\n"),
        (["id,x,X\n1,a,b\n", "X,x,id\nd,c,2\n"], "1,a,b,Oslo\n2,c,d,Rome\n"),
        (["id,x\n", "id,x\n1,a\n"], "1,a,Oslo\n"),
        ("id,x\n", ""),
        ("1,\ta\n2,\tb\n", "1,a,Oslo\n2,b,Rome\n"),
        ("1,a\t\n2,b\t\n", "1,a,Oslo\n2,b,Rome\n"),
        ("Sales\n\nid;x\n1;a\n", "1,a,Oslo\n"),
        ('1,"a\tb"\n2,"c\td"\n', "1,a\tb,Oslo\n2,c\td,Rome\n"),
        ("1,\n2,\\N\n3,5\n", "1,,Oslo\n2,\\N,Rome\n3,5,Lima\n"),
        ("id\n1\n2\n3\na|b\n", "1,Oslo\n2,Rome\n3,Lima\n"),
    ],
)
def test_join_needs_no_option(left, expected):
    assert run_and_read_output("join", write_input("left", left), write_file("right", CITIES)).decode() == expected


@pytest.mark.parametrize(
    ("left", "right", "parameter", "expected"),
    [
        ("K1A,a\n10115,b\n75001,c\n", "zip,n\nK1A,5\n10115,6\n", "header=no", "10115,b,6\nK1A,a,5\n"),
        ("abc,a\n1,b\n2,c\n", "zip,n\nabc,5\n1,6\n", "header=no", "1,b,6\nabc,a,5\n"),
        ('id\tt\n1\t"Hi\n2\tx\n3\t12"\n', CITIES, "quote=none", '1,"""Hi",Oslo\n2,x,Rome\n3,"12""",Lima\n'),
        ('1\t"a\tb\n2\tc\td"\n', CITIES, "quote=none", '1,"""a",b,Oslo\n2,c,"d""",Rome\n'),
        ("id,n\n1,5\n3,6\nTotal,11\n", CITIES, "skip_footer=1", "1,5,Oslo\n3,6,Lima\n"),
        ("Sales\n1,5\n3,6\n", "1,Oslo\n3,Lima\n", "skip_title=1", "1,5,Oslo\n3,6,Lima\n"),
    ],
)
def test_join_names_a_parameter_for_one_input(left, right, parameter, expected):
    job = ["join", write_file("left", left), write_file("right", right)]
    assert f"-D left_{parameter}" in run_expecting_error(*job, "-o", "out")
    assert run_and_read_output(*job, "-D", f"left_{parameter}").decode() == expected


def test_header_yes_never_skips_a_data_row():
    job = ["join", "left", "right", "--header", "yes"]
    write_file("left", "name\nann\nbo\nlee; jr\n")
    write_file("right", 'name,n\nann,1\nbo,2\n"lee; jr",3\nwu; sr,4\n')
    assert run_and_read_output(*job) == b"ann,1\nbo,2\nlee; jr,3\n"
    write_file("left", "name\nann\nlee; jr\nwu; sr\n")
    assert "-D left_separator" in run_expecting_error(*job, "-o", "rejected")
    assert run_and_read_output(*job, "-D", "left_separator=,") == b"ann,1\nlee; jr,3\nwu; sr,4\n"
    write_file("left", "name,\nann,unknown\nbo,5\ncy,6\n")
    assert "-D left_skip_title" in run_expecting_error(*job, "-o", "rejected")
    assert run_and_read_output(*job, "-D", "left_skip_title=0") == b"ann,unknown,1\nbo,5,2\n"
    write_file("left", "id,,\n1,a,b\n2,c,d\n")
    write_file("right", CITIES)
    assert run_and_read_output(*job) == b"1,a,b,Oslo\n2,c,d,Rome\n"


def test_a_missing_value_in_the_first_row_is_not_a_name():
    write_file("left", "x,\\N\ny,5\nz,6\n")
    assert run_and_read_output("join", "left", write_file("right", "x,1\ny,2\nz,3\n")) == b"x,\\N,1\ny,5,2\nz,6,3\n"


@pytest.mark.parametrize(
    ("left", "message"),
    [
        (["id,a\n1,2\n", "id,b\n2,3\n"], "must have the same columns"),
        (["1,2\n", "id,b\n2,3\n"], "must have the same columns"),
        (["id,a\n1,2\n", "id;a\n2;3\n"], "different separators"),
        (["id,a\n1,2\n", "a,id\n3,2\n", "3,4\n"], "order their columns in different ways"),
        (["id,a,b\n1,2,3\n", "id,b,a\n2,3\n"], "line 2: field 3 is missing"),
    ],
)
def test_files_that_contradict_each_other_are_rejected(left, message):
    assert message in run_expecting_error("join", write_input("left", left), write_file("right", CITIES), "-o", "out")


def test_quote_and_escape_options():
    job = ["join", write_file("left", 'id,text\n1,"say \\"hi\\" now"\n'), write_file("right", "id,n\n1,7\n")]
    assert "-D left_escape='\\'" in run_expecting_error(*job, "-o", "out")
    assert (
        run_and_read_output(*job, "--escape", "\\")
        == run_and_read_output(*job, "-D", "left_escape=\\")
        == b'1,"say ""hi"" now",7\n'
    )
    write_file("left", "id,text\n'1','it''s, \"so\"'\n")
    assert run_and_read_output(*job, "--quote", "'") == b'1,"it\'s, ""so""",7\n'
    assert "left_skip_title" in run_expecting_error(*job, "-D", "left_skip_title=x", "-o", "rejected", status=2)


@pytest.mark.parametrize(("ranks", "split_size"), [(1, "1M"), (1, 3), (3, 7), (5, 50)])
def test_title_and_footer_do_not_depend_on_the_splits(ranks, split_size):
    rows = "".join(f'"pupil\n{i}",{i}\r\n' for i in range(21))
    write_input("in", [f'School,7\nTerm,"1\nname,math\n{rows}"Total\nscore",210\n\n,\nMax,20\n,\n'] * 2)
    job = ["average-scores", "in", "--skip-title", 2, "--split-size", split_size]
    assert run_and_read_output(*job, "--skip-footer", 2, ranks=ranks) == b"math\t10.0\n"
    counters = read_report()["counters"]
    assert [counters[f"CSV {kind} rows skipped"] for kind in ("title", "header", "footer")] == [4, 2, 4]
    assert "--skip-footer 2" in run_expecting_error(*job, "-o", "rejected", ranks=ranks)


def test_a_title_that_fills_the_table_needs_an_option():
    write_file("in", "Class:,B\nname,a\nann,1\n")
    assert "--skip-title" in run_expecting_error("average-scores", "in", "-o", "out")
    assert run_and_read_output("average-scores", "in", "--skip-title", 1) == b"a\t1.0\n"


def test_the_summary_quotes_skipped_rows():
    summary = run_faro("average-scores", write_file("in", "Term 1\nname,math\nann,1\n"), "-o", "out").stderr.decode()
    assert 'in: skipped the title "Term 1"' in summary
    assert 'in: skipped the header "name,math"' in summary


@pytest.mark.parametrize(("ranks", "split_size"), [(1, "1M"), (3, 5)])
def test_skip_bad_records_counts_each_row_that_a_quote_joins(ranks, split_size):
    write_file("in", 'name,math\na,1\nb,x\n"c,100\nd,100\n"e",100\nf,3\n')
    job = ["average-scores", "in", "--split-size", split_size, "--skip-bad-records"]
    assert run_and_read_output(*job, 4, ranks=ranks) == b"math\t2.0\n"
    assert "more than 3" in run_expecting_error(*job, 3, "-o", "rejected", ranks=ranks)


def test_a_result_is_read_as_its_report_describes_it():
    run_faro("wordcount", write_file("text", 'she said "stop, twice; said total\n'), "-o", "counts", ranks=2)
    write_file("tags", 'word,tag\nsaid,verb\n"""stop,",verb\ntotal,noun\nzero,noun\n')
    job = ["join", "counts", "tags", "--header", "yes", "-D", "right_skip_footer=0"]
    assert run_and_read_output(*job) == b'"""stop,",1,verb\nsaid,2,verb\ntotal,1,noun\n'


def test_a_chain_of_joins_does_not_depend_on_the_rank_count():
    rng = random.Random(6)
    texts = ["name", "a;b;c;d", "x|y", "tab\there", '"quoted"', "two\nlines", "Total", "", "7", "NA"]
    keys = [f"k{i}" for i in range(40)] + ["id", "total", "5"]
    tables = [{key: rng.choice(texts) for key in rng.sample(keys, 38)} for _ in range(3)]
    for name, table in zip("abc", tables, strict=True):
        with Path(name).open("w", newline="") as file:
            csv.writer(file).writerows([("key", "text"), *table.items()])
    expected = [[key, *(table[key] for table in tables)] for key in sorted(set.intersection(*map(set, tables)))]
    for ranks in (1, 3, 8):
        run_faro("join", "a", "b", "--header", "yes", "--skip-footer", 0, "-o", f"ab{ranks}", ranks=ranks)
        output = run_and_read_output(
            "join", f"ab{ranks}", "c", "-D", "right_header=yes", "-D", "right_skip_footer=0", ranks=ranks
        )
        assert list(csv.reader(io.StringIO(output.decode(), newline=""))) == expected


def test_month_dow_sort_finds_its_columns():
    header, rows = "Year,Month,DayofMonth,DayOfWeek\n", "2001,2,5,1\n2001,1,7,7\n"
    expected = b"2001,1,7,7\n2001,2,5,1\n"
    assert run_and_read_output("month-dow-sort", write_file("named", header + rows)) == expected
    write_input("permuted", [header + "2001,2,5,1\n", "DAY_OF_WEEK,YEAR,MONTH,DAY_OF_MONTH\n7,2001,1,7\n"])
    assert run_and_read_output("month-dow-sort", "permuted") == expected
    assert (
        run_and_read_output("month-dow-sort", write_file("unnamed", rows), "-D", "month_column=2", "-D", "day_column=4")
        == expected
    )
    for names in ("Month,DayofMonth,x", "Quarter,x,DayOfWeek", "x,Month,y"):
        assert "-D day_column" in run_expecting_error(
            "month-dow-sort", write_file("in", f"{names}\n1,2,3\n"), "-o", "rejected"
        )


def test_month_dow_sort_does_not_mix_dialects():
    run_faro("join", write_file("months", "1,2\n"), "months", "-o", "joined")
    assert "different separators" in run_expecting_error(
        "month-dow-sort", "joined", write_file("in", "3;4;5\n"), "-o", "out"
    )


def test_mixed_mean_leaves_out_missing_values():
    assert (
        run_and_read_output("mixed-mean", write_file("in", ",t,1.5,k\n2,t,NA,k\n3,t,2.5,k\n4,t,,none\n"))
        == b"k\t2.0\nnone\tNaN\n"
    )


def test_mixed_mean_rejects_a_totals_row():
    assert "--skip-footer 1" in run_expecting_error(
        "mixed-mean", write_file("in", "1,t,1.5,k\n,,1.5,Total\n"), "-o", "out"
    )


def test_text_output_rejects_a_key_with_a_line_break():
    write_file("in", '1,t,2.5,"x\n9.9"\n')
    assert "line break" in run_expecting_error("mixed-mean", "in", "-o", "out")
    run_faro("mixed-mean", "in", "--format", "seq", "-o", "out")
    assert b"9.9\t2.5" in run_cat("out")
