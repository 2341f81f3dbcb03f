"""Says what changed between two runs."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from typing_extensions import Unpack

from gpurr import _native
from gpurr._calls import CriteriaOptions, File, backend_of, criteria_of, tolerances_of, watching
from gpurr.kernel_results import Divergence
from gpurr.results import Comparison, result_of
from gpurr.trace import Partition, Trace


def compare(
    base: File,
    new: File,
    *,
    base_run: int | None = None,
    new_run: int | None = None,
    **criteria: Unpack[CriteriaOptions],
) -> Comparison:
    """Compares the last run of each, unless others are named. Each is a path, a `Trace`, a `Replay` or a `Group`."""
    runs = _run_of(base, base_run), _run_of(new, new_run)
    with watching("comparing") as (watcher, notes):
        reports = _native.compare(Path(base), Path(new), *runs, criteria_of(**criteria), watcher)
    return result_of(Comparison, reports, notes)


def _run_of(side: File, named: int | None) -> int | None:
    return side.run if named is None and isinstance(side, Trace) else named


def diverge(
    base: File,
    new: File | None = None,
    *,
    partitions: Iterable[Partition] = (),
    tolerance: Mapping[str, float] | None = None,
    repeat: int | None = None,
    watchdog: str | None = None,
) -> Divergence:
    """Finds the first launch at which two recordings compute differently, on the GPU.

    With one trace, it finds the kernels whose results vary from run to run, or between the `partitions`.
    """
    traces = [Path(trace) for trace in (base, new) if trace is not None]
    spellings = [partitions] if isinstance(partitions, str) else [str(partition) for partition in partitions]
    backend = backend_of(repeat=repeat, watchdog=watchdog)
    with watching("replaying") as (watcher, notes):
        reports = _native.diverge(traces, spellings, tolerances_of(tolerance), backend, watcher)
    return result_of(Divergence, reports, notes)


def report(*traces: File, output: File, **criteria: Unpack[CriteriaOptions]) -> Path:
    """Writes the HTML page, on which the last trace is compared with the first, and returns its path."""
    with watching("reporting") as (watcher, _):
        _native.report([Path(trace) for trace in traces], Path(output), criteria_of(**criteria), watcher)
    return Path(output)
