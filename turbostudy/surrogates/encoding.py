"""Raw inputs, numbers in any units and choices, as the scaled features that models work on."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.errors import InputError, hint
from turbostudy.surrogates.storage import stored

MOST_FEATURES = 500
_MOST_NUMERIC_OPTIONS = 20


def is_plain(values: Any, dimensions: int) -> bool:
    """Whether this is already an array of finite floats. scikit-learn's checks cost a tenth of a small fit."""
    shaped = type(values) is np.ndarray and values.dtype == float and values.ndim == dimensions and values.size
    return bool(shaped and np.isfinite(values).all())


def as_numbers(values: Any, name: str, **options: Any) -> Floats:
    """scikit-learn's `check_array`, with its `options`."""
    try:
        return check_array(values, dtype=float, input_name=name, **options)
    except ValueError as error:
        raise InputError(f"{name} cannot be used: {error}") from None


def input_columns(x: Any, names: list[str] | None = None) -> list[Any]:
    """The columns of an array or DataFrame: floats, or a Categorical where they are not numbers."""
    if not isinstance(x, pd.DataFrame):
        return list((x if is_plain(x, 2) else as_numbers(x, "X")).T)
    if not x.columns.is_unique:
        raise InputError(f"two columns are named '{x.columns[x.columns.duplicated()][0]}'; rename one")
    for name in names or ():
        if name not in x.columns:
            raise InputError(f"the input '{name}' is missing from the columns given")
    columns = []
    for name, column in x.items() if names is None else ((name, x[name]) for name in names):
        kind = "floating" if column.dtype.kind in "fiub" else pd.api.types.infer_dtype(column)
        numeric = kind in ("floating", "integer", "mixed-integer-float", "decimal")
        values = column.to_numpy(dtype=float) if numeric else pd.Categorical(column)
        if (~np.isfinite(values) if numeric else values.isna()).any():
            raise InputError(f"the input '{name}' holds NaN or infinity; drop or fill those rows")
        columns.append(values)
    return columns


def _refuse_numbers_as_text(name: str, options: list[Any]) -> None:
    """One stray word turns a column of measurements into text, and each value would be a choice of its own."""
    if len(options) > _MOST_NUMERIC_OPTIONS:
        words = np.isnan(pd.to_numeric(np.array(options, dtype=object), errors="coerce"))
        if words.mean() < 0.2 and not all(isinstance(each, int | float) for each in options):
            example = options[int(words.argmax())]
            raise InputError(f"the input '{name}' holds numbers and text, such as {example!r}; make it all numbers")


@stored("encoder")
@dataclass(frozen=True)
class Encoder:
    """A number becomes one feature, 0 to 1 over the training data; a choice, one 0-or-1 feature an option."""

    names: list[str] | None
    low: Floats
    span: Floats  # 0 for an input that never varied, whose feature is always 0
    options: list[list[Any] | None]

    @classmethod
    def fit(cls, x: Any) -> Self:
        columns = input_columns(x)
        if not columns or not len(columns[0]):
            raise InputError("there are no inputs or no rows to fit")
        named = isinstance(x, pd.DataFrame) and all(isinstance(name, str) for name in x.columns)
        options = [each.categories.tolist() if isinstance(each, pd.Categorical) else None for each in columns]
        sizes = [len(each or [0]) for each in options]
        if sum(sizes) > MOST_FEATURES:
            raise InputError(
                f"a model takes up to {MOST_FEATURES} inputs, counting each option of a choice, not {sum(sizes):,}; "
                "leave some out"
            )
        low, high = np.array(
            [(0, 1) if isinstance(each, pd.Categorical) else (each.min(), each.max()) for each in columns],
            float,
        ).T
        encoder = cls(list(x.columns) if named else None, low, high - low, options)
        for name, choices in zip(encoder.input_names, options, strict=True):
            _refuse_numbers_as_text(name, choices or [])
        return encoder

    @property
    def sources(self) -> Ints:
        """The input that each feature comes from."""
        return np.repeat(np.arange(len(self.low)), [len(each or [0]) for each in self.options])

    @property
    def input_names(self) -> list[str]:
        return self.names or [f"x{index}" for index in range(len(self.low))]

    @property
    def labels(self) -> list[str]:
        """A name for each feature."""
        return [
            name if options is None else f"{name} = {option}"
            for name, options in zip(self.input_names, self.options, strict=True)
            for option in options or [None]
        ]

    @property
    def log_ratios(self) -> Floats:
        """log(high/low) of each feature's input, up to 3, where that is positive throughout; otherwise 0."""
        ratios = np.log1p(self.span / np.where(self.low > 0, self.low, np.inf))
        return np.minimum(ratios, 3.0)[self.sources]

    def only(self, kept: Iterable[bool]) -> Encoder:
        """For some of the inputs."""
        kept = list(kept)
        names = None if self.names is None else list(compress(self.names, kept))
        return Encoder(names, self.low[kept], self.span[kept], list(compress(self.options, kept)))

    def moves_a_constant(self, x: Any) -> Mask:
        """True for a row that changes an input which never varied, as its features cannot show."""
        columns = input_columns(x, self.names)
        moved = [~np.isclose(columns[index], self.low[index], atol=0) for index in np.flatnonzero(self.span == 0)]
        return np.any([np.zeros(len(columns[0]), dtype=bool), *moved], axis=0)

    def __call__(self, x: Any) -> Floats:
        """(rows, features). A DataFrame's columns are found by name, and any others are ignored."""
        columns = input_columns(x, self.names)
        if len(columns) != len(self.low):
            raise InputError(
                f"X has {len(columns)} features, but Surrogate is expecting {len(self.low)} features as input"
            )
        features = []
        for name, column, low, span, options in zip(
            self.input_names, columns, self.low, self.span, self.options, strict=True
        ):
            if options is None:
                if isinstance(column, pd.Categorical) and column.categories.dtype.kind not in "fiub":
                    raise InputError(f"the input '{name}' was fitted on numbers, and now holds text; give numbers")
                features.append((np.asarray(column, dtype=float) - low) / (span or np.inf))
                continue
            codes = pd.Index(options).get_indexer(column)
            if (codes < 0).any():  # a table's TRUE is pandas' True
                spelled = {str(option).casefold(): code for code, option in enumerate(options)}
                codes = np.where(codes < 0, [spelled.get(str(each).casefold(), -1) for each in column], codes)
            if (codes < 0).any():
                unknown = column[np.argmin(codes)]
                raise InputError(f"the model has not seen the choice '{unknown}'; {hint(unknown, options)}")
            features.extend(codes == code for code in range(len(options)))
        return np.array(features, dtype=float).T.copy()
