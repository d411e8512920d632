"""N-by-k columns, nulls, grids and attributes, written and read by the jobs of hdf5_jobs.cpp."""

import itertools

import h5py
import numpy as np
import pytest
from harness import HDF5_JOBS, read_report, run_and_read_output, run_cat, run_expecting_error, run_faro, run_program
from numpy.testing import assert_array_equal

COMPRESSIONS = [(), ("--compress", "gzip")]


def open_result(*arguments, ranks=1):
    run_faro(*arguments, "-o", "out", "--overwrite", "--format", "hdf5", ranks=ranks, program=HDF5_JOBS)
    return h5py.File("out/result.h5")


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_fixed_arrays_are_n_by_k_datasets(ranks, compression):
    ids = np.arange(30_000)
    with open_result("particles", ids.size, "--memory", "2M", *compression, ranks=ranks) as file:
        particles = file["PartType1"]
        assert_array_equal(particles["position"], np.column_stack([ids * 0.5, ids + 0.25, -ids]))
        assert particles["position"].compression == ("gzip" if compression else None)
        assert particles["matrix"].shape == (ids.size, 3, 2) and particles["matrix"].dtype == np.int16
        assert particles["matrix"][17].tolist() == [[7, 1], [2, 3], [4, 7]]
        assert_array_equal(particles["track/data"][:, 0], np.repeat(ids, ids % 3))


@pytest.mark.parametrize("count", [0, 1, 100])
@pytest.mark.parametrize("strings", ["offsets", "fixed"])
def test_shaped_and_null_columns_print_as_text(count, strings):
    expected = run_and_read_output("particles", count, program=HDF5_JOBS)
    with open_result("particles", count, "--hdf5-strings", strings, ranks=2) as file:
        assert file["PartType1/position"].shape == (count, 3)
    assert run_cat("out") == expected
    run_program("h5dump", "-o", "dump", "out/result.h5")


def test_a_null_has_a_placeholder_and_a_mask():
    ids = np.arange(100)
    with open_result("particles", ids.size, ranks=2) as file:
        particles = file["PartType1"]
        assert_array_equal(particles["mass"], np.where(ids % 3 == 0, np.nan, ids))
        for name, period in [("mass", 3), ("label", 4), ("spin", 5)]:
            assert particles[name].attrs["null_mask"] == f"{name}_is_null".encode()
            assert_array_equal(particles[f"{name}_is_null"], ids % period == 0)
        assert_array_equal(particles["spin"][:3], [[np.nan, np.nan], [1, np.nan], [2, 1]])
        assert_array_equal(particles["spin_element_is_null"][:, 1], (ids % 5 != 0) & (ids % 2 != 0))
        assert_array_equal(particles["never_null"], ids)
        assert "never_null_is_null" not in particles and not particles["never_null"].attrs


def test_attributes_and_the_output_group():
    with open_result("particles", 20_000, ranks=3) as file:
        assert set(file) == {"Header", "PartType1"}
        assert file.attrs["author"].decode() == "张三" and file["PartType1/position"].attrs["units"] == b"kpc"
        header, flags = file["Header"].attrs, file["Header/Flags"].attrs
        assert header["BoxSize"] == 100 and header["type"] == b""
        assert header["MassTable"].dtype == np.float32 and header["MassTable"].tolist() == [0, 1.5]
        assert flags["periodic"] is np.True_ and flags["none"].shape == (0,)
        assert flags["large"].tolist() == [2**64 - 1] * 20_000


def count_points(shape, point_count):
    i = np.arange(point_count)
    counts = np.zeros(shape, "i4")
    np.add.at(counts, (i * i % shape[0], i * 7 % shape[1], i * (i // 3) % shape[2]), 1)
    return counts


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_a_dataset_is_written_as_a_grid(ranks, compression):
    shape = (61, 53, 101)
    expected = count_points(shape, 20_000)
    with open_result("deposit", *shape, 20_000, "--memory", "2M", *compression, ranks=ranks) as file:
        assert_array_equal(file["step/density"], expected)
        assert_array_equal(file["step/counts"], np.where(expected == 0, -1, expected))
        assert file["step/counts"].fillvalue == -1 and file["step/counts"].dtype == np.int32
        assert file["step/density"].attrs["time"] == 0.5
        assert file["step/density"].compression == ("gzip" if compression else None)


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 2, 150_001), (3, 401, 307), (200_003, 1, 2)])
def test_a_grid_larger_than_the_budget_is_written_by_mappers(shape, compression):
    with open_result("dense-grid", *shape, "--memory", "1M", *compression, ranks=3) as file:
        assert_array_equal(file["density"], np.arange(np.prod(shape)).reshape(shape) % 1009)
    assert read_report()["bytes_spilled"] > 0 or shape == (1, 1, 1)


@pytest.mark.parametrize("point_count", [0, 9])
def test_cat_prints_each_cell_of_a_grid(point_count):
    shape = (2, 3, 4)
    counts = count_points(shape, point_count)
    run_faro("deposit", *shape, point_count, "-o", "out", ranks=2, program=HDF5_JOBS)
    cells = list(itertools.product(*map(range, shape)))
    expected = [(*cell, counts[cell] or -1) for cell in cells] + [(*cell, float(counts[cell])) for cell in cells]
    assert run_cat("out").decode().splitlines() == ["\t".join(map(str, row)) for row in expected]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("duplicate-cell", "the cell (2, 3) of the grid density is written twice"),
        ("negative-index", "the cell (1, -1) is outside the grid density, whose shape is (4, 5)"),
        ("large-index", "the cell (20) is outside"),
        ("index-count", "the cell (1, 1, 1) is outside"),
        ("empty-shape", "it needs positive sizes"),
        ("other-shape", "different types, shapes or fill values"),
        ("table-and-grid", "different types"),
        ("attribute-values", '"step" of /Header: it is set to different values'),
        ("reserved-attribute", "Faro writes that attribute"),
        ("attribute-in-dataset", "/density is a dataset, not a group"),
    ],
)
def test_misuse_fails_without_aborting_mpi(mistake, message):
    text = run_expecting_error(mistake, "-o", "out", ranks=2, program=HDF5_JOBS)
    assert message in text and "MPI_ABORT" not in text


@pytest.mark.parametrize("layout", [{}, {"chunks": (7, 11, 13), "compression": "gzip"}, {"chunks": (23, 101, 50)}])
@pytest.mark.parametrize("ranks", [1, 3])
def test_cells_have_their_indices(layout, ranks):
    values = np.random.default_rng(1).random((23, 101, 67))
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("g/x", data=values.astype(">f8"), **layout)
        file.create_dataset("g/compound", data=np.rec.fromarrays([-values, values], names="a,b"), **layout)
    for path in ("g/x", "g/compound/b"):
        with open_result("copy-floats", "in.h5", path, "unspecified", "--split-size", "200K", ranks=ranks) as file:
            assert_array_equal(file["copy"], values.astype("f4"))


def test_a_grid_is_a_valid_input():
    run_faro("deposit", 9, 8, 7, 300, "-o", "grid", "--compress", "gzip", program=HDF5_JOBS)
    with open_result("copy-integers", "grid", "step/density", "unspecified", ranks=2) as file:
        assert_array_equal(file["copy"], count_points((9, 8, 7), 300))


def test_missing_and_invalid_cells():
    with h5py.File("in.h5", "w") as file:
        file["x"] = np.array([[[1, 2], [-9, 333]]], "i2")
        file["x"].attrs["_FillValue"] = np.int16(-9)
        file["bad"], file["matrix"], file["text"] = [[[1, 2], [3, 666]]], [[1]], [[[b"ab"]]]
    for job, mode, missing in [("floats", "decoded", np.nan), ("integers", "raw", -9), ("integers", "skip", -1)]:
        with open_result(f"copy-{job}", "in.h5", "x", mode) as file:
            assert_array_equal(file["copy"], [[[1, 2], [missing, 333]]])
    assert read_report()["counters"]["HDF5 cells skipped for a missing value"] == 1
    for path, mode, message in [
        ("x", "unspecified", "encoded with the attributes _FillValue"),
        ("x", "decoded", "missing value in cell (0, 1, 0)"),
        ("bad", "raw", "cell (0, 1, 1)"),
        ("matrix", "raw", "has the shape (1, 1), but the job reads 3 dimensions"),
        ("text", "raw", "holds text"),
        ("typo/x", "raw", "no input file has the dataset typo/x"),
    ]:
        assert message in run_expecting_error("copy-integers", "in.h5", path, mode, "-o", "bad", program=HDF5_JOBS)


def test_a_job_reads_arrays_nulls_and_attributes_of_a_result():
    run_faro("particles", 30_000, "-o", "in", "--format", "hdf5", program=HDF5_JOBS)
    lines = run_and_read_output("read-particles", "in", "--split-size", "1M", ranks=2, program=HDF5_JOBS).splitlines()
    assert [line.decode() for line in lines] == [
        f"{i}\t{i % 10},1,2,3,4,{i % 10}\t{i}.0\t{','.join([f'{i}.0,2.0'] * (i % 3))}\t1.5"
        for i in range(30_000)
        if i % 3 != 0 and i % 4 != 0
    ]
    output = run_faro("attributes", "in", "-o", "out", "--overwrite", ranks=2, program=HDF5_JOBS).stdout
    assert output.decode() == f"张三\t100\t0.0,1.5\t{2**64 - 1}\n"
    columns = ["--dataset=PartType1/spin/1", "--dataset=PartType1/track", "--dataset=@author"]
    assert run_cat("in", *columns).decode().splitlines()[:3] == [
        "NaN\t\t张三",
        "NaN\t1.0,2.0\t张三",
        "1.0\t2.0,2.0,2.0,2.0\t张三",
    ]


def test_an_attribute_is_a_column_with_one_value_per_file():
    for index in range(2):
        with h5py.File(f"{index}.h5", "w") as file:
            file["gas/mass"], file["gas/a@b"], file["text"] = [1.0, 2.0 + index], [5, 6], [b"a", b"b"]
            file["gas"].attrs.update(time=index + 0.5, sizes=[3, 4], names=["x", "y"], periodic=True)
    stats = ["h5-stats", "0.h5", "1.h5", "-D", "value=gas/mass", "-D"]
    assert run_and_read_output(*stats, "key=gas@time", ranks=2) == b"0.5\t2\t1.5\t1.0\t2.0\n1.5\t2\t2.0\t1.0\t3.0\n"
    assert run_cat("0.h5", "--dataset=gas/a@b", "--dataset=gas@names/1") == b"5\ty\n6\ty\n"
    assert run_cat("0.h5", "1.h5", "--dataset=gas@sizes", "--dataset=gas@periodic") == b"3,4\t1\n" * 2
    for key, message in [
        ("gas@typo", "/gas in 0.h5 has no attribute typo"),
        ("gas@sizes", "has 2 values; specify one, as in gas@sizes/0"),
        ("gas@sizes/2", "has only 2 values"),
    ]:
        assert message in run_expecting_error(*stats, f"key={key}", "-o", "bad")


@pytest.mark.parametrize("box_size", [128, 0.5, "100"])
def test_an_attribute_is_not_coerced(box_size):
    with h5py.File("in.h5", "w") as file:
        file.attrs["author"] = "a"
        file.create_group("Header/Flags").attrs["large"] = [1, 2]
        file["Header"].attrs.update(BoxSize=box_size, MassTable=[1])
    text = run_expecting_error("attributes", "in.h5", "-o", "out", program=HDF5_JOBS)
    assert "Header@BoxSize in in.h5 holds" in text and "int8_t" in text


@pytest.mark.parametrize("chunks", [None, (50, 1, 1), (7, 2, 30), (50, 3, 100)])
def test_one_column_of_a_wide_dataset(chunks):
    values = np.arange(50 * 3 * 100).reshape(50, 3, 100)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("numbers", data=values, chunks=chunks)
        file.create_dataset("texts", data=values.astype("S5"), chunks=chunks)
        file.create_dataset("arrays", (50, 3, 25), [("a", "i8", 4)], chunks=chunks and (9, 1, 2))[...] = values.view(
            [("a", "i8", 4)]
        )
    for index in (0, 157, 299):
        output = run_cat("in.h5", *(f"--dataset={path}/{index}" for path in ("numbers", "texts", "arrays/a")))
        assert_array_equal(np.array(output.split(), int), np.repeat(values.reshape(50, -1)[:, index], 3))


def test_one_column_reads_only_its_own_chunks():
    with h5py.File("in.h5", "w") as file:
        matrix = file.create_dataset("x", (100_000, 1000), "f4", chunks=(100_000, 1), compression="gzip")
        matrix[:, 1:3] = [1, 2]
        matrix.id.write_direct_chunk((0, 0), b"not gzip data")
    stats = ["h5-stats", "in.h5", "-D", "key=x/1", "-D", "value=x/2", "--memory", "64M"]
    assert run_and_read_output(*stats) == b"1.0\t100000\t2.0\t2.0\t2.0\n"
    assert read_report()["peak_memory"]["max"] < 64 << 20
