"""Fitting a model to measurements."""

import csv
import ctypes
import itertools
import os
import tempfile
from collections.abc import Mapping, Sequence
from ctypes import byref, c_char_p
from pathlib import Path
from typing import Any, Generic, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _library as c
from ._calls import (
    FilePath,
    Handle,
    Interrupts,
    Quantity,
    array,
    call,
    contents,
    create,
    decode,
    optional,
    quantity,
    save,
    strings,
)
from ._library import lib
from ._loaded import AnyModel
from .columns import Columns
from .errors import ArgumentError
from .reports import figure_format

Data = Mapping[str, ArrayLike] | FilePath
Unknowns = str | Sequence[str] | Mapping[str, tuple[Quantity | None, Quantity | None] | None]


class Estimate(NamedTuple):
    """In SI. What the data do not determine has NaN for its error and its 95% interval."""

    value: float
    stderr: float
    low: float
    high: float
    unit: str


class Fit(Generic[AnyModel]):
    def __init__(self, model: AnyModel, handle: Handle) -> None:
        self._original, self._handle = model, handle
        found = contents(handle, c.FitInfo)
        self.parameters = {
            decode(p.name): Estimate(p.value, p.standard_error, p.low, p.high, decode(p.unit))
            for p in found.parameters[: found.n_parameters]
        }
        self.correlations = array(found.correlations, found.n_parameters, found.n_parameters)
        self.rms: float = found.rms
        self.rows: int = found.rows
        self.aic: float = found.aic
        self.bic: float = found.bic
        self.measured = self._columns(found, "measured")
        """t and each matched expression, in SI, at the rows that were used."""
        self.fitted = self._columns(found, "fitted")
        files = itertools.takewhile(bool, (lib.qdot_fit_file_at(handle, i) for i in itertools.count()))
        self.experiments = [
            slice(f.contents.first_row, f.contents.first_row + f.contents.rows) for f in files
        ]
        """Each experiment's rows in `measured` and `fitted`."""

    @staticmethod
    def _columns(found: Any, field: str) -> Columns:
        table = Columns([("t", array(found.times, found.rows))], {"t": "s"})
        for series in found.series[: found.n_series]:
            name = decode(series.expression)
            table[name], table.units[name] = array(getattr(series, field), found.rows), decode(series.unit)
        return table

    @property
    def model(self) -> AnyModel:
        """The model with the fitted values that all experiments share."""
        return self._original.replace(
            {name: p.value for name, p in self.parameters.items() if "#" not in name}
        )

    @property
    def text(self) -> str:
        """The model's file with the fitted values in place."""
        text = c_char_p()
        call(lib.qdot_fit_model_text, self._handle, byref(text))
        return decode(text.value or b"")

    def plot(self, path: FilePath) -> None:
        """Draws the data, the fit and the residuals into an .svg, .png or .pdf file."""
        save(path, lib.qdot_fit_plot, self._handle, figure_format(path))

    def __repr__(self) -> str:
        lines = [
            f"{name} = {p.value:.6g} ± {p.stderr:.2g} {p.unit}".rstrip()
            for name, p in self.parameters.items()
        ]
        return "\n".join([*lines, f"rms {self.rms:.3g} over {self.rows} rows"])


def write_columns(path: Path, data: Mapping[str, ArrayLike]) -> None:
    """A column that does not hold numbers is left empty, so that the others keep their places."""
    names, columns = [], []
    for name, values in data.items():
        column = np.asarray(values)
        names.append(name)
        try:
            columns.append(
                column.astype(np.float64) if column.dtype.kind not in "mM" else np.full(column.shape, np.nan)
            )
        except (TypeError, ValueError):
            columns.append(np.full(column.shape, np.nan))
    if any(column.ndim != 1 or column.shape != columns[0].shape for column in columns):
        raise ArgumentError("the columns of the data must be sequences of one length")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([names, *zip(*(column.tolist() for column in columns), strict=True)])


def as_file(data: Data, path: Path) -> FilePath:
    if isinstance(data, str | os.PathLike):
        return data
    write_columns(path, data)
    return path


def with_bounds(unknowns: Unknowns) -> str | Sequence[str]:
    if not isinstance(unknowns, Mapping):
        return unknowns
    return [
        name if bounds is None else f"{name}=" + ":".join("" if end is None else str(end) for end in bounds)
        for name, bounds in unknowns.items()
    ]


def fit(
    model: AnyModel,
    data: Data | Sequence[Data],
    free: Unknowns,
    each: Unknowns,
    match: Mapping[str, str | int],
    inputs: Mapping[str, str | int],
    settings: Sequence[str],
    time: str | int | None,
    between: tuple[Quantity, Quantity] | None,
    tolerance: float,
) -> Fit[AnyModel]:
    interrupts, options = Interrupts(), lib.qdot_fit_defaults()
    options.time = optional(None if time is None else str(time))
    options.free, options.n_free = strings(with_bounds(free))
    options.matches, options.n_matches = strings(
        [f"{expression}={column}" for expression, column in match.items()]
    )
    if between is not None:
        for end, value in zip(("from", "to"), between, strict=True):
            setattr(options, end, quantity(value, "s", "between", model))
    options.tolerance, options.progress = tolerance or options.tolerance, interrupts.progress

    several = data if isinstance(data, Sequence) and not isinstance(data, str) else [data]
    with tempfile.TemporaryDirectory() as folder:
        paths = [os.fspath(as_file(one, Path(folder, f"data{i}.csv"))) for i, one in enumerate(several, 1)]
        experiments = c.Experiments(
            ctypes.sizeof(c.Experiments),
            *strings(paths),
            *strings(with_bounds(each)),
            *strings(settings),
            *strings([f"{table}={column}" for table, column in inputs.items()]),
        )
        arguments = model, byref(options), byref(experiments)
        handle = create(
            lib.qdot_fit_experiments, lib.qdot_fit_free, *arguments, parent=model, interrupts=interrupts
        )
    return Fit(model, handle)
