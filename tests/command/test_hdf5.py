"""HDF5 output, verified with h5py and h5dump, and HDF5 input that h5py wrote."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import (
    generate_input,
    make_random_text,
    read_report,
    run_and_read_output,
    run_cat,
    run_expecting_error,
    run_faro,
    run_program,
    write_file,
)

FIXED_STRINGS = ("--hdf5-strings", "fixed")


def read_strings(column):
    if isinstance(column, h5py.Dataset):
        return list(column[:])
    data, offsets = column["data"][:].tobytes(), column["offsets"][:]
    return [data[begin:end] for begin, end in zip(offsets[:-1], offsets[1:], strict=True)]


def check_dataset_is_readable(name, item):
    if isinstance(item, h5py.Dataset):
        assert item[:].shape == item.shape, name


def check_equals_text(*arguments, ranks=3, layouts=((), FIXED_STRINGS)):
    expected = run_and_read_output(*arguments, ranks=ranks)
    for layout in layouts:
        run_and_read_output(*arguments, "--format", "hdf5", *layout, ranks=ranks)
        assert run_cat("out") == expected
        run_program("h5dump", "-o", "dump", "out/result.h5")
        with h5py.File("out/result.h5") as file:
            file.visititems(check_dataset_is_readable)
            assert "output" in file


def write_stats_input():
    with h5py.File("in.h5", "w") as file:
        file["k"], file["v"] = [1, 2, 1], [0.5, 2, 3]
    return ["in.h5", "-D", "key=k", "-D", "value=v"]


JOB_INPUTS = {
    "wordcount": "words",
    "sort": "words",
    "terasort": "tera",
    "average-scores": "scores",
    "url-count": "urls",
    "month-dow-sort": "flights",
    "wordcount-by-letter": "words",
    "inverted-index": "links",
    "word-index": "words",
    "pagerank": "edges",
    "teragen": lambda: [100],
    "generate": lambda: ["links", "2K"],
    "mixed-mean": lambda: [write_file("in", "1,a,2.5,k\n")],
    "kmer-count": lambda: [write_file("in", ">r\nACGTAC\n"), "-D", "k=3"],
    "join": lambda: [write_file("in", "1,a\n2,b\n"), "in"],
    "streaming": lambda: [write_file("in", "b\t1\na\n"), "-mapper", "cat"],
    "h5-stats": write_stats_input,
}


@pytest.mark.parametrize("job", JOB_INPUTS)
def test_every_job_writes_hdf5(job):
    source = JOB_INPUTS[job]
    if isinstance(source, str):
        generate_input(source, 20_000)
    check_equals_text(job, *(["in"] if isinstance(source, str) else source()))


@pytest.mark.parametrize(
    "text",
    ["", "one", "张三 李四 张三", make_random_text(100_000).replace(b"\0", b"\1") + b" a\0b"],
    ids=["empty", "one", "chinese", "bytes"],
)
def test_edge_case_keys_round_trip(text):
    check_equals_text(
        "wordcount",
        write_file("in", text),
        ranks=5,
        layouts=((), FIXED_STRINGS, ("--compress", "gzip"), (*FIXED_STRINGS, "--compress", "gzip")),
    )


@pytest.mark.parametrize("layout", [(), FIXED_STRINGS])
def test_result_layout(layout):
    run_and_read_output("wordcount", write_file("in", "b 张 b"), "--format", "hdf5", *layout, ranks=2)
    with h5py.File("out/result.h5") as file:
        assert read_strings(file["output/key"]) == [b"b", "张".encode()]
        assert file["output/value"].dtype == np.int64 and list(file["output/value"]) == [2, 1]
        assert file.attrs["faro_format_version"] == 2 and file.attrs["job"] == b"wordcount"
        assert json.loads(file.attrs["inputs"]) == ["in"] and json.loads(file.attrs["parameters"]) == {"top": "0"}
    run_and_read_output("h5-stats", *write_stats_input(), "--format", "hdf5", *layout)
    with h5py.File("out/result.h5") as file:
        assert list(file["output/count"]) == [2, 1] and list(file["output/mean"]) == [1.75, 2]
    run_and_read_output("wordcount-by-letter", write_file("in", "Ab b"), "--format", "hdf5", *layout, ranks=2)
    with h5py.File("out/result.h5") as file:
        assert set(file) == {"a", "b", "output"} and read_strings(file["a/key"]) == [b"Ab"]


def test_one_long_key_among_a_million():
    write_file("in", b"x" * 1_000_000 + b"".join(b"\n%d" % i for i in range(1_000_000)))
    expected = run_and_read_output("wordcount", "in", ranks=2)
    run_and_read_output("wordcount", "in", "--format", "hdf5", ranks=2)
    assert run_cat("out") == expected and Path("out/result.h5").stat().st_size < 24_000_000
    assert "would pad" in run_expecting_error(
        "wordcount", "in", "-o", "fixed", "--format", "hdf5", *FIXED_STRINGS, ranks=2
    )
    assert "ends in a NUL" in run_expecting_error(
        "sort", write_file("nul", "a\0"), "-o", "fixed", "--format", "hdf5", *FIXED_STRINGS
    )


@pytest.mark.parametrize("compression", [(), ("--compress", "gzip")])
def test_output_and_values_larger_than_memory(compression):
    write_file("in", "same other\n" * 300_000)
    expected = run_and_read_output("word-index", "in")
    run_and_read_output("word-index", "in", "--format", "hdf5", "--memory", "1M", *compression, ranks=3)
    assert run_cat("out") == expected
    with h5py.File("out/result.h5") as file:
        assert file["output/value/data"].compression == ("gzip" if compression else None)


def check_stats(keys, values, key, value, ranks):
    lines = (
        run_and_read_output("h5-stats", "in", "-D", f"key={key}", "-D", f"value={value}", ranks=ranks)
        .decode()
        .splitlines()
    )
    assert len(lines) == np.unique(keys).size
    for line, expected_key in zip(lines, np.unique(keys), strict=True):
        name, count, mean, minimum, maximum = line.split("\t")
        group = values[keys == expected_key].astype(float)
        assert name == str(expected_key)
        assert (int(count), float(minimum), float(maximum)) == (group.size, group.min(), group.max())
        assert float(mean) == pytest.approx(group.mean(), rel=1e-12, abs=1e-15)


@pytest.mark.parametrize("ranks", [1, 3])
def test_h5_stats_equals_numpy(ranks):
    rng = np.random.default_rng(1)
    ids, position = rng.integers(-5, 20, 90_000), rng.normal(size=(90_000, 3)).astype("f4")
    names = np.array(["gas", "星", "dark matter"])[ids % 3]
    encoded = np.char.encode(names, "utf-8")
    Path("in").mkdir()
    with h5py.File("in/0.h5", "w") as file:
        file["other"] = [1]
    for i, (rows, options) in enumerate(
        [
            (slice(0, 60_000), {"chunks": True, "compression": "gzip", "shuffle": True}),
            (slice(0, 0), {}),
            (slice(60_000, None), {}),
        ]
    ):
        with h5py.File(f"in/{i + 1}.h5", "w") as file:
            byte_order = ">" if i == 0 else "<"
            file.create_dataset("p/id", data=ids[rows].astype(byte_order + "i2"), **options)
            file.create_dataset("p/position", data=position[rows].astype(byte_order + "f4"), **options)
            file["p/signed"], file["p/large"] = ids[rows].astype(byte_order + "i4"), ids[rows] * 100_000_000
            file["p/unsigned"] = ((ids[rows] + 5) * 170_000_000).astype(byte_order + "u4")
            file["p/fixed"] = encoded[rows]
            file.create_dataset("p/variable", data=names[rows].astype(object), dtype=h5py.string_dtype())
            table = np.zeros(ids[rows].size, [("name", "S16"), ("inner", [("id", ">u8"), ("at", "f4", 3)])])
            table["name"], table["inner"]["id"], table["inner"]["at"] = (encoded[rows], ids[rows] + 5, position[rows])
            file["p/table"] = table
    check_stats(ids, ids * 100_000_000, "p/signed", "p/large", ranks)
    check_stats((ids + 5) * 170_000_000, ids, "p/unsigned", "p/signed", ranks)
    check_stats(ids, position[:, 2], "p/id", "/p/position/2", ranks)
    check_stats(names, ids, "p/fixed", "p/id", ranks)
    check_stats(names, position[:, 0], "p/variable", "p/table/inner/at/0", ranks)
    check_stats(names, ids + 5, "p/table/name", "p/table/inner/id", ranks)
    check_stats(ids + 5, ids, "p/table/inner/id", "p/id", ranks)
    first_row = (
        run_cat("in/1.h5", "--dataset", "p/variable", "--dataset", "p/position").split(b"\n")[0].decode().split("\t")
    )
    assert first_row[0] == names[0] and np.array_equal(np.array(first_row[1].split(","), "f4"), position[0])


@pytest.mark.parametrize("layout", [(), FIXED_STRINGS])
def test_a_result_is_a_valid_input(layout):
    run_faro("wordcount", write_file("in", "b a b"), "-o", "counts", "--format", "hdf5", *layout)
    output = run_and_read_output("h5-stats", "counts", "-D", "key=output/key", "-D", "value=output/value", ranks=2)
    assert output == b"a\t1\t1.0\t1.0\t1.0\nb\t1\t2.0\t2.0\t2.0\n"


def test_long_texts_among_short_ones_are_read_within_the_budget():
    words = [f"{i}" for i in range(100_000)] + [f"x{i}" * 1000 for i in range(300)]
    run_faro("wordcount", write_file("in", " ".join(words)), "-o", "counts", "--format", "hdf5")
    columns = ["-D", "key=output/key", "-D", "value=output/value"]
    assert run_and_read_output("h5-stats", "counts", *columns, "--memory", "2M").count(b"\n") == len(words)


def test_invalid_hdf5_input_is_rejected():
    with h5py.File("source.h5", "w") as file:
        file["x"] = [1.0, np.nan, 3.0]
    with h5py.File("in.h5", "w") as file:
        file["k"], file["short"], file["wide"], file["text"] = ([1, 1, 2], [1], np.ones((3, 2)), [b"a"] * 3)
        file.create_dataset("lzf", data=[1, 2, 3], compression="lzf")
        layout = h5py.VirtualLayout((3,), "f8")
        layout[:] = h5py.VirtualSource("source.h5", "x", (3,))
        file.create_virtual_dataset("virtual", layout)
    assert (
        run_and_read_output("h5-stats", "in.h5", "-D", "key=k", "-D", "value=virtual")
        == b"1\t2\tNaN\tNaN\tNaN\n2\t1\t3.0\t3.0\t3.0\n"
    )
    Path("source.h5").unlink()
    for key, value, message in [
        ("k", "virtual", "source x in source.h5 is unreadable: the file is missing"),
        ("k", "short", "has 3 rows, but short has 1"),
        ("k", "wide", "2 values per row"),
        ("k", "text", "holds text"),
        ("k", "lzf", 'the HDF5 filter "lzf"'),
        ("k", "typo", "no dataset typo"),
        ("typo/k", "typo/v", "no input file has"),
    ]:
        assert message in run_expecting_error(
            "h5-stats", "in.h5", "-D", f"key={key}", "-D", f"value={value}", "-o", "bad", ranks=2
        )
    assert "as HDF5" in run_expecting_error(
        "h5-stats", write_file("text", "a"), "-D", "key=k", "-D", "value=v", "-o", "bad"
    )
    assert "--dataset" in run_expecting_error("cat", "in.h5")


def test_long_variable_strings_are_read_within_the_budget():
    keys = [b"short"] * 5000 + [b"%d" % (i % 2) * 700_000 for i in range(300)]
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("k", data=keys, dtype=h5py.string_dtype())
        file["v"] = np.ones(len(keys))
    arguments = ["h5-stats", "in.h5", "-D", "key=k", "-D", "value=v", "--memory"]
    expected = [(b"0" * 700_000, 150), (b"1" * 700_000, 150), (b"short", 5000)]
    assert run_and_read_output(*arguments, "16M") == b"".join(b"%s\t%d\t1.0\t1.0\t1.0\n" % row for row in expected)
    assert read_report()["peak_memory"]["max"] < 70 << 20
    assert "larger than the limit" in run_expecting_error(*arguments, "1M", "-o", "bad")


def test_a_corrupt_file_is_not_skipped_as_lacking_the_group():
    for name in ("a.h5", "b.h5"):
        with h5py.File(name, "w") as file:
            file["p/k"] = [1]
    write_file("b.h5", Path("b.h5").read_bytes().replace(b"SNOD", b"????"))
    assert "b.h5" in run_expecting_error("h5-stats", "a.h5", "b.h5", "-D", "key=p/k", "-D", "value=p/k", "-o", "out")


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_long_output_path(ranks):
    output = "/".join(["directory" * 10] * 4)
    run_faro("sort", write_file("in", "b\na\n"), "-o", output, "--format", "hdf5", ranks=ranks)
    assert run_cat(output) == b"a\nb\n"
