"""A trace's launches as a table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

COLUMNS = (
    "kernel",
    "short_name",
    "stream",
    "range",
    "source",
    "start_ns",
    "end_ns",
    "duration_ns",
    "blocks",
    "threads",
    "registers",
    "shared_bytes",
)


class Launches:
    """A row for each kernel launch, whose position is the launch's index. `launches["blocks"]` is a NumPy array.

    Times are those of the run's median repetition. They are floats, since a launch without a time has NaN.
    """

    columns = COLUMNS

    def __init__(self, arrays: Mapping[str, NDArray[Any]], texts: Mapping[str, list[str]]) -> None:
        """A column of text is an array of positions in its list of `texts`, with -1 for none."""
        self._arrays: dict[str, NDArray[Any]] = {**arrays, "duration_ns": arrays["end_ns"] - arrays["start_ns"]}
        self._texts = texts
        for array in self._arrays.values():
            array.flags.writeable = False

    def __len__(self) -> int:
        return len(self._arrays["kernel"])

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in COLUMNS:
            raise KeyError(f"{column!r} is not one of the columns {', '.join(COLUMNS)}; for rows, use to_numpy()")
        if column not in self._texts:
            return self._arrays[column]
        return np.array([*self._texts[column], None], dtype=object).take(self._arrays[column])

    def __iter__(self) -> Any:
        return iter(self.to_numpy())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.to_numpy(), dtype=dtype)

    def __repr__(self) -> str:
        return f"<{len(self)} launches: {', '.join(COLUMNS)}>"

    def to_numpy(self) -> np.recarray[Any, Any]:
        """A record array. Text is in Python strings, which the rows share."""
        arrays = {column: self[column] for column in COLUMNS}
        return np.rec.fromarrays(list(arrays.values()), [(column, array.dtype) for column, array in arrays.items()])

    def to_pandas(self) -> pd.DataFrame:
        """Text is categorical."""
        import pandas as pd

        def convert(column: str) -> Any:
            array = self._arrays[column]
            return pd.Categorical.from_codes(array, pd.Index(self._texts[column])) if column in self._texts else array

        return pd.DataFrame({column: convert(column) for column in COLUMNS}).rename_axis("launch")

    def to_polars(self) -> pl.DataFrame:
        """Text is categorical, and a missing time is null."""
        import polars as pl

        def convert(column: str) -> pl.Series:
            array = self._arrays[column]
            if column not in self._texts:
                return pl.Series(array, nan_to_null=True)
            return pl.Series([*self._texts[column], None], dtype=pl.Categorical).gather(array)

        return pl.DataFrame({column: convert(column) for column in COLUMNS})

    def time_by_kernel(self) -> dict[str, float]:
        """The nanoseconds of all the launches of each short name together, longest first."""
        names = self._texts["short_name"]
        sums = np.bincount(self._arrays["short_name"], np.nan_to_num(self._arrays["duration_ns"]), len(names))
        return {names[index]: float(sums[index]) for index in np.argsort(-sums, kind="stable")}
