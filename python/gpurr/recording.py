"""Records a block of the running script."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from ctypes import CDLL
from functools import cached_property
from pathlib import Path

from gpurr import _native, _recorder
from gpurr._calls import File
from gpurr._command import COMMAND, become_command
from gpurr._sources import SourceTracer
from gpurr.errors import BadInputError, FindingError, UnavailableError
from gpurr.trace import Trace

_UNDER_RECORD = "gpurr record --window python -- "
_open_window = threading.Lock()


def enable_recording(*, virtual: File | None = None) -> None:
    """Makes `window` work. Call it first in a script: it starts the script again, with the recorder loaded.

    The recorder stands in for the driver, so it must be there before CUDA starts. If it already is, this returns.
    With `virtual`, such as "h100", the script makes a dry run on that GPU.
    """
    if _recorder.preloaded() is not None:
        _recorder_for_windows()
        return
    if "GPURR_COLLECTOR" in os.environ:
        raise UnavailableError("this process belongs to a recording, but was started without its LD_PRELOAD")
    if not (COMMAND.parent / "gpurr-collector").exists():
        raise UnavailableError("this gpurr was built without the CUDA Toolkit, so it cannot record")
    if hasattr(sys, "ps1") or sys.argv[0] in ("", "-") or "ipykernel" in sys.modules:
        raise UnavailableError(
            "a notebook, an interactive Python or a script on standard input cannot be started again",
            f"start it under the recorder, as in: {_UNDER_RECORD}jupyter lab",
        )
    sys.stdout.flush()
    sys.stderr.flush()
    dry_run = [] if virtual is None else ["--virtual", os.fspath(virtual)]
    become_command(["record", "--window", "python", *dry_run, "--", sys.executable, *sys.orig_argv[1:]])


class Window:
    """What `window` recorded. It is filled in when the block ends."""

    def __init__(self) -> None:
        self.paths: list[Path] = []  # one for each GPU or context that got work

    @cached_property
    def trace(self) -> Trace:
        if not self.paths:
            raise BadInputError("the window has no trace until its block has ended")
        if len(self.paths) > 1:
            raise BadInputError(f"the block gave work to {len(self.paths)} GPUs or contexts", "open one of its paths")
        return Trace(self.paths[0])


@contextmanager
def window(output: File, *, sources: bool = False) -> Iterator[Window]:
    """Records the GPU work that any thread issues during the block. When the block has ended, the trace is whole.

    With `sources`, the work of this thread gets a range that names its PyTorch module, source line and operator.
    """
    recorder = _recorder_for_windows()
    path = Path(output).absolute()
    _native.require_writable(path)
    if path.exists() and not path.is_file():
        raise BadInputError(f"{path} is a pipe or a device, and a window's trace must be a file")
    if not _open_window.acquire(blocking=False):
        raise BadInputError("a window is already open in this process")
    recorded = Window()
    take = _recorder.TakePath(lambda name: recorded.paths.append(Path(os.fsdecode(name))))
    try:
        recorder.gpurrOpenWindow(os.fsencode(path))
        with SourceTracer(recorder.gpurrSetSource) if sources else nullcontext():
            yield recorded
    finally:
        is_still_recorded = recorder.gpurrCloseWindow(take)
        _open_window.release()
    if not is_still_recorded:
        raise UnavailableError(f"the recording ended before {path} was whole; gpurr record has said why")
    if not recorded.paths:
        raise FindingError(
            f"{path} was not written: the block gave the GPU no work, or a CUDA graph was being captured at its end"
        )


def _recorder_for_windows() -> CDLL:
    recorder = _recorder.preloaded()
    if recorder is None:
        raise UnavailableError(
            "the recorder is not loaded, and must be before CUDA starts",
            f"call gpurr.enable_recording() first in the script, or run: {_UNDER_RECORD}python SCRIPT",
        )
    if not recorder.gpurrOwnsWindows():
        raise UnavailableError(
            "this process is recorded with another --window than python, or its recording has ended",
            f"{_UNDER_RECORD}python SCRIPT",
        )
    return recorder
