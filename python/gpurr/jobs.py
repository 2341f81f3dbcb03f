"""Pieces of work that have a GPU to themselves. The pytest plugin and the workers of an executor run them."""

import tempfile
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from gpurr._calls import CriteriaOptions, File
from gpurr._gpu_lock import first_gpu_to_itself
from gpurr.comparing import compare, report
from gpurr.results import Comparison, Sweep
from gpurr.trace import Trace, sweep_file


def sweep(path: File, options: dict[str, Any]) -> Sweep:
    with _turn_on_gpu(options):
        return sweep_file(path, **options)


def replay_and_compare(base: File, new: File, options: dict[str, Any], page: Path | None = None) -> Comparison:
    """Replays both on one GPU. A dry run without times has only its structure, which is compared as it is.

    `options` are those of a replay and of a comparison. `page` is written unless the comparison passes or has no times.
    """
    criteria = {key: value for key, value in options.items() if key in CriteriaOptions.__annotations__}
    replaying = {key: value for key, value in options.items() if key not in criteria}
    traces = {"base": Trace(base), "new": Trace(new)}
    if any(trace.is_dry_run and not trace.has_times for trace in traces.values()):
        return compare(base, new, **criteria)

    with tempfile.TemporaryDirectory(prefix="gpurr-") as folder:
        with _turn_on_gpu(options):
            runs = [trace.replay(**replaying, output=Path(folder, f"{side}.gpurr")) for side, trace in traces.items()]
        comparison = compare(*runs, **criteria)
        comparison.notes.extend(note for run in runs for note in run.notes if note not in comparison.notes)
        if page is not None and not comparison.passed:
            report(*runs, output=page, **criteria)
    return comparison


def _turn_on_gpu(options: dict[str, Any]) -> AbstractContextManager[None]:
    is_simulated = options.get("backend") == "sim" or options.get("device") is not None
    return nullcontext() if is_simulated else first_gpu_to_itself()
