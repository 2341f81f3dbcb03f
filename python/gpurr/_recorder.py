"""The recorder's own calls, in a process that `gpurr record --window python` started."""

import ctypes
from functools import cache

TakePath = ctypes.CFUNCTYPE(None, ctypes.c_char_p)


@cache
def preloaded() -> ctypes.CDLL | None:
    process = ctypes.CDLL(None)
    if not hasattr(process, "gpurrOwnsWindows"):
        return None
    for call in (process.gpurrOwnsWindows, process.gpurrOpenWindow, process.gpurrCloseWindow):
        call.restype = ctypes.c_bool
    process.gpurrSetSource.restype = None
    return process
