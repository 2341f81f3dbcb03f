"""What the calls of the extension share: options, notes and the progress bar."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal, TypedDict

from tqdm.auto import tqdm

from gpurr import _native

File = str | os.PathLike[str]

logger = logging.getLogger("gpurr")


class BackendOptions(TypedDict, total=False):
    """Where and how to replay. They mean what the command's flags of the same names do."""

    backend: Literal["hw", "sim"]
    device: File
    repeat: int
    watchdog: str
    mechanism: Literal["qmd", "green"]


class CriteriaOptions(TypedDict, total=False):
    """What a comparison judges. They mean what the command's flags of the same names do."""

    threshold: str
    min_change: str
    limits: File
    by: Literal["kernel", "stream", "range"]
    structure_only: bool
    allow_mixed: bool


def as_text(value: object) -> str | None:
    """The library parses every value as it would the command's, and so gives the same errors."""
    return None if value is None else str(value)


def tolerances_of(tolerance: Mapping[str, float] | None) -> list[str]:
    return [f"{kind}:{bound}" for kind, bound in (tolerance or {}).items()]


def backend_of(
    backend: str | None = None,
    device: File | None = None,
    repeat: int | None = None,
    watchdog: str | None = None,
    mechanism: str | None = None,
) -> _native.Backend:
    return _native.Backend(as_text(backend), device, as_text(repeat), as_text(watchdog), as_text(mechanism))


def criteria_of(
    threshold: str | None = None,
    min_change: str | None = None,
    limits: File | None = None,
    by: str | None = None,
    structure_only: bool = False,
    allow_mixed: bool = False,
) -> _native.Criteria:
    return _native.Criteria(as_text(threshold), as_text(min_change), limits, as_text(by), structure_only, allow_mixed)


def scratch_folder(cleanup: ExitStack) -> Path:
    folder = tempfile.mkdtemp(prefix="gpurr-")
    cleanup.callback(shutil.rmtree, folder)
    return Path(folder)


def progress_bar(what: str, unit: str, total: int | None = None) -> "tqdm[None]":
    """It appears after a second, and only in a terminal or a notebook."""
    return tqdm(desc=what, unit=unit, total=total, delay=1, disable=None, leave=False)  # type: ignore[return-value]


@contextmanager
def watching(what: str) -> Iterator[tuple[_native.Watcher, list[str]]]:
    """Gives a watcher for one call, and the list that gets the call's notes."""
    notes: list[str] = []

    def note(text: str) -> None:
        notes.append(text)
        logger.warning("gpurr: %s", text)

    with progress_bar(what, "run") as bar:

        def advance(done: int, planned: int) -> None:
            bar.total = planned
            bar.update(done - bar.n)

        yield _native.Watcher(note, advance), notes
