"""The same expressions from many runs."""

import os
from collections.abc import Mapping, Sequence
from ctypes import byref, c_double
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _library as c
from ._calls import (
    Array,
    FilePath,
    Interrupts,
    Quantity,
    call,
    create,
    decode,
    encode,
    quantity,
    strings,
    warn,
)
from ._library import lib
from ._loaded import Loaded
from .columns import Columns, RowBuffer
from .errors import ArgumentError, Diagnostic
from .runs import Where, require_room


class Normal(NamedTuple):
    mean: Quantity
    sd: Quantity


class Uniform(NamedTuple):
    low: Quantity
    high: Quantity


class Sweep(Columns):
    """A row for each run: the varied inputs, the expressions, and `status`, which is "ok" or the reason.

    The expressions of a run that failed are NaN.
    """

    shape: tuple[int, ...]
    """The number of cases, of values on each axis of the grid, and of random samples, where there are any."""

    def grid(self, name: str) -> Array:
        """A column as an array of that shape."""
        return self[name].reshape(self.shape)


def in_si(model: Loaded, name: str, values: Any) -> Array:
    given = np.asarray(values)
    if given.ndim == 1 and given.dtype.kind in "UO":
        values = [quantity(each, model.units.get(name) or None, name, model) for each in values]
    return np.ascontiguousarray(values, dtype=np.float64)


def listed(model: Loaded, name: str, kind: int, values: ArrayLike) -> Any:
    numbers = in_si(model, name, values)
    if numbers.ndim != 1 or not len(numbers):
        raise ArgumentError(f"the values of {name} must be a sequence of at least one number")
    return c.Variation(
        encode(name),
        kind,
        count=len(numbers),
        values=(c_double * len(numbers)).from_buffer_copy(numbers.data),
    )


def make_options(
    model: Loaded,
    vary: Mapping[str, ArrayLike | Normal | Uniform],
    cases: Mapping[str, ArrayLike] | FilePath | None,
) -> Any:
    options, variations = c.SweepOptions(), []
    if isinstance(cases, str | os.PathLike):
        options.cases = encode(cases)
    elif cases is not None:
        variations += [listed(model, name, c.VARY_CASES, values) for name, values in cases.items()]
    for name, values in vary.items():
        if isinstance(values, Normal | Uniform):
            kind = c.VARY_NORMAL if isinstance(values, Normal) else c.VARY_UNIFORM
            variations.append(c.Variation(encode(name), kind, *in_si(model, name, values)))
        else:
            variations.append(listed(model, name, c.VARY_LIST, values))
    options.variations = (c.Variation * len(variations))(*variations)
    options.n_variations = len(variations)
    return options


def read_statuses(rows: Any) -> list[str]:
    """Also warns once of the runs that failed, and once of those that drew a warning."""
    statuses = ["ok"] * rows.count
    failures: list[str] = []
    doubts: list[str] = []
    for i, message in enumerate(rows.messages[: rows.count]):
        if message is not None:
            (failures if rows.failed[i] else doubts).append(decode(message))
            statuses[i] = failures[-1] if rows.failed[i] else "ok"
    for messages, what in (failures, "failed"), (doubts, "drew a warning"):
        if messages:
            text = f"{len(messages)} of {rows.count} runs {what}; the first: {messages[0]}"
            warn(Diagnostic(False, text, None, None, 0, 0, f"warning: {text}"))
    return statuses


def sweep(
    model: Loaded,
    expressions: Sequence[str],
    vary: Mapping[str, ArrayLike | Normal | Uniform],
    cases: Mapping[str, ArrayLike] | FilePath | None,
    runs: int,
    seed: int,
    instant: Where,
    tolerance: float,
    threads: int,
) -> Sweep:
    options = make_options(model, vary, cases)
    options.expressions, options.n_expressions = strings(expressions)
    options.samples, options.seed, options.tolerance = runs, seed, tolerance
    options.kind, options.until, options.t = instant
    handle = create(lib.qdot_sweep_create, lib.qdot_sweep_free, model, byref(options), parent=model)
    info = lib.qdot_sweep_describe(handle).contents
    require_room(info.n_runs, info.n_columns + 2)

    result, interrupts = Sweep(), Interrupts()
    with RowBuffer() as buffer:
        call(lib.qdot_sweep_collect, handle, threads, interrupts.progress, buffer, interrupts=interrupts)
        buffer.fill(result, info.columns, info.n_varied)
        result["status"] = np.array(read_statuses(buffer.rows), dtype=object)

    axes = [v.count for v in options.variations[: options.n_variations] if v.kind == c.VARY_LIST]
    axes += [runs] if any(isinstance(values, Normal | Uniform) for values in vary.values()) else []
    result.shape = tuple(axes if cases is None else [info.n_runs // int(np.prod(axes)), *axes])
    return result
