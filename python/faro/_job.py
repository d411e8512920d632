"""Jobs that map and reduce one record at a time."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol

from faro import _native

Pairs = Iterable[tuple[Any, Any]] | Mapping[Any, Any] | None


class Values(Protocol):
    """The values of one group, in input order. They can be read once, and need not fit in memory."""

    @property
    def key(self) -> Any:
        """The complete key of the value last read."""

    def __iter__(self) -> Iterator[Any]: ...

    def __next__(self) -> Any: ...


# NaN is larger than any number, as in tables. With the builtin functions, the order would matter.
def select_minimum(first: Any, second: Any) -> Any:
    return second if second < first or first != first else first


def select_maximum(first: Any, second: Any) -> Any:
    return second if second > first or second != second else first


def resolve_combiner(combine: object, reduce: object) -> tuple[_native.Combiner, object]:
    if combine is None:
        return _native.Combiner.NONE, None
    if combine == "sum" or combine is sum:
        return _native.Combiner.SUM, None
    if combine in ("min", min):
        return _native.Combiner.EXACT_FOLD, select_minimum
    if combine in ("max", max):
        return _native.Combiner.EXACT_FOLD, select_maximum
    if not callable(combine):
        raise ValueError(f'combine must be "sum", "min", "max" or a function, not {combine!r}')
    import inspect

    is_generator = inspect.isgeneratorfunction(combine) or inspect.isgeneratorfunction(type(combine).__call__)
    return _native.Combiner.REDUCER if is_generator or combine is reduce else _native.Combiner.FOLD, combine


def compute_code_checksums() -> dict[str, str]:
    from faro import _code_checksums

    return _code_checksums.compute_code_checksums()


def run(
    map: Callable[[Any], Pairs],
    *,
    combine: Literal["sum", "min", "max"] | Callable[[Any, Any], Any] | None = None,
    reduce: Callable[[Any, Values], Pairs] | None = None,
    input: Literal["lines", "bytes", "rows"] = "lines",
    columns: Sequence[str] = (),
    group_fields: int = 0,
    descending: Sequence[int] = (),
    map_only: bool = False,
    output_columns: Sequence[str] = (),
    parameters: dict[str, Any] | None = None,
    description: str = "",
    arguments: Sequence[str | os.PathLike[str]] | None = None,
) -> dict[str, int]:
    """Runs a job with Faro's command line, and returns its counters. If the job fails, the script exits.

    Every rank must call it. docs/python.md describes the arguments.
    """
    combiner, combine_function = resolve_combiner(combine, reduce)
    if input not in ("lines", "bytes", "rows"):
        raise ValueError(f'input must be "lines", "bytes" or "rows", not {input!r}')
    if columns and input != "rows":
        raise ValueError('columns requires input="rows"')
    if map_only and (combine or reduce or group_fields or descending):
        raise ValueError("a map_only job has no combine, reduce, group_fields or descending")
    if isinstance(columns, str) or isinstance(output_columns, str):
        raise TypeError("columns and output_columns must be lists of names")
    if min(group_fields, *descending, 0) < 0:
        raise ValueError("group_fields and descending must not be negative")
    for name, value in (parameters or {}).items():
        if type(value) not in (bool, int, float, str):
            raise TypeError(f"the default of the parameter {name} must be a bool, int, float or str, not {value!r}")

    layout = _native.KeyLayout(group_fields, list(descending))
    job = _native.Job(map, combine_function, reduce, combiner, layout, map_only, input, [*columns], [*output_columns])
    command_line = [os.fsencode(word) for word in (sys.argv if arguments is None else (sys.argv[0], *arguments))]
    sys.stdout.flush()
    status, counters = job.run(command_line, description, parameters or {}, compute_code_checksums)
    if status != 0 or b"--help" in command_line or b"--version" in command_line:
        raise SystemExit(status)
    return counters


def count(name: str, amount: int = 1) -> None:
    """Adds to a counter, in a map or reduce function."""
    _native.add_to_counter(name, amount)


def write(name: str, key: Any, value: Any = None) -> None:
    """Writes a pair to a named output, in a map or reduce function."""
    _native.write_named_output(name, key, value)
