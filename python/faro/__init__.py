"""Hadoop's MapReduce model on MPI. `run` maps records, and a `Session` works on tables. See docs/python.md."""

from typing import TYPE_CHECKING, Any

from faro._errors import BadRecord, Error, UsageError
from faro._job import Values, count, run, write
from faro._native import VERSION as __version__

if TYPE_CHECKING:
    from faro._batch import Batch
    from faro._session import Session, Table

__all__ = ["BadRecord", "Batch", "Error", "Session", "Table", "UsageError", "Values", "__version__"]
__all__ += ["count", "run", "write"]


def __getattr__(name: str) -> Any:
    """Imports NumPy only for programs that use tables."""
    if name not in ("Batch", "Session", "Table"):
        raise AttributeError(f"module 'faro' has no attribute {name!r}")
    from faro import _session

    return getattr(_session, name)
