"""The table commands: types, syntax, errors, skew and budgets. test_table_properties.py has random tables."""

import math
import os
import random
import statistics
from fractions import Fraction

import pytest
from harness import read_report, run_cat, run_expecting_error, run_faro, run_unchecked, write_file

LOG = "host,status,bytes\na,200,10\nb,404,\na,200,30\n,500,7\n"


def run_and_read_lines(*arguments, **options):
    return run_faro(*arguments, "-o", "-", **options).stdout.decode().splitlines()


def read_types(text, *options):
    lines = run_faro("schema", write_file("in.csv", text), *options).stdout.decode().splitlines()
    return dict(line.split("\t") for line in lines)


def test_each_type_is_inferred():
    columns = {
        "int64": ["-9223372036854775808", "NA", " 7 "],
        "uint64": ["18446744073709551615", "", "0"],
        "decimal(38,0)": ["-18446744073709551615", "1", "2"],
        "float64": ["1", "1e-3", "NaN"],
        "boolean": ["TRUE", "false", ""],
        "date": ["2024-02-29", "", "0001-01-01"],
        "timestamp": ["2024-02-29", "2024-02-29T01:02", "2024-02-29 01:02:03.5"],
        "timestamp(9)": ["2024-02-29 01:02:03.123456789", "", ""],
        "timestamp_utc": ["2024-02-29T01:02:03Z", "2024-02-29 01:02:03+05:30", ""],
        "null": ["", "", ""],
    }
    rows = [columns, *zip(*columns.values(), strict=True)]
    assert read_types("".join("\t".join(row) + "\n" for row in rows)) == {name: name for name in columns}


def test_codes_keep_their_text():
    codes = ["007", "+4930123", "555 123 456", "192.168.100.200", "00.5", "2023-02-29", "1" * 40, "NA", " x "]
    text = ",".join(f"c{index}" for index in range(len(codes))) + "\n" + ",".join(codes) + "\n"
    assert set(read_types(text).values()) == {"text"}
    assert run_and_read_lines("select", "in.csv") == text.splitlines()


def test_an_id_among_floats_is_not_rounded():
    assert read_types("a,b\n0.5,1\n9007199254740993,1\n")["a"] == "text"


def test_ip_addresses_do_not_determine_the_decimal_mark():
    write_file("in.csv", "ip,latency\n192.168.100.200,1.250\n10.0.0.1,2.125\n")
    assert run_and_read_lines("group-by", "in.csv", "--agg", "sum(latency) as s") == ["s", "3.375"]


def test_a_spreadsheet_export():
    write_file("in.csv", "\ufeffSales;;\r\nCity;Amount;\r\nOslo;1.234,5;\r\n;;\r\nOslo;2,25;\r\n")
    assert run_and_read_lines("group-by", "in.csv", "--by", "city", "--agg", "sum(Amount)")[1:] == ["Oslo,1236.75"]


def test_an_ambiguous_number_names_the_parameter():
    write_file("in.csv", 'a,b\nx,"1,200"\n')
    assert "decimal_mark" in run_expecting_error("select", "in.csv", "-o", "out")
    assert run_and_read_lines("select", "in.csv", "-D", "decimal_mark=point", "--types", "b:int64")[1] == "x,1200"


@pytest.mark.parametrize(
    "dates",
    [
        ("29.02.2024", "1.3.2024"),
        ("29/02/2024", "01/03/2024"),
        ("2/29/2024", "3/1/2024"),
        ("2024/2/29", "2024/03/01"),
        ("29-Feb-2024", '"March 1, 2024"'),
    ],
)
def test_the_spellings_of_a_date(dates):
    write_file("in.csv", f"day,n\n{dates[1]},1\n{dates[0]},2\n")
    assert run_and_read_lines("order-by", "in.csv", "--by", "day")[1:] == ["2024-02-29,2", "2024-03-01,1"]


def test_an_ambiguous_date_names_the_parameter():
    write_file("in.csv", "time,n\n1/2/2024 12:05 AM,1\n1/2/24 1:05:07 pm,2\n")
    assert "-D date_order=dmy or mdy" in run_expecting_error("select", "in.csv", "-o", "out")
    lines = run_and_read_lines("select", "in.csv", "-D", "date_order=dmy")
    assert lines[1:] == ["2024-02-01 00:05:00,1", "2024-02-01 13:05:07,2"]


def test_short_decimals_are_correctly_rounded():
    rng = random.Random(1)
    texts = [f"{rng.uniform(-1, 1) * 10 ** rng.randrange(9):.{rng.randint(1, 9)}f}" for _ in range(5000)]
    lines = run_and_read_lines("select", write_file("in.csv", "\n".join(["x", *texts])))
    assert list(map(float, lines[1:])) == list(map(float, texts))


def test_padding_is_removed_only_if_the_header_has_some():
    assert run_and_read_lines("select", write_file("in.csv", "a, b\n1, x \n")) == ["a,b", "1,x"]
    assert run_and_read_lines("select", write_file("in.csv", "a,b\n1, x \n")) == ["a,b", "1, x "]


def test_missing_and_repeated_names():
    assert list(read_types(",a,a\n1,2,3\n")) == ["column1", "a", "a_2"]
    assert list(read_types("1;2\n", "--header", "no", "--separator", ";")) == ["column1", "column2"]


@pytest.mark.parametrize("columns", ["host", "host,bytes"])
def test_rows_of_nulls_survive_in_a_result(columns):
    write_file("in.csv", "id,host,bytes\n1,,\n2,a,3\n3,,\n")
    run_faro("select", "in.csv", "--columns", columns, "-o", "out")
    assert run_and_read_lines("group-by", "out", "--agg", "count,count(host)")[1] == "3,1"


def test_blank_rows_are_counted_or_kept():
    write_file("in.csv", "a,b\r\n1,2\r\n,\r\n\r\n3,4\r\n")
    assert "CSV blank rows skipped" in run_faro("select", "in.csv", "-o", "out").stderr.decode()
    assert run_and_read_lines("select", "in.csv", "--keep-blank-rows") == ["a,b", "1,2", ",", "3,4"]


@pytest.mark.parametrize(("value", "suggestion"), [("1.5", "float64"), ("007", "text"), ("9" * 19, "text")])
def test_a_later_value_that_does_not_fit_is_an_error(value, suggestion):
    write_file("in.csv", "a,n\n" + "x,1\n" * 20_000 + f"x,{value}\n")
    message = run_expecting_error("select", "in.csv", "-o", "out", ranks=2)
    assert "in.csv, line 20002" in message and 'column "n"' in message and f"--types 'n:{suggestion}'" in message
    assert run_and_read_lines("group-by", "in.csv", "--by", "a")[1] == "x,20001"  # It does not parse n.
    assert run_and_read_lines("select", "in.csv", "--skip-bad-records", 1) == ["a,n", *["x,1"] * 20_000]


def test_malformed_rows_do_not_end_the_sample():
    write_file("in.csv", 'a,n\nx,1\n"x"y,1\nx\nx,1,2\nx,2.5\n')
    options = ["--agg", "sum(n)", "--skip-bad-records", 3]
    assert run_and_read_lines("group-by", "in.csv", *options)[1] == "3.5"


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ("group-by --by hots", 'the columns are "host", "status", "bytes"'),
        ("select --types hots:text", 'there is no column "hots"'),
        ("select --types host:string", "the types are"),
        ("select --columns host,host", "two columns"),
        ("select --where bytes>x", "because it has the type int64"),
        ("select --where bytes", "is not a comparison"),
        ("select --where bytes=null", "is not null"),
        ("select --where 1<bytes<5", "is not a comparison"),
        ("select --input-format xml", "the formats are"),
        ("group-by --agg avg(bytes)", "the aggregates are"),
        ("group-by --agg sum", "needs a column"),
        ("group-by --agg sum(host)", "needs numbers"),
        ("group-by --agg quantile(bytes,90)", "from 0 to 1"),
        ("order-by --by bytes --per host", "requires --limit"),
        ("order-by --by bytes --limit -1", "--limit"),
        ("join in.csv --on host=status", "--types 'status:text'"),
        ("join in.csv --on host --how outer", "the types are"),
        ("join in.csv --how left", "require --on"),
    ],
)
def test_usage_errors(arguments, expected_text):
    command, *options = arguments.split()
    assert expected_text in run_expecting_error(command, write_file("in.csv", LOG), *options, "-o", "out", status=2)


@pytest.mark.parametrize(
    ("where", "expected_ids"),
    [
        ("n>1.5", "23"),
        ("n!=1.5", "123"),
        ("n < 1e30 and n >= 2", "23"),
        ("\"a, b\"='x,y'", "1"),
        ('"a, b"=O\'Brien', "2"),
        ("\"a, b\"='it''s or'", "3"),
        ("time>=2024-01-02", "23"),
    ],
)
def test_where(where, expected_ids):
    rows = ['1,"x,y",2024-01-01T23:59:59Z', "2,O'Brien,2024-01-02T00:00:00Z", "3,it's or,2024-01-01T23:00:00-02:00"]
    write_file("in.csv", "\n".join(['n,"a, b",time', *rows]))
    assert "".join(run_and_read_lines("select", "in.csv", "--where", where, "--columns", "n")[1:]) == expected_ids


def test_a_result_is_an_input_with_the_names_of_its_aggregates():
    run_faro(
        "group-by", write_file("in.csv", LOG), "--by", "host", "--agg", "quantile(bytes,0.25)", "-o", "out", ranks=3
    )
    lines = run_and_read_lines("order-by", "out", "--by", "quantile(bytes,0.25):desc")
    assert lines == ['host,"quantile(bytes,0.25)"', "a,15.0", ",7.0", "b,"]


@pytest.mark.parametrize("text", ["", "host,bytes\n"])
def test_an_empty_input(text):
    write_file("in.csv", text)
    assert run_and_read_lines("group-by", "in.csv", "--agg", "count,sum(bytes),median(bytes)")[1:] == ["0,,"]
    assert run_and_read_lines("group-by", "in.csv", "--by", "host", "--where", "bytes>1") == ["host,count"]
    lines = run_and_read_lines("join", write_file("log.csv", LOG), "in.csv", "--on", "host", "--how", "anti", ranks=2)
    assert len(lines) == 5
    run_faro("select", "in.csv", "-o", "out")


def test_aggregates_are_exact_at_any_rank_count():
    rng = random.Random(1)
    wide = [rng.uniform(-1, 1) * 10.0 ** rng.randrange(-60, 60) for _ in range(5000)]
    wide += [-value for value in wide if abs(value) > 1]
    close = [1e9 + rng.random() for _ in wide]
    write_file("in.csv", "w,c,i\n" + "".join(f"{w!r},{c!r},{2**63 - 1}\n" for w, c in zip(wide, close, strict=True)))
    options = ["--agg", "sum(w),stddev(c),sum(i),stddev(i)", "--split-size", "10K"]
    (row,) = {run_and_read_lines("group-by", "in.csv", *options, ranks=ranks)[1] for ranks in (1, 2, 5)}
    total, deviation, integer_total, integer_deviation = row.split(",")
    assert float(total) == math.fsum(wide)
    assert float(deviation) == pytest.approx(math.sqrt(statistics.variance(map(Fraction, close))), rel=1e-15)
    assert (int(integer_total), integer_deviation) == ((2**63 - 1) * len(wide), "0.0")


def test_an_overflow_is_an_error():
    write_file("in.csv", f"i,d,f\n{2**63 - 1},{'9' * 38},1e200\n1,1,-1e200\n")
    for options, expected_text in [
        (["sum(i)", "--format", "hdf5"], "--types 'i:decimal(38,0)'"),
        (["sum(d)"], "exceeds the range of decimal(38,0)"),
        (["stddev(f)"], "exceeds the range of float64"),
    ]:
        assert expected_text in run_expecting_error("group-by", "in.csv", "--agg", *options, "-o", "out")


def test_special_floats_as_keys():
    write_file("in.csv", "x\nNaN\n-0.0\ninf\n0.0\n-inf\nNA\nnan\n")
    counts = [line.split(",")[1] for line in run_and_read_lines("group-by", "in.csv", "--by", "x")[1:]]
    assert counts == ["1", "2", "1", "2", "1"]


def test_one_group_may_exceed_the_budget():
    count = 600_000
    write_file("in.csv", "k,x\n" + "".join(f"a,{index * 7919 % count}\n" for index in range(count)))
    run_faro(
        "group-by",
        "in.csv",
        "--by",
        "k",
        "--agg",
        "median(x),count_distinct(x)",
        "--memory",
        "1M",
        "-o",
        "out",
        ranks=2,
    )
    assert run_cat("out").decode().splitlines()[1] == f"a,{(count - 1) / 2},{count}"
    assert read_report()["bytes_spilled"] > 0
    assert "ASAN_OPTIONS" in os.environ or read_report()["peak_memory"]["max"] < 41 << 20


def test_keys_of_different_number_types_are_joined():
    left, right = write_file("left.csv", "a,x\n1,p\n2,q\n"), write_file("right.csv", "b,x\n2.0,r\n2.5,s\n")
    lines = run_and_read_lines("join", left, right, "--on", "a=b", "--how", "full")
    assert lines == ["a,x,x_right", "1.0,p,", "2.0,q,r", "2.5,,s"]


@pytest.mark.parametrize("how", ["inner", "full"])
@pytest.mark.parametrize("inputs", [("events", "users"), ("users", "events"), ("events", "sessions")])
def test_a_hot_key_is_divided_among_partitions(inputs, how):
    tables = {
        "events": [(5 if index % 10 else index, index) for index in range(40_000)],
        "users": [(index, 0) for index in range(20)],
        "sessions": [(5 if index < 2 else -index, index) for index in range(5000)],
    }
    for name in inputs:
        write_file(name, f"k,{name}\n" + "".join(f"{key},{value}\n" for key, value in tables[name]))
    run_faro("join", *inputs, "--on", "k", "--how", how, "-o", "out", ranks=4)

    left, right = groups = [{}, {}]
    for name, group in zip(inputs, groups, strict=True):
        for key, value in tables[name]:
            group.setdefault(key, []).append(value)
    keys = sorted(left.keys() & right.keys() if how == "inner" else left.keys() | right.keys())
    expected = [f"{key},{a},{b}" for key in keys for a in left.get(key, [""]) for b in right.get(key, [""])]
    assert run_cat("out").decode().splitlines()[1:] == expected
    record_counts = read_report()["stages"][-1]["partition_records"]
    assert record_counts["max"] < 1.3 * record_counts["mean"]


def test_a_small_side_keeps_unmatched_rows_out_of_the_shuffle():
    write_file("events", "k\n" + "".join(f"{index}\n" for index in range(20_000)))
    run_faro("join", "events", write_file("users", "k\n7\n"), "--on", "k", "-o", "out", ranks=2)
    assert run_cat("out") == b"k\n7\n"
    assert read_report()["stages"][-1]["partition_records"]["max"] < 1000


@pytest.mark.parametrize(
    "arguments",
    ["group-by in --by k --agg first(n),median(n)", "join small in --on k --how full", "distinct in --on k"],
)
def test_a_stopped_command_resumes_on_other_ranks(arguments):
    write_file("in", "k,n\n" + "".join(f"{index % 3 and index % 977},{index}\n" for index in range(30_000)))
    write_file("small", "k,m\n0,a\n-1,b\n")
    command = [*arguments.split(), "--split-size", "100K", "--reducers", 3]
    expected = run_and_read_lines(*command)
    command += ["-o", "out", "--checkpoint", "saved"]
    for ranks in (2, 1, 3):
        assert run_unchecked(*command, "--time-limit", "0s", "--overwrite", ranks=ranks).returncode in (0, 75)
    run_faro(*command, "--overwrite", ranks=2)
    assert run_cat("out").decode().splitlines() == expected


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_a_column_without_sampled_values_is_not_ordered_as_text(extension):
    if extension == "csv":
        path = write_file("in.csv", "id,x\n" + "1,\n" * 20000 + "1,9\n2,100\n")
    else:
        path = write_file("in.jsonl", '{"id":1,"x":null}\n' * 100000 + '{"id":1,"x":9}\n{"id":2,"x":100}\n')
    for job in (["group-by", "--agg", "max(x)"], ["order-by", "--by", "x"], ["select", "--where", "x>50"]):
        assert "--types 'x:float64'" in run_expecting_error(*job, path, "-o", "-", status=2)
    assert run_and_read_lines("group-by", path, "--agg", "max(x)", "--types", "X:int64") == ["max(x)", "100"]


def test_files_without_rows_are_not_the_sample():
    for index in range(10, 50):
        write_file(f"parts/{index}.csv", "x\n9\n100\n" if index == 11 else "x\n")
    assert run_and_read_lines("group-by", "parts", "--agg", "max(x)") == ["max(x)", "100"]


def test_a_comparison_after_a_join_refers_to_the_result():
    inputs = [write_file("left.csv", "k,x\n1,0\n"), write_file("right.csv", "k,x,x_right\n1,5,7\n")]
    assert run_and_read_lines("join", *inputs, "--on", "k", "--where", "x_right=5")[1:] == ["1,0,5,7"]
    job = ["join", "left.csv", write_file("empty.csv", ""), "--on", "k", "--how", "anti", "--where"]
    assert run_and_read_lines(*job, "X=0") == ["k,x", "1,0"]
    assert "there is no column" in run_expecting_error(*job, "y=0", "-o", "-", status=2)


def test_plain_numbers_of_every_length_and_sign():
    integers = [sign * int("1234567890123456789"[:size]) for size in range(1, 20) for sign in (1, -1)]
    floats = [f"{integer % 10**9}.{abs(integer)}" for integer in integers[::2]] + ["-0.5", "-7.25"] * 9 + ["-0.0"]
    rows = list(zip(integers, floats, strict=True))
    write_file("in.csv", "n,x\n" + "".join(f"{integer},{number}\n" for integer, number in rows))
    write_file("in.jsonl", "".join(f'{{"n":{integer},"x":{number}}}\n' for integer, number in rows))
    for path in ("in.csv", "in.jsonl"):
        actual = [line.split(",") for line in run_and_read_lines("select", path)[1:]]
        assert [(int(n), float(x).hex()) for n, x in actual] == [(n, float(x).hex()) for n, x in rows]


def test_a_wide_table_is_written_to_hdf5_within_the_budget():
    names = ",".join(f"c{index}" for index in range(1500))
    write_file("in.csv", names + "\n" + ("1," * 1499 + "1\n") * 12000)
    run_faro("select", "in.csv", "-o", "out", "--format", "hdf5", "--memory", "32M")
    assert read_report()["peak_memory"]["max"] < (32 + 60) << 20


def test_a_late_file_among_many_may_have_its_own_layout_and_evidence():
    os.mkdir("in")
    for index in range(130):
        write_file(f"in/{index:03}.csv", "day;price\n" + "1/2/2024;1\n" * 30)
    write_file("in/130.csv", "day;price\n" + "1/2/2024;0\n" * 50 + "13/2/2024;2,5\n")
    write_file("in/131.csv", "Prices\n" * 15 + "price;day\n" + "2;1/2/2024\n" * 30)
    lines = run_and_read_lines("group-by", "in", "--by", "day", "--agg", "sum(price)", "--types", "price:float64")
    assert lines == ["day,sum(price)", "2024-02-01,3960.0", "2024-02-13,2.5"]


@pytest.mark.parametrize(
    ("values", "example"),
    [
        (["9", "10", "#DIV/0!"], "#DIV/0!"),
        (["kg", "9.5", "10"], "kg"),
        (["$9", "$10"], "$9"),
        (["13.01.2024", "02.02.2024", "unknown"], "unknown"),
    ],
)
def test_numbers_and_dates_are_not_silently_ordered_as_text(values, example):
    write_file("in.csv", "name,x\n" + "".join(f"a,{value}\n" for value in values))
    job = ["order-by", "in.csv", "--by", "x", "--columns", "x"]
    assert example in run_expecting_error(*job, "-o", "-", status=2)
    assert run_and_read_lines(*job, "--types", "x:text") == ["x", *sorted(values)]


def test_codes_are_ordered_as_text_and_mixed_json_values_are_not():
    write_file("in.csv", "name,zip\na,90210\nb,00501\nc,10001\n")
    assert run_and_read_lines("order-by", "in.csv", "--by", "zip", "--columns", "name") == ["name", "b", "c", "a"]
    write_file("in.jsonl", '{"x":9}\n{"x":"n/a"}\n{"x":10}\n')
    assert "both numbers and" in run_expecting_error("order-by", "in.jsonl", "--by", "x", "-o", "-", status=2)


@pytest.mark.parametrize("rows", ['"1,200";"1,000.5"', "1.200;1.000,5", "1\u00a0200;1\u00a0000,5"])
def test_integers_with_thousands_separators_are_integers(rows):
    assert run_and_read_lines("select", write_file("in.csv", f"n;x\n{rows}\n7;7\n")) == ["n,x", "1200,1000.5", "7,7.0"]


def test_a_row_that_names_groups_of_columns_requires_an_option():
    write_file("in.csv", "Person,,Result,\nname,city,math,art\nAnn,Oslo,70,80\nBo,Lima,60,50\n")
    assert "--skip-title 1" in run_expecting_error("select", "in.csv", "-o", "-")
    assert run_and_read_lines("select", "in.csv", "--skip-title", 1, "--columns", "art") == ["art", "80", "50"]


@pytest.mark.parametrize("output_format", ["csv", "jsonl"])
def test_a_result_keeps_its_types_for_the_next_command(output_format):
    rows = ["version,zip,day,price", "1.10,10001,2024-01-01T01:02,12345678901234567.25", "1.1,10002,2024-01-02T01:02,"]
    write_file("in.csv", "\n".join([*rows, "beta,00501,unknown,1"]) + "\n")
    options = ["--where", "version!=beta", "--types", "price:decimal(20,2)", "--format", output_format]
    run_faro("select", "in.csv", *options, "-o", "out", ranks=2)
    assert run_and_read_lines("select", "out") == rows
    assert run_and_read_lines("group-by", "out", "--by", "version") == ["version,count", "1.1,1", "1.10,1"]
    assert len(run_and_read_lines("join", "out", "in.csv", "--on", "zip")) == 3
    assert "beta" in run_expecting_error("order-by", "out", "--by", "version", "-o", "-", status=2)
    assert run_and_read_lines("distinct", "out", "--columns", "version", "--types", "version:float64")[1:] == ["1.1"]


def test_a_column_is_not_compared_with_the_name_of_another():
    job = ["select", write_file("in.csv", "billing,shipping\nDE,DE\nshipping,FR\n"), "--where"]
    assert "only with a constant" in run_expecting_error(*job, "billing!=shipping", "-o", "-", status=2)
    assert run_and_read_lines(*job, "billing!='shipping'")[1:] == ["DE,DE"]


def test_a_later_file_with_the_same_header_is_sampled_completely():
    os.mkdir("in")
    write_file("in/0.csv", "k;n\n" + "a;1.5\n" * 30)
    write_file("in/1.csv", "k;n\n" + "b;1.000\n" * 60 + "c;2,5\n")
    assert "decimal_mark=" in run_expecting_error("group-by", "in", "--agg", "sum(n)", "-o", "out")
    write_file("in/1.csv", "k;n\n" + "b;1;2\n" * 5 + "b;1\n" * 20)
    assert run_and_read_lines("group-by", "in", "--skip-bad-records", 5) == ["count", "50"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_short_rows_whose_fields_add_up_to_one_row_are_rejected(line_end):
    rows = ["a,b,c", *["1,2,3"] * 20, "4", "5,6", *["1,2,3"] * 20]
    write_file("in.csv", line_end.join(rows) + line_end)
    assert "in.csv, line 22" in run_expecting_error("select", "in.csv", "-o", "out")
    assert run_and_read_lines("group-by", "in.csv", "--by", "c", "--skip-bad-records", 2) == ["c,count", "3,40"]


def test_an_integer_sum_may_leave_64_bits_in_both_directions():
    rng = random.Random(2)
    rows = [(rng.randrange(3), rng.randrange(-(2**63), 2**63)) for _ in range(3000)]
    write_file("in.csv", "key,i\n" + "".join(f"{key},{value}\n" for key, value in rows))
    expected = [f"{group},{sum(value for key, value in rows if key == group)}" for group in range(3)]
    for ranks in (1, 3):
        assert run_and_read_lines("group-by", "in.csv", "--by", "key", "--agg", "sum(i)", ranks=ranks)[1:] == expected


@pytest.mark.parametrize("first_number", ["1.5", "1.000"])
def test_a_decimal_comma_after_the_sample_does_not_leave_thousands_misread(first_number):
    write_file("in.csv", f"k\tn\na\t{first_number}\n" + "b\t2.000\n" * 200 + "c\t2,5\n")
    job = ["group-by", "in.csv", "--agg", "max(n)"]
    assert "another decimal mark" in run_expecting_error(*job, "-o", "out")
    assert run_and_read_lines(*job, "-D", "decimal_mark=comma") == ["max(n)", "2000.0"]
