"""Compression, encodings and SequenceFiles, against other tools and Hadoop's own files."""

import bz2
import gzip
import io
import lzma
import random
import shutil
import sqlite3
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest
from harness import (
    HADOOP_FILES,
    ROOT,
    format_counts,
    generate_input,
    list_visible_files,
    make_random_text,
    read_concatenated,
    read_report,
    run_and_read_output,
    run_cat,
    run_expecting_error,
    run_faro,
    run_program,
    split_words,
    write_file,
)

TEXT = make_random_text(400_000)
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "deflate": zlib.compress,
    "zst": lambda data: run_program("zstd", input=data),
    "lz4": lambda data: run_program("lz4", input=data),
    "lzo": lambda data: run_program("lzop", input=data),
}


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_compressed_input(extension):
    compressed = COMPRESSORS[extension](TEXT[:150_000]) + COMPRESSORS[extension](TEXT[150_000:])
    name = f"in.{extension}"
    assert run_and_read_output("wordcount", write_file(name.upper(), compressed), ranks=2) == format_counts(
        split_words(TEXT)
    )
    assert run_cat(name.upper()) == TEXT
    for corrupted in (
        compressed[:-3],
        compressed[:9000] + bytes(byte ^ 0x55 for byte in compressed[9000:9050]) + compressed[9050:],
        b"",
        compressed + b"junk" * 9,
    ):
        if corrupted or extension != "lz4":  # Hadoop writes an empty .lz4 as a file of size 0.
            assert name in run_expecting_error("wordcount", write_file(name, corrupted), "-o", "failed", ranks=1)


def test_lz4_legacy_and_skippable_frames():
    skippable = b"\x53\x2a\x4d\x18\x04\0\0\0abcd"
    legacy, standard = run_program("lz4", "-l", input=TEXT), run_program("lz4", input=TEXT)
    assert run_cat(write_file("a.lz4", legacy + legacy + standard)) == TEXT * 3
    assert run_cat(write_file("b.lz4", skippable + standard + skippable + legacy + skippable)) == TEXT * 2
    assert "truncated" in run_expecting_error("wordcount", write_file("c.lz4", legacy[:-1]), "-o", "out")


def test_bgzf_without_end_marker_gives_a_warning():
    def make_bgzf_block(data):
        body = gzip.compress(data)[10:]
        return b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 17) + body

    for trailer, is_warning_expected in ((b"", True), (make_bgzf_block(b""), False)):
        path = write_file("in.bgz", make_bgzf_block(b"word\n") + trailer)
        stderr = run_faro("wordcount", path, "-o", "out", "--overwrite").stderr
        assert (b"may be truncated" in stderr) == is_warning_expected
        assert read_concatenated("out") == b"word\t1\n"


def make_binary_files():
    """Returns (file name, contents, expected part of the error message) for files that are not text."""
    text = b"".join(b"%d\n" % (number**3) for number in range(3000))
    write_file("member", text)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zip_file:
        zip_file.write("member")
    database = sqlite3.connect("database")
    database.execute("create table t (x)")
    database.close()
    pax_archive = io.BytesIO()
    with tarfile.open(fileobj=pax_archive, mode="w:gz", format=tarfile.PAX_FORMAT) as tar_file:
        tar_file.add("member")
    return [
        *(("in", run_program("tar", "-c", "-H", variant, "member"), "tar archive") for variant in ("v7", "gnu")),
        ("in.tar.gz", pax_archive.getvalue(), "tar archive"),
        ("in", archive.getvalue(), "zip archive"),
        ("in", Path("database").read_bytes(), "SQLite"),
        ("in", (ROOT / "tests/command/version_1/hdf5/result.h5").read_bytes(), "HDF5"),
        ("in", bytes(512) + b"\x89HDF\r\n\x1a\n", "HDF5"),
        ("in", b"PAR1\x15\x04\x15\x20", "Parquet"),
        ("in", b"Obj\x01\x04\x14avro.codec", "Avro"),
        ("in", b"ORC\n\x06\x12\x04\x08\x03P\0", "ORC"),
        ("in", b"ARROW1\0\0\xff\xff\xff\xff", "Arrow"),
        ("in", b"\xff\xff\xff\xff\x78\0\0\0\x10\0\0\0", "Arrow stream"),
        ("in", b"CDF\x01\0\0\0\0", "NetCDF"),
        ("in.gz", gzip.compress(b"BAM\x01\0\0\0\0"), "BAM"),
        ("in", b"%PDF-1.7\n", "PDF"),
        *(("in", compress(text), f"end in .{extension}") for extension, compress in COMPRESSORS.items()),
        ("in", zlib.compress(b"short\n"), "zlib"),
        ("in", run_program("pzstd", "-c", input=text), "end in .zst"),
        ("in", run_program("lz4", "-l", input=text), "end in .lz4"),
        ("in.lzma", lzma.compress(text, lzma.FORMAT_ALONE), "lzma"),
        ("in.Z", b"\x1f\x9d\x90a\x14\0", "compress (.Z)"),
        ("in.sz", b"\xff\x06\0\0sNaPpY", "framed Snappy"),
        *(("in", (HADOOP_FILES / name).read_bytes(), "Hadoop") for name in ("counts.lz4", "counts.snappy")),
        ("in.gz", gzip.compress(bz2.compress(text)), "compressed twice"),
    ]


def test_text_jobs_reject_binary_files():
    for name, contents, expected_message in make_binary_files():
        assert expected_message in run_expecting_error("wordcount", write_file(name, contents), "-o", "out")


@pytest.mark.parametrize("encoding", ["UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"])
def test_wide_text_without_a_byte_order_mark_requires_its_encoding(encoding):
    for text in ("one two", "id\n张三上学\n李四回家\n" * 500, "привет мир\r\n"):
        write_file("in", text.encode(encoding))
        assert f"--encoding {encoding}" in run_expecting_error("wordcount", "in", "-o", "failed")
        assert run_and_read_output("wordcount", "in", "--encoding", encoding) == format_counts(
            split_words(text.encode())
        )
    assert f"--encoding {encoding}" in run_expecting_error("wordcount", "in", "-o", "failed", "--encoding", "Latin-1")


def test_text_that_resembles_a_binary_format_is_read():
    rng = random.Random(1)
    prefixes = [b"PAR1", b"PARENT", b"ORC\n", b"Obj", b"SEQ", b"CDF", b"BAM", b"BZh9", b"x^2", b"%PDF-1.4 "]
    texts = [prefix + b" ordinary text\n" * count for prefix in prefixes for count in (1, 500)]
    texts += [bytes(count) + b"log line\n" for count in (1, 3, 7, 4096)]
    texts += [b"./a\0./bc\0./d e\0", b"k\0v\n" * 50, b"line\n\0" * 50]
    texts += [rng.randbytes(size) for size in (5, 30, 5000) for _ in range(100)]
    for index, text in enumerate(texts):
        write_file(f"in/{index}", text)
    assert run_and_read_output("wordcount", "in") == format_counts(word for text in texts for word in split_words(text))


def test_values_keep_input_order_across_uneven_compressed_files():
    sizes = [10, 600, 500, 200, 100, 100, 200]
    for i, size in enumerate(sizes):
        write_file(f"in/{i}.gz", gzip.compress(b"w " + make_random_text(size * 300, seed=i).replace(b"w", b"v")))
    output = run_and_read_output("word-index", "in", ranks=3)
    assert output == run_and_read_output("word-index", "in")
    assert b"\nw\t" + b" ".join(b"in/%d.gz:0" % i for i in range(len(sizes))) + b"\n" in output


@pytest.mark.parametrize(
    ("codec", "tool"),
    [("gzip", "gzip"), ("zstd", "zstd"), ("bzip2", "bzip2"), ("lzo", "lzop"), ("lz4", None), ("snappy", None)],
)
def test_compressed_output(codec, tool):
    generate_input("words", "3M")
    write_file("empty", "")
    for job, source in (("wordcount-by-letter", "in"), ("sort", "in"), ("sort", "empty")):
        expected = run_and_read_output(job, source, ranks=2)
        run_and_read_output(job, source, "--compress", codec, ranks=2)
        assert run_cat("out") == expected
        if tool:
            assert run_program(tool, "-dc", *list_visible_files("out")) == expected
        if job == "sort":
            run_faro(job, source, "-o", "seq", "--overwrite", "--format", "seq", "--compress", codec, ranks=3)
            assert run_cat("seq") == expected


@pytest.mark.parametrize(
    ("encoding", "option"), [("utf-16", None), ("utf-8-sig", "GBK"), ("gbk", "GBK"), ("big5", "Big5")]
)
def test_encodings(encoding, option):
    text = "中文 文字\r\n中文\n" * 30_000
    options = ["--encoding", option] if option else []
    assert (
        run_and_read_output("wordcount", write_file("in", text.encode(encoding)), *options, ranks=3).decode()
        == "中文\t60000\n文字\t30000\n"
    )


def test_files_written_by_hadoop():
    for path in HADOOP_FILES.glob("*.seq"):
        assert run_cat(path) == (HADOOP_FILES / "seq-contents.txt").read_bytes(), path
        assert "SequenceFile" in run_expecting_error("wordcount", path, "-o", "out")
    for path in HADOOP_FILES.glob("counts.*"):
        assert run_cat(path) == format_counts(split_words((HADOOP_FILES / "words.txt").read_bytes())), path


def test_sequence_files_reject_types_without_a_writable():
    generate_input("urls", "1K")
    assert "ArrayWritable<Text>" in run_expecting_error("url-count", "in", "-o", "out", "--format", "seq", status=2)


def test_results_of_format_version_1_still_open():
    shutil.copytree(ROOT / "tests/command/version_1", "old")
    expected = "one\t1\ntwo\t2\n张\t1\n".encode()
    for name in ("text", "hdf5", "hdf5-fixed", "seq"):
        assert run_cat(f"old/{name}") == expected
        assert read_report(f"old/{name}")["faro_report_version"] == 1
        run_faro("sort", write_file("in", "new"), "-o", f"old/{name}", "--overwrite")
        assert read_concatenated(Path("old", name)) == b"new\n"


@pytest.mark.parametrize("name", ["version_1/hdf5-arrays", "version_2/hdf5-particles", "version_2/hdf5-grids"])
def test_hdf5_results_of_each_version_still_open(name):
    sample = ROOT / "tests/command" / name
    assert run_cat(sample) == sample.with_suffix(".txt").read_bytes()


@pytest.mark.parametrize("extension", ["deflate", "gz"])
def test_many_short_members(extension):
    members = [TEXT[size * 100 : size * 101] for size in range(1200)]
    assert run_cat(write_file(f"in.{extension}", b"".join(map(COMPRESSORS[extension], members)))) == b"".join(members)


@pytest.mark.parametrize("memory", ["1M", "1G"])
def test_a_csv_dialect_does_not_depend_on_the_memory_budget(memory):
    rows = [f"{i};{'x' * 3000};{'2.5' if i == 90 else '1,234'};k\n" for i in range(100)]
    assert "is ambiguous" in run_expecting_error(
        "mixed-mean", write_file("in", "".join(rows)), "-o", "out", "--memory", memory
    )
