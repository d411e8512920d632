"""The workloads in Polars' streaming engine: polars_peers.py QUERY PATH. Writes the file `out`."""

import sys
from collections.abc import Callable
from typing import Any

import polars as pl


def scan_table(path: str, separator: str = ",", **schema: Any) -> Any:
    return pl.scan_csv(path, has_header=False, separator=separator, quote_char=None, schema=schema)


def scan_lines(path: str) -> Any:
    return scan_table(path, "\x01", line=pl.String)


def scan_flights(path: str) -> Any:
    return scan_table(path, month=pl.UInt8, day=pl.UInt8, flight=pl.String, airport=pl.String, delay=pl.Int32)


def scan_web_log(path: str) -> Any:
    return scan_table(path, " ", user=pl.String, time=pl.Int64, page=pl.String)


def count_lines(lines: Any) -> Any:
    return lines.group_by("line").len().sort("line")


def count_words(path: str) -> Any:
    words = pl.col("line").str.replace_all("\t", " ", literal=True).str.split(" ")
    return count_lines(scan_lines(path).select(words).explode("line", empty_as_null=False).filter(pl.col("line") != ""))


def invert_links(path: str) -> Any:
    line = pl.col("line")
    links = scan_lines(path).select(host=line.str.slice(11, 12), id=line.str.slice(5, 4).cast(pl.UInt16))
    ids = links.group_by("host").agg("id").sort("host")
    return ids.with_columns(pl.col("id").list.unique().list.sort().cast(pl.List(pl.String)).list.join(" "))


def average_scores(path: str) -> Any:
    scores = scan_table(path, name=pl.String, math=pl.Int32, english=pl.Int32, physics=pl.Int32)
    return scores.select(pl.col("english", "math", "physics").mean()).unpivot()


def summarise_airports(path: str) -> Any:
    aggregates = pl.len(), pl.col("flight").max(), pl.col("delay").sum()
    return scan_flights(path).group_by("airport").agg(aggregates).sort("airport")


def count_visits(path: str) -> Any:
    visit_count = (pl.col("time").sort().diff() > 1800).sum() + 1
    return scan_web_log(path).group_by("user").agg(visit_count, pl.len()).sort("user")


QUERIES: dict[str, Callable[[str], Any]] = {
    "wordcount": count_words,
    "url-count": lambda path: count_lines(scan_lines(path)),
    "sort": lambda path: scan_lines(path).sort("line"),
    "inverted-index": invert_links,
    "average-scores": average_scores,
    "month-dow-sort": lambda path: scan_flights(path).sort("month", "day", descending=[False, True]),
    "airports": summarise_airports,
    "visits": count_visits,
    "distinct-times": lambda path: scan_web_log(path).group_by("page").agg(pl.col("time").n_unique()).sort("page"),
}

if __name__ == "__main__":
    query, input_path = sys.argv[1:]
    QUERIES[query](input_path).sink_csv(
        "out",
        include_header=False,
        separator="," if query == "month-dow-sort" else "\t",
        quote_style="never",
        engine="streaming",
    )
