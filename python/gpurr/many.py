"""Runs many sweeps or comparisons on a `concurrent.futures.Executor`, which does all the scheduling."""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

import msgspec
from typing_extensions import Unpack

from gpurr import _native, jobs
from gpurr._calls import BackendOptions, CriteriaOptions, File, logger, progress_bar
from gpurr.errors import BadInputError, BugError, Error, FindingError
from gpurr.results import Comparison, R, Sweep
from gpurr.trace import Partition, SweepOptions

# An executor, or what makes one. A pool of processes is broken for good once it loses one.
Executors = Executor | Callable[[], Executor]


class CompareManyOptions(BackendOptions, CriteriaOptions, total=False):
    partition: Partition


class JobsFailedError(Error):
    """Raised once all the other jobs have ended. `results` and `errors` are by the job's position."""

    def __init__(self, message: str, results: Mapping[int, Any], errors: Mapping[int, BaseException]) -> None:
        super().__init__(message)
        self.args = (message, results, errors)
        self.results = results
        self.errors = errors


def sweep_many(
    traces: Iterable[File],
    executor: Executors,
    *,
    keep: File | None = None,
    retries: int = 2,
    **options: Unpack[SweepOptions],
) -> list[Sweep]:
    """Sweeps each trace, and returns the results in the same order. The workers must see the files at these paths.

    A job whose worker is lost runs again, `retries` times at most. The folder `keep` gets each result as it arrives,
    and a later call runs only the jobs whose results are not there.
    """
    if isinstance(traces, str | os.PathLike):
        raise BadInputError("sweep_many takes a list of traces, and was given one path")
    batch = _Batch(jobs.sweep, Sweep, [(trace,) for trace in traces], options, keep)
    return batch.run(executor, retries)


def compare_many(
    pairs: Iterable[tuple[File, File]],
    executor: Executors,
    *,
    keep: File | None = None,
    retries: int = 2,
    **options: Unpack[CompareManyOptions],
) -> list[Comparison]:
    """Replays the base and the new trace of each pair on one GPU, and compares them. All else is as in `sweep_many`."""
    batch = _Batch(jobs.replay_and_compare, Comparison, [(base, new) for base, new in pairs], options, keep)
    return batch.run(executor, retries)


@dataclass(frozen=True)
class _Job(Generic[R]):
    function: Callable[..., R]
    files: tuple[Path, ...]
    options: dict[str, Any]

    def fingerprint(self) -> str:
        """It changes with gpurr, the options, and the size or time of any file that the job reads."""
        files = [*self.files, *(value for value in self.options.values() if isinstance(value, Path))]
        stamps = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]
        facts = (_native.version, self.function.__name__, self.files, stamps, sorted(self.options.items()))
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def _attempt(job: _Job[R], _unique: str) -> R:
    """Dask would answer a call with the same arguments from its memory, also if that failed."""
    return job.function(*job.files, job.options)


def _for_workers(options: Mapping[str, Any]) -> dict[str, Any]:
    """A worker has its own working directory, and an iterator cannot be sent."""
    if "output" in options:
        raise BadInputError("many jobs cannot share one output", "keep=FOLDER")
    sent = {key: value for key, value in options.items() if value is not None}
    for key in ("limits", "device"):
        if key in sent and Path(sent[key]).is_file():
            sent[key] = Path(sent[key]).absolute()
    if "sizes" in sent:
        sent["sizes"] = [int(size) for size in sent["sizes"]]
    return sent


class _Batch(Generic[R]):
    def __init__(
        self,
        function: Callable[..., R],
        kind: type[R],
        inputs: Sequence[Sequence[File]],
        options: Mapping[str, Any],
        keep: File | None,
    ) -> None:
        sent = _for_workers(options)
        # A replay's file lasts only as long as its object, which may be held by nothing else.
        self._inputs = inputs
        self._jobs = [_Job(function, tuple(Path(file).absolute() for file in files), sent) for files in inputs]
        self._results: dict[int, R] = {}
        self._errors: dict[int, BaseException] = {}
        self._kept_at: list[Path] = []
        if keep is not None:
            Path(keep).mkdir(parents=True, exist_ok=True)
            self._kept_at = [Path(keep, f"{job.fingerprint()}.json") for job in self._jobs]
            self._load_kept(kind)

    def run(self, executors: Executors, retries: int) -> list[R]:
        if retries < 0:
            raise BadInputError(f"retries must be at least 0, and is {retries}")
        if not isinstance(executors, Executor) and not callable(executors):
            raise BadInputError(f"a {type(executors).__name__} is not an Executor", "for Dask, client.get_executor()")
        with progress_bar("jobs", "job", len(self._jobs)) as bar:
            bar.update(len(self._results))
            for _ in range(1 + retries):
                if waiting := [index for index in range(len(self._jobs)) if self._may_still_succeed(index)]:
                    with nullcontext(executors) if isinstance(executors, Executor) else executors() as executor:
                        self._run_once(executor, waiting, bar.update)
        if self._errors:
            first, error = min(self._errors.items())
            files = " and ".join(map(str, self._jobs[first].files))
            message = f"{len(self._errors)} of {len(self._jobs)} jobs failed; the first is that of {files}: {error}"
            raise JobsFailedError(message, self._results, self._errors) from error
        return [self._results[index] for index in range(len(self._jobs))]

    def _may_still_succeed(self, index: int) -> bool:
        """These errors would be the same on any other worker."""
        is_final = isinstance(self._errors.get(index), BadInputError | FindingError | BugError | TypeError)
        return index not in self._results and not is_final

    def _run_once(self, executor: Executor, waiting: list[int], advance: Callable[[], object]) -> None:
        futures: dict[Future[R], int] = {}
        try:
            for index in waiting:
                try:
                    futures[executor.submit(_attempt, self._jobs[index], uuid.uuid4().hex)] = index
                except BrokenExecutor as error:
                    self._errors[index] = error
            for future in as_completed(futures):
                try:
                    result = future.result()
                except Exception as error:
                    self._errors[futures[future]] = error
                else:
                    self._keep(futures[future], result)
                    advance()
        finally:
            for future in futures:
                future.cancel()

    def _keep(self, index: int, result: R) -> None:
        self._results[index] = result
        self._errors.pop(index, None)
        if self._kept_at:
            self._kept_at[index].write_bytes(msgspec.json.encode(result))

    def _load_kept(self, kind: type[R]) -> None:
        for index, path in enumerate(self._kept_at):
            try:
                self._results[index] = msgspec.json.decode(path.read_bytes(), type=kind)
            except FileNotFoundError:
                continue
            except msgspec.DecodeError as error:
                logger.warning("gpurr: %s is not whole, so its job runs again: %s", path, error)
