"""HDF5 as the input and the output of table commands."""

import h5py
import numpy as np
import pytest
from harness import HDF5_JOBS, ROOT, run_cat, run_expecting_error, run_faro, write_file
from numpy.testing import assert_array_equal


def read_table(*arguments, **options):
    return run_faro(*arguments, "-o", "-", "--quiet", **options).stdout.decode()


def read_types(*arguments):
    return dict(line.split()[:2] for line in run_faro("schema", *arguments).stdout.decode().splitlines())


@pytest.mark.parametrize("compression", [(), ("--compress", "gzip")])
@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_order_by_carries_n_by_k_columns(ranks, compression):
    rng = np.random.default_rng(1)
    columns = {
        "ParticleIDs": rng.permutation(20_000).astype("u8") + 2**63,
        "Coordinates": rng.random((20_000, 3), "f4"),
        "Tensor": rng.integers(-9, 9, (20_000, 2, 3), "i2"),
        "Bound": rng.random(20_000) < 0.5,
    }
    for index, rows in enumerate([slice(0, 15_000), slice(0, 0), slice(15_000, None)]):
        with h5py.File(f"snap.{index}.h5", "w") as file:
            for name, values in columns.items():
                file.create_dataset(f"PartType1/{name}", data=values[rows], compression="gzip" if index == 0 else None)
    with h5py.File("snap.3.h5", "w") as file:
        file["PartType0/Masses"] = [1.0]
    options = ["--format", "hdf5", "--memory", "2M", "--split-size", "100K", *compression]
    run_faro("order-by", "snap.*.h5", "--group", "PartType1", "--by", "ParticleIDs", "-o", "out", *options, ranks=ranks)
    order = np.argsort(columns["ParticleIDs"])
    with h5py.File("out/result.h5") as file:
        assert set(file["output"]) == set(columns)
        for name, values in columns.items():
            assert_array_equal(file["output"][name], values[order], strict=True)


def test_a_compound_dataset_is_a_table():
    dtype = [("name", "S8"), ("hit", [("id", ">i4"), ("at", "f8", 2)])]
    with h5py.File("in.h5", "w") as file:
        file["run/events"] = np.array([(b"a", (1, [0.5, 1])), ("张".encode(), (2, [2, 3]))], dtype)
    assert read_table("select", "in.h5", "--group", "/run/events", ranks=2) == (
        'name,hit.id,hit.at\na,1,"[0.5,1.0]"\n张,2,"[2.0,3.0]"\n'
    )
    assert read_table("select", "in.h5", "--columns", "run.events.hit.id") == "run.events.hit.id\n1\n2\n"
    assert read_table("group-by", "in.h5", "--group", "run/events", "--agg", "count") == "count\n2\n"


def test_missing_values_are_null_and_packed_values_are_decoded():
    with h5py.File("in.nc", "w", track_order=True, userblock_size=512) as file:
        file["temperature"] = np.array([10, -999, 30], "i2")
        file["temperature"].attrs.update(_FillValue=np.int16(-999), scale_factor=0.5, add_offset=270.0)
        file["count"] = np.array([255, 1, 2], "u1")
        file["count"].attrs["_FillValue"] = np.uint8(255)
        file["station"] = ["a", "", "c"]
        file["time"] = np.zeros(7)
        file["time"].attrs["NAME"] = "This is a netCDF dimension but not a netCDF variable."
    assert read_table("select", "in.nc") == 'temperature,count,station\n275.0,,a\n,1,""\n285.0,2,c\n'


@pytest.mark.parametrize("strings", ["offsets", "fixed"])
def test_types_and_nulls_round_trip(strings):
    text = (
        "z,a/b,.,flag,day,time,price,large,empty,z_is_null\n"
        "1,0.5,x,true,2024-02-29,2024-01-02 03:04:05.5,1.25,12345678901234567890123,,5\n"
        ",,,,,,,,,6\n"
        '3,NaN,"",false,1969-12-31,1970-01-01 00:00:00,-0.01,-1,,7\n'
    )
    types = ["--types", "price:decimal(9,2),large:decimal(38,0)"]
    expected = read_table("select", write_file("in.csv", text), *types)
    run_faro("select", "in.csv", *types, "--format", "hdf5", "--hdf5-strings", strings, "-o", "out", ranks=2)
    assert read_table("select", "out", ranks=2) == expected
    assert read_types("out") == {**read_types("in.csv", *types), "empty": "text"}
    assert b"2024-02-29\t2024-01-02 03:04:05.5\t1.25\t12345678901234567890123" in run_cat("out")
    with h5py.File("out/result.h5") as file:
        table = file["output"]
        assert table["z"][:].tolist() == [1, 0, 3] and table["z_is_null"][:].tolist() == [5, 6, 7]
        assert table[table["z"].attrs["null_mask"]][:].tolist() == [False, True, False]
        assert table["day"][2] == -1 and table["day"].attrs["units"] == b"days since 1970-01-01"
        assert table["price"][:].tolist() == [125, 0, -1] and table["price"].attrs["scale_factor"] == 0.01


def test_a_job_result_is_a_table():
    run_faro("particles", 5000, "-o", "particles", "--format", "hdf5", program=HDF5_JOBS)
    expected = read_table("particles", 5000, "--format", "jsonl", program=HDF5_JOBS)
    assert read_table("select", "particles", "--format", "jsonl", "--split-size", "100K", ranks=3) == expected
    run_faro("order-by", "particles", "--by", "key", "-o", "sorted", "--format", "hdf5", ranks=2)
    assert run_cat("sorted") == run_cat("particles")
    with h5py.File("sorted/result.h5") as file:
        assert file["output/spin"].shape == (5000, 2)


def test_a_result_of_version_1_is_a_table():
    assert read_table("select", ROOT / "tests/command/version_1/hdf5") == "key,value\none,1\ntwo,2\n张,1\n"


def test_an_outer_join_writes_null_rows_of_an_n_by_k_column():
    with h5py.File("in.h5", "w") as file:
        file["id"], file["position"] = [1, 3], [[1.0, 2], [3, 4]]
    left = write_file("left.csv", "id,name\n1,a\n2,b\n")
    run_faro("join", left, "in.h5", "--on", "id", "--how", "left", "--format", "hdf5", "-o", "out", ranks=2)
    with h5py.File("out/result.h5") as file:
        assert_array_equal(file["output/position"], [[1, 2], [np.nan, np.nan]])
        assert_array_equal(file["output/position_is_null"], [False, True])


@pytest.mark.parametrize("attributes", [{}, {"_FillValue": 4}])
def test_an_n_by_k_column_as_a_key_and_an_aggregate(attributes):
    with h5py.File("in.h5", "w") as file:
        file["id"], file["cell"] = [1, 2, 3], [[3, 4], [1, 2], [3, 4]]
        file["cell"].attrs.update(attributes)
    last = "null" if attributes else "4"
    output = read_table("group-by", "in.h5", "--by", "cell", "--agg", "count,first(cell)", ranks=2)
    assert output.splitlines()[1:] == ['"[1,2]",1,"[1,2]"', f'"[3,{last}]",2,"[3,{last}]"']


def test_files_match_by_name_and_types_are_not_coerced():
    with h5py.File("a.h5", "w") as file:
        file["id"], file["x"] = np.array([1], "i2"), np.array([0.5], "f4")
    with h5py.File("b.h5", "w") as file:
        file["x"], file["id"], file["extra"] = [2.25], [2**40], [1]
    assert read_table("select", "a.h5", "b.h5", "--columns", "id,x") == f"id,x\n1,0.5\n{2**40},2.25\n"
    assert 'a.h5 lacks the column "extra"' in run_expecting_error("select", "a.h5", "b.h5", "-o", "bad")
    message = run_expecting_error("select", "b.h5", "--types", "id:int32", "-o", "bad")
    assert "b.h5" in message and "row 0" in message and "--types" in message


def test_only_the_columns_in_use_must_be_valid():
    with h5py.File("in.h5", "w") as file:
        file["a"], file["short"], file["scalar"], file["dangling"] = [1, 2], [1], 1, h5py.SoftLink("/none")
        file.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))
    assert read_table("select", "in.h5", "--columns", "a") == "a\n1\n2\n"
    for options, message in [
        (["--columns", "a,short"], "has 2 rows, but /short has 1"),
        (["--columns", "scalar"], "is a scalar"),
        (["--columns", "ragged"], "neither numbers nor strings"),
        (["--columns", "dangling"], "cannot open /dangling"),
        (["--group", "typo"], 'no input file has a dataset in the group "typo"'),
    ]:
        assert message in run_expecting_error("select", "in.h5", *options, "-o", "bad")
