"""Tells the recorder which module, line and operator a thread is in.

It watches the interpreter and leaves PyTorch alone. PyTorch's own hooks and modes would make `torch.compile` compile
again and turn off fast paths, and so change the work that is being recorded.
"""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

# Their lines say nothing about a model. What torch.compile generates is a part of torch.
_LIBRARIES = sys.stdlib_module_names | {"gpurr", "torch", "triton", "pytest", "_pytest", "pluggy"}


@cache
def _file_name(path: str) -> str:
    return Path(path).name


def _is_users(frame: FrameType) -> bool:
    """The code that torch.fx generates has no module."""
    module = frame.f_globals.get("__name__")
    return isinstance(module, str) and module.partition(".")[0] not in _LIBRARIES


def _innermost_users_frame() -> FrameType:
    frame = sys._getframe()
    while frame.f_back is not None and not _is_users(frame):
        frame = frame.f_back
    return frame


def _calls_module(frame: FrameType) -> bool:
    return frame.f_code.co_name == "_call_impl" and frame.f_globals.get("__name__") == "torch.nn.modules.module"


def _is_operator(function: Any) -> bool:
    home = function.__module__ or type(function.__self__).__module__
    return isinstance(home, str) and (home == "torch" or home.startswith("torch."))


class SourceTracer:
    """A context manager."""

    def __init__(self, set_source: Callable[[bytes | None], None]) -> None:
        self._set_source = set_source
        self._frame = _innermost_users_frame()  # it has begun, so it gets no call event
        self._paths: dict[int, str] = {}  # of the outermost module and all within it, by id
        self._modules: list[str] = []
        self._lines = [""]  # one for each frame of the user's
        self._operators: list[str] = []

    def __enter__(self) -> None:
        self._before = sys.gettrace(), sys.getprofile(), self._frame.f_trace
        if (dynamo := sys.modules.get("torch._dynamo.eval_frame")) is not None:
            # Before Python 3.12, it would compile these when a compiled function makes the interpreter call them.
            for function in (*vars(SourceTracer).values(), _is_users, _calls_module, _is_operator):
                if hasattr(function, "__code__"):
                    dynamo.skip_code(function.__code__)
        self._frame.f_trace = self._in_users_frame
        sys.settrace(self._on_call)
        sys.setprofile(self._on_builtin)

    def __exit__(self, *_: object) -> None:
        trace, profile, self._frame.f_trace = self._before
        sys.setprofile(profile)
        sys.settrace(trace)
        self._set_source(None)

    def _announce(self) -> None:
        parts = (*self._modules[-1:], *self._lines[-1:], *self._operators[-1:])
        self._set_source(", ".join(filter(None, parts)).encode(errors="backslashreplace") or None)

    def _on_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if _is_users(frame):
            self._lines.append(f"{_file_name(frame.f_code.co_filename)}:{frame.f_lineno}")
            self._announce()
            return self._in_users_frame
        if not _calls_module(frame):
            return None
        module = frame.f_locals["self"]
        if not self._modules:
            self._paths = {id(inner): path for path, inner in module.named_modules()}
        self._modules.append(self._paths.get(id(module)) or type(module).__name__)
        self._announce()
        frame.f_trace_lines = False
        return self._in_module

    def _in_users_frame(self, frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line":
            self._lines[-1:] = [f"{_file_name(frame.f_code.co_filename)}:{frame.f_lineno}"]
        elif event == "return":
            del self._lines[-1:]
        self._announce()
        return self._in_users_frame

    def _in_module(self, _frame: FrameType, event: str, _argument: object) -> Any:
        if event == "return":
            del self._modules[-1:]
            self._announce()
        return self._in_module

    def _on_builtin(self, _frame: FrameType, event: str, function: Any) -> None:
        if event.startswith("c_") and _is_operator(function):
            if event == "c_call":
                self._operators.append(function.__name__)
            else:
                del self._operators[-1:]
            self._announce()
