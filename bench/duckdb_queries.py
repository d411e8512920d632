"""The workloads in DuckDB. The queries are valid for the benchmark's inputs only."""

import shlex


def make_duckdb_command(
    query: str, threads: int = 2, memory: str = "16GB", options: str = "DELIMITER '\t'", output_path: str = "out"
) -> str:
    script = (
        f"SET threads={threads}; SET memory_limit='{memory}'; SET temp_directory='/var/tmp/faro-bench-duckdb'; "
        "SET enable_progress_bar=false; SET default_null_order=nulls_first; "
    )
    if memory != "16GB":  # DuckDB's recommended setting for a low memory limit.
        script += "SET preserve_insertion_order=false; "
    *setup_statements, final_query = query.split(";\n")
    script += "".join(f"{statement}; " for statement in setup_statements)
    return "duckdb -c " + shlex.quote(
        f"{script}COPY ({final_query}) TO '{output_path}' (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', {options})"
    )


def read_table(path: str, separator: str = ",", **columns: str) -> str:
    return f"read_csv('{path}', columns={columns}, delim='{separator}', header=false, auto_detect=false, quote='', escape='', new_line='\\n')"


def read_lines(path: str) -> str:
    return read_table(path, "\x01", l="VARCHAR")


def make_word_count_query(path: str) -> str:
    words = f"SELECT unnest(string_split(replace(l, chr(9), ' '), ' ')) w FROM {read_lines(path)}"
    return f"SELECT w, count(*) FROM ({words}) WHERE w <> '' GROUP BY w ORDER BY w"


def make_sort_query(path: str, key: str = "l") -> str:
    return f"SELECT l FROM {read_lines(path)} ORDER BY {key}"


def make_flights_query(path: str) -> str:
    return f"SELECT * FROM {read_table(path, m='INT', d='INT', f='VARCHAR', a='VARCHAR', x='INT')} ORDER BY m, d DESC"


def make_pagerank_query(rounds: int) -> str:
    statements = [
        f"CREATE TABLE e AS FROM {read_table('edges', ' ', s='BIGINT', t='BIGINT')}",
        "CREATE TABLE n AS SELECT v, sum(o)::BIGINT d FROM (SELECT s v, 1 o FROM e UNION ALL SELECT t, 0 FROM e) GROUP BY v",
        "SET VARIABLE count = (SELECT count(*) FROM n)",
        "CREATE TABLE r AS SELECT v, d, 1 / getvariable('count') p FROM n",
    ]
    statements += rounds * [
        "SET VARIABLE dangling = (SELECT coalesce(sum(p), 0) FROM r WHERE d = 0)",
        "CREATE OR REPLACE TABLE r AS SELECT v, d, (0.15 + 0.85 * getvariable('dangling')) / getvariable('count') + 0.85 * coalesce(share, 0) p "
        "FROM n LEFT JOIN (SELECT t v, sum(each) AS share FROM e JOIN (SELECT v s, p / d AS each FROM r WHERE d > 0) USING (s) GROUP BY t) USING (v)",
    ]
    return ";\n".join([*statements, "SELECT v, p FROM r ORDER BY v"])


URL_COUNT = f"SELECT l, count(*) FROM {read_lines('urls')} GROUP BY l ORDER BY l"
INVERTED_INDEX = (
    "SELECT u, array_to_string(list_sort(list_distinct(list(i))), ' ') "
    f"FROM (SELECT l[12:23] u, l[6:9]::INT i FROM {read_lines('links')}) GROUP BY u ORDER BY u"
)
AVERAGE_SCORES = (
    "SELECT * FROM (UNPIVOT (SELECT avg(m) math, avg(e) english, avg(p) physics "
    f"FROM {read_table('scores', n='VARCHAR', m='INT', e='INT', p='INT')}) ON math, english, physics) ORDER BY 1"
)
JOIN = (
    f"SELECT * FROM {read_table('customers', k='VARCHAR', n='VARCHAR', r='INT')} c "
    f"JOIN {read_table('orders', k='VARCHAR', o='INT', a='INT')} o USING (k) ORDER BY k"
)
