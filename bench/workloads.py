"""What the benchmark runs. Every command writes `out`, in the directory that holds the inputs."""

import shlex
from dataclasses import dataclass, replace
from typing import Any

import clickhouse_queries
import duckdb_queries
from duckdb_queries import make_duckdb_command, make_sort_query, make_word_count_query, read_lines, read_table


@dataclass
class Peer:
    name: str
    command: str
    print_command: str = "faro cat out"  # Prints its output; empty if that is not comparable with Faro's.


@dataclass
class Workload:
    name: str
    inputs: list[str]
    command: str
    peers: list[Peer]
    target: float = 1.5  # The minimum ratio of the fastest peer's time to Faro's.
    normalise_command: str = "cat"  # Both outputs pass through this.
    has_rounding_differences: bool = False
    repeats: int | None = None  # Overrides --repeats.


def make_mpirun_command(program: str, ranks: int = 2, transport: str = "") -> str:
    return f"mpirun --oversubscribe --mca pml ob1 {transport} -np {ranks} {program} -o out --quiet"


def make_faro_command(arguments: str, ranks: int = 2, transport: str = "") -> str:
    return make_mpirun_command(f"faro {arguments}", ranks, transport)


def make_gnu_sort_peer(arguments: str, memory: str = "8G") -> Peer:
    return Peer("GNU sort", f"sort -s --parallel=2 -S {memory} -T /var/tmp {arguments} > out")


def make_duckdb_peer(query: str, name: str = "DuckDB", **settings: Any) -> Peer:
    return Peer(name, make_duckdb_command(query, **settings))


def make_clickhouse_peer(query: str, **settings: Any) -> Peer:
    return Peer("ClickHouse", clickhouse_queries.make_command(query, **settings))


def make_polars_peer(query: str, path: str, threads: int = 2) -> Peer:
    return Peer("Polars", f"POLARS_MAX_THREADS={threads} $PYTHON $BENCH/polars_peers.py {query} {shlex.quote(path)}")


def make_word_count_peers(path: str) -> list[Peer]:
    return [
        make_clickhouse_peer(clickhouse_queries.make_word_count_query(path)),
        make_duckdb_peer(make_word_count_query(path)),
        make_polars_peer("wordcount", path),
    ]


def make_sort_peers(path: str, threads: int = 2) -> list[Peer]:
    return [
        make_clickhouse_peer(clickhouse_queries.make_sort_query(path), threads=threads),
        make_duckdb_peer(make_sort_query(path), threads=threads),
        make_polars_peer("sort", path, threads),
    ]


def make_job_workload(job: str, source: str, peers: list[Peer], target: float) -> Workload:
    return Workload(f"{job}, {source}", [source], make_faro_command(f"{job} {source}"), peers, target)


def make_word_count_workload(name: str, source: str, program: str = "faro wordcount", pattern: str = "") -> Workload:
    command = make_mpirun_command(f"{program} {source}")
    return Workload(f"wordcount, {name}", [source], command, make_word_count_peers(source + pattern))


def make_sort_workload(name: str, source: str, options: str = "") -> Workload:
    peers = [*make_sort_peers(source), make_gnu_sort_peer(source)]
    return Workload(name, [source], make_faro_command(f"sort {source} {options}"), peers)


def make_option_workload(name: str, job: str, source: str, options: str, max_slowdown: float) -> Workload:
    """Compares the job with `options` to the same job without them."""
    return Workload(
        f"{job}, {name}",
        [source],
        make_faro_command(f"{job} {source} {options}"),
        [Peer("Faro without", make_faro_command(f"{job} {source}"))],
        1 / max_slowdown,
    )


def make_spill_workloads(job: str, source: str, megabytes: int, key: str, gnu_key: str) -> list[Workload]:
    """The peers get the budget of both ranks."""
    workload = make_option_workload("in an eighth of the memory", job, source, f"--memory {megabytes}M", 2)
    query = make_sort_query(source, key)
    peers = [
        make_duckdb_peer(query, memory=f"{2 * megabytes}MiB"),
        make_duckdb_peer(query, "DuckDB, 4 times the memory", memory=f"{8 * megabytes}MiB"),
        make_gnu_sort_peer(f"{gnu_key} {source}", f"{2 * megabytes}M"),
    ]
    return [workload, replace(workload, peers=peers, target=2)]


def make_scaling_workload(name: str, options: str) -> Workload:
    baseline = Peer("Faro on a tenth", make_faro_command(f"terasort tera-tenth {options}"), print_command="")
    return Workload(
        f"terasort, ten times the input, {name}",
        ["tera", "tera-tenth"],
        make_faro_command(f"terasort tera {options}"),
        [baseline],
        1 / 12,
    )


def make_decode_workload(source: str, pipe_command: str = "", target: float = 1.5) -> Workload:
    """A peer that cannot decode `source` reads the output of `pipe_command`."""
    peers = make_word_count_peers(f"{source}/*")
    if pipe_command:
        clickhouse = peers[0]
        if source not in ("xz", "lz4"):
            query = clickhouse_queries.make_word_count_query("/dev/stdin")
            clickhouse.command = f"{pipe_command} | {clickhouse_queries.make_command(query)}"
        duckdb_command = make_duckdb_command(make_word_count_query("/dev/stdin"))
        peers = [clickhouse, Peer("DuckDB", f"{pipe_command} | {duckdb_command}")]
    return Workload(f"wordcount, {source} input", [source], make_faro_command(f"wordcount {source}"), peers, target)


def make_encode_workload(codec: str, tool: str, extension: str) -> Workload:
    """The peer's compressor is the codec's standard tool, at its fastest setting."""
    command = f"mkdir out; {make_duckdb_command(make_sort_query('words-small'), output_path='/dev/stdout')} | {tool} > out/part{extension}"
    peers = [Peer(f"DuckDB, {tool}", command)]
    if codec not in ("lzo", "bzip2"):
        query = clickhouse_queries.make_sort_query("words-small")
        command = clickhouse_queries.make_command(query, output_path=f"out/part{extension}", compression=codec)
        peers.append(Peer("ClickHouse", f"mkdir out; {command}"))
    return Workload(
        f"sort, {codec} output", ["words-small"], make_faro_command(f"sort words-small --compress {codec}"), peers
    )


def make_uncompressed_output_workload(name: str, options: str) -> Workload:
    """The peers write text."""
    command = make_faro_command(f"sort words-small {options}")
    return Workload(f"sort, {name} output", ["words-small"], command, make_sort_peers("words-small"))


def make_rank_count_workload(name: str, ranks: int, transport: str = "") -> Workload:
    peers = make_sort_peers("real", threads=min(ranks, 2))
    return Workload(f"sort, {name}", ["real"], make_faro_command("sort real", ranks, transport), peers)


def make_speedup_workload(name: str, source: str, program: str, target: float) -> Workload:
    """Compares two ranks with one."""
    baseline = Peer("Faro on 1 rank", make_mpirun_command(program, ranks=1))
    return Workload(name, [source], make_mpirun_command(program), [baseline], target)


def make_busy_core_workload(job: str, source: str) -> Workload:
    command = make_faro_command(f"{job} {source}")
    spinner = "taskset -c 1 sh -c 'while :; do :; done' & trap \"kill $!\" EXIT"
    return Workload(
        f"{job}, beside a spinning process", [source], f"{spinner}; {command}", [Peer("Faro without", command)], 1 / 1.5
    )


COMMAS = "DELIMITER ','"
# DuckDB's sort is not stable, so its rows are compared by their order of keys and as a set.
KEYS_AND_ROWS = "{{ tee rows | cut -d, -f{} | uniq; sort -S 4G rows; rm rows; }}"
MAPPER = shlex.quote("""mawk '{ for (i = 1; i <= NF; i++) print $i "\\t1" }'""")
REDUCER = shlex.quote(
    """mawk '$1 != w { if (n) print w "\\t" n; w = $1; n = 0 } { n += $2 } END { print w "\\t" n }'"""
)
NUMPY = "$PYTHON $BENCH/numpy_peers.py"

WEB_LOG = read_table("web-log", " ", u="VARCHAR", t="BIGINT", p="VARCHAR")

TARGETS = [
    make_job_workload("wordcount", "words", make_word_count_peers("words"), 3.5),
    make_job_workload("wordcount", "real", make_word_count_peers("real"), 3),
    make_job_workload(
        "terasort",
        "tera",
        [
            make_clickhouse_peer(clickhouse_queries.make_sort_query("tera")),
            make_duckdb_peer(make_sort_query("tera", "l[1:10]")),
            make_polars_peer("sort", "tera"),
        ],
        4,
    ),
    make_job_workload("sort", "real", make_sort_peers("real"), 3),
    *(
        make_job_workload(
            job,
            source,
            [make_clickhouse_peer(clickhouse_query), make_duckdb_peer(duckdb_query), make_polars_peer(job, source)],
            target,
        )
        for job, source, clickhouse_query, duckdb_query, target in [
            ("url-count", "urls", clickhouse_queries.URL_COUNT, duckdb_queries.URL_COUNT, 3),
            ("inverted-index", "links", clickhouse_queries.INVERTED_INDEX, duckdb_queries.INVERTED_INDEX, 3),
            ("average-scores", "scores", clickhouse_queries.AVERAGE_SCORES, duckdb_queries.AVERAGE_SCORES, 2.5),
        ]
    ),
    Workload(
        "month-dow-sort, flights",
        ["flights"],
        make_faro_command("month-dow-sort flights"),
        [
            replace(
                make_clickhouse_peer(clickhouse_queries.FLIGHTS, output_format="CSV"), print_command="tr -d '\"' < out"
            ),
            make_duckdb_peer(duckdb_queries.make_flights_query("flights"), options=COMMAS),
            make_polars_peer("month-dow-sort", "flights"),
        ],
        4,
        KEYS_AND_ROWS.format("1,2"),
    ),
]

FEATURES = [
    make_decode_workload("gzip", target=2),
    Workload(
        "h5-stats, 100 M rows",
        ["particles.h5"],
        make_faro_command("h5-stats particles.h5 -D key=particles/halo -D value=particles/mass"),
        [Peer("NumPy", f"{NUMPY} stats > out"), Peer("NumPy, 2 processes", f"{NUMPY} stats --parallel > out")],
        has_rounding_differences=True,
    ),
    Workload(
        "kmer-count, 1 M reads",
        ["reads.fq"],
        make_faro_command("kmer-count reads.fq"),
        [
            Peer(
                "KMC",
                "kmc -hp -t2 -k21 -ci1 -cs100000 -r reads.fq kmers .; kmc_tools -hp -t2 transform kmers dump -s out; rm kmers.*",
            ),
            Peer(
                "Jellyfish, unsorted",
                "jellyfish count -C -t2 -m21 -s30M -o kmers reads.fq; jellyfish dump -ct kmers > out; rm kmers",
                print_command="sort -S 4G out",
            ),
        ],
    ),
    Workload(
        "streaming word count in awk",
        ["words-small"],
        make_faro_command(f"streaming -input words-small -mapper {MAPPER} -reducer {REDUCER}"),
        [
            Peer(
                "a pipe through GNU sort",
                f"eval {MAPPER} < words-small | sort --parallel=2 -S 8G | eval {REDUCER} > out",
            )
        ],
        2,
        "sort",
    ),
    Workload(
        "sort -t, -k2,2n",
        ["prices"],
        make_faro_command("sort -t, -k2,2n prices"),
        [make_gnu_sort_peer("-t, -k2,2n prices")],
        4,
    ),
    Workload(
        "join, 2 M by 15 M rows",
        ["customers", "orders"],
        make_faro_command("join customers orders"),
        [make_duckdb_peer(duckdb_queries.JOIN, options=COMMAS)],
        2,
        KEYS_AND_ROWS.format("1"),
    ),
    Workload(
        "pagerank, 10 rounds on 20 M edges",
        ["edges"],
        make_faro_command("pagerank edges -D rounds=10 -D tolerance=0"),
        [make_duckdb_peer(duckdb_queries.make_pagerank_query(10))],
        2,
        has_rounding_differences=True,
    ),
]

SLOW_MAPPER = shlex.quote(
    """mawk '{ for (i = 1; i <= NF; i++) n += length(toupper($i)) } END { print "LongValueSum:bytes\\t" n }'"""
)

BALANCE = [
    *(
        make_speedup_workload(f"wordcount, {source}", source, f"faro wordcount {source}", target)
        for source, target in {
            "stream.gz": 1.5,
            "stream.zst": 1.5,
            "members.gz": 1.6,
            "frames.zst": 1.6,
            "blocks.bz2": 1.7,
        }.items()
    ),
    make_speedup_workload(
        "a slow Streaming mapper, stream.gz",
        "stream.gz",
        f"faro streaming -input stream.gz -mapper {SLOW_MAPPER} -reducer aggregate",
        1.8,
    ),
    make_speedup_workload("an uneven mapper", "real-300", "uneven_mapper real-300 -D expensive_bytes=60000000", 1.7),
    make_busy_core_workload("wordcount", "words"),
    make_busy_core_workload("sort", "real"),
]

COSTS = [
    make_option_workload("to HDF5", "wordcount", "words", "--format hdf5", 1.2),
    make_option_workload("with a checkpoint", "wordcount", "words", "--checkpoint saved", 1.3),
    make_option_workload("to HDF5", "terasort", "tera", "--format hdf5", 1.4),
    make_option_workload("with a checkpoint", "terasort", "tera", "--checkpoint saved", 1.6),
    *make_spill_workloads("terasort", "tera", 60, "l[1:10]", "-k1.1,1.10"),
    make_scaling_workload("in memory", ""),
    make_scaling_workload("spilling", "--memory 16M"),
    *make_spill_workloads("sort", "real", 37, "l", ""),
    Workload(
        "wordcount, 1 KB",
        ["words-1k"],
        make_faro_command("wordcount words-1k"),
        [Peer("an empty MPI program", "mpirun --oversubscribe --mca pml ob1 -np 2 empty_mpi", print_command="")],
        0.75,
        repeats=20,  # The difference is smaller than the noise of one run.
    ),
]

UNTUNED = [
    make_sort_workload("sort, keys of 100 to 1,000 bytes", "long-keys"),
    make_word_count_workload("all words distinct", "distinct"),
    make_word_count_workload("one word only", "one-word"),
    make_sort_workload("sort, sorted input", "real-sorted"),
    make_sort_workload("sort, reversed input", "real-reversed"),
    make_sort_workload("sort, 1,000 reducers", "real", "--reducers 1000"),
    make_rank_count_workload("1 rank", 1),
    make_rank_count_workload("8 ranks", 8),
    make_rank_count_workload("over TCP", 2, "--mca btl tcp,self --mca btl_tcp_if_include lo"),
    Workload(
        "sort, 100 KB values",
        ["large-values"],
        make_faro_command("sort -t, -k1,1 large-values"),
        [*make_sort_peers("large-values"), make_gnu_sort_peer("-t, -k1,1 large-values")],
    ),
    make_word_count_workload("Chinese text", "chinese"),
    make_word_count_workload("20,000 files", "small-files", pattern="/*"),
    Workload(
        "10,000 named outputs",
        ["tagged"],
        make_mpirun_command("split_by_key tagged"),
        [
            Peer(
                "GNU sort, awk",
                """mkdir out; sort -s --parallel=2 -S 8G -k1,1 tagged | mawk '$1 != k { close(f); k = $1; f = "out/" k "-" } { print > f }'""",
            )
        ],
    ),
    Workload(
        "a comparator that ignores case",
        ["real-small"],
        make_mpirun_command("sort_ignoring_case real-small"),
        [
            make_clickhouse_peer(clickhouse_queries.make_sort_query("real-small", "upper(line)")),
            make_duckdb_peer(make_sort_query("real-small", "upper(l)")),
            make_gnu_sort_peer("-f real-small"),
        ],
        normalise_command="tr a-z A-Z",  # The databases' sorts are not stable.
    ),
    Workload(
        "a Boost.Serialization value",
        ["flights-small"],
        make_mpirun_command("boost_values flights-small"),
        [
            make_clickhouse_peer(clickhouse_queries.AIRPORTS),
            make_duckdb_peer(
                f"SELECT a, count(*), max(f), sum(x) FROM {read_table('flights-small', m='INT', d='INT', f='VARCHAR', a='VARCHAR', x='INT')} GROUP BY a ORDER BY a"
            ),
            make_polars_peer("airports", "flights-small"),
        ],
    ),
    make_word_count_workload("a combiner as in Hadoop", "words", "hadoop_wordcount"),
    make_word_count_workload("a combiner as in Hadoop, with a data member", "words", "stateful_wordcount"),
    replace(
        make_word_count_workload("hash partitions", "words", "faro wordcount --partitioner hash"),
        normalise_command="sort",
    ),
    make_decode_workload("zstd"),
    make_decode_workload("bzip2", "bzip2 -dc bzip2/*"),
    make_decode_workload("xz", "xz -dc xz/*"),
    make_decode_workload("lz4", "lz4 -dcm lz4/*"),
    make_decode_workload("lzo", "lzop -dc lzo/*"),
    make_decode_workload("snappy", "faro cat snappy"),
    make_decode_workload("utf-16", "iconv -f UTF-16 -t UTF-8 utf-16"),
    make_encode_workload("gzip", "gzip -1", ".gz"),
    make_encode_workload("zstd", "zstd -1", ".zst"),
    make_encode_workload("bzip2", "bzip2 -1", ".bz2"),
    make_encode_workload("lz4", "lz4 -1", ".lz4"),
    make_encode_workload("lzo", "lzop -1", ".lzo"),
    make_uncompressed_output_workload("snappy", "--compress snappy"),
    make_uncompressed_output_workload("SequenceFile", "--format seq"),
    Workload(
        "SequenceFile input",  # The peers read text.
        ["counts-seq", "counts"],
        make_mpirun_command("count_counts counts-seq"),
        [
            make_clickhouse_peer(clickhouse_queries.COUNT_COUNTS),
            make_duckdb_peer(
                f"SELECT n, count(*) FROM {read_table('counts', chr(9), w='VARCHAR', n='BIGINT')} GROUP BY n ORDER BY n"
            ),
        ],
    ),
    Workload(
        "visits by user",
        ["web-log"],
        make_mpirun_command("visits web-log"),
        [
            make_clickhouse_peer(clickhouse_queries.VISITS),
            make_duckdb_peer(
                "SELECT u, count(*) FILTER (gap IS NULL OR gap > 1800), count(*) FROM (SELECT u, t - lag(t) OVER (PARTITION BY u ORDER BY t) gap "
                f"FROM {WEB_LOG}) GROUP BY u ORDER BY u"
            ),
            make_polars_peer("visits", "web-log"),
        ],
    ),
    Workload(
        "a fold into large sets",
        ["web-log"],
        make_mpirun_command("distinct_times web-log"),
        [
            make_clickhouse_peer(clickhouse_queries.DISTINCT_TIMES),
            make_duckdb_peer(f"SELECT p, count(DISTINCT t) FROM {WEB_LOG} GROUP BY p ORDER BY p"),
            make_polars_peer("distinct-times", "web-log"),
        ],
    ),
    Workload(
        "a histogram of HDF5 particles",
        ["particles.h5"],
        make_mpirun_command("histogram particles.h5"),
        [Peer("NumPy, 2 processes", f"{NUMPY} histogram --parallel > out")],
    ),
    Workload(
        "bigram counts",
        ["words-small"],
        make_mpirun_command("bigrams words-small"),
        [
            make_clickhouse_peer(clickhouse_queries.BIGRAMS),
            make_duckdb_peer(
                f"SELECT a, b, count(*) FROM (SELECT unnest(w[:-2]) a, unnest(w[2:]) b FROM (SELECT string_split(l, ' ') w FROM {read_lines('words-small')})) GROUP BY a, b ORDER BY a, b"
            ),
        ],
    ),
]

GROUPS = {"targets": TARGETS, "features": FEATURES, "balance": BALANCE, "costs": COSTS, "untuned": UNTUNED}
