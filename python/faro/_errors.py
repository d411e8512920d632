import os
from types import TracebackType


class Error(Exception):
    """A call of a session has failed. A collective call raises it on every rank, with the same message."""

    __module__ = "faro"


class UsageError(Error):
    """An argument is invalid, such as the name of a column that does not exist."""

    __module__ = "faro"


class BadRecord(Exception):
    """A map function raises this, before it yields anything, for a record that --skip-bad-records may skip."""

    __module__ = "faro"


def format_traceback(error: BaseException, trace: TracebackType | None) -> str:
    """Omits the package's own frames before the first one of the user's code."""
    import traceback  # Every job would otherwise pay for this import.

    while trace is not None and os.path.dirname(trace.tb_frame.f_code.co_filename) == os.path.dirname(__file__):
        trace = trace.tb_next
    text = "".join(traceback.format_exception(type(error), error, trace)).rstrip()
    return text.encode(errors="backslashreplace").decode()
