"""`faro pagerank` against a power iteration, on each supported form of edge list."""

import gzip
import random

import numpy as np
import pytest
from harness import run_and_read_output, run_expecting_error, run_faro, write_file

EDGES = [(1, 2), (2, 3), (3, 1), (3, 4), (1, 3), (5, 1)]
NAMES = ["", "ann", "bob", "cy", "dan", "eve"]
NAMED_EDGES = [(NAMES[source], NAMES[target]) for source, target in EDGES]
UNDIRECTED_EDGES = EDGES + [(target, source) for source, target in EDGES]


def compute_ranks(edges, isolated_nodes=(), damping=0.85, rounds=300):
    names = [str(node) for edge in edges for node in edge]
    nodes, indices = np.unique(names + [str(node) for node in isolated_nodes], return_inverse=True)
    sources, targets = indices[: len(names)].reshape(-1, 2).T
    degrees = np.bincount(sources, minlength=nodes.size)
    ranks = np.full(nodes.size, 1 / nodes.size)
    for _ in range(rounds):
        received = np.bincount(targets, ranks[sources] / degrees[sources], nodes.size)
        ranks = (1 - damping) / nodes.size + damping * (received + ranks[degrees == 0].sum() / nodes.size)
    return dict(zip(nodes.tolist(), ranks.tolist(), strict=True))


def run_pagerank(*arguments, **options):
    lines = run_and_read_output("pagerank", *arguments, **options).decode().splitlines()
    return {node: float(rank) for node, rank in (line.split("\t") for line in lines)}


def check_graph(text, edges, *arguments, isolated_nodes=(), **options):
    """Three rounds distinguish the graphs."""
    actual = run_pagerank(write_file("in", text), "-D", "rounds=3", *arguments, **options)
    assert actual == pytest.approx(compute_ranks(edges, isolated_nodes, rounds=3), abs=1e-12)


def format_edges(template, edges=EDGES):
    return "".join(template.format(*edge) + "\n" for edge in edges)


@pytest.mark.parametrize("prefix", ["", "page"])
def test_ranks_equal_a_power_iteration_at_any_rank_count(prefix):
    rng = np.random.default_rng(6)
    sources = np.concatenate([rng.integers(0, 700, 5000), np.zeros(3000, int)])
    targets = rng.zipf(1.3, sources.size) % 1000
    edges = [(f"{prefix}{source}", f"{prefix}{target}") for source, target in zip(sources, targets, strict=True)]
    write_file("in", "# a graph\n\n" + format_edges("{}\t{} # edge", edges))
    actual, *others = (run_pagerank("in", ranks=ranks) for ranks in (1, 2, 5))
    assert others == [actual, actual]
    assert actual == pytest.approx(compute_ranks(edges), abs=1e-10)


@pytest.mark.parametrize("edges", [EDGES, NAMED_EDGES], ids=["integers", "names"])
@pytest.mark.parametrize(
    ("preamble", "template"),
    [
        ("# Directed graph (each unordered pair of nodes is saved once)\n# FromNodeId\tToNodeId\n", "{}\t{}"),
        ("% asym positive\n% 6 5 5\n", "{} {} 1 1700000000"),
        ("% directed\n", "  {}   {} "),
        ("", "{} {} {{}}"),
        ("", "{} {} {{'weight': 2, 'color': 'red'}}"),
        ("", "{},{}"),
        ("", "{}, {}"),
        ("", "{}|{}"),
        ("", "{};{};0,5"),
        ("", "{},{},2020-01-01 10:00"),
        ("source target\n", "{} {}"),
        ("\ufeffSource,Target,Type\r\n", "{},{},Directed\r"),
        ("sep=;\nFROM;TO\n;\n", "{};{}"),
        ("person\tfriend\tsince\n", "{}\t{}\t1999"),
        ("node1,node2\n", "{},{}"),
        ("id,to,from\n", "7,{1},{0}"),
        (",0,1\n", "7,{},{}"),
        ('"","from","to"\n', '"7","{}","{}"'),
        ("#target,source\n", "{1},{0}"),
        ("Edges, exported\n\nsource,target\n", "{},{}"),
        ("source,target\n", "{},{}\nsource,target"),
    ],
)
def test_dialect(preamble, template, edges):
    check_graph(preamble + format_edges(template, edges), edges)


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("{} {}", ["http://x/p#one", "http://x/p#two", "C#", "C", "a,b"]),
        ("{}\t{}", ["New York", "San Jose", "Paris, Texas", "%C3%85land", '"Weird" Al']),
        ("{},{}", ["New York", "Reno", "Oslo", "Apt #5", "San Luis Obispo"]),
        ('"{}" "{}"', ["New York", "#tag", "a,b", "c", 'say "hi"']),
        ('"{}","{}"', ["New York", "#tag", "a,b", "c", 'say "hi"']),
        ("{} {}", ["7", "007", str(2**64 - 1), str(2**64), "-1"]),
    ],
)
def test_node_names_are_preserved(template, names):
    edges = [(names[source - 1], names[target - 1]) for source, target in EDGES]
    escaped_edges = [[name.replace('"', '""') for name in edge] for edge in edges]
    check_graph(format_edges(template, escaped_edges if '"' in template else edges), edges)


@pytest.mark.parametrize("preamble", ["% sym unweighted\n", "# Undirected graph: dblp.ungraph.txt\n"])
def test_an_undirected_edge_counts_in_both_directions(preamble):
    text = preamble + format_edges("{} {}") + "4 4\n"
    check_graph(text, [*UNDIRECTED_EDGES, (4, 4)])
    check_graph(text, [*EDGES, (4, 4)], "-D", "undirected=no")


def test_a_bipartite_graph_has_two_sets_of_ids():
    edges = [(f"left:{source}", f"right:{target}") for source, target in EDGES]
    check_graph("% bip unweighted\n" + format_edges("{} {}"), edges + [edge[::-1] for edge in edges])


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_matrix_market(symmetry, ranks):
    rng = random.Random(1)
    edges = sorted({(row, rng.randint(1, row)) for row in rng.choices(range(1, 400), k=300)})
    text = f"%%MatrixMarket matrix coordinate real {symmetry}\n%comment\n450 450 {len(edges)}\n"
    text += format_edges("{} {} 0.5", edges)
    if symmetry == "symmetric":
        edges += [(column, row) for row, column in edges if row != column]
    check_graph(text, edges, "--split-size", 333, isolated_nodes=range(1, 451), ranks=ranks)
    write_file("in.gz", gzip.compress(text.encode()))
    assert run_pagerank("in.gz", "-D", "rounds=3") == run_pagerank("in", "-D", "rounds=3")


@pytest.mark.parametrize(
    ("text", "option", "edges"),
    [
        ("person,friend\nann,bob\nbob,cy\n", ["--header", "yes"], [("ann", "bob"), ("bob", "cy")]),
        ("dan eve\nann bob\nbob cy\n", ["--header", "no"], [("dan", "eve"), ("ann", "bob"), ("bob", "cy")]),
        ("from,to\nto,be\n", ["--header", "no"], [("from", "to"), ("to", "be")]),
        ("root 1\n1 2\n", ["--header", "no"], [("root", 1), (1, 2)]),
        ("a b,c\nc,a b\n", ["--separator", ","], [("a b", "c"), ("c", "a b")]),
        ("a b knows\nb c likes\n", ["--separator", " "], [("a", "b"), ("b", "c")]),
        ("id,a,b\n7,1,2\n", ["-D", "source_column=2", "-D", "target_column=3"], [(1, 2)]),
    ],
)
def test_an_ambiguous_file_is_an_error_that_names_the_option(text, option, edges):
    assert option[0] in run_expecting_error("pagerank", write_file("in", text), "-o", "rejected")
    check_graph(text, edges, *option)


def test_header_yes_drops_no_edge():
    check_graph("# user item\n" + format_edges("{} {}"), EDGES, "--header", "yes")
    check_graph("0,1\n0,1\n1,2\n", [(0, 1), (1, 2)], "--header", "yes")


def test_header_yes_does_not_take_a_title_for_the_header():
    write_file("in", "Purchases,exported\nuser,item\n" + format_edges("{},{}"))
    assert "expected one header row" in run_expecting_error("pagerank", "in", "--header", "yes", "-o", "out")


def test_a_first_edge_is_recognised_by_a_node_far_into_the_file():
    edges = [("dan", "eve"), *NAMED_EDGES[:3] * 200, ("eve", "ann")]
    check_graph(format_edges("{},{}", edges), edges)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n2 3\n3 1 2\n", "line 3: expected 2 fields"),
        ("1,2\n2,\n", "line 2: the source or the target is missing"),
        ("ann,bob\nbob,cy\n#tag,ann\n", "line 3: this line may be a comment or an edge"),
        ("source,target\n#a,#b\n", "line 2: this line may be a comment or an edge"),
        ("#a,#b\n#b,#c\n", "every line is a comment"),
        ("from,to\n1,2\n2,NA\n", 'line 3: "NA" is not an integer'),
        ("1,2.0\n2,1.0\n", 'line 1: "2.0" is not an integer'),
        ("user\titem\n", "--header"),
        ("% asym dynamic\n1 2 -1 5\n", "dynamic"),
        ("%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n", "coordinate format"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 2\n", "square matrix"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 3\n", "from 1 to 2"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 2 3\n1 2\n", "2 fewer entries"),
    ],
)
def test_invalid_input_is_rejected(text, message):
    assert message in run_expecting_error("pagerank", write_file("in", text), "-o", "out")


def test_files_must_agree_on_the_graph_type():
    write_file("in/a", "% sym unweighted\n1 2\n")
    write_file("in/b", "2 3\n")
    assert "-D undirected" in run_expecting_error("pagerank", "in", "-o", "out")


def test_a_bad_record_is_counted_once_when_nodes_have_names():
    check_graph(format_edges("{} {}", NAMED_EDGES) + "ann\n", NAMED_EDGES, "--skip-bad-records", 1)


def test_the_summary_names_the_header_and_the_ignored_weights():
    write_file("in", "from,to,weight\n" + format_edges("{},{},2", NAMED_EDGES))
    summary = run_faro("pagerank", "in", "-o", "out").stderr
    assert summary.count(b'"from,to,weight"') == summary.count(b"weights and other columns are ignored") == 1


def test_the_default_round_limit_is_an_error():
    edges = [(1, 2), (2, 1), (3, 1)]
    arguments = [write_file("in", format_edges("{} {}", edges)), "-D", "damping=0.99"]
    assert "did not converge" in run_expecting_error("pagerank", *arguments, "-o", "rejected")
    assert run_pagerank(*arguments, "-D", "rounds=200") == pytest.approx(compute_ranks(edges, (), 0.99, 200))
