"""Makes a failure on any rank end every rank of a session, with one traceback."""

import sys
import weakref
from types import TracebackType
from typing import TYPE_CHECKING

from faro._errors import format_traceback

if TYPE_CHECKING:
    from faro._session import Session

TRACEBACK_START = "Traceback (most recent call last):"
open_sessions: "weakref.WeakSet[Session]" = weakref.WeakSet()
previous_hook = sys.excepthook


def mark_shared(error: BaseException, message: str, rank: int) -> None:
    """Records that every rank of a session is raising an exception for this failure."""
    vars(error)["_faro_failure"] = message, rank


def share_failure(session: "Session", error: BaseException) -> None:
    """Makes the other ranks' current or next collective call fail, unless they have failed already."""
    if "_faro_failure" not in vars(error) and session.rank_count > 1:
        message = session._native.report_failure(format_traceback(error, error.__traceback__))
        mark_shared(error, message, session.rank)


def print_uncaught_exception(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    for session in list(open_sessions)[:1]:
        share_failure(session, error)
    message, rank = vars(error).get("_faro_failure", ("", 0))
    if rank == 0 and TRACEBACK_START in message:
        print(f"faro: error: {message}", file=sys.stderr, flush=True)
    elif rank == 0:
        previous_hook(kind, error, trace)


def register_session(session: "Session") -> None:
    global previous_hook
    open_sessions.add(session)
    if sys.excepthook is not print_uncaught_exception:
        previous_hook, sys.excepthook = sys.excepthook, print_uncaught_exception
