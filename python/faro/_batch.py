"""Converts between the engine's columns and NumPy arrays."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from faro import _native
from faro._native import Column

TIMESTAMP_SUFFIXES = {"s": "(0)", "ms": "(3)", "us": "", "ns": "(9)"}
DTYPES = {
    "boolean": "bool",
    **{f"{kind}{bits}": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    "float32": "float32",
    "float64": "float64",
    "date": "int32",
    **{
        f"{name}{suffix}": f"datetime64[{unit}]"
        for name in ("timestamp", "timestamp_utc")
        for unit, suffix in TIMESTAMP_SUFFIXES.items()
    },
}


def make_nullable_array(values: Any, is_null: Any) -> Any:
    from faro._nullable_array import NullableArray  # numpy.ma is slow to import.

    return NullableArray(values, is_null)  # type: ignore[no-untyped-call]


def convert_to_array(column: Column) -> Any:
    """Numbers and timestamps are views of the column's memory."""
    element_type, _, dimensions = column.type.partition("[")
    if element_type not in DTYPES or "[]" in column.type:
        array = np.fromiter(column.to_list(), object, len(column))
    else:
        shape = [-1, *map(int, reversed(re.findall(r"\d+", dimensions)))] if dimensions else [-1]
        array = np.frombuffer(column, DTYPES[element_type]).reshape(shape)  # type: ignore[call-overload]
        if element_type == "date":
            array = array.astype("datetime64[D]")
        if validity := column.get_validity():
            is_null = np.unpackbits(np.frombuffer(validity, np.uint8), count=array.size, bitorder="little") == 0
            is_null.flags.writeable = False
            array = make_nullable_array(array, is_null.reshape(array.shape))
    array.flags.writeable = False
    return array


def convert_times(array: Any, is_utc: bool) -> tuple[Any, str]:
    """Returns a datetime64 array as integers, and their type."""
    unit, _ = np.datetime_data(array.dtype)
    if unit in ("Y", "M", "W", "D"):
        return array.astype("datetime64[D]").astype(np.int32), "date"
    unit = unit if unit in TIMESTAMP_SUFFIXES else "s" if unit in ("h", "m") else "ns"
    name = "timestamp_utc" if is_utc else "timestamp"
    return array.astype(f"datetime64[{unit}]", copy=False).view(np.int64), name + TIMESTAMP_SUFFIXES[unit]


def convert_array(array: Any, name: str, expected_type: str | None, is_utc: bool) -> Column:
    if array.dtype.kind in "OUST" or 0 in array.shape[1:]:
        return Column.from_objects(array.tolist(), name, expected_type)
    if array.dtype.kind not in "biufM" or array.dtype.itemsize > 8:
        raise TypeError(f"column {name!r} has the dtype {array.dtype}, which a table cannot hold")
    is_null: Any = getattr(array, "mask", False)
    dtype = np.float32 if array.dtype == np.float16 else array.dtype.newbyteorder("=")
    values = np.ascontiguousarray(array, dtype)
    if values.dtype.kind == "M":
        is_null = is_null | np.isnat(values)
        values, element_type = convert_times(values, is_utc)
    else:
        element_type = "boolean" if values.dtype.kind == "b" else values.dtype.name
    has_nulls = is_null is not False and is_null.any()
    validity = np.packbits(~is_null, axis=None, bitorder="little").tobytes() if has_nulls else b""
    return Column.from_buffer(element_type, values, validity)


def convert_to_column(values: Any, name: str, expected_type: str | None, is_utc: bool) -> Column:
    """Accepts an array, a list, or a column of pandas, Polars or pyarrow."""
    if isinstance(values, list | tuple | range):
        return Column.from_objects(list(values), name, expected_type)
    array = np.asanyarray(values)
    if array.ndim == 0:
        raise TypeError(f"column {name!r} must be an array or a list, not a {type(values).__name__}")
    # For NumPy, the other libraries convert nulls to NaN, and integers with nulls to floats.
    if hasattr(values, "isna") and (array.dtype.kind == "O" or values.isna().any()):
        return Column.from_objects(values.astype(object).where(values.notna(), None).tolist(), name, expected_type)
    null_count = getattr(values, "null_count", None)
    if null_count is not None and (array.dtype.kind == "O" or (null_count() if callable(null_count) else null_count)):
        objects = values.to_list() if hasattr(values, "to_list") else values.to_pylist()
        return Column.from_objects(objects, name, expected_type)
    return convert_array(
        array, name, expected_type, is_utc or getattr(getattr(values, "dtype", None), "tz", None) is not None
    )


class Batch(dict[str, Any]):
    """Rows of a table, as a dict of read-only NumPy arrays. It implements Arrow's PyCapsule interface."""

    __module__ = "faro"
    # The array and the column for the id of each original array. An array alone lacks the column's exact type.
    _origins: Mapping[int, tuple[Any, Column]] = {}

    _utc_names: Sequence[str] = ()  # A datetime64 has no time zone.

    def __reduce__(self) -> tuple[Any, ...]:
        return Batch, (dict(self),)

    def _make_arrow_batch(self) -> _native.ArrowBatch:
        columns = convert_to_columns(self, {}, self)
        return _native.ArrowBatch(list(columns), list(columns.values()))

    def __arrow_c_schema__(self) -> object:
        return self._make_arrow_batch().export_schema()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        batch = self._make_arrow_batch()
        return batch.export_schema(), batch.export_array()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._make_arrow_batch().export_stream()


def make_batch(names: Sequence[str], columns: Sequence[Column]) -> Batch:
    arrays = [convert_to_array(column) for column in columns]
    batch = Batch(zip(names, arrays, strict=True))
    batch._origins = {id(array): (array, column) for array, column in zip(arrays, columns, strict=True)}
    batch._utc_names = [name for name, column in zip(names, columns, strict=True) if "_utc" in column.type]
    return batch


def list_named_values(data: Any) -> Iterator[tuple[str, Any]]:
    """Accepts a mapping, or a table of pandas, pyarrow or Polars."""
    if hasattr(data, "reset_index") and any(data.index.names):  # As after pandas' groupby.
        data = data.reset_index()
    if hasattr(data, "items"):
        return iter(data.items())
    if not hasattr(data, "columns"):
        raise TypeError(f"a batch must be a dict of arrays, not a {type(data).__name__}")
    return ((name, data[name]) for name in getattr(data, "column_names", data.columns))


def convert_to_columns(data: Any, types: Mapping[str, str], source: object = None) -> dict[str, Column]:
    """Converts each column that is in `types` to that type. `source` is the Batch that `data` was computed from."""
    origins = source._origins if isinstance(source, Batch) else {}
    columns = {}
    for name, values in list_named_values(data):
        if not isinstance(name, str):
            raise TypeError(f"the name of a column must be a str, not {name!r}")
        _, column = origins.get(id(values), (None, None))
        # The lists in a read-only array can still be modified.
        if column is None or values.flags.writeable or (values.dtype == object and "[" in column.type):
            expected_type = types.get(name) or (None if column is None else column.type)
            is_utc = "_utc" in expected_type if expected_type else name in getattr(source, "_utc_names", ())
            column = convert_to_column(values, name, expected_type, is_utc)
        columns[name] = column.convert(name, types[name]) if name in types else column
    return columns
