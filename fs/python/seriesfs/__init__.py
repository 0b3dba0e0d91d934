"""Versioned time series, to and from pandas and Arrow. See docs/python.md."""

import functools
import os

from seriesfs import _native
from seriesfs._errors import Accident, Clash, Error, NotFound, Refused, VersionConflict
from seriesfs._store import Outcome, Scan, Store

__all__ = ["Accident", "Clash", "Error", "NotFound", "Outcome", "Refused", "Scan", "Store",
           "VersionConflict"]
__version__ = _native.VERSION

os.register_at_fork(before=_native.fork_prepare,
                    after_in_parent=functools.partial(_native.fork_finish, False),
                    after_in_child=functools.partial(_native.fork_finish, True))
