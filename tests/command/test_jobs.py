"""Each bundled job against its worked example and an independent reference."""

import gzip
import random
import re
from collections import Counter, defaultdict

import pytest
from harness import (
    HADOOP_FILES,
    format_counts,
    generate_input,
    join_lines,
    list_visible_files,
    make_random_text,
    read_report,
    run_and_read_output,
    run_expecting_error,
    run_faro,
    run_unchecked,
    split_lines,
    split_words,
    write_file,
)

RANK_COUNTS = [1, 2, 5]

EXAMPLES = {
    "url-count": (
        "/user/register\n/user/register\n/user/login\n/user/profile\n /user/profile\t\n\n/user/logout\n",
        "/user/login\t1\n/user/logout\t1\n/user/profile\t2\n/user/register\t2\n",
    ),
    "inverted-index": (
        "< id=1500  www.AB12.com>\n< id=1007  www.ZZ9Q.com>\n< id=999 www.AB12.com>\n< id=1500  www.AB12.com>\n",
        "www.AB12.com\t999 1500\nwww.ZZ9Q.com\t1007\n",
    ),
}


@pytest.mark.parametrize("ranks", RANK_COUNTS)
@pytest.mark.parametrize("job", EXAMPLES)
def test_worked_example(job, ranks):
    text, expected = EXAMPLES[job]
    assert run_and_read_output(job, write_file("in", text), ranks=ranks).decode() == expected


@pytest.mark.parametrize("ranks", [1, 2, 3, 7])
@pytest.mark.parametrize(
    "text", [make_random_text(600_000), b"\xef\xbb\xbfb a\r\na", b""], ids=["random", "short", "empty"]
)
def test_wordcount_and_sort(text, ranks):
    write_file("in", text)
    assert run_and_read_output("wordcount", "in", ranks=ranks) == format_counts(split_words(text))
    assert run_and_read_output("sort", "in", ranks=ranks) == join_lines(sorted(split_lines(text)))


def test_64_ranks():
    text = generate_input("words", "3M")
    assert run_and_read_output("wordcount", "in", "--memory", "2M", ranks=64) == format_counts(split_words(text))


def test_hash_partitioner_assigns_keys_as_hadoop_does():
    run_and_read_output("wordcount", HADOOP_FILES / "words.txt", "--partitioner", "hash", "--reducers", 3, ranks=2)
    actual_files, expected_files = list_visible_files("out"), list_visible_files(HADOOP_FILES / "wordcount-3-reducers")
    assert [(path.name, path.read_bytes()) for path in actual_files] == [
        (path.name, path.read_bytes()) for path in expected_files
    ]


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_top_words(ranks):
    counts = Counter(split_words(generate_input("words", "200K")))
    top_counts = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:700]
    assert run_and_read_output("wordcount", "in", "-D", "top=700", ranks=ranks) == join_lines(
        b"%s\t%d" % pair for pair in top_counts
    )


def test_tera_jobs_give_hadoops_checksum():
    run_faro("teragen", "1m", "-o", "rows", ranks=3)
    assert "smaller than the one before" in run_expecting_error("teravalidate", "rows")
    run_faro("terasort", "rows", "-o", "out", ranks=2)
    assert run_faro("teravalidate", "out", ranks=3).stdout == b"checksum\t7a27e2d0d55de\n"

    first, second = list_visible_files("out")
    first_bytes, second_bytes = first.read_bytes(), second.read_bytes()
    first.write_bytes(first_bytes[:-100] + second_bytes[:100])
    second.write_bytes(first_bytes[-100:] + second_bytes[100:])
    for ranks in (1, 2):
        process = run_unchecked("teravalidate", "out", ranks=ranks)
        assert (process.returncode, process.stdout) == (1, b"checksum\t7a27e2d0d55de\n")


def test_generated_data_depends_only_on_the_seed():
    single_rank_output = run_and_read_output("generate", "flights", "300K")
    assert (
        run_and_read_output("generate", "flights", "300K", ranks=3)
        == single_rank_output
        != run_and_read_output("generate", "flights", "300K", "-D", "seed=2")
    )
    assert abs(len(single_rank_output) - 300 * 1024) < 200


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_url_count(ranks):
    text = generate_input("urls", "2M")
    assert run_and_read_output("url-count", "in", ranks=ranks) == format_counts(split_lines(text))


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_url_count_reads_access_logs(ranks):
    rng = random.Random(7)
    urls = rng.choices(["/", "/a?q=1&r=[2]", "/with space", r"/say\"hi\"", "http://example.org/", "*"], k=3000)
    requests = [f"{rng.choice(['GET', 'POST'])} {url}{rng.choice([' HTTP/1.1', ' HTTP/2.0', ''])}" for url in urls]
    requests += ["-", "", r"\x16\x03\x01 \x02"]
    prefixes = ["192.0.2.1 - -", "example.org:443 2001:db8::1 - ann lee"]
    suffixes = ["200 512", "304 -", '200 5 "http://example.org/referrer" "Bot [en] \\"1\\""']
    lines = [
        f'{rng.choice(prefixes)} [01/Jan/2025:00:00:01 +0000] "{request}" {rng.choice(suffixes)}\n'
        for request in requests
    ]
    write_file("in/access.log", "".join(lines[:1000]))
    write_file("in/access.log.1", "\0" * 300_000 + "".join(lines[1000:2000]) + "\0" * 9)
    write_file("in/access.log.2.gz", gzip.compress(("\0" * 9 + "".join(lines[2000:])).encode()))
    write_file("in/list", "\0" * 4096 + "/first\n\0\0/second\n")
    expected = format_counts(url.encode() for url in [*urls, "/first", "/second"])
    assert run_and_read_output("url-count", "in", "--memory", "1M", "--split-size", "50000", ranks=ranks) == expected
    assert read_report()["counters"]["requests without a URL"] == 3


def test_url_count_rejects_other_logs():
    write_file("truncated", '::1 - - [01/Jan/2025:00:00:01 +0000] "GET /a HTTP/1.1" 200 5\n::1 - - [01/J\n')
    assert "line 2: expected an access log line" in run_expecting_error("url-count", "truncated", "-o", "out")
    assert run_and_read_output("url-count", "truncated", "--skip-bad-records", 1) == b"/a\t1\n"
    write_file("iis", "2025-01-01 00:00:01 GET /a\n")
    assert "-D access_log=no" in run_expecting_error("url-count", "iis", "-o", "rejected")
    assert run_and_read_output("url-count", "iis", "-D", "access_log=no") == b"2025-01-01 00:00:01 GET /a\t1\n"


@pytest.mark.parametrize(
    ("job", "text", "message"),
    [
        ("kmer-count", ">p\nMKELIPQAACGT\n", "protein"),
        ("kmer-count", ">r\nACGT\n@r\nACGT\n+\nACCA\n", "line 3"),
        ("kmer-count", "ACGT\n", "neither FASTA nor FASTQ"),
        ("inverted-index", "< id=1 a.org>< id=2 b.org>\n", "one link per line"),
    ],
)
def test_input_of_another_format_is_rejected(job, text, message):
    assert message in run_expecting_error(job, write_file("in", text), "-o", "out")


def test_help_lists_each_job_with_its_own_description():
    _, _, jobs, teaching_jobs = run_faro("--help").stdout.decode().split("\n\n")
    assert "mixed-mean" in teaching_jobs and "pagerank" in jobs
    for line in jobs.splitlines()[1:] + teaching_jobs.splitlines()[1:]:
        name, description = line.split(maxsplit=1)
        help_words = run_faro(name, "--help").stdout.decode().split()  # Newer versions of CLI11 wrap the text.
        assert help_words[: len(description.split())] == description.split()


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_inverted_index(ranks):
    rng = random.Random(1)
    links = [(f"h{rng.randrange(900)}.org", rng.randrange(10 ** rng.choice([1, 3, 25]))) for _ in range(40_000)]
    write_file(
        "in",
        "".join(f"<{' ' * (i % 3)}id={'0' * (i % 2)}{number}\t{host} >\n" for i, (host, number) in enumerate(links)),
    )
    ids = defaultdict(set)
    for host, number in links:
        ids[host].add(number)
    expected = "".join(f"{host}\t{' '.join(map(str, sorted(ids[host])))}\n" for host in sorted(ids))
    assert run_and_read_output("inverted-index", "in", ranks=ranks).decode() == expected


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_wordcount_by_letter(ranks):
    text = make_random_text(200_000)
    run_and_read_output("wordcount-by-letter", write_file("in", text), ranks=ranks)
    actual, expected = defaultdict(bytes), defaultdict(list)
    for path in list_visible_files("out"):
        actual[path.name.split("-r-")[0]] += path.read_bytes()
    for word in split_words(text):
        expected[word[:1].lower().decode() if word[:1].isalnum() else "other"].append(word)
    assert actual == {name: format_counts(words) for name, words in expected.items()}


@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_word_index(ranks):
    files = {"in/a": b"\xef\xbb\xbf" + make_random_text(200_000), "in/b": b"start x\r\n" * 30_000}
    occurrences = defaultdict(list)
    for name, text in files.items():
        write_file(name, text)
        for word in re.compile(rb"[^ \t\f\r\n]+").finditer(text, 3 if name == "in/a" else 0):
            occurrences[word[0]].append(b"%s:%d" % (name.encode(), word.start()))
    expected = join_lines(word + b"\t" + b" ".join(occurrences[word]) for word in sorted(occurrences))
    assert run_and_read_output("word-index", "in", "--memory", "1M", ranks=ranks) == expected


@pytest.mark.parametrize(("ranks", "k"), [(1, 21), (2, 32), (5, 3)])
def test_kmer_count(ranks, k):
    rng = random.Random(4)
    reads = ["".join(rng.choices("ACGT" * 20 + "acgtN", k=rng.choice([0, 10, 150]))) for _ in range(400)]
    reads.append("".join(rng.choices("ACGT", k=90_000)))

    def wrap_lines(text):
        return "".join(text[i : i + 7] + "\r\n" for i in range(0, len(text), 7))

    fastq = "".join(f"@r\n{read}\n+\n{'@' * len(read)}\n" for read in reads)
    inputs = {
        "a.fa": "".join(f">r\n{wrap_lines(read)}" for read in reads),
        "rna.fa": "".join(f">r\n{read.replace('T', 'U').replace('t', 'u')}\n" for read in reads),
        "grouped.fa": "".join(f" >r\n{read[:5]} {read[5:]}\n" for read in reads),
        "a.fq": fastq,
        "a.fq.gz": gzip.compress(fastq.encode()),
        "wrapped.fq": "".join(f"@r\n{wrap_lines(read)}+\n{wrap_lines('+' * len(read))}" for read in reads),
    }
    kmers = [read[i : i + k].upper() for read in reads for i in range(len(read) - k + 1)]
    complement = str.maketrans("ACGT", "TGCA")
    expected = format_counts(min(kmer, kmer[::-1].translate(complement)).encode() for kmer in kmers if "N" not in kmer)
    for name, contents in inputs.items():
        assert run_and_read_output("kmer-count", write_file(name, contents), "-D", f"k={k}", ranks=ranks) == expected, (
            name
        )
    valid_record = "@r\nACGT\n+\nIIII\n"
    for preceding_count in range(498, 502):
        write_file(
            "bad.fq", valid_record * preceding_count + "@r\nACGT\nIIII\n" + valid_record * (999 - preceding_count)
        )
        assert "bad.fq, line" in run_expecting_error("kmer-count", "bad.fq", "-o", "bad", "--split-size", "9K")
    assert "ends inside" in run_expecting_error(
        "kmer-count", write_file("truncated.fq", fastq[:-9]), "-o", "truncated", ranks=ranks
    )
