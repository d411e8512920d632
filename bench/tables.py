"""The table commands, on tables shaped like those of the db-benchmark. Every program writes sorted CSV."""

import shlex
from dataclasses import dataclass

import clickhouse_queries
from duckdb_queries import make_duckdb_command
from workloads import Peer, Workload, make_faro_command


@dataclass
class Query:
    name: str
    faro_arguments: str  # {0} and {1} stand for the inputs, here and in `sql`.
    sql: str
    tables: list[str]
    # For awk. Each program prints floating-point numbers in its own way.
    float_formatting: str = ""
    has_nulls: bool = False


SIX_COLUMNS = "id1,id2,id3,id4,id5,id6"
FEW_GROUPS = Query(
    "sum in 100 groups",
    "group-by {0} --by id1 --agg 'sum(v1)'",
    "SELECT id1, sum(v1) FROM {0} GROUP BY id1 ORDER BY id1",
    ["groups"],
)
MANY_GROUPS = Query(
    "sum and mean in 100,000 groups",
    "group-by {0} --by id3 --agg 'sum(v1),mean(v3)'",
    "SELECT id3, sum(v1), avg(v3) FROM {0} GROUP BY id3 ORDER BY id3",
    ["groups"],
    '$3 = sprintf("%.12e", $3)',
)
DISTINCT_GROUPS = Query(
    "10 M groups of six columns",
    f"group-by {{0}} --by {SIX_COLUMNS} --agg 'sum(v3),count'",
    f"SELECT {SIX_COLUMNS}, sum(v3), count(*) FROM {{0}} GROUP BY {SIX_COLUMNS} ORDER BY {SIX_COLUMNS}",
    ["groups"],
    '$7 = sprintf("%.6f", $7)',
)
JOIN = Query(
    "join of 10 M by 10 M rows",
    "join {0} {1} --on id3",
    "SELECT l.*, r.id1 r1, r.id2 r2, r.id4 r4, r.id5 r5, r.id6 r6, r.v2 "
    "FROM {0} l JOIN {1} r ON l.id3 = r.id3 ORDER BY l.id3",
    ["join-left", "join-right"],
    '$7 = sprintf("%.6f", $7); $13 = sprintf("%.6f", $13)',
)
CLICKHOUSE_FORMATS = {"csv": "CSVWithNames", "jsonl": "JSONEachRow", "parquet": "Parquet"}


def make_table_workload(
    query: Query, extension: str, target: float = 1, suffix: str = "", is_directory: bool = False
) -> Workload:
    inputs = [f"{table}{suffix}.{extension}" for table in query.tables]
    patterns = [f"{name}/*.{extension}" if is_directory else name for name in inputs]
    file_format = CLICKHOUSE_FORMATS[extension.split(".")[0]]
    duckdb_sql = query.sql.format(*(f"'{pattern}'" for pattern in patterns))
    clickhouse_sql = query.sql.format(*(f"file('{pattern}', {file_format})" for pattern in patterns))
    polars_arguments = shlex.join([query.sql.format("t0", "t1"), *patterns])
    clickhouse_command = clickhouse_queries.make_command(clickhouse_sql, output_format="CSV", has_nulls=query.has_nulls)
    # Only Faro writes a header, so the peers print an empty line for it.
    peers = [
        Peer(
            "Polars", f"POLARS_MAX_THREADS=2 $PYTHON $BENCH/polars_tables.py {polars_arguments}", "{ echo; cat out; }"
        ),
        Peer("DuckDB", make_duckdb_command(duckdb_sql, options="DELIMITER ','"), "{ echo; cat out; }"),
        Peer("ClickHouse", clickhouse_command, r"""{ echo; tr -d '"' < out | sed 's/\\N//g'; }"""),
    ]
    awk_program = f"NR > 1 {{ {query.float_formatting}; print }}"
    return Workload(
        f"{query.name}, {inputs[0]}",
        inputs,
        make_faro_command(query.faro_arguments.format(*inputs)),
        peers,
        target,
        f"mawk -F, -v OFS=, {shlex.quote(awk_program)}",
        has_rounding_differences=query is MANY_GROUPS,
    )


TABLES = [
    *(make_table_workload(query, "csv", 2) for query in (FEW_GROUPS, MANY_GROUPS, DISTINCT_GROUPS, JOIN)),
    make_table_workload(MANY_GROUPS, "jsonl", 1.5),
]
# These need a build with Apache Arrow: scripts/conda bench/run parquet
PARQUET = [
    make_table_workload(FEW_GROUPS, "parquet", 1, suffix="-100m"),
    make_table_workload(MANY_GROUPS, "parquet", 1),
    make_table_workload(DISTINCT_GROUPS, "parquet", 1.5),
    make_table_workload(JOIN, "parquet", 1.5),
]
