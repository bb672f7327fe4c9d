"""Equilibria, and small motions about them."""

from collections.abc import Mapping, Sequence
from ctypes import byref, sizeof
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._calls import (
    Array,
    Quantity,
    array,
    contents,
    create,
    decode,
    encode,
    optional,
    quantity,
    strings,
    take_json,
)
from ._library import lib
from ._loaded import Loaded
from .errors import ArgumentError


@dataclass(frozen=True)
class Modes:
    """One mode for each conjugate pair or real eigenvalue, by rising omega."""

    omega: Array
    """abs(eigenvalue), in rad/s"""
    frequency: Array
    damping: Array
    """The damping ratios."""
    variables: tuple[str, ...]
    """The coordinates, then the states."""
    shapes: NDArray[np.complex128]
    """[mode, variable]; the largest entry of each is 1."""
    eigenvalues: NDArray[np.complex128]
    M: Array
    C: Array
    K: Array
    notes: tuple[str, ...]
    """What the linearization assumes."""
    with_states: dict[str, Any] | None = None
    """`variables`, `M`, `C` and `K` with the states that have a rate, if there are any."""


def linearization(here: bool, steady: bool, stable: bool, frictionless: bool) -> Any:
    if here and (steady or stable):
        raise ArgumentError("here linearizes at the start, so it takes neither steady nor stable")
    return c.Linearization(c.BALANCE_AT_START if here else c.BALANCE_AT_STEADY if steady else 0, frictionless)


def modes(model: Loaded, how: Any) -> Modes:
    handle = create(lib.qdot_modes_find, lib.qdot_modes_free, model, byref(how), parent=model)
    found = contents(handle, c.ModesInfo)
    each, n = found.at[: found.count], found.coordinates.count
    names = found.coordinates.names[:n] + found.states.names[: found.states.count]
    shapes = [array(mode.shape, len(names)) + 1j * array(mode.shape_imaginary, len(names)) for mode in each]
    return Modes(
        omega=np.array([mode.omega for mode in each]),
        frequency=np.array([mode.frequency for mode in each]),
        damping=np.array([mode.damping for mode in each]),
        variables=tuple(map(decode, names)),
        shapes=np.array(shapes, dtype=np.complex128).reshape(len(each), len(names)),
        eigenvalues=array(found.eigenvalues, 2 * found.n_eigenvalues).view(np.complex128),
        M=array(found.mass, n, n),
        C=array(found.damping, n, n),
        K=array(found.stiffness, n, n),
        notes=tuple(map(decode, found.notes.at[: found.notes.count])),
        with_states=take_json(lib.qdot_modes_json(handle)).get("with_states") if found.states.count else None,
    )


def statics(
    model: Loaded, find: str | Sequence[str], moving: bool, expressions: str | Sequence[str]
) -> dict[str, Any]:
    options = c.StaticsOptions(sizeof(c.StaticsOptions), *strings(find), moving, *strings(expressions))
    handle = create(lib.qdot_statics_find, lib.qdot_statics_free, model, byref(options), parent=model)
    return take_json(lib.qdot_statics_json(handle))


def search_ranges(model: Loaded, within: Mapping[str, tuple[Quantity, Quantity]]) -> Any:
    ranges = (c.SearchRange * len(within))()
    for i, (name, ends) in enumerate(within.items()):
        ranges[i] = c.SearchRange(
            encode(name), *(quantity(end, model.units.get(name) or None, name, model) for end in ends)
        )
    return ranges


def equilibria(model: Loaded, within: Mapping[str, tuple[Quantity, Quantity]]) -> dict[str, Any]:
    ranges = search_ranges(model, within)
    handle = create(
        lib.qdot_equilibria_find, lib.qdot_equilibria_free, model, ranges, len(ranges), parent=model
    )
    return take_json(lib.qdot_equilibria_json(handle))


def response(
    model: Loaded,
    how: Any,
    force: str | None,
    shaken: str | None,
    measure: str,
    omega: tuple[float, float, int],
) -> dict[str, Any]:
    options = c.ResponseOptions(how, optional(force), optional(shaken), encode(measure), *omega)
    handle = create(lib.qdot_response_find, lib.qdot_response_free, model, byref(options), parent=model)
    return take_json(lib.qdot_response_json(handle))
