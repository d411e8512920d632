"""Compares the table commands with DuckDB on random tables. FARO_TEST_SEEDS sets the number of cases."""

import csv
import datetime
import functools
import gzip
import itertools
import json
import math
import os
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import list_visible_files, run_cat, run_faro, run_program, run_unchecked, write_file

pytestmark = pytest.mark.skipif(shutil.which("duckdb") is None, reason="needs the duckdb command")

SEEDS = range(int(os.environ.get("FARO_TEST_SEEDS", "4")))
TEXTS = ["", "a", " a ", "A", "ab", "NA", "007", "x,y", 'say "hi"', "two\nlines", "cr\r\nlf", "\x01", "é", "张三", "😀"]
SQL_TYPES = {
    "int64": "BIGINT",
    "uint64": "UBIGINT",
    "float64": "DOUBLE",
    "decimal(30,3)": "DECIMAL(30,3)",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "text": "VARCHAR",
}
NUMBER_TYPES = list(SQL_TYPES)[:4]


def make_value(rng, type_name, is_extreme):
    """Returns a value as text."""
    if type_name == "int64":
        extremes = [-(2**63), 2**63 - 1, 2**53 + 1, -256, -257, 255, 256, -1, 0, 2**56, -(2**56) - 1]
        return str(rng.choice(extremes) if is_extreme else rng.randrange(-(10**6), 10**6))
    if type_name == "uint64":
        return str(rng.randrange(2**64) if is_extreme else rng.randrange(1000))
    if type_name == "float64":
        return repr(rng.choice([0.0, 5e-324, -1e-30, 1e100, 2.0**63]) if is_extreme else rng.gauss(0, 100))
    if type_name == "boolean":
        return rng.choice(["true", "false"])
    if type_name == "text":
        return rng.choice([*TEXTS, "long " * 70]) if is_extreme else f"w{rng.randrange(10**6)}"
    if type_name.startswith("decimal"):
        return f"{rng.choice(['', '-'])}{rng.randrange(1, 10 ** (26 if is_extreme else 3))}.{rng.randrange(1000):03}"
    seconds = rng.uniform(-1, 1) * (10**10 if is_extreme else 10**6)
    time = datetime.datetime.min.replace(year=1970) + datetime.timedelta(seconds=seconds)
    return str(time.date() if type_name == "date" else time)


def quote_field(value):
    if value is None:
        return ""
    return '"' + value.replace('"', '""') + '"' if value == "" or set(value) & set(',"\r\n') else value


def quote_sql(value):
    return "'" + value.replace("'", "''") + "'"


@functools.cache
def list_formats():
    """Parquet is optional in a build."""
    done = run_unchecked("select", write_file("probe.csv", "a\n1\n"), "--format", "parquet", "-o", "probe")
    return ["csv", "jsonl", *(["parquet"] if done.returncode == 0 else [])]


@dataclass
class Table:
    name: str
    types: dict[str, str]
    domains: dict[str, list[str]]
    row_count: int

    @property
    def columns(self):
        return list(self.types)


class Case:
    """One seed's tables, and the comparison of a command with a query on them."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.type_options = {}
        self.statements = []

    def make_table(self, name, row_count=None, keys_from=None):
        """The first column, NAME_row, numbers the rows. `keys_from` supplies the types and values of k0 and k1."""
        rng = self.rng
        row_count = rng.choice([0, 1, 40, 3000, 20000]) if row_count is None else row_count
        names = ["k0", "k1", *(f"{name}{index}" for index in range(4))]
        types = {column: rng.choice(list(SQL_TYPES)) for column in names} | {f"{name}0": rng.choice(NUMBER_TYPES)}
        domains = {
            column: [make_value(rng, types[column], rng.random() < 0.4) for _ in range(rng.choice([2, 20, 2000]))]
            for column in names
        }
        for key in ["k0", "k1"] if keys_from else []:
            types[key] = keys_from.types[key]
            domains[key] = [*keys_from.domains[key][1:], make_value(rng, types[key], True)]
        null_ratios = {column: rng.choice([0, 0.1, 0.6]) for column in names}
        rows = [
            [str(index), *(None if rng.random() < null_ratios[c] else rng.choice(domains[c]) for c in names)]
            for index in range(row_count)
        ]
        table = Table(name, {f"{name}_row": "int64"} | types, domains, row_count)
        self.write_input(table, rows)
        return table

    def write_input(self, table, rows):
        rng, name = self.rng, table.name
        lines = [",".join(map(quote_field, row)) + "\n" for row in [table.columns, *rows]]
        write_file(f"{name}.csv", "".join(lines))
        definitions = ", ".join(f"{column} {SQL_TYPES[type_name]}" for column, type_name in table.types.items())
        load = f"CREATE TABLE {name} ({definitions}); {make_load_statement(name, f'{name}.csv')}"
        self.statements.append(load)

        input_format = rng.choice(list_formats()) if rows else "csv"
        bounds = sorted([0, len(rows), *(rng.randrange(len(rows) + 1) for _ in range(rng.choice([0, 0, 2])))])
        Path(name).mkdir()
        for index, (first, end) in enumerate(itertools.pairwise(bounds)):
            path = Path(f"{name}/{index}.{input_format}")
            columns = table.columns if index == 0 or first == 0 else rng.sample(table.columns, len(table.columns))
            query = f"SELECT {', '.join(columns)} FROM {name} LIMIT {end - first} OFFSET {first}"
            if input_format == "csv":
                order = [table.columns.index(column) for column in columns]
                line_end = rng.choice(["\n", "\r\n"])
                part_rows = [table.columns, *rows[first:end]]
                write_file(path, "".join(",".join(quote_field(row[i]) for i in order) + line_end for row in part_rows))
            else:
                options = "FORMAT json" if input_format == "jsonl" else "FORMAT parquet, ROW_GROUP_SIZE 2048"
                run_sql(f"{load}; COPY ({query}) TO '{path}' ({options})")
            if input_format != "parquet" and rng.random() < 0.3:
                write_file(f"{path}.gz", gzip.compress(path.read_bytes(), 1))
                path.unlink()

        # The other types are inferred, if there are enough rows to show them.
        for column, type_name in table.types.items():
            is_inferred = type_name in ("int64", "float64", "boolean") and len(rows) >= 40
            if not is_inferred and input_format != "parquet":
                self.type_options[column] = type_name

    def choose_columns(self, columns, max_count):
        return self.rng.sample(columns, self.rng.randint(1, min(max_count, len(columns))))

    def make_filter(self, *tables):
        """Returns --where options, and the same condition in SQL."""
        rng, options, conditions = self.rng, [], ["true"]
        for _ in range(rng.choice([0, 0, 1, 2])):
            table = rng.choice(tables)
            column = rng.choice(list(table.domains))
            operator = rng.choice(["=", "!=", "<", "<=", ">", ">=", " is null", " is not null"])
            constant = "" if "null" in operator else quote_sql(rng.choice(table.domains[column]))
            options += ["--where", f"{column}{operator}{constant}"]
            conditions.append(f"{column} {operator} {constant}")
        return options, " AND ".join(conditions)

    def check(self, arguments, query, columns, approximate_columns=()):
        """`query` is in the expected order, and has `columns`."""
        rng = self.rng
        if rng.random() < 0.4 and "distinct" not in arguments[:1] or "--on" in arguments and rng.random() < 0.4:
            columns = self.choose_columns(columns, len(columns))
            arguments = [*arguments, "--columns", ",".join(columns)]
        output_format = rng.choice(list_formats())
        if output_format == "parquet" and any("sum(" in argument for argument in arguments):
            output_format = "csv"  # The sums of extreme integers exceed int64.
        options = ["--format", output_format, "-o", "out", "--quote", '"']
        if not any(".csv" in path.name for name in "tu" for path in Path().glob(f"{name}/*")):
            options = options[:-2]
        if self.type_options:
            options += ["--types", ",".join(f"{column}:{name}" for column, name in self.type_options.items())]
        options += rng.choice([[], ["--memory", "1M"], ["--memory", "2M", "--split-size", "20K"]])
        ranks = rng.randint(1, 5)
        print(ranks, "ranks:", *arguments, *options, query)
        run_faro(*arguments, *options, ranks=ranks)

        statements = [
            *self.statements,
            f"CREATE TABLE expected AS SELECT {', '.join(columns)} FROM ({query})",
            *make_result_statements(output_format, columns),
            "COPY expected TO 'expected.json'",
            "COPY actual TO 'actual.json'",
        ]
        run_sql("; ".join(statements))
        expected_rows, actual_rows = read_json_lines("expected.json"), read_json_lines("actual.json")
        assert len(actual_rows) == len(expected_rows)
        for actual, expected in zip(actual_rows, expected_rows, strict=True):
            for column in set(approximate_columns) & set(columns):
                if None not in (actual[column], expected[column]) and math.isclose(
                    float(actual[column]), float(expected[column]), rel_tol=1e-9, abs_tol=1e-6
                ):
                    actual[column] = expected[column]
            assert actual == expected


def run_sql(script):
    run_program("duckdb", "-bail", input=f"SET threads=1; {script};".encode())


def make_load_statement(table, path):
    dialect = """QUOTE '"', ESCAPE '"', NEW_LINE '\\n'"""
    return f"COPY {table} FROM '{path}' (HEADER, AUTO_DETECT false, ALLOW_QUOTED_NULLS false, {dialect})"


def make_result_statements(output_format, columns):
    """Loads Faro's result into the table `actual`."""
    if output_format == "parquet":
        return [f"CREATE TABLE actual AS FROM read_parquet({[str(path) for path in list_visible_files('out')]})"]
    text = Path(write_file("result", run_cat("out"))).read_text()
    statements = ["CREATE TABLE actual AS FROM expected LIMIT 0"]
    if output_format == "csv":
        assert next(csv.reader([text.partition("\n")[0]])) == columns
        return [*statements, make_load_statement("actual", "result")]
    # DuckDB reads a JSON number through a double, which would round a decimal.
    rows = [json.loads(line, parse_float=str, parse_int=str) for line in text.split("\n")[:-1]]
    assert all(list(row) == columns for row in rows)
    write_file("result", "".join(json.dumps(row) + "\n" for row in rows))
    return [*statements, "COPY actual FROM 'result' (FORMAT json)"] if rows else statements


def read_json_lines(path):
    return [json.loads(line, parse_float=str) for line in Path(path).read_bytes().splitlines()]


@pytest.mark.parametrize("seed", SEEDS)
def test_select(seed):
    case = Case(f"select {seed}")
    table = case.make_table("t")
    options, condition = case.make_filter(table)
    case.check(["select", "t", *options], f"FROM t WHERE {condition} ORDER BY t_row", table.columns)


@pytest.mark.parametrize("seed", SEEDS)
def test_order_by(seed):
    case = Case(f"order-by {seed}")
    rng, table = case.rng, case.make_table("t")
    options, condition = case.make_filter(table)
    keys = [(column, rng.choice(["asc", "desc"])) for column in case.choose_columns(table.columns[1:], 3)]
    options += ["--by", ",".join(f"{column}:{direction}" for column, direction in keys)]
    order = "".join(f"{column} {direction} NULLS LAST, " for column, direction in keys) + "t_row"
    query = f"FROM t WHERE {condition} ORDER BY {order}"
    limit = rng.choice([0, 1, 3, 500])
    if (kind := rng.choice(["all", "limit", "per"])) == "limit":
        options += ["--limit", str(limit)]
        query += f" LIMIT {limit}"
    elif kind == "per":
        per = ",".join(case.choose_columns(table.columns[1:], 2))
        options += ["--limit", str(limit), "--per", per]
        rank = f"row_number() OVER (PARTITION BY {per} ORDER BY {order})"
        query = f"FROM t WHERE {condition} QUALIFY {rank} <= {limit} ORDER BY {per}, {order}"
    case.check(["order-by", "t", *options], query, table.columns)


@pytest.mark.parametrize("seed", SEEDS)
def test_distinct(seed):
    case = Case(f"distinct {seed}")
    table = case.make_table("t")
    options, condition = case.make_filter(table)
    keys = ",".join(case.choose_columns(table.columns[1:], 3))
    query = (
        f"FROM t WHERE {condition} QUALIFY row_number() OVER (PARTITION BY {keys} ORDER BY t_row) = 1 ORDER BY {keys}"
    )
    case.check(["distinct", "t", "--on", keys, *options], query, table.columns)


def make_aggregate(rng, table):
    """Returns an aggregate in Faro's syntax and in SQL, and whether DuckDB's result is rounded differently."""
    column = rng.choice(table.columns)
    number = rng.choice([name for name, type_name in table.types.items() if type_name in NUMBER_TYPES])
    probability = rng.choice([0, 0.1, 0.75, 1])
    return rng.choice(
        [
            ("count", "count(*)", False),
            (f"count_distinct({column})", f"count(DISTINCT {column})", False),
            *((f"{name}({column})", f"{name}({column})", False) for name in ("count", "min", "max")),
            *((f"{name}({column})", f"{name}({column} ORDER BY t_row)", False) for name in ("first", "last")),
            (f"sum({number})", f"sum({number})", table.types[number] == "float64"),
            (f"mean({number})", f"avg({number})", True),
            (f"stddev({number})", f"stddev_samp({number})", True),
            (f"median({number})", f"median({number}::DOUBLE)", True),
            (f"quantile({number},{probability})", f"quantile_cont({number}::DOUBLE, {probability}::DOUBLE)", True),
        ]
    )


@pytest.mark.parametrize("seed", range(2 * len(SEEDS)))
def test_group_by(seed):
    case = Case(f"group-by {seed}")
    rng, table = case.rng, case.make_table("t")
    options, condition = case.make_filter(table)
    keys = rng.sample(table.columns, rng.choice([0, 1, 1, 2, 3]))
    aggregates = {f"a{index}": make_aggregate(rng, table) for index in range(rng.randint(1, 8))}
    options += ["--agg", ",".join(f"{text} as {name}" for name, (text, _, _) in aggregates.items())]
    query = f"SELECT {', '.join(keys + [f'{sql} {name}' for name, (_, sql, _) in aggregates.items()])} FROM t"
    query += f" WHERE {condition}"
    if keys:
        options += ["--by", ",".join(keys)]
        query += f" GROUP BY ALL ORDER BY {', '.join(keys)}"
    approximate_columns = [name for name, (_, _, is_rounded) in aggregates.items() if is_rounded]
    case.check(["group-by", "t", *options], query, [*keys, *aggregates], approximate_columns)


@pytest.mark.parametrize("how", ["inner", "left", "right", "full", "semi", "anti"])
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_join(seed, how):
    case = Case(f"{how} {seed}")
    rng = case.rng
    left_count, right_count = rng.choice([(0, 40), (40, 0), (250, 250), (5000, 3), (3, 5000), (1500, 40), (40, 1500)])
    left = case.make_table("t", left_count)
    right = case.make_table("u", right_count, keys_from=left)
    keys = rng.choice([["k0"], ["k1", "k0"]])
    has_right_columns = how not in ("semi", "anti")
    options, condition = case.make_filter(left, right) if has_right_columns else case.make_filter(left)

    columns = {name: f"coalesce(t.{name}, u.{name})" if name in keys else f"t.{name}" for name in left.columns}
    if has_right_columns:
        columns |= {"k1_right" if name == "k1" else name: f"u.{name}" for name in right.columns if name not in keys}
    else:
        columns = {name: name for name in left.columns}
    selection = ", ".join(f"{expression} {name}" for name, expression in columns.items())
    joined = f"SELECT {selection} FROM t {how} JOIN u ON {' AND '.join(f't.{key} = u.{key}' for key in keys)}"
    order = ", ".join([*keys, "t_row", *(["u_row"] if has_right_columns else [])])
    query = f"FROM ({joined}) WHERE {condition} ORDER BY {order}"
    case.check(["join", "t", "u", "--on", ",".join(keys), "--how", how, *options], query, list(columns))
