"""Periodic motion, and branches of orbits and of equilibria."""

import json
from collections.abc import Mapping, Sequence
from ctypes import byref, sizeof
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._calls import (
    Array,
    FilePath,
    Handle,
    Interrupts,
    Quantity,
    array,
    as_text,
    contents,
    create,
    decode,
    optional,
    optional_quantity,
    save,
    strings,
)
from ._library import lib
from ._loaded import Loaded
from .balance import search_ranges
from .columns import Columns, add_columns
from .errors import ArgumentError
from .reports import figure_format
from .runs import Event

Followed = str | Mapping[str, tuple[Quantity, Quantity]]
"""A parameter and its range: "w=1:2", or {"w": (1, 2)}."""


class Special(NamedTuple):
    kind: str
    """One of fold, branch, period-doubling, torus and events."""
    value: float
    period: float
    results: list[float | Array]


@dataclass(frozen=True)
class Orbit:
    period: float
    stable: bool
    start: dict[str, float]
    results: list[float | Array]
    """The value of each expression, over one period."""
    multipliers: NDArray[np.complex128]
    """By falling size."""
    events: list[Event]


@dataclass(frozen=True)
class Periodic(Orbit):
    """The first orbit that was found and, if a parameter is followed, the branch through it."""

    samples: Columns
    """One period of that orbit, in the columns of a run."""
    points: Columns
    """Along the branch: the parameter, period, stable, the largest multiplier's size and the expressions."""
    special: list[Special]
    solutions: list[Orbit]
    """Every orbit of the branch at `where`."""
    ends: list[dict[str, Any]]
    """Where and why the branch ends."""
    _handle: Handle = field(repr=False)

    def plot(self, path: FilePath) -> None:
        """Draws the branch, or else the samples, into an .svg, .png or .pdf file."""
        save(path, lib.qdot_periodic_plot, self._handle, figure_format(path))


class Branches(dict[str, Any]):
    """What `qdot equilibria --follow --json` prints."""

    _handle: Handle

    def plot(self, path: FilePath) -> None:
        save(path, lib.qdot_branches_plot, self._handle, figure_format(path))


def followed(follow: Followed | None) -> bytes | None:
    if not isinstance(follow, Mapping):
        return optional(follow)
    if len(follow) != 1:
        raise ArgumentError("follow takes one parameter and its range")
    ((name, (low, high)),) = follow.items()
    return optional(f"{name}={as_text(low)}:{as_text(high)}")


def results_of(entry: dict[str, Any]) -> list[float | Array]:
    values = [np.array(result["value"], dtype=float) for result in entry["results"]]
    return [value if value.ndim else float(value) for value in values]


def orbit_of(entry: dict[str, Any]) -> Orbit:
    return Orbit(
        entry["period"],
        entry["stable"],
        entry["start"],
        results_of(entry),
        np.array([complex(*pair) for pair in entry["multipliers"]], dtype=np.complex128),
        [Event(**event) for event in entry["events"]],
    )


def points_of(answer: dict[str, Any], columns: Sequence[Any]) -> Columns:
    if "points" not in answer:
        return Columns()
    points, parameter = answer["points"], answer["parameter"]
    results = add_columns(
        Columns(), columns, np.array([np.hstack([[], *results_of(point)]) for point in points])
    )
    keys = {parameter["name"]: "value", "period": "period", "stable": "stable", "multiplier": "multiplier"}
    leading = [(name, np.array([point[key] for point in points])) for name, key in keys.items()]
    return Columns([*leading, *results.items()], {parameter["name"]: parameter["unit"], **results.units})


def periodic(
    model: Loaded,
    expressions: Sequence[str],
    period: Quantity | None,
    section: str | None,
    here: bool,
    follow: Followed | None,
    where: Quantity | None,
    samples: int,
    tolerance: float,
) -> Periodic:
    interrupts = Interrupts()
    options = c.PeriodicOptions(
        sizeof(c.PeriodicOptions),
        *strings(expressions),
        optional_quantity(period),
        optional(section),
        here,
        followed(follow),
        optional_quantity(where),
        samples,
        tolerance,
        interrupts.progress,
    )
    handle = create(
        lib.qdot_periodic_find,
        lib.qdot_periodic_free,
        model,
        byref(options),
        parent=model,
        interrupts=interrupts,
    )
    found = contents(handle, c.PeriodicInfo)
    answer = json.loads(decode(found.json))
    return Periodic(
        **vars(orbit_of(answer)),
        samples=add_columns(
            Columns(),
            found.sample_columns[: found.n_sample_columns],
            array(found.samples, found.n_samples, found.n_sample_columns),
        ),
        points=points_of(answer, found.columns[: found.n_columns]),
        special=[
            Special(each["kind"], each["value"], each["period"], results_of(each))
            for each in answer.get("special", [])
        ],
        solutions=[orbit_of(each) for each in answer.get("solutions", [])],
        ends=answer.get("ends", []),
        _handle=handle,
    )


def follow_equilibria(
    model: Loaded, within: Mapping[str, tuple[Quantity, Quantity]], follow: Followed
) -> Branches:
    interrupts, ranges = Interrupts(), search_ranges(model, within)
    options = c.BranchOptions(
        sizeof(c.BranchOptions), followed(follow), ranges, len(ranges), interrupts.progress
    )
    handle = create(
        lib.qdot_equilibria_follow,
        lib.qdot_branches_free,
        model,
        byref(options),
        parent=model,
        interrupts=interrupts,
    )
    branches = Branches(json.loads(decode(contents(handle, c.BranchesInfo).json)))
    branches._handle = handle
    return branches
