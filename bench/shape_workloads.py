"""The table commands, on tables of other shapes than those that guided their design."""

from dataclasses import replace

from tables import Query, make_table_workload

DEEP_FIELD = ".".join("x" * 9)
PAGE_SUMS = Query(
    "sum by page",
    "group-by {0} --by page --agg 'count,sum(amount)'",
    "SELECT page, count(*), sum(amount) FROM {0} GROUP BY page ORDER BY page",
    ["events"],
)
SORT_EVENTS = Query("order by id", "order-by {0} --by id", "SELECT * FROM {0} ORDER BY id", ["events"])

CSV_QUERIES = [
    Query(
        "3 of 500 columns",
        "group-by {0} --by c7 --agg 'sum(c250),max(c499)'",
        "SELECT c7, sum(c250), max(c499) FROM {0} GROUP BY c7 ORDER BY c7",
        ["wide"],
    ),
    replace(SORT_EVENTS, name="order 500 columns", tables=["wide"]),
    Query(
        "group by strings of 2 KB",
        "group-by {0} --by body --agg 'min(id)'",
        "SELECT body, min(id) FROM {0} GROUP BY body ORDER BY body",
        ["documents"],
    ),
    Query(
        "group with 80% nulls",
        "group-by {0} --by t7 --agg 'sum(n1),count(n2),max(t8)'",
        "SELECT t7, sum(n1), count(n2), max(t8) FROM {0} GROUP BY t7 ORDER BY t7 NULLS LAST",
        ["nulls"],
        has_nulls=True,
    ),
    Query(
        "order with 80% nulls",
        "order-by {0} --by n1,id",
        "SELECT * FROM {0} ORDER BY n1 NULLS LAST, id",
        ["nulls"],
        has_nulls=True,
    ),
    Query(
        "distinct values of skewed keys",
        "group-by {0} --by account --agg 'count_distinct(id)'",
        "SELECT account, count(DISTINCT id) FROM {0} GROUP BY account ORDER BY account",
        ["skewed"],
    ),
    Query(
        "distinct pairs",
        "distinct {0} --columns account,amount",
        "SELECT DISTINCT account, amount FROM {0} ORDER BY account, amount",
        ["skewed"],
    ),
    Query(
        "join on skewed keys",
        "join {0} {1} --on account --columns account,holder",
        "SELECT l.account, r.holder FROM {0} l JOIN {1} r ON l.account = r.account ORDER BY l.account",
        ["skewed", "accounts"],
    ),
    Query(
        "order by a sorted timestamp",
        "order-by {0} --by moment --columns id,page",
        "SELECT id, page FROM {0} ORDER BY moment",
        ["events"],
    ),
    Query(
        "top 100 rows",
        "order-by {0} --by amount:desc,id --limit 100 --columns id,page,amount",
        "SELECT id, page, amount FROM {0} ORDER BY amount DESC, id LIMIT 100",
        ["events"],
    ),
    Query(
        "filter and select",
        "select {0} --where 'amount>5000' --columns id,page",
        "SELECT id, page FROM {0} WHERE amount > 5000",
        ["events"],
    ),
    Query(
        "order by text, spilling",
        "order-by {0} --by page,id --columns id,page,amount --memory 32M",
        "SELECT id, page, amount FROM {0} ORDER BY page, id",
        ["events"],
    ),
]
NESTED_SUMS = Query(
    "fields at depth 10",
    f"group-by {{0}} --by {DEEP_FIELD}.page --agg 'sum({DEEP_FIELD}.amount)'",
    f"SELECT page, sum(amount) FROM (SELECT t.{DEEP_FIELD}.page AS page, t.{DEEP_FIELD}.amount AS amount FROM {{0}} t) s "
    "GROUP BY page ORDER BY page",
    ["nested"],
)

SHAPES = [
    *(make_table_workload(query, "csv") for query in CSV_QUERIES),
    make_table_workload(NESTED_SUMS, "jsonl"),
    make_table_workload(PAGE_SUMS, "csv", suffix="-files", is_directory=True),
    make_table_workload(PAGE_SUMS, "csv.gz"),
    make_table_workload(PAGE_SUMS, "csv.zst"),
]
