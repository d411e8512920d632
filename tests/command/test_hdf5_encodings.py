"""CF attributes, and the element types of NetCDF and PyTables."""

import h5py
import numpy as np
import pytest
from harness import read_report, run_and_read_output, run_cat, run_expecting_error

NETCDF_FLOAT_FILL = 9.969209968386869e36
NAN = float("nan")


def write_column(values, dtype, attributes, **options):
    with h5py.File("in.nc", "w") as file:
        file["k"] = np.zeros(len(values), "i4")
        file.create_dataset("v", data=np.array(values, dtype), **options).attrs.update(attributes)


def run_stats(*arguments, key="k", value="v", ranks=1):
    output = run_and_read_output("h5-stats", *arguments, "-D", f"key={key}", "-D", f"value={value}", ranks=ranks)
    return [line.split("\t") for line in output.decode().splitlines()]


@pytest.mark.parametrize(
    ("values", "dtype", "attributes", "expected"),
    [
        ([1, -9999, NAN], "f4", {"_FillValue": np.float32(-9999)}, "1.0 NaN NaN"),
        ([1, NAN], ">f8", {"_FillValue": [NAN]}, "1.0 NaN"),
        ([1, -0.0], "f8", {"_FillValue": 0.0}, "1.0 NaN"),
        ([1, -999.9], "f4", {"missing_value": -999.9}, "1.0 NaN"),
        ([1, 1e20], "f8", {"missing_value": np.float32(1e20)}, "1.0 NaN"),
        ([1, 2, 3, 4], ">i2", {"missing_value": [2, 3], "_FillValue": np.int16(4)}, "1 NaN NaN NaN"),
        ([1, -99], "i4", {"missing_value": "-99"}, "1 NaN"),
        ([1, 0], "i4", {"missing_value": [NAN, 0.5, 1e30]}, "1 0"),
        ([2**64 - 1, 2**64 - 2], "u8", {"_FillValue": np.uint64(2**64 - 2)}, f"{2**64 - 1} NaN"),
        ([10, 20], "i2", {"scale_factor": 0.5, "add_offset": 100.0, "_FillValue": 20}, "105.0 NaN"),
        ([1234], "i2", {"scale_factor": np.float32(0.01)}, "12.34"),
        ([3], "u1", {"add_offset": [-4]}, "-1.0"),
        ([3], "i8", {"scale_factor": 1.0, "add_offset": 0.0, "valid_range": [0, 1]}, "3"),
        ([-2, -1], "i2", {"_Unsigned": "true", "_FillValue": np.int16(-1)}, "65534 NaN"),
        ([-2, -1], "i1", {"_Unsigned": np.bytes_("True"), "_FillValue": 255, "scale_factor": 2.0}, "508.0 NaN"),
        ([-1], "i4", {"_Unsigned": "true"}, "4294967295"),
        ([255], "u1", {"_Unsigned": "false"}, "-1"),
        ([b"a", b"N/A"], "S3", {"_FillValue": "N/A"}, "a"),
    ],
)
def test_cat_decodes_attributes(values, dtype, attributes, expected):
    write_column(values, dtype, attributes)
    assert run_cat("in.nc", "--dataset", "v").decode().split() == expected.split()
    raw_values = run_cat("in.nc", "--dataset", "v", "--raw").split()
    np.testing.assert_array_equal(np.array(raw_values).astype(dtype), np.array(values, dtype))


@pytest.mark.parametrize(
    ("dtype", "fill_value"), [("f4", NETCDF_FLOAT_FILL), ("i2", -32767), ("i8", 2 - 2**63), ("u4", 2**32 - 1)]
)
def test_the_default_fill_value_of_netcdf_is_missing(dtype, fill_value):
    write_column([2, fill_value], dtype, {}, fillvalue=np.array(fill_value, dtype))
    assert run_stats("in.nc") == [["0", "1", "2.0", "2.0", "2.0"]]
    write_column([2, fill_value], dtype, {})
    assert run_stats("in.nc")[0][1] == "2"


@pytest.mark.parametrize("ranks", [1, 3])
def test_h5_stats_decodes_each_file_like_numpy(ranks):
    rng = np.random.default_rng(2)
    key_parts, value_parts = [], []
    for name, scale_factor, fill_value in [("a.nc", 0.25, -1), ("b.nc", 3.0, 7)]:
        raw_keys, raw_values = rng.integers(-3, 3, 70_000, "i1"), rng.integers(-8, 8, (70_000, 2), "i2")
        with h5py.File(name, "w") as file:
            file["k"], file["v"] = raw_keys, raw_values
            file["k"].attrs.update(_Unsigned="true", _FillValue=np.int8(-1))
            file["v"].attrs.update(scale_factor=scale_factor, add_offset=10.0, _FillValue=np.int16(fill_value))
        is_present = (raw_keys != -1) & (raw_values[:, 1] != fill_value)
        key_parts.append(raw_keys.view("u1")[is_present])
        value_parts.append(raw_values[is_present, 1] * scale_factor + 10)
    keys, values = np.concatenate(key_parts), np.concatenate(value_parts)
    groups = {key: values[keys == key] for key in np.unique(keys)}
    expected = [[key, group.size, group.mean(), group.min(), group.max()] for key, group in groups.items()]
    actual = run_stats("a.nc", "b.nc", value="v/1", ranks=ranks)
    np.testing.assert_allclose(np.array(actual, float), expected, rtol=1e-12)
    assert read_report()["counters"]["HDF5 rows skipped for a missing value"] == 140_000 - keys.size


def test_h5_stats_groups_by_decoded_or_raw_keys():
    write_column([1, 3, 3, 9], "i2", {"scale_factor": 0.5, "_FillValue": np.int16(9)})
    assert [row[:2] for row in run_stats("in.nc", key="v", value="k")] == [["0.5", "1"], ["1.5", "2"]]
    assert [row[0] for row in run_stats("in.nc", "-D", "raw=true", key="v", value="k")] == ["1", "3", "9"]


def test_enums_bit_fields_and_character_arrays():
    with h5py.File("in.nc", "w") as file:
        file["v"] = np.ones(3)
        for name, base_type in [("enum32", ">u4"), ("enum64", "u8")]:
            values = np.array([np.iinfo(base_type).max, 1, np.iinfo(base_type).max], base_type)
            enum_type = h5py.h5t.py_create(h5py.enum_dtype({"small": 1}, basetype=base_type), logical=True)
            dataset = h5py.h5d.create(file.id, name.encode(), enum_type, h5py.h5s.create_simple((3,)))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, values, enum_type)
        flags = h5py.h5d.create(file.id, b"flags", h5py.h5t.STD_B8LE, h5py.h5s.create_simple((3,)))
        flags.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([1, 0, 1], "u1"), h5py.h5t.STD_B8LE)
        file["names"] = np.frombuffer(b"abc" + b"a\0x" + b"abc", "S1").reshape(3, 3)
        file["padded"] = np.frombuffer(b"b--" + b"---" + b"b--", "S1").reshape(3, 3)
        file["padded"].attrs["_FillValue"] = np.bytes_("-")
    for key, expected in [
        ("enum32", {"1": "1", str(2**32 - 1): "2"}),
        ("enum64", {"1": "1", str(2**64 - 1): "2"}),
        ("flags", {"0": "1", "1": "2"}),
        ("names", {"a": "1", "abc": "2"}),
        ("names/0", {"a": "3"}),
        ("padded", {"b": "2"}),
    ]:
        assert {row[0]: row[1] for row in run_stats("in.nc", key=key)} == expected


@pytest.mark.parametrize(
    ("dtype", "attributes", "path", "message"),
    [
        ("i2", {"scale_factor": [1.0, 2.0]}, "v", "scale_factor must be one number"),
        ([("x", "i2")], {"scale_factor": 2.0}, "v/x", "do not identify a member"),
        ("f4", {"NAME": "This is a netCDF dimension but not a netCDF variable.  1"}, "v", "has no values"),
    ],
)
def test_undecodable_datasets_are_rejected(dtype, attributes, path, message):
    write_column([1], dtype, attributes)
    assert message in run_expecting_error("h5-stats", "in.nc", "-D", "key=k", "-D", f"value={path}", "-o", "out")
